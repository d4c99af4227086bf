#include "core/cost/verdict.h"

#include <algorithm>

namespace ks::cost {
namespace {
/// Device memory is never wholly busy. Past this share, keeping more loads in flight gains little.
constexpr double kFullMemory = 0.8;
/// Below this share of every unit, a kernel mostly waits. Nsight Compute draws the same line.
constexpr double kBusyUnit = 0.6;
/// A unit that is this busy slows a kernel even if it does not bound it.
constexpr double kFeltUnit = 0.35;
constexpr double kScatteredSectors = 1.75;
constexpr double kConflictedPasses = 1.5;
constexpr double kDivergentLanes = 20;

double arithmeticShare(const UnitShares& units)
{
    return std::max({units.issue, units.float32, units.integer, units.float64, units.special, units.tensor});
}

bool queuesAtomics(const Usage& usage, double busiest)
{
    double waiting = 0;
    for (const LineTime& line : usage.lines)
        waiting += line.atomics;
    // Floating-point atomics on one address keep their unit only a third busy.
    return waiting > 0.5 || usage.units.atomics >= std::max(kFeltUnit / 2, 0.7 * busiest);
}

/// The grid cannot give each multiprocessor a quarter of its warps, or leaves many of them with no block.
bool isSparse(const Subject& subject)
{
    const double each = subject.blocks / subject.card.multiprocessors;
    return each < 0.6 || each * subject.blockThreads < 32 * subject.mostWarps / 4;
}

Limit arithmeticLimit(const Usage& usage)
{
    const UnitShares& units = usage.units;
    if (units.float64 >= 0.5 * arithmeticShare(units))
        return Limit::Float64;
    return usage.activeLanes < kDivergentLanes ? Limit::Divergence : Limit::Arithmetic;
}

Limit cacheLimit(const Usage& usage)
{
    const UnitShares& units = usage.units;
    if (units.l1 >= units.l2 && units.shared >= 0.5 * units.l1)
        return usage.bankExcess >= kConflictedPasses ? Limit::BankConflicts : Limit::SharedMemory;
    return usage.sectorExcess >= kScatteredSectors ? Limit::Uncoalesced : Limit::Cache;
}
} // namespace

Limit limitOf(const Subject& subject, const Usage& whole)
{
    const double milliseconds = subject.milliseconds > 0 ? subject.milliseconds : whole.milliseconds;
    const double launching = subject.launches * subject.card.launchCycles / subject.card.cyclesPerSecond * 1e3;
    // A real kernel takes about as long again to fill the card and to drain, which the model leaves out.
    if (milliseconds < (subject.milliseconds > 0 ? 2 : 1.4) * launching)
        return Limit::Launch;
    // The units are judged over the time in which they could have worked.
    Usage usage = whole;
    for (const UnitName& unit : kUnits)
        usage.units.*unit.share *= milliseconds / (milliseconds - launching);
    const UnitShares& units = usage.units;
    const double caches = std::max(units.l1, units.l2);
    const double arithmetic = arithmeticShare(units);
    const double busiest = std::max({units.memory, caches, arithmetic, units.atomics});
    if (queuesAtomics(usage, busiest))
        return Limit::Atomics;
    if (busiest < kBusyUnit && isSparse(subject))
        return Limit::TooFewThreads;

    const bool scattered = usage.sectorExcess >= kScatteredSectors;
    const bool rereads = usage.traffic.memory.total() > 1.5 * subject.leastBytes && subject.leastBytes > 0;
    if (rereads && units.memory >= std::max(kFeltUnit, 0.8 * busiest))
        return scattered ? Limit::Uncoalesced : Limit::Cache;
    if (units.memory >= kFullMemory)
        return Limit::Bandwidth;
    // Waste in the caches is worth naming even when no unit is full, as it lengthens every wait.
    const Limit inCaches = cacheLimit(usage);
    if ((inCaches == Limit::Uncoalesced || inCaches == Limit::BankConflicts) &&
        caches >= std::max(kFeltUnit, 0.8 * arithmetic))
        return inCaches;
    // The L2 carries all that device memory does, so it limits a kernel only if it is full and clearly the busier.
    if (std::max(units.l1, units.l2 > std::max(kFullMemory, 1.4 * units.memory) ? units.l2 : 0) >=
        std::max({kBusyUnit, arithmetic, units.memory}))
        return inCaches;
    const Limit inArithmetic = arithmeticLimit(usage);
    if (arithmetic >= std::max(inArithmetic == Limit::Arithmetic ? kBusyUnit : kFeltUnit, units.memory))
        return inArithmetic;
    return Limit::Latency;
}
} // namespace ks::cost
