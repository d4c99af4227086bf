// The one model of a GPU's time, for Tune's ranking and Profile's estimate. A kernel takes about as long as the busiest
// of its units, or as its warps wait for loads.
#pragma once
#include "core/model/run_report.h"

namespace ks::cost {
/// The defaults are an H200's. Rates count warp-wide operations on one multiprocessor.
struct CardModel {
    double multiprocessors = 132;
    double cyclesPerSecond = 1.9e9;
    double issuePerCycle = 3.6;
    double float32PerCycle = 4;
    double float64PerCycle = 2;
    double specialPerCycle = 0.5;
    double l2BytesPerCycle = 30;
    double memoryBytesPerCycle = 2300; ///< On the whole card.
    double loadCycles = 900;
    double launchCycles = 4000;
    double atomicCycles = 3.3; ///< Between two updates of one address.
    double l2Bytes = 60e6;
};
/// With the card's measured ceilings in place of the defaults, if it has any.
[[nodiscard]] CardModel modelOf(const DeviceInfo& device, const std::optional<Ceilings>& ceilings);

/// What one launch asks of the card.
struct Demand {
    double blocks = 1;
    double warps = 1;    ///< In a block.
    double resident = 1; ///< The blocks that fit on a multiprocessor.
    // For each warp.
    double instructions = 0;
    double float64 = 0;
    double special = 0;
    double wavefronts = 0; ///< Passes through the L1 or shared memory.
    double waits = 0;      ///< Trips to memory, one after another.
    double slowed = 1;     ///< By the points at ragged edges, which are taken one by one.
    double l2Bytes = 0;    ///< For each block.
    // For the launch.
    double memoryBytes = 0;
    double queuedAtomics = 0; ///< Updates that wait for each other.
};

/// How long each thing would take if nothing else held the kernel up.
struct Cycles {
    double issue = 0;
    double l1 = 0;
    double l2 = 0;
    double memory = 0;
    double waiting = 0;
    double atomics = 0;
    double float64 = 0;
    double special = 0;

    /// The longest, and somewhat more when others come near it, since they never overlap perfectly.
    [[nodiscard]] double total() const;
};
[[nodiscard]] Cycles cyclesFor(const CardModel& card, const Demand& demand);
} // namespace ks::cost
