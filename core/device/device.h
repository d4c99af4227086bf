// What the simulator and a GPU have in common.
#pragma once
#include "core/device/host_arrays.h"
#include "core/device/memory_tracker.h"
#include "core/device/supervisor.h"

#include <functional>

namespace ks::device {
/// A compiled Program.
struct Binary {
    CompileReport report;             ///< With its CUBIN.
    std::vector<std::string> symbols; ///< The linker's name for each entry.
};

/// One run, and what it may use.
struct Job {
    const LaunchPlan& plan;
    const RunOptions& options;
    HostArrays& arrays;
    MemoryTracker& memory;
    Supervisor& supervisor;
    const Stopwatch& clock;
    /// Waits for the plan's programs, which compile meanwhile. Throws Error if one of them does not compile.
    std::function<const std::vector<Binary>&()> binaries;

    /// The set-up's time limit, in force until the result is destroyed.
    [[nodiscard]] TimeLimit limitKernelTime() const;
};

class ResidentDevice;

class Device {
public:
    virtual ~Device() = default;
    [[nodiscard]] virtual DeviceInfo info() const = 0;
    /// It calls HostArrays::begin. Throws Error for a failure that ends the run; `report` keeps what was learned until
    /// then.
    virtual void run(const Job& job, RunReport& report) = 0;
    /// The device as a served program uses it. This must outlive the result.
    [[nodiscard]] virtual std::unique_ptr<ResidentDevice> reside() = 0;
    /// False once a fault has spoiled the device for the rest of this process's life.
    [[nodiscard]] virtual bool usable() const { return true; }
};

[[nodiscard]] std::int64_t byteSize(const Buffer& buffer);
/// It stops at the largest int64 rather than overflow.
[[nodiscard]] std::int64_t totalBytes(const std::vector<Buffer>& buffers);
[[nodiscard]] bool isCopiedIn(const Buffer& buffer);
[[nodiscard]] bool isCopiedOut(const Buffer& buffer);
[[nodiscard]] const Entry& entryOf(const LaunchPlan& plan, const Launch& launch);
/// The buffers that one pass over the launches may change and the next may read, which a profile has to restore.
[[nodiscard]] std::vector<std::size_t> buffersToRestore(const LaunchPlan& plan);
/// The bytes that the hints call for, for each buffer that is an argument.
[[nodiscard]] std::vector<Transfer> plannedTransfers(const LaunchPlan& plan);
/// Throws Error unless every index of the plan is in range and every view lies inside its buffer.
void validatePlan(const LaunchPlan& plan);
} // namespace ks::device
