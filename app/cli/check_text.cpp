#include "app/cli/check_text.h"

#include "core/base/utf8.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::cli {
namespace {
constexpr std::size_t kExcerptWidth = 56;

/// The line without its indent, cut short if need be.
std::string excerptOf(const SourceFile& source, int line)
{
    std::string_view rest = source.text;
    for (int skipped = 1; skipped < line && !rest.empty(); ++skipped)
        rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    rest = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
    std::string text(firstCharacters(rest, kExcerptWidth));
    std::ranges::replace_if(
        text, [](unsigned char byte) { return byte < ' '; }, ' ');
    return text.size() < rest.size() ? text + "..." : text;
}

struct CostColumn {
    const char* title;
    std::int64_t LineCost::*member;
};

constexpr CostColumn kCostColumns[] = {
    {"executions", &LineCost::executions},   {"lanes", &LineCost::activeLanes},
    {"sectors", &LineCost::sectors},         {"ideal", &LineCost::idealSectors},
    {"conflicts", &LineCost::bankConflicts}, {"collisions", &LineCost::atomicCollisions},
    {"f16 ops", &LineCost::flops16},         {"f32 ops", &LineCost::flops32},
    {"f64 ops", &LineCost::flops64},         {"bytes read", &LineCost::bytesRead},
    {"written", &LineCost::bytesWritten},
};

std::string costCell(const LineCost& cost, const CostColumn& column)
{
    const std::int64_t count = cost.*column.member;
    if (count == 0 || column.member != &LineCost::activeLanes)
        return count == 0 ? "-" : std::to_string(count);
    return fmt::format("{:.1f}",
                       static_cast<double>(count) / static_cast<double>(std::max<std::int64_t>(cost.executions, 1)));
}

std::string warpText(const WarpPicture& picture)
{
    constexpr std::size_t kShownLanes = 8;
    std::vector<std::int64_t> offsets = picture.laneOffsets;
    std::erase(offsets, -1);
    const bool more = offsets.size() > kShownLanes;
    offsets.resize(std::min(offsets.size(), kShownLanes));
    return fmt::format("one warp {} '{}' at bytes {}{}", picture.store ? "writes" : "reads", picture.array,
                       fmt::join(offsets, ", "), more ? ", ..." : "");
}
} // namespace

std::string costsText(const CheckReport& check, const SourceFile& source)
{
    std::string header = " line";
    std::vector<std::string> rows;
    rows.reserve(check.costs.size());
    for (const LineCost& cost : check.costs)
        rows.push_back(fmt::format("{:5}", cost.line));
    for (const CostColumn& column : kCostColumns) {
        std::size_t width = std::string_view(column.title).size();
        bool isUsed = false;
        for (const LineCost& cost : check.costs) {
            width = std::max(width, costCell(cost, column).size());
            isUsed |= cost.*column.member != 0;
        }
        if (!isUsed)
            continue;
        header += fmt::format("  {:>{}}", column.title, width);
        for (std::size_t row = 0; row < rows.size(); ++row)
            rows[row] += fmt::format("  {:>{}}", costCell(check.costs[row], column), width);
    }
    const std::string sample = check.blocksRun < check.blocksTotal
                                   ? fmt::format(", scaled up from {} of {} blocks", check.blocksRun, check.blocksTotal)
                                   : "";
    std::string text = fmt::format("\nSource-level estimates{}:\n{}\n", sample, header);
    for (std::size_t row = 0; row < rows.size(); ++row)
        text += fmt::format("{} | {}\n", rows[row], excerptOf(source, check.costs[row].line));
    for (const LineCost& cost : check.costs) {
        if (cost.advice.empty())
            continue;
        text += fmt::format("\nline {}: {}\n", cost.line, cost.advice);
        if (cost.worstAccess && (cost.sectors > cost.idealSectors || cost.bankConflicts + cost.atomicCollisions > 0))
            text += fmt::format("  {}\n", warpText(*cost.worstAccess));
    }
    return text;
}

std::string traceText(const CheckReport& check, const SourceFile& source)
{
    std::string text = "\nThe thread's steps:\n";
    for (const TraceStep& step : check.trace) {
        std::vector<std::string> changes;
        changes.reserve(step.reads.size() + step.changes.size());
        for (const auto& [name, value] : step.reads)
            changes.push_back(fmt::format("{} is {}", name, value));
        for (const auto& [name, value] : step.changes)
            changes.push_back(fmt::format("{} = {}", name, value));
        const std::string code = std::string(2 * std::min(step.depth, 16), ' ') + excerptOf(source, step.line);
        text += changes.empty()
                    ? fmt::format("{:5} | {}\n", step.line, code)
                    : fmt::format("{:5} | {:{}}  # {}\n", step.line, code, kExcerptWidth, fmt::join(changes, ", "));
    }
    return check.traceTruncated ? text + "Later steps were not recorded.\n" : text;
}

std::string threadText(const ThreadId& thread)
{
    const auto axes = [](const Dim3& at) { return fmt::format("{},{},{}", at.x, at.y, at.z); };
    const std::string launch = thread.launch > 0 ? fmt::format(":{}", thread.launch + 1) : "";
    return axes(thread.block) + ":" + axes(thread.thread) + launch;
}
} // namespace ks::cli
