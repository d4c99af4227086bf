// Runs from start to finish. These block, so they belong on a JobQueue.
#pragma once
#include "core/api/session.h"
#include "ui/bridge/run_result.h"

#include <atomic>

namespace ks::ui {
/// What a long job works with.
struct Task {
    std::shared_ptr<api::Engine> engine; ///< The chosen device's, which keeps the last run's arrays.
    std::string device;
    bool onGpu = false;
    std::shared_ptr<api::Engine> simulator; ///< For side runs, whose arrays nobody wants.
    api::Progress progress;
    std::shared_ptr<std::atomic<bool>> stopped;
};

struct RunRequest {
    RunKind kind = RunKind::Run;
    AnalysisRequest analysis;
    ProfileOptions profile;
    Reference reference;
    Geometry referenceGeometry; ///< For a reference kernel.
};

/// Translates, runs, and compares the outputs with whatever reference there is.
[[nodiscard]] RunResult execute(const Task& task, const RunRequest& request);
[[nodiscard]] api::RunRecord recordOf(const RunResult& run, const MachineInfo& machine);
[[nodiscard]] NamedArrays fetchOutputs(api::Engine& engine, const Analysis& analysis);

[[nodiscard]] ThreadTrace traceThread(const Task& task, const Analysis& analysis, const ThreadId& thread);
/// The trace of the last thread to write an element, beginning at that write. Throws Error if none does.
[[nodiscard]] ThreadTrace traceWriter(const Task& task, const Analysis& analysis, const ElementId& element,
                                      const std::string& label);

/// Times two recorded runs in turns, so that drift in the card's clock affects both alike.
[[nodiscard]] api::TimingComparison timeInterleaved(const Task& task, const api::RunRecord& baseline,
                                                    const api::RunRecord& candidate);
} // namespace ks::ui
