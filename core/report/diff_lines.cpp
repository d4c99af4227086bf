#include "core/report/runs.h"

#include <dtl/dtl.hpp>

namespace ks::report {
namespace {
std::vector<std::string_view> linesOf(std::string_view text)
{
    std::vector<std::string_view> lines;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find('\n'), text.size());
        lines.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return lines;
}
} // namespace

std::vector<DiffLine> diffLines(std::string_view left, std::string_view right)
{
    dtl::Diff<std::string_view> diff(linesOf(left), linesOf(right), /*deleteFirst=*/true);
    diff.compose();
    std::vector<DiffLine> rows;
    int leftLine = 0;
    int rightLine = 0;
    for (const auto& [text, edit] : diff.getSes().getSequence()) {
        const bool added = edit.type == dtl::SES_ADD;
        const bool removed = edit.type == dtl::SES_DELETE;
        rows.push_back({.kind = added     ? DiffLine::Kind::Added
                                : removed ? DiffLine::Kind::Removed
                                          : DiffLine::Kind::Same,
                        .leftLine = added ? 0 : ++leftLine,
                        .rightLine = removed ? 0 : ++rightLine,
                        .text = std::string(text)});
    }
    return rows;
}
} // namespace ks::report
