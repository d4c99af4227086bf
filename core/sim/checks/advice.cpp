#include "core/sim/checks/advice.h"

#include "core/sim/checks/coalescing.h"

#include <algorithm>
#include <fmt/core.h>

namespace ks::sim {
namespace {
/// A row that merely starts off a sector's edge costs a quarter more, which is not worth a word.
constexpr double kWastefulSectors = 1.5;

double ratio(std::int64_t part, std::int64_t whole)
{
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// The distance between neighbouring lanes, if most have the same.
std::optional<std::int64_t> usualStride(const WarpPicture& picture)
{
    std::vector<std::int64_t> steps;
    for (std::size_t lane = 1; lane < picture.laneOffsets.size(); ++lane) {
        if (picture.laneOffsets[lane] >= 0 && picture.laneOffsets[lane - 1] >= 0)
            steps.push_back(std::abs(picture.laneOffsets[lane] - picture.laneOffsets[lane - 1]));
    }
    for (const std::int64_t step : steps) {
        if (2 * std::count(steps.begin(), steps.end(), step) > std::ssize(steps))
            return step;
    }
    return std::nullopt;
}

std::string sectorAdvice(const LineCost& cost, const WarpPicture& picture)
{
    const std::optional<std::int64_t> stride = usualStride(picture);
    const char* verb = picture.store ? "write" : "read";
    const std::string waste =
        fmt::format("so this line moves {:.1f} times the sectors it needs", ratio(cost.sectors, cost.idealSectors));
    if (!stride)
        return fmt::format("The threads of a warp {} scattered elements of '{}', {}: sort or group the indices so that "
                           "neighbours touch neighbours.",
                           verb, picture.array, waste);
    if (*stride <= picture.accessBytes)
        return fmt::format("A warp covers only short or unaligned runs of '{}', {}: make the block 32 threads wide and "
                           "start rows on a multiple of 32 bytes.",
                           picture.array, waste);
    return fmt::format("Neighbouring threads {} '{}' {} bytes apart, {}: {}.", verb, picture.array, *stride, waste,
                       *stride < kSectorBytes
                           ? "keep each field or component in an array of its own"
                           : "let threadIdx.x run along the contiguous axis, or go through a shared tile");
}

std::string bankAdvice(const LineCost& cost, const WarpPicture& picture)
{
    const std::optional<std::int64_t> stride = usualStride(picture);
    return fmt::format(
        "Threads of a warp meet in the same banks of '{}', which takes {:.1f} extra passes an access: {}.",
        picture.array, ratio(cost.bankConflicts, cost.sharedAccesses),
        stride && *stride >= 8 * std::int64_t{picture.accessBytes}
            ? "pad its last axis by one element"
            : "let neighbouring threads use neighbouring elements");
}

std::string adviceFor(const LineCost& cost, std::int64_t allFlops32, std::int64_t mostExecutions, const LineCost* above)
{
    if (cost.worstAccess) {
        const WarpPicture& picture = *cost.worstAccess;
        if (ratio(cost.atomicCollisions, cost.activeLanes) >= 0.25)
            return fmt::format("{:.0f}% of these atomics queue behind another lane's on the same element: {}.",
                               std::min(100.0, 100 * ratio(cost.atomicCollisions, cost.activeLanes)),
                               picture.shared ? "combine the warp's values with shuffles first"
                                              : "combine values in the warp or in shared memory first");
        if (!picture.shared && ratio(cost.sectors, cost.idealSectors) >= kWastefulSectors)
            return sectorAdvice(cost, picture);
        if (picture.shared && ratio(cost.bankConflicts, cost.sharedAccesses) >= 0.5)
            return bankAdvice(cost, picture);
    }
    if (cost.flops64 > 0 && allFlops32 > 0)
        return "This line computes in float64 while the kernel also uses float32: if that precision is enough, cast "
               "the literals and integers here to float32.";
    const double lanes = ratio(cost.activeLanes, cost.executions);
    const bool startsBranch = !above || above->executions != cost.executions || above->activeLanes != cost.activeLanes;
    if (startsBranch && cost.executions > 0 && lanes < kLanes / 2.0 && 2 * cost.executions > mostExecutions)
        return fmt::format("On average only {:.1f} of a warp's 32 lanes run this line: give neighbouring threads the "
                           "same path and amount of work, in blocks that are a multiple of 32.",
                           lanes);
    return {};
}
} // namespace

void addAdvice(std::vector<LineCost>& lines)
{
    std::int64_t flops32 = 0;
    std::int64_t mostExecutions = 0;
    for (const LineCost& cost : lines) {
        flops32 += cost.flops32;
        mostExecutions = std::max(mostExecutions, cost.executions);
    }
    for (LineCost& cost : lines)
        cost.advice = adviceFor(cost, flops32, mostExecutions, &cost == lines.data() ? nullptr : &cost - 1);
}
} // namespace ks::sim
