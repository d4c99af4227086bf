// Reading the GPU's counters with CUPTI's range profiler.
#pragma once
#include "core/cuda/gpu/card.h"

#include <functional>

namespace ks::cuda {
/// The launches of a plan, to be run as often as a profiler needs.
struct Replay {
    std::function<void()> restore; ///< Puts the arrays back as they were, and waits for that.
    std::function<void()> launch;  ///< Queues the launches, and waits for them.
    std::size_t launches = 0;
};

/// About how many times the launches are run, since the hardware counts only a few things at once.
inline constexpr int kMetricPasses = 12;

/// Counts that mean something only beside the instructions' samples.
struct AccessCounts {
    double loads = 0; ///< Warp-wide, to global memory.
    double stores = 0;
    double loadedSectors = 0;
    double storedSectors = 0;
    double threadInstructions = 0;
};

/// Fills in all that does not come from samples. Throws NoCounters.
[[nodiscard]] AccessCounts readMetrics(const Card& card, const Replay& replay, Usage& usage);
} // namespace ks::cuda
