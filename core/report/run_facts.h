// A run in words, for comparisons and reports.
#pragma once
#include "core/report/runs.h"

namespace ks::report {
struct RunFact {
    std::string what;
    std::string value;
};
/// Everything but code and times: device, launch, arguments, options, resources, memory and versions.
[[nodiscard]] std::vector<RunFact> runFacts(const RunRecord& run);

/// "#3 tiled", or for a run with no name "#3 transpose TILE=32".
[[nodiscard]] std::string runTitle(const RunSummary& run);
/// "TILE=32 block=256".
[[nodiscard]] std::string sweepPointText(const RunSummary& run);
/// "12.3 µs", "4.56 ms", "1.20 s".
[[nodiscard]] std::string durationText(double milliseconds);
/// ISO 8601, in UTC.
[[nodiscard]] std::string timestampText(std::int64_t secondsSince1970);
/// "copy in", "kernel, stream 1".
[[nodiscard]] std::string laneName(Phase phase, int stream);

struct MemoryLevel {
    double milliseconds = 0;
    std::int64_t bytes = 0;
};
/// The device memory in use after each allocation and release.
[[nodiscard]] std::vector<MemoryLevel> memoryLevels(const MemoryStats& memory);
} // namespace ks::report
