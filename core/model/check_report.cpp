#include "core/model/check_report.h"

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

void LineDemand::add(const LineDemand& other, double times)
{
    const auto addAll = [&](auto&... own) {
        std::apply([&](const auto&... more) { ((own += more * times), ...); }, other.members());
    };
    std::apply(addAll, members());
}
} // namespace ks
