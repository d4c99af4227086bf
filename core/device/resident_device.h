// A device as a served program uses it: memory and kernels stay on it from one request to the next.
#pragma once
#include "core/device/device.h"

#include <span>

namespace ks::device {
struct LaunchOutcome {
    double milliseconds = 0;
    Diagnostics diagnostics;
    std::string output;
    MemoryStats inKernels;
};

class ResidentPlan {
public:
    virtual ~ResidentPlan() = default;
    /// Runs the plan as it is now, to its end, with an address for each buffer. Throws Error.
    [[nodiscard]] virtual LaunchOutcome launch(std::span<const std::uint64_t> addresses, bool check,
                                               Supervisor& supervisor) = 0;
};

/// Each call returns once its work is done, and throws Error on failure.
class ResidentDevice {
public:
    /// Points at a block's address. The block is freed with the last copy.
    using Block = std::shared_ptr<const std::uint64_t>;
    using Compile = std::function<Binary(const Program&)>;

    virtual ~ResidentDevice() = default;
    /// Filled with zeros, and aligned to 256 bytes.
    [[nodiscard]] virtual Block allocate(std::int64_t bytes) = 0;
    virtual void clear(std::uint64_t address, std::int64_t bytes) = 0;
    virtual void write(std::uint64_t address, std::span<const std::byte> bytes) = 0;
    virtual void read(std::uint64_t address, std::span<std::byte> bytes) = 0;
    /// The two stretches may overlap.
    virtual void copy(std::uint64_t to, std::uint64_t from, std::int64_t bytes) = 0;
    /// `plan` must outlive the result. Between launches, its buffers and its launches' geometries and arguments may
    /// change.
    [[nodiscard]] virtual std::unique_ptr<ResidentPlan> load(const LaunchPlan& plan, const Compile& compile) = 0;
};
} // namespace ks::device
