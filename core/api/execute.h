// Running a kernel and judging its outputs. The window, the command line and sweeps all come here, so that they give
// the same verdicts. These calls block.
#pragma once
#include "core/api/analysis.h"
#include "core/api/roofline.h"
#include "core/api/session.h"
#include "core/data/compare.h"

#include <atomic>

namespace ks::api {
/// What a long job works with. Only the engine and the device are required.
struct Task {
    std::shared_ptr<Engine> engine; ///< The chosen device's, which keeps the last run's arrays.
    std::string device = "auto";
    bool onGpu = false;
    /// For the side runs that count a kernel's work, whose arrays nobody wants. Without it, nothing is counted.
    std::shared_ptr<Engine> simulator;
    Progress progress;
    std::shared_ptr<std::atomic<bool>> stopped;

    [[nodiscard]] bool isStopped() const { return stopped && *stopped; }
};

enum class RunKind : std::uint8_t { Run, Check, Profile };

using NamedArrays = std::map<std::string, HostArray>;

/// What outputs are compared with in place of the set-up's expected files: another kernel of the file, or given arrays.
struct Reference {
    std::string kernel;
    std::shared_ptr<const NamedArrays> pinned;
    std::string label;
};

struct RunRequest {
    RunKind kind = RunKind::Run;
    AnalysisRequest analysis;
    ProfileOptions profile;
    Reference reference;
    Geometry referenceGeometry; ///< For a reference kernel.
    bool mapErrors = false;     ///< Fill in OutputCheck::errorMap.
    /// Called once the plan is known, before anything runs. It may change the options, or throw Error to call it off.
    std::function<void(const Analysis&, RunOptions&)> beforeRun;
    std::vector<std::string> guessed; ///< The arguments that the caller guessed itself, and so gives as chosen.
};

struct OutputCheck {
    std::string name;
    std::string against;
    data::Comparison comparison;
    std::string file;             ///< The expected file, if that is what it was compared with.
    std::optional<Error> failure; ///< Why the reference or the output could not be had. It is then incomparable.
    /// The largest absolute error in each patch of the array, whose last axis runs along a row.
    int mapRows = 0;
    int mapColumns = 0;
    std::vector<double> errorMap;
};

struct RunResult {
    RunKind kind = RunKind::Run;
    SharedAnalysis analysis;
    RunReport report;        ///< Its diagnostics do not repeat the translation's.
    bool launched = false;   ///< The engine was asked to run the kernel, whatever came of that.
    bool sampled = false;    ///< Only some of the blocks ran.
    double milliseconds = 0; ///< From the request to the answer.
    std::optional<Roofline> roofline;
    std::vector<OutputCheck> checks;
    /// Set by a caller that reruns without fused multiply-add and fast math: the mismatches of the run that it repeats.
    std::optional<std::int64_t> mismatchesWhenFused;
    std::optional<Diagnosis> diagnosis; ///< After a profile, or a run whose costs were counted.

    [[nodiscard]] bool simulated() const { return report.device.id == "sim"; }
    /// False after a sample of the blocks, which leaves the arrays partly computed.
    [[nodiscard]] bool hasOutputs() const { return report.hasResults && !sampled; }
    [[nodiscard]] bool matches() const;
    [[nodiscard]] std::int64_t mismatches() const;
    [[nodiscard]] Correctness correctness() const;
};

/// Chooses the kernel, completes the set-up, translates, runs, and compares the outputs with whatever reference there
/// is. Failures come back in the result.
[[nodiscard]] RunResult execute(const Task& task, const RunRequest& request);
/// A record to pass to Session::add.
[[nodiscard]] RunRecord recordOf(const RunResult& run, const MachineInfo& machine);
/// The outputs of the engine's last run, which was of that analysis. Throws Error.
[[nodiscard]] NamedArrays fetchOutputs(Engine& engine, const Analysis& analysis);
/// The array that an expectation names, for comparing with an output of that dtype. Throws Error.
[[nodiscard]] HostArray loadExpected(const SourceFile& source, const Setup& setup, const Expectation& expectation,
                                     DType output);

/// Times two recorded runs again in turns, so that drift in the card's clock affects both alike. Throws Error.
[[nodiscard]] TimingComparison timeInterleaved(const Task& task, const RunRecord& baseline, const RunRecord& candidate);

/// Throws the first error among the diagnostics, with `subject` before its message.
[[noreturn]] void throwFirstError(const Diagnostics& diagnostics, const std::string& subject);
} // namespace ks::api
