// describeLimit.
#include "core/cost/verdict.h"

#include <algorithm>
#include <fmt/format.h>
#include <functional>

namespace ks::cost {
namespace {
std::string percentText(double share)
{
    return share < 0.005 ? "under 1 %" : fmt::format("{:.0f} %", 100 * share);
}

template <class Item, class Measure>
const Item* mostBy(const std::vector<Item>& items, const Measure& measure)
{
    const auto most = std::ranges::max_element(items, {}, measure);
    return most != items.end() && std::invoke(measure, *most) > 0 ? &*most : nullptr;
}

/// The simulator knows exactly which line wastes what, where samples only show where warps wait.
const LineCost* wastefulLine(const Subject& subject, Limit limit)
{
    return mostBy(subject.counts.costs, [limit](const LineCost& cost) -> double {
        switch (limit) {
        case Limit::Uncoalesced: return static_cast<double>(cost.sectors - cost.idealSectors);
        case Limit::BankConflicts: return static_cast<double>(cost.bankConflicts);
        case Limit::Atomics: return cost.demand.atomics + cost.demand.sharedAtomics;
        case Limit::Float64: return cost.demand.float64;
        case Limit::SharedMemory: return cost.demand.sharedPasses;
        case Limit::Cache: return cost.demand.cacheLines;
        default: return 0;
        }
    });
}

int blamedLine(const Subject& subject, const Usage& usage, Limit limit)
{
    if (limit == Limit::Launch)
        return subject.kernelLine;
    if (const LineCost* wasteful = wastefulLine(subject, limit))
        return wasteful->line;
    const LineTime* line = mostBy(usage.lines, [limit](const LineTime& time) {
        switch (limit) {
        case Limit::Bandwidth:
        case Limit::Uncoalesced:
        case Limit::Cache: return time.global;
        case Limit::SharedMemory:
        case Limit::BankConflicts: return time.shared;
        case Limit::Atomics: return time.atomics;
        case Limit::Float64: return time.float64;
        case Limit::Arithmetic: return time.share - time.global - time.shared;
        default: return time.share;
        }
    });
    line = line != nullptr ? line : mostBy(usage.lines, &LineTime::share);
    return line != nullptr ? line->line : subject.kernelLine;
}

double mostGain(const Subject& subject, const Usage& usage, Limit limit)
{
    const CardModel& card = subject.card;
    constexpr double kFlopsPerInstruction = 64;
    const double memory = subject.leastBytes / (subject.staysInL2() ? card.l2BytesPerCycle * card.multiprocessors
                                                                    : card.memoryBytesPerCycle);
    // What is blamed on float64 might be done in float32.
    const double arithmetic =
        (usage.flops32 / card.float32PerCycle +
         usage.flops64 / (limit == Limit::Float64 ? card.float32PerCycle : card.float64PerCycle)) /
        kFlopsPerInstruction / card.multiprocessors;
    const double cycles =
        (subject.milliseconds > 0 ? subject.milliseconds : usage.milliseconds) / 1e3 * card.cyclesPerSecond;
    return std::max(cycles / std::max({memory, arithmetic, usage.units.tensor * cycles, card.launchCycles}), 1.0);
}

std::string busiestUnit(const Usage& usage)
{
    const UnitName& unit =
        *std::ranges::max_element(kUnits, {}, [&usage](const UnitName& each) { return usage.units.*each.share; });
    return fmt::format("The busiest unit, {}, is at {} of its peak", unit.phrase, percentText(usage.units.*unit.share));
}

Limiter onCache(const Subject& subject, const Usage& usage)
{
    const Traffic& traffic = usage.traffic;
    const double least = std::max(subject.leastBytes, 1.0);
    if (traffic.l1.total() < 1.5 * least)
        return {.headline = "Limited by the cache's bandwidth",
                .evidence = fmt::format("{}.", busiestUnit(usage)),
                .advice = "Move fewer bytes, or use 16-byte accesses."};
    const bool inMemory = traffic.memory.total() > 1.5 * least;
    return {.headline = "It reads the same data again and again",
            .evidence = fmt::format("{}, and {} {:.{}f} times the arrays' bytes.", busiestUnit(usage),
                                    inMemory ? "device memory moves" : "the threads ask for",
                                    (inMemory ? traffic.memory : traffic.l1).total() / least,
                                    (inMemory ? traffic.memory : traffic.l1).total() < 10 * least ? 1 : 0),
            .advice = "Keep reused values in registers or a shared tile, and give each thread several outputs."};
}

Limiter onLatency(const Subject& subject, const Usage& usage)
{
    if (!usage.fromCounters && subject.counts.costs.empty())
        return {.headline = "Not limited by bandwidth, and probably waiting",
                .evidence =
                    fmt::format("Its arrays keep device memory at {} of its peak, and nothing else was counted.",
                                percentText(usage.units.memory)),
                .advice = "Check that neighbouring threads use neighbouring elements, and that each has several loads "
                          "in flight."};
    const std::string evidence =
        fmt::format("{}, with {} of the possible warps resident.", busiestUnit(usage), percentText(usage.occupancy));
    const auto stall = std::ranges::max_element(usage.stalls, {}, [](const auto& entry) { return entry.second; });
    if (stall != usage.stalls.end() && stall->first == "barrier")
        return {.headline = "Warps wait at barriers",
                .evidence = evidence,
                .advice = "Use smaller blocks, so that others run meanwhile, or do more work between barriers."};
    const bool gridIsSmall = subject.blocks < 0.5 * subject.residentBlocks * subject.card.multiprocessors;
    if (usage.occupancy < 0.4 && !subject.isArrayFunction)
        return {.headline = "Too few warps to hide the waiting",
                .evidence = evidence,
                .advice =
                    gridIsSmall ? "Launch more blocks, or give each thread several independent loads."
                    : subject.blockThreads < 64
                        ? "Use blocks of 128 threads or more."
                        : "Use fewer registers or less shared memory, or give each thread several independent loads."};
    return {.headline = "Too few bytes in flight",
            .evidence = evidence,
            .advice = "Give each thread several elements, and load them all, 16 bytes at a time, before using any."};
}

Limiter onArithmetic(const Subject& subject, const Usage& usage)
{
    double divisions = 0;
    double instructions = 0;
    for (const LineCost& cost : subject.counts.costs) {
        divisions += cost.demand.divisions;
        instructions += cost.demand.instructions;
    }
    if (divisions > 0.3 * instructions)
        return {.headline = "Limited by integer division",
                .evidence = fmt::format("{}, and about {} of the instructions go to dividing.", busiestUnit(usage),
                                        percentText(divisions / instructions)),
                .advice = "Make the divisor a constant, or keep both operands in int32."};
    return {.headline = "Limited by arithmetic",
            .evidence = fmt::format("{}.", busiestUnit(usage)),
            .advice = usage.units.float32 > 0.6 || usage.units.tensor > 0.6
                          ? "Only fewer operations or a narrower type would help."
                          : "Do less for each element: make sizes constants, give each thread several elements, or "
                            "allow fast math."};
}

Limiter inGeneral(const Subject& subject, const Usage& usage, Limit limit)
{
    const UnitShares& units = usage.units;
    const auto say = [](const char* headline, std::string evidence, const char* advice) {
        return Limiter{.headline = headline, .evidence = std::move(evidence), .advice = advice};
    };
    switch (limit) {
    case Limit::Bandwidth:
        return say(
            "Limited by memory bandwidth",
            fmt::format("Device memory runs at {} of its peak.", percentText(units.memory)),
            "Only moving fewer bytes would help: use a narrower type, or fuse it with the kernel before or after.");
    case Limit::Uncoalesced:
        return say("Its memory accesses are scattered",
                   fmt::format("{}, and the warps touch {:.1f} times the sectors that they need.", busiestUnit(usage),
                               usage.sectorExcess),
                   "Let neighbouring threads use neighbouring elements, if need be through a shared tile.");
    case Limit::Cache: return onCache(subject, usage);
    case Limit::SharedMemory:
        return say("Limited by shared memory's bandwidth",
                   fmt::format("Shared memory runs at {} of its peak, and the arithmetic at {}.",
                               percentText(units.shared), percentText(std::max(units.float32, units.float64))),
                   "Give each thread several outputs, so that a value that is loaded once is used several times.");
    case Limit::BankConflicts:
        return say(
            "Bank conflicts in shared memory",
            fmt::format("Shared memory runs at {} of its peak, on {:.1f} times the passes that it needs.",
                        percentText(units.shared), usage.bankExcess),
            "Pad the shared array's last axis by one element, or let neighbouring threads use neighbouring words.");
    case Limit::Atomics:
        return say("Atomics queue on the same addresses",
                   units.atomics > units.shared
                       ? fmt::format("They take {} of the time of one slice of the L2, while device memory runs at {}.",
                                     percentText(units.atomics), percentText(units.memory))
                       : fmt::format("They keep shared memory at {} of its peak.", percentText(units.shared)),
                   "Combine values in each warp or block first, and make one atomic for each block.");
    case Limit::Float64:
        return say("Limited by float64 arithmetic",
                   fmt::format("The float64 units run at {} of their peak.", percentText(units.float64)),
                   "If float32 is precise enough, make the arrays, variables and literals float32.");
    case Limit::Arithmetic: return onArithmetic(subject, usage);
    case Limit::Divergence:
        return say(
            "Most of each warp is idle",
            fmt::format("On average {:.1f} of a warp's 32 lanes take part in an instruction.", usage.activeLanes),
            "Give neighbouring threads the same path and amount of work, in blocks that are a multiple of 32.");
    case Limit::TooFewThreads:
        return say("Too few threads to fill the GPU",
                   fmt::format("It has {:.0f} in {:.0f} block{}, and the card holds {:.0f} on {:.0f} multiprocessors.",
                               subject.blocks * subject.blockThreads, subject.blocks, subject.blocks == 1 ? "" : "s",
                               32 * subject.mostWarps * subject.card.multiprocessors, subject.card.multiprocessors),
                   "Share the work, its inner loop too, among more threads and blocks.");
    case Limit::Latency: return onLatency(subject, usage);
    case Limit::Launch: break;
    }
    return say("Too short to outweigh its launch",
               fmt::format("Launching alone takes {:.1f} µs.",
                           subject.launches * subject.card.launchCycles / subject.card.cyclesPerSecond * 1e6),
               "Give each launch more work, with larger arrays or by fusing kernels.");
}
} // namespace

Limiter describeLimit(const Subject& subject, const Usage& usage, Limit limit)
{
    Limiter limiter = inGeneral(subject, usage, limit);
    limiter.limit = limit;
    limiter.line = blamedLine(subject, usage, limit);
    limiter.gain = mostGain(subject, usage, limit);
    const auto cost = std::ranges::find(subject.counts.costs, limiter.line, &LineCost::line);
    if (cost != subject.counts.costs.end() && cost->adviceAgainst == limit)
        limiter.advice = cost->advice;
    return limiter;
}
} // namespace ks::cost
