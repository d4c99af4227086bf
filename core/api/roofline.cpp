#include "core/api/roofline.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::api {
namespace {
constexpr int kSampledBlocks = 16;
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

std::string percent(double fraction)
{
    return fraction > 0 && fraction < 0.01 ? "under 1 %" : fmt::format("{:.0f} %", 100 * fraction);
}

std::string rate(double perSecond, std::string_view unit)
{
    const bool tera = perSecond >= 1e12;
    const double scaled = perSecond / (tera ? 1e12 : 1e9);
    return fmt::format("{:.{}f} {}{}/s", scaled, scaled < 10 ? 2 : scaled < 100 ? 1 : 0, tera ? "T" : "G", unit);
}

std::string describeMemory(const Roofline& result)
{
    std::string text = fmt::format("{} is {} of the card's measured {}", rate(result.bytesPerSecond, "B"),
                                   percent(result.memoryFraction), rate(result.ceilings.bytesPerSecond, "B"));
    const WorkCounts& counts = result.counts;
    if (result.memoryFraction > 1.1)
        return text + ", so the L2 cache serves some of it";
    if (result.memoryFraction >= kNearCeiling)
        return text;
    const auto times = [](std::int64_t a, std::int64_t b) {
        return static_cast<double>(a) / static_cast<double>(std::max<std::int64_t>(b, 1));
    };
    if (times(counts.sectorBytes, counts.requestedBytes) >= 2)
        return text + fmt::format(", as scattered accesses touch {:.1f}× the bytes that they use",
                                  times(counts.sectorBytes, counts.requestedBytes));
    if (times(counts.requestedBytes, counts.bytes) >= 4)
        return text +
               fmt::format(", as each element is requested {:.0f} times", times(counts.requestedBytes, counts.bytes));
    return text + (counts.counted ? ", so it mostly waits on latency" : ", though its arithmetic was not counted");
}

std::string describeArithmetic(const Roofline& result)
{
    return fmt::format("{} is {} of the card's measured {}{}{}", rate(result.flopsPerSecond, "FLOP"),
                       percent(result.arithmeticFraction), rate(result.peakFlopsPerSecond, "FLOP"),
                       result.counts.flops64 > result.counts.flops32 ? " in float64" : "",
                       result.arithmeticFraction < kNearCeiling ? ", so other instructions or waiting take the rest"
                                                                : "");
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

void judge(Roofline& result, const RunReport& report)
{
    const double time = report.timing.median;
    const double launches =
        result.ceilings.launchMilliseconds * static_cast<double>(std::max<std::int64_t>(result.counts.launches, 1));
    if (time < 2 * launches && std::max(result.memoryFraction, result.arithmeticFraction) < kNearCeiling) {
        result.bound = Bound::Launch;
        result.verdict = fmt::format(
            "Launch bound: it takes {:.1f} µs where launching alone takes {:.1f} µs, so give each launch more work",
            1e3 * time, 1e3 * launches);
        return;
    }
    const bool memory = result.memoryFraction >= result.arithmeticFraction;
    const std::string own = memory ? describeMemory(result) : describeArithmetic(result);
    const Copies copies = copiesOf(report);
    // The bus is so slow that copies outlast most single launches; they are the limit if they could be avoided.
    const bool wasteful = static_cast<double>(copies.bytes) > 1.25 * static_cast<double>(result.counts.bytes);
    if (copies.milliseconds > 2 * time && wasteful) {
        result.bound = Bound::Transfer;
        result.verdict =
            fmt::format("Transfer bound: the copies take {:.0f}× as long as the kernel and move more than it "
                        "uses, so set In and Out hints; in the kernel, {}",
                        copies.milliseconds / time, own);
        return;
    }
    result.bound = memory ? Bound::Memory : Bound::Arithmetic;
    result.verdict = (memory ? "Memory bound: " : "Arithmetic bound: ") + own;
    if (copies.milliseconds > 2 * time)
        result.verdict += fmt::format("; the copies take {:.0f}× as long as the kernel", copies.milliseconds / time);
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

WorkCounts countWork(Engine& engine, const Translation& translation, double seconds)
{
    const auto& programs = translation.plan.programs;
    if (std::any_of(programs.begin(), programs.end(), [](const Program& program) { return !program.isTranslated(); }))
        return argumentCounts(translation);
    const RunReport report = engine.run(
        translation,
        {.device = "sim", .timeoutSeconds = seconds, .check = {.countCosts = true, .sampleBlocks = kSampledBlocks}});
    return report.fault == Fault::None ? simulatedCounts(translation, report.check) : argumentCounts(translation);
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
        card.flops64PerSecond <= 0) {
        result.verdict =
            counts.counted
                ? fmt::format("It does {:.3g} FLOP a byte; profile it on a GPU to see what limits it", result.intensity)
                : "Profile it on a GPU to see what limits it";
    } else {
        const double seconds = report.timing.median / 1e3;
        const double leastSeconds = flops32 / card.flops32PerSecond + flops64 / card.flops64PerSecond;
        result.bytesPerSecond = bytes / seconds;
        result.flopsPerSecond = (flops32 + flops64) / seconds;
        result.peakFlopsPerSecond = leastSeconds > 0 ? (flops32 + flops64) / leastSeconds : card.flops32PerSecond;
        result.memoryFraction = result.bytesPerSecond / card.bytesPerSecond;
        result.arithmeticFraction = leastSeconds / seconds;
        judge(result, report);
    }
    result.verdict += fmt::format(" ({}).", counts.origin);
    return result;
}
} // namespace ks::api
