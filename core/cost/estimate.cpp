#include "core/cost/estimate.h"

#include <algorithm>
#include <cmath>

namespace ks::cost {
namespace {
constexpr double kWarpLanes = 32;
constexpr double kSectorBytes = 32;
constexpr double kPassBytes = 128;
/// The model's rates are those that a kernel can reach, and counters give shares of the hardware's peak.
constexpr double kReachable = 0.9;
/// A load that the L2 serves takes about this share of the time of one from device memory.
constexpr double kL2Latency = 0.35;
/// A thread's start and end.
constexpr double kFixedInstructions = 6;

double quotient(double part, double whole, double otherwise = 0)
{
    return whole > 0 ? part / whole : otherwise;
}

double globalPasses(const LineDemand& demand)
{
    return std::max(demand.cacheLines, demand.storedSectors / 2);
}

double passesOf(const LineDemand& demand)
{
    return globalPasses(demand) + demand.sharedPasses + demand.sharedAtomics;
}

double l2Sectors(const LineDemand& demand)
{
    return demand.missedSectors + demand.storedSectors;
}

/// Updates of one place queue. The slices of the L2 share the rest.
double queuedAtomics(const LineDemand& demand)
{
    return std::max(demand.hottestAtomics, demand.atomics / 200);
}

struct Totals {
    LineCost cost;
    double leastSectors = 0;
};

Totals totalsOf(const CheckReport& counts)
{
    Totals totals{{.demand = counts.ownDemand}};
    for (const LineCost& line : counts.costs) {
        totals.cost.demand.add(line.demand);
        for (const auto member :
             {&LineCost::sectors, &LineCost::sharedAccesses, &LineCost::bankConflicts, &LineCost::flops16,
              &LineCost::flops32, &LineCost::flops64, &LineCost::bytesRead, &LineCost::bytesWritten})
            totals.cost.*member += line.*member;
        // Lanes that share an element waste nothing, so the least is what the lanes ask for between them.
        totals.leastSectors += std::min(static_cast<double>(line.sectors),
                                        std::max(static_cast<double>(line.bytesRead + line.bytesWritten) / kSectorBytes,
                                                 static_cast<double>(line.idealSectors)));
    }
    return totals;
}

Traffic trafficOf(const Subject& subject, const LineCost& all)
{
    const LineDemand& demand = all.demand;
    const double stored = demand.storedSectors * kSectorBytes;
    Traffic traffic{.l1 = {std::max(static_cast<double>(all.sectors) * kSectorBytes - stored, 0.0), stored},
                    .l2 = {demand.missedSectors * kSectorBytes, stored},
                    .sharedBytes = (demand.sharedPasses + demand.sharedAtomics) * kPassBytes};
    if (subject.counts.costs.empty())
        traffic.l1 = traffic.l2 = {subject.leastBytes};
    const double moved = subject.staysInL2() ? 0 : subject.leastBytes;
    const double written =
        std::min(static_cast<double>(all.bytesWritten), moved * quotient(stored, traffic.l2.total()));
    // Device memory is read two sectors at a time.
    traffic.memory = {moved - written + 2 * demand.gatheredSectors * kSectorBytes, written};
    traffic.l1HitRate = std::max(1 - quotient(traffic.l2.total(), traffic.l1.total(), 1), 0.0);
    traffic.l2HitRate = std::max(1 - quotient(traffic.memory.read, traffic.l2.total(), 1), 0.0);
    return traffic;
}

/// Each unit counts as it does in Cycles::total, and a line gets its share of each unit's work.
std::vector<LineTime> linesOf(const CheckReport& counts, const LineDemand& all, const Cycles& cycles)
{
    const auto weight = [whole = cycles.total()](double unit) { return std::pow(quotient(unit, whole), 3); };
    std::vector<LineTime> lines;
    double whole = 0;
    for (const LineCost& cost : counts.costs) {
        const LineDemand& own = cost.demand;
        const double pass = quotient(weight(cycles.l1), passesOf(all));
        LineTime& line = lines.emplace_back(
            LineTime{.line = cost.line,
                     .global = pass * globalPasses(own) +
                               (weight(cycles.l2) + weight(cycles.memory)) * quotient(l2Sectors(own), l2Sectors(all)) +
                               (all.waits > 0 ? weight(cycles.waiting) * own.waits / all.waits : 0),
                     .shared = pass * own.sharedPasses,
                     .atomics = pass * own.sharedAtomics + weight(cycles.atomics) * quotient(own.atomics, all.atomics),
                     .float64 = weight(cycles.float64) * quotient(own.float64, all.float64)});
        line.share = line.global + line.shared + line.atomics + line.float64 +
                     (weight(cycles.issue) + (all.waits > 0 ? 0 : weight(cycles.waiting))) *
                         quotient(own.instructions, all.instructions) +
                     weight(cycles.special) * quotient(own.special, all.special);
        whole += line.share;
    }
    // Loads and stores overlap in the L1 less within a line than over the kernel, so the parts can exceed the whole.
    for (LineTime& line : lines) {
        for (double* part : {&line.share, &line.global, &line.shared, &line.atomics, &line.float64})
            *part /= std::max(whole, 1.0);
    }
    return lines;
}

double activeLanesOf(const Subject& subject)
{
    double lanes = 0;
    double instructions = 0;
    for (const LineCost& line : subject.counts.costs) {
        if (line.executions == 0)
            continue;
        lanes +=
            line.demand.instructions * static_cast<double>(line.activeLanes) / static_cast<double>(line.executions);
        instructions += line.demand.instructions;
    }
    return quotient(lanes, instructions, std::min(subject.blockThreads, kWarpLanes));
}
} // namespace

Usage estimateUsage(const Subject& subject)
{
    const CardModel& card = subject.card;
    const Totals totals = totalsOf(subject.counts);
    const LineDemand& all = totals.cost.demand;
    Usage usage{.traffic = trafficOf(subject, totals.cost)};
    const Traffic& traffic = usage.traffic;

    // Several launches are taken as repeats of the largest.
    const double repeats = subject.threads / (subject.blocks * subject.blockThreads);
    const double blockWarps = std::ceil(subject.blockThreads / kWarpLanes);
    const double warps = repeats * subject.blocks * blockWarps;
    const double far = std::min(quotient(traffic.memory.read, traffic.l2.read), 1.0);
    // A store that fills only part of a sector takes the L2 about three times as long.
    const double l2Bytes =
        traffic.l2.total() + 2 * std::max(traffic.l2.written - static_cast<double>(totals.cost.bytesWritten), 0.0);
    const Cycles cycles = cyclesFor(card, {.blocks = subject.blocks,
                                           .warps = blockWarps,
                                           .resident = subject.residentBlocks,
                                           .instructions = all.instructions / warps + kFixedInstructions,
                                           .float64 = all.float64 / warps,
                                           .special = all.special / warps,
                                           .wavefronts = passesOf(all) / warps,
                                           .waits = all.waits / warps * (far + (1 - far) * kL2Latency),
                                           .l2Bytes = l2Bytes / repeats / subject.blocks,
                                           .memoryBytes = traffic.memory.total() / repeats,
                                           .queuedAtomics = queuedAtomics(all) / repeats});
    const double modelled = repeats * cycles.total() + subject.launches * card.launchCycles;
    const double elapsed = subject.milliseconds > 0 ? subject.milliseconds / 1e3 * card.cyclesPerSecond : modelled;
    usage.milliseconds = elapsed / card.cyclesPerSecond * 1e3;

    const auto share = [elapsed](double unitCycles) { return std::min(unitCycles / elapsed, 1.0); };
    // Bytes are exact, but counts of instructions run low. So if the kernel took longer than the model says, and the
    // model sees no waiting to explain that, the busiest units are taken to be as busy as it thought.
    const double stretch = cycles.waiting < 0.7 * cycles.total() && cycles.memory < 0.7 * cycles.total()
                               ? std::max(elapsed / modelled, 1.0)
                               : 1;
    const auto spread = [&](double count, double perCycle) {
        return share(stretch * count / perCycle / card.multiprocessors);
    };
    usage.units = {.memory = share(kReachable * repeats * cycles.memory),
                   .l2 = spread(kReachable * l2Bytes, card.l2BytesPerCycle),
                   .l1 = spread(passesOf(all), 1),
                   .shared = spread(all.sharedPasses + all.sharedAtomics, 1),
                   .atomics = share(repeats * cycles.atomics),
                   .issue = spread(kReachable * (all.instructions + kFixedInstructions * warps), card.issuePerCycle),
                   .float32 = spread(all.float32, card.float32PerCycle),
                   .float64 = spread(all.float64, card.float64PerCycle),
                   .special = spread(all.special, card.specialPerCycle)};
    usage.busy = std::min(subject.blocks / card.multiprocessors, 1.0);
    usage.occupancy = std::clamp(subject.blocks / card.multiprocessors, 1.0, std::max(subject.residentBlocks, 1.0)) *
                      blockWarps / subject.mostWarps;
    usage.activeLanes = activeLanesOf(subject);
    usage.sectorExcess = quotient(static_cast<double>(totals.cost.sectors), totals.leastSectors, 1);
    usage.bankExcess =
        quotient(all.sharedPasses + all.sharedAtomics,
                 all.sharedPasses + all.sharedAtomics - static_cast<double>(totals.cost.bankConflicts), 1);
    usage.flops32 = static_cast<double>(totals.cost.flops16 + totals.cost.flops32);
    usage.flops64 = static_cast<double>(totals.cost.flops64);
    usage.lines = linesOf(subject.counts, all, cycles);
    return usage;
}
} // namespace ks::cost
