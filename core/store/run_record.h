// What a session keeps of one run.
#pragma once
#include "core/model/run_report.h"

namespace ks::store {
/// Positive, rising with time, and never reused within a session.
using RunId = std::int64_t;

enum class Correctness : std::uint8_t {
    Unchecked, ///< It ran, and there was nothing to compare with.
    Correct,
    Wrong,
    Failed, ///< It did not translate, compile or finish.
};
/// "unchecked", "correct", "wrong" or "failed".
[[nodiscard]] std::string_view correctnessName(Correctness correctness);

/// What tells runs apart at a glance. Runs from sessions of formats 1 and 2 have none.
struct RunOverview {
    std::string file;          ///< Its name, with no folder.
    std::string shape;         ///< Of the largest array: "4096×4096".
    double bytesPerSecond = 0; ///< The arrays' bytes over a GPU's time.
    std::string limiter;       ///< A code of kLimitCodes, if that was worked out.
    bool operator==(const RunOverview&) const = default;
};

/// One row of a session's list.
struct RunSummary {
    RunId id = 0;
    std::int64_t time = 0; ///< Seconds since 1970.
    std::string name;
    std::string note;
    std::string kernel;
    std::string signature;
    std::string device;     ///< Its name.
    bool simulated = false; ///< The times are the simulator's wall time, never to be shown as a GPU's.
    Correctness correctness = Correctness::Unchecked;
    double median = 0; ///< Milliseconds.
    double min = 0;
    double noise = 0;
    std::int64_t samples = 0;
    int registers = 0;
    std::string sweep;                              ///< Shared by the runs of one sweep; empty outside one.
    std::map<std::string, std::string> sweepValues; ///< This run's point in the sweep.
    RunOverview overview;
    bool operator==(const RunSummary&) const = default;
};

/// `source` and `setup` restore the run into the editor; the rest is there to be read with no GPU.
struct RunRecord {
    RunSummary summary;
    SourceFile source;
    Setup setup;
    std::map<std::string, std::string> inputHashes; ///< contentHash of each argument that came from a file.
    std::string cuda;
    std::vector<int> sourceLines; ///< As Program::sourceLines.
    CompileOptions options;       ///< Those in force, defaults included.
    Dim3 grid;                    ///< Of the first launch.
    Dim3 block;
    std::string strategy;
    std::string verdict; ///< What limits the kernel, if that was worked out.
    std::string correctnessDetail;
    std::map<std::string, std::string> versions; ///< "kernelsmith", "driver", "runtime", "nvrtc".
    /// Its diagnostics include the translation's. Binaries, listings, fixes and a thread's trace are not kept.
    RunReport report;
    std::optional<Diagnosis> diagnosis;
};

/// An object with the keys `limiter` and `usage`, as docs/cli.md describes them.
[[nodiscard]] std::string diagnosisJson(const Diagnosis& diagnosis);
} // namespace ks::store
