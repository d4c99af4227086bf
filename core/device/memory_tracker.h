// Counts a run's device memory as Numba's runtime does: data blocks, and the reference-counted handles that own them.
#pragma once
#include "core/device/supervisor.h"
#include "core/model/run_report.h"

#include <functional>

namespace ks::device {
/// It must outlive its handles.
class MemoryTracker {
public:
    /// Points at a block's device address. The block is freed with the last copy.
    using Handle = std::shared_ptr<const std::uint64_t>;

    explicit MemoryTracker(const Stopwatch& clock) : m_clock(clock) {}

    /// Takes over a block that the device has just allocated.
    [[nodiscard]] Handle adopt(const std::string& owner, std::int64_t bytes, std::uint64_t address,
                               std::function<void(std::uint64_t)> release);
    /// Adds what the kernels allocated while the blocks now held were live.
    void addKernelAllocations(const MemoryStats& inside);
    void setFreeDeviceBytes(std::int64_t bytes) { m_stats.freeDeviceBytes = bytes; }
    [[nodiscard]] const MemoryStats& stats() const { return m_stats; }

private:
    const Stopwatch& m_clock;
    MemoryStats m_stats;
};
} // namespace ks::device
