// The timing method. It sees only numbers, so it is the same on every device and can be tested without one.
#pragma once
#include "core/model/run_report.h"

#include <functional>

namespace ks::device {
/// Fills in the median, minimum and noise.
[[nodiscard]] KernelTiming summariseSamples(std::vector<double> samples);

/// How many passes to time together so that the events' resolution and their own cost stay small. At most `limit`.
[[nodiscard]] int chooseBatch(double passMilliseconds, int limit);

struct SampleSource {
    std::function<double()> sample;       ///< Runs once, and returns the milliseconds measured.
    std::function<double()> clock;        ///< Wall time in seconds.
    std::function<void(double)> progress; ///< The fraction of the budget spent. May throw, to stop.
};
/// Warms up until the times settle, then samples until the noise is low enough or the budget is spent.
[[nodiscard]] KernelTiming measure(const ProfileOptions& options, const SampleSource& source);
} // namespace ks::device
