// The finished values that panels present.
#pragma once
#include "core/api/execute.h"
#include "ui/bridge/analysis.h"

namespace ks::ui {
using api::NamedArrays;
using api::OutputCheck;
using api::Reference;
using api::RunKind;
using api::RunRequest;
using api::RunResult;
using api::Task;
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
