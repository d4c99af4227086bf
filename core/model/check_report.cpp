#include "core/model/check_report.h"

#include <algorithm>
#include <regex>
#include <sstream>

namespace ks {
namespace {
std::string positionText(const Dim3& at, const Dim3& extent)
{
    if (extent.z > 1 || at.z > 0)
        return formatShape({at.x, at.y, at.z});
    return extent.y > 1 || at.y > 0 ? formatShape({at.x, at.y}) : std::to_string(at.x);
}
} // namespace

std::string describeThread(const ThreadId& id, const Launch& launch)
{
    return "thread " + positionText(id.thread, launch.block) + " of block " + positionText(id.block, launch.grid);
}

std::optional<ThreadId> threadNamedIn(std::string_view message)
{
    static const std::regex named(
        R"(thread (\d+|\([\d, ]+\))(?: of block (\d+|\([\d, ]+\)))?(?: in launch (\d{1,9}))?)");
    const auto axes = [](std::string text) {
        std::ranges::replace_if(
            text, [](char letter) { return letter < '0' || letter > '9'; }, ' ');
        Dim3 at{0, 0, 0};
        std::istringstream(text) >> at.x >> at.y >> at.z;
        return at;
    };
    std::match_results<std::string_view::const_iterator> match;
    if (!std::regex_search(message.begin(), message.end(), match, named))
        return std::nullopt;
    return ThreadId{match[3].matched ? std::stoi(match[3]) - 1 : 0, axes(match[2]), axes(match[1])};
}

void LineDemand::add(const LineDemand& other, double times)
{
    const auto addAll = [&](auto&... own) {
        std::apply([&](const auto&... more) { ((own += more * times), ...); }, other.members());
    };
    std::apply(addAll, members());
}
} // namespace ks
