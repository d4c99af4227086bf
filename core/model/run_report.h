// What a device is asked to do with a LaunchPlan, and its answer.
#pragma once
#include "core/model/check_report.h"

namespace ks {
struct DeviceInfo {
    std::string id; ///< "sim" or "cuda:N".
    std::string name;
    std::string arch; ///< "sm_90"; empty for the simulator.
    std::int64_t totalMemory = 0;
    int multiprocessors = 0;
    bool supported = true;
    std::string advice; ///< Why it is not supported, and what to do.
    KS_FIELDS(id, name, arch, totalMemory, multiprocessors, supported, advice)
};

/// One worker's machine. A version is "major.minor", or empty when that part is missing.
struct MachineInfo {
    std::vector<DeviceInfo> devices; ///< The GPUs, then the simulator.
    std::string driverVersion;
    std::string runtimeVersion;
    std::string nvrtcVersion;
    std::vector<std::string> architectures; ///< Those that NVRTC compiles for.
    Diagnostics problems;                   ///< What is missing or mismatched, and what to do.
    KS_FIELDS(devices, driverVersion, runtimeVersion, nvrtcVersion, architectures, problems)
};

struct KernelResources {
    std::string entry;
    int registers = 0;
    std::int64_t sharedBytes = 0; ///< Static.
    std::int64_t stackBytes = 0;
    std::int64_t spillStoreBytes = 0;
    std::int64_t spillLoadBytes = 0;
    std::string symbol; ///< The entry's name in the binary.
    KS_FIELDS(entry, registers, sharedBytes, stackBytes, spillStoreBytes, spillLoadBytes, symbol)
};

/// Resident warps per multiprocessor for one launch.
struct Occupancy {
    int activeWarps = 0;
    int maxWarps = 0;
    std::string limiter;           ///< "registers", "shared memory", "warps" or "blocks".
    int largestBlock = 0;          ///< The most threads that a block of this kernel can have.
    std::vector<int> warpsByBlock; ///< activeWarps for blocks of 32, 64, ... 1024 threads.
    KS_FIELDS(activeWarps, maxWarps, limiter, largestBlock, warpsByBlock)
};

/// PTX or SASS, with the line of Program::cuda (or 0) behind each of its lines.
struct Listing {
    std::string text;
    std::vector<int> cudaLines;
    KS_FIELDS(text, cudaLines)
};

/// What NVRTC is given, beyond a Program's own headers and options, so that it accepts code written for nvcc.
struct NvrtcExtras {
    std::vector<SourceFile> headers;
    std::vector<std::string> options;
    KS_FIELDS(headers, options)
};

struct CompileReport {
    Fault fault = Fault::None;
    Diagnostics diagnostics;
    std::string arch;
    bool cacheHit = false;
    double milliseconds = 0;
    std::vector<KernelResources> resources; ///< One for each entry.
    std::optional<Occupancy> occupancy;     ///< Of the plan's first launch.
    Listing ptx;
    Listing sass;      ///< Only when asked for.
    std::string cubin; ///< Only when asked for.
    NvrtcExtras extras;
    std::string missCause; ///< How it differs from the cache's latest kernel of that name: "the options changed".
    KS_FIELDS(fault, diagnostics, arch, cacheHit, milliseconds, resources, occupancy, ptx, sass, cubin, extras,
              missCause)
};

struct ProfileOptions {
    double budgetSeconds = 2;
    double targetNoise = 0.005; ///< Relative standard deviation at which sampling stops.
    bool coldCache = false;     ///< Flush the L2 before each sample.
    bool counters = false;      ///< On a GPU, also read its counters, after the timed samples.
    KS_FIELDS(budgetSeconds, targetNoise, coldCache, counters)
};

struct RunOptions {
    std::string device = "auto";
    double timeoutSeconds = 30;
    CheckOptions check;
    std::optional<ProfileOptions> profile; ///< Unset: time one launch.
    /// On a GPU: time the plan and its rivals, compare their outputs there, and bring no array back.
    bool contest = false;
    KS_FIELDS(device, timeoutSeconds, check, profile, contest)
};

enum class Phase : std::uint8_t { Translate, Compile, Allocate, CopyIn, Kernel, CopyOut };

/// Times are milliseconds from the start of the run.
struct TimelineEvent {
    Phase phase = Phase::Kernel;
    std::string label;
    int stream = 0;
    double start = 0;
    double end = 0;
    KS_FIELDS(phase, label, stream, start, end)
};

struct Allocation {
    std::string owner;
    std::int64_t bytes = 0;
    double start = 0;
    double end = 0;
    KS_FIELDS(owner, bytes, start, end)
};

/// `alloc` and `free` count data blocks; `miAlloc` and `miFree` the reference-counted handles that own them.
struct MemoryStats {
    std::int64_t alloc = 0;
    std::int64_t free = 0;
    std::int64_t miAlloc = 0;
    std::int64_t miFree = 0;
    std::int64_t liveBytes = 0;
    std::int64_t peakBytes = 0;
    std::int64_t freeDeviceBytes = 0;
    std::vector<Allocation> allocations;
    KS_FIELDS(alloc, free, miAlloc, miFree, liveBytes, peakBytes, freeDeviceBytes, allocations)
};

struct Transfer {
    std::string name;
    std::int64_t toDeviceBytes = 0;
    std::int64_t toHostBytes = 0;
    KS_FIELDS(name, toDeviceBytes, toHostBytes)
};

/// Milliseconds for all of the plan's launches: CUDA events on a GPU, wall time on the simulator.
struct KernelTiming {
    std::vector<double> samples;
    double median = 0;
    double min = 0;
    double noise = 0; ///< Relative standard deviation.
    int batch = 1;    ///< Launches timed together in each sample.
    bool coldCache = false;
    std::vector<std::string> warnings; ///< Throttling, other users of the GPU.
    KS_FIELDS(samples, median, min, noise, batch, coldCache, warnings)
};

/// A card's measured limits.
struct Ceilings {
    double bytesPerSecond = 0;
    double flops32PerSecond = 0;
    double flops64PerSecond = 0;
    double launchMilliseconds = 0;
    std::int64_t l2Bytes = 0;
    KS_FIELDS(bytesPerSecond, flops32PerSecond, flops64PerSecond, launchMilliseconds, l2Bytes)
};

struct ContestEntry {
    std::string failure; ///< Why it did not run.
    double milliseconds = 0;
    /// The largest difference from the outputs of the plan's first run, over their largest value; 0 for the same bits.
    double error = 0;
    int registers = 0;
    KS_FIELDS(failure, milliseconds, error, registers)
};

struct RunReport {
    Fault fault = Fault::None;
    Diagnostics diagnostics;
    DeviceInfo device;
    bool hasResults = false;             ///< The launches ran and the arrays can be fetched, whatever a check found.
    std::string output;                  ///< What the kernels printed.
    std::vector<CompileReport> compiles; ///< One for each program; empty on a simulator with no NVRTC.
    std::vector<TimelineEvent> timeline;
    std::vector<Transfer> transfers;
    MemoryStats memory;
    KernelTiming timing;
    std::optional<Ceilings> ceilings; ///< With RunOptions::profile, on a GPU.
    CheckReport check;
    std::vector<ContestEntry> contest; ///< The plan, and then its rivals as far as the run came.
    std::optional<Usage> counters;     ///< With ProfileOptions::counters.
    std::string countersNote;          ///< Why there are none and how to get them, or what they leave out.
    double countersMilliseconds = 0;   ///< What reading them added to the run.
    KS_FIELDS(fault, diagnostics, device, hasResults, output, compiles, timeline, transfers, memory, timing, ceilings,
              check, contest, counters, countersNote, countersMilliseconds)
};

/// Which host copy of a buffer.
enum class Stage : std::uint8_t { Before, After };

/// Over finite values; complex numbers count by magnitude.
struct ArraySummary {
    std::int64_t count = 0;
    std::int64_t nans = 0;
    std::int64_t infinities = 0;
    double min = 0;
    double max = 0;
    double mean = 0;
    std::vector<std::int64_t> histogram; ///< Equal bins from min to max.
    KS_FIELDS(count, nans, infinities, min, max, mean, histogram)
};

/// The few elements that stand for a large table in a plot.
struct ArraySketch {
    std::vector<std::int64_t> positions; ///< In row-major order of the table.
    std::vector<double> values;          ///< Complex numbers count by magnitude.
    double least = 0;                    ///< Of all of the table's finite values.
    double most = 0;
    KS_FIELDS(positions, values, least, most)
};

/// A table is cut into patches of at most this size, each of which gives the sketch its most striking elements.
struct SketchOptions {
    std::int64_t patchRows = 1;
    std::int64_t patchColumns = 1;
    /// Just one: a NaN or an infinity, or else the value farthest from the usual. Otherwise the least, the greatest and
    /// the first that is not finite, in the order of their positions.
    bool onePerPatch = true;
    KS_FIELDS(patchRows, patchColumns, onePerPatch)
};
} // namespace ks
