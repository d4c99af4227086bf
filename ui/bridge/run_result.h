// The finished values that panels present.
#pragma once
#include "core/api/roofline.h"
#include "core/data/compare.h"
#include "ui/bridge/analysis.h"

namespace ks::ui {
enum class RunKind : std::uint8_t { Run, Check, Profile };

using NamedArrays = std::map<std::string, HostArray>;

/// What outputs are compared with in place of the set-up's expected files: a kernel, or a pinned run's arrays.
struct Reference {
    std::string kernel;
    std::shared_ptr<const NamedArrays> pinned;
    std::string label;
};

struct OutputCheck {
    std::string name;
    std::string against;
    data::Comparison comparison;
    /// The largest absolute error in each patch of the array, whose last axis runs along a row.
    int mapRows = 0;
    int mapColumns = 0;
    std::vector<double> errorMap;
};

struct RunResult {
    RunKind kind = RunKind::Run;
    SharedAnalysis analysis;
    RunReport report;
    double milliseconds = 0; ///< From the request to the answer.
    std::optional<api::Roofline> roofline;
    std::vector<OutputCheck> checks;
    /// Set on a rerun without fused multiply-add and fast math: the mismatches of the run that it repeats.
    std::optional<std::int64_t> mismatchesWhenFused;

    [[nodiscard]] bool simulated() const { return report.device.id == "sim"; }
    [[nodiscard]] bool matches() const;
    [[nodiscard]] std::int64_t mismatches() const;
};
using SharedRun = std::shared_ptr<const RunResult>;

/// How much a line costs, to rank it among others: its warp-wide operations plus the passes over memory they need.
[[nodiscard]] inline std::int64_t weightOf(const LineCost& cost)
{
    return cost.executions + cost.sectors + cost.sharedAccesses + cost.bankConflicts + cost.atomicCollisions;
}

/// One thread's way through the kernel.
struct ThreadTrace {
    ThreadId thread;
    std::vector<TraceStep> steps;
    bool truncated = false;
    int firstStep = 0; ///< Where to begin reading.
    std::string note;
};
} // namespace ks::ui
