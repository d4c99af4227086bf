// What Kernelsmith and ksmith-worker say to each other.
//
// The worker speaks first, with one line of text whose form never changes, so that any two releases can report a
// mismatch; whatever precedes it (a login banner) is skipped. After that both sides send frames. Each request gets one
// Reply, Failure or Missing, which Progress and Heartbeat frames may precede.
#pragma once
#include "core/model/cache_contents.h"
#include "core/model/run_report.h"

#include <span>

namespace ks::worker {
/// Raise it with every change to a message.
inline constexpr int kProtocolVersion = 5;
inline constexpr std::string_view kGreetingMark = "KSMITH-WORKER ";
/// "KSMITH-WORKER <protocol> <release>".
[[nodiscard]] std::string greeting();

enum class Message : std::uint8_t {
    Machine,     ///< Nothing → MachineInfo.
    Device,      ///< A device's id → DeviceInfo.
    Compile,     ///< CompileCall → CompileReport.
    Run,         ///< RunCall → RunReport, or Missing.
    Upload,      ///< UploadCall, with the contents as bulk → nothing.
    Fetch,       ///< ArrayCall → HostArray, with its data as bulk.
    Summarise,   ///< ArrayCall → ArraySummary.
    Sketch,      ///< SketchCall → ArraySketch.
    CacheList,   ///< Nothing → CacheContents.
    CacheSource, ///< A key → text.
    CacheClear,  ///< A key, or an empty one for all → nothing.
    Serve,       ///< ServeCall, with what it writes as bulk → ServeReport, with what it reads as bulk.
    Stop,        ///< Ends the request in progress, if there is one. It has no answer of its own.
    Reply,
    Failure,   ///< Failure.
    Missing,   ///< The indices of the buffers to upload before asking again.
    Progress,  ///< ProgressNote.
    Heartbeat, ///< Sent twice a second while busy, so that silence means a dead link.
};

struct CompileCall {
    Program program;
    std::string arch;
    bool sass = false;
    bool cubin = false;
    std::optional<Launch> launch; ///< For the occupancy.
    KS_FIELDS(program, arch, sass, cubin, launch)
};

struct RunCall {
    LaunchPlan plan; ///< Files' contents are left out; the worker knows them by their hash.
    RunOptions options;
    bool inputsOnDisk = false; ///< Look for them among those that earlier workers kept.
    KS_FIELDS(plan, options, inputsOnDisk)
};

struct UploadCall {
    Buffer buffer;
    bool keepOnDisk = false;
    KS_FIELDS(buffer, keepOnDisk)
};

struct ArrayCall {
    int buffer = 0;
    Stage stage = Stage::After;
    std::optional<ArrayLayout> view;
    int bins = 0;
    KS_FIELDS(buffer, stage, view, bins)
};

struct SketchCall {
    int buffer = 0;
    Stage stage = Stage::After;
    ArrayLayout table;
    SketchOptions options;
    KS_FIELDS(buffer, stage, table, options)
};

/// A byte in one of a served program's allocations.
struct Place {
    int allocation = 0;
    std::int64_t offset = 0;
    KS_FIELDS(allocation, offset)
};

/// One step of a served program. The client numbers allocations and plans, and the worker keeps both until told.
struct Operation {
    enum class Kind : std::uint8_t {
        Allocate, ///< `bytes` of zeros, as the allocation `number`.
        Free,
        Write, ///< The next `bytes` of the call's bulk to `places[0]`.
        Read,  ///< `bytes` from `places[0]` to the end of the reply's bulk.
        Copy,  ///< `bytes` to `places[0]` from `places[1]`.
        Load,  ///< `plan`, as the plan `number`.
        Unload,
        /// The plan `number`, with a place for each of its buffers that is not scratch. If there is a `launch`, it
        /// replaces the plan's only one, and its buffers are the whole allocations in `places`.
        Launch,
    };
    Kind kind = Kind::Allocate;
    int number = 0;
    std::int64_t bytes = 0;
    std::vector<Place> places;
    std::optional<Launch> launch;
    std::shared_ptr<const LaunchPlan> plan;
    KS_FIELDS(kind, number, bytes, places, launch, plan)
};

/// The operations run in order. One that fails does not keep the rest from running.
struct ServeCall {
    std::string device;
    bool check = false;
    double timeoutSeconds = 0; ///< For each launch; 0 for no limit.
    std::vector<Operation> operations;
    KS_FIELDS(device, check, timeoutSeconds, operations)
};

struct OperationResult {
    double start = 0; ///< Milliseconds from the start of the call.
    double milliseconds = 0;
    Diagnostics diagnostics;
    KS_FIELDS(start, milliseconds, diagnostics)
};

struct ServeReport {
    std::vector<OperationResult> results; ///< One for each operation.
    std::string output;                   ///< What the kernels printed.
    MemoryStats inKernels;                ///< The allocations that all kernels so far have made.
    KS_FIELDS(results, output, inKernels)
};

struct Failure {
    Fault fault = Fault::Environment;
    Diagnostic diagnostic;
    KS_FIELDS(fault, diagnostic)
};

struct ProgressNote {
    std::string activity;
    double fraction = -1;
    KS_FIELDS(activity, fraction)
};

struct Frame {
    Message kind = Message::Reply;
    std::string payload; ///< wire::encode of the message.
    Bytes bulk;          ///< An array's bytes, which are spared the codec's copies.
    bool last = false;   ///< The worker exits after sending this.
};

/// The diagnostic for a call that Stop ended.
[[nodiscard]] Diagnostic stoppedDiagnostic();
} // namespace ks::worker
