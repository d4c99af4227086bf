// Myers's shortest edit script, over lines.
#include "core/report/runs.h"

#include <algorithm>

namespace ks::report {
namespace {
/// Memory grows with the square of this. Texts that differ by more are shown as one replaced stretch.
constexpr int kMaxDiffEdits = 2000;

using DiffSide = std::vector<std::string_view>;
using DiffScript = std::vector<DiffLine::Kind>;

DiffSide diffSide(std::string_view text)
{
    DiffSide lines;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find('\n'), text.size());
        lines.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return lines;
}

/// `reach[d][i]` is how far along the left side d edits can get, when i of them are removals.
using DiffReach = std::vector<std::vector<int>>;

bool arrivesByAdding(const DiffReach& reach, int edits, int removals)
{
    const std::vector<int>& before = reach[edits - 1];
    return removals == 0 || (removals < edits && before[removals - 1] < before[removals]);
}

/// Where the path stands straight after its last edit.
int afterLastEdit(const DiffReach& reach, int edits, int removals)
{
    if (edits == 0)
        return 0;
    return arrivesByAdding(reach, edits, removals) ? reach[edits - 1][removals] : reach[edits - 1][removals - 1] + 1;
}

DiffScript traceBack(const DiffReach& reach, int removals)
{
    DiffScript script;
    for (int edits = static_cast<int>(reach.size()) - 1; edits >= 0; --edits) {
        script.insert(script.end(), reach[edits][removals] - afterLastEdit(reach, edits, removals),
                      DiffLine::Kind::Same);
        if (edits == 0)
            break;
        const bool added = arrivesByAdding(reach, edits, removals);
        script.push_back(added ? DiffLine::Kind::Added : DiffLine::Kind::Removed);
        removals -= added ? 0 : 1;
    }
    std::reverse(script.begin(), script.end());
    return script;
}

DiffScript replaceMiddle(const DiffSide& left, const DiffSide& right)
{
    const auto [leftStart, rightStart] = std::mismatch(left.begin(), left.end(), right.begin(), right.end());
    const auto [leftEnd, rightEnd] = std::mismatch(left.rbegin(), std::reverse_iterator(leftStart), right.rbegin(),
                                                   std::reverse_iterator(rightStart));
    DiffScript script(leftStart - left.begin(), DiffLine::Kind::Same);
    script.insert(script.end(), leftEnd.base() - leftStart, DiffLine::Kind::Removed);
    script.insert(script.end(), rightEnd.base() - rightStart, DiffLine::Kind::Added);
    script.insert(script.end(), leftEnd - left.rbegin(), DiffLine::Kind::Same);
    return script;
}

DiffScript shortestScript(const DiffSide& left, const DiffSide& right)
{
    DiffReach reach;
    for (int edits = 0; edits <= kMaxDiffEdits; ++edits) {
        reach.emplace_back();
        for (int removals = 0; removals <= edits; ++removals) {
            int x = afterLastEdit(reach, edits, removals);
            int y = x + edits - 2 * removals;
            for (; x < std::ssize(left) && y < std::ssize(right) && left[x] == right[y]; ++y)
                ++x;
            reach.back().push_back(x);
            if (x == std::ssize(left) && y == std::ssize(right))
                return traceBack(reach, removals);
        }
    }
    return replaceMiddle(left, right);
}
} // namespace

std::vector<DiffLine> diffLines(std::string_view left, std::string_view right)
{
    const DiffSide leftLines = diffSide(left);
    const DiffSide rightLines = diffSide(right);
    std::vector<DiffLine> rows;
    int x = 0;
    int y = 0;
    for (const DiffLine::Kind kind : shortestScript(leftLines, rightLines)) {
        const bool added = kind == DiffLine::Kind::Added;
        rows.push_back({.kind = kind,
                        .leftLine = added ? 0 : ++x,
                        .rightLine = kind == DiffLine::Kind::Removed ? 0 : ++y,
                        .text = std::string(added ? rightLines[y - 1] : leftLines[x - 1])});
    }
    return rows;
}
} // namespace ks::report
