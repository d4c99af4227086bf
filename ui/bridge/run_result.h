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

/// The diagnosis's lines. A run with counts but no diagnosis ranks them by their operations and passes over memory.
[[nodiscard]] std::vector<LineTime> lineTimes(const RunResult& run);

/// One thread's way through the kernel.
struct ThreadTrace {
    ThreadId thread;
    std::vector<TraceStep> steps;
    bool truncated = false;
    int firstStep = 0; ///< Where to begin reading.
    std::string note;
};
} // namespace ks::ui
