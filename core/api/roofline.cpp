#include "core/api/roofline.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::api {
namespace {
constexpr int kSectorBytes = 32;
/// Below this share of both ceilings, a kernel is waiting rather than limited by either rate.
constexpr double kNearCeiling = 0.6;

/// Of the elements that a view reaches, each counted once.
std::int64_t viewedBytes(const KernelArgument& argument, const Buffer& buffer)
{
    std::int64_t count = 1;
    for (std::size_t axis = 0; axis < argument.layout.shape.size(); ++axis)
        count *= argument.layout.strides[axis] == 0 ? std::min<std::int64_t>(argument.layout.shape[axis], 1)
                                                    : argument.layout.shape[axis];
    return std::min(count, elementCount(buffer.shape)) * buffer.element.size();
}

struct Copies {
    double milliseconds = 0;
    std::int64_t bytes = 0;
};

Copies copiesOf(const RunReport& report)
{
    Copies copies;
    for (const TimelineEvent& event : report.timeline)
        copies.milliseconds +=
            event.phase == Phase::CopyIn || event.phase == Phase::CopyOut ? event.end - event.start : 0;
    for (const Transfer& transfer : report.transfers)
        copies.bytes += transfer.toDeviceBytes + transfer.toHostBytes;
    return copies;
}

Bound boundOf(const Roofline& result, const RunReport& report)
{
    const double time = report.timing.median;
    const double launches =
        result.ceilings.launchMilliseconds * static_cast<double>(std::max<std::int64_t>(result.counts.launches, 1));
    if (time < 2 * launches && std::max(result.memoryFraction, result.arithmeticFraction) < kNearCeiling)
        return Bound::Launch;
    const Copies copies = copiesOf(report);
    // The bus is so slow that copies outlast most single launches; they are the limit if they could be avoided.
    const bool wasteful = static_cast<double>(copies.bytes) > 1.25 * static_cast<double>(result.counts.bytes);
    if (copies.milliseconds > 2 * time && wasteful)
        return Bound::Transfer;
    return result.memoryFraction >= result.arithmeticFraction ? Bound::Memory : Bound::Arithmetic;
}
} // namespace

WorkCounts argumentCounts(const Translation& translation)
{
    const LaunchPlan& plan = translation.plan;
    WorkCounts counts{.origin = "bytes from the arguments' sizes"};
    for (const Launch& launch : plan.launches) {
        if (launch.grid.volume() == 0)
            continue;
        ++counts.launches;
        const Entry& entry = plan.programs[launch.program].entries[launch.entry];
        for (std::size_t k = 0; k < launch.arguments.size(); ++k) {
            const KernelArgument& argument = launch.arguments[k];
            const ParameterAbi& parameter = entry.parameters[k];
            if (argument.buffer < 0)
                continue;
            // All that is known of a C++ pointer is that it is used.
            const int passes =
                parameter.passBy == PassBy::Pointer ? 1 : (parameter.read ? 1 : 0) + (parameter.written ? 1 : 0);
            counts.bytes += passes * viewedBytes(argument, plan.buffers[argument.buffer]);
        }
    }
    return counts;
}

WorkCounts simulatedCounts(const Translation& translation, const CheckReport& check)
{
    WorkCounts counts = argumentCounts(translation);
    if (check.costs.empty())
        return counts;
    for (const LineCost& cost : check.costs) {
        counts.requestedBytes += cost.bytesRead + cost.bytesWritten;
        counts.sectorBytes += cost.sectors * kSectorBytes;
        counts.flops32 += cost.flops16 + cost.flops32;
        counts.flops64 += cost.flops64;
    }
    counts.bytes = std::min(counts.bytes, counts.requestedBytes);
    counts.counted = true;
    counts.origin = check.blocksRun < check.blocksTotal
                        ? fmt::format("counted by the simulator on {} of {} blocks", check.blocksRun, check.blocksTotal)
                        : "counted by the simulator";
    return counts;
}

std::string_view boundName(Bound bound)
{
    constexpr std::string_view names[] = {"unknown", "memory", "arithmetic", "launch", "transfer"};
    return names[static_cast<int>(bound)];
}

Roofline roofline(const RunReport& report, const WorkCounts& counts)
{
    Roofline result{.counts = counts, .ceilings = report.ceilings.value_or(Ceilings{})};
    const auto flops32 = static_cast<double>(counts.flops32);
    const auto flops64 = static_cast<double>(counts.flops64);
    const auto bytes = static_cast<double>(counts.bytes);
    const Ceilings& card = result.ceilings;
    result.intensity = bytes > 0 ? (flops32 + flops64) / bytes : 0;
    if (report.timing.median <= 0 || card.bytesPerSecond <= 0 || card.flops32PerSecond <= 0 ||
        card.flops64PerSecond <= 0)
        return result;
    const double seconds = report.timing.median / 1e3;
    const double leastSeconds = flops32 / card.flops32PerSecond + flops64 / card.flops64PerSecond;
    result.bytesPerSecond = bytes / seconds;
    result.flopsPerSecond = (flops32 + flops64) / seconds;
    result.peakFlopsPerSecond = leastSeconds > 0 ? (flops32 + flops64) / leastSeconds : card.flops32PerSecond;
    result.memoryFraction = result.bytesPerSecond / card.bytesPerSecond;
    result.arithmeticFraction = leastSeconds / seconds;
    result.bound = boundOf(result, report);
    return result;
}
} // namespace ks::api
