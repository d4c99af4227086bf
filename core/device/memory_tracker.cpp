#include "core/device/memory_tracker.h"

#include <algorithm>

namespace ks::device {
MemoryTracker::Handle MemoryTracker::adopt(const std::string& owner, std::int64_t bytes, std::uint64_t address,
                                           std::function<void(std::uint64_t)> release)
{
    const std::size_t index = m_stats.allocations.size();
    m_stats.allocations.push_back({owner, bytes, m_clock.milliseconds(), 0});
    ++m_stats.alloc;
    m_stats.liveBytes += bytes;
    m_stats.peakBytes = std::max(m_stats.peakBytes, m_stats.liveBytes);
    ++m_stats.miAlloc;
    return {new std::uint64_t(address), [this, index, release = std::move(release)](const std::uint64_t* block) {
                release(*block);
                ++m_stats.free;
                m_stats.liveBytes -= m_stats.allocations[index].bytes;
                m_stats.allocations[index].end = m_clock.milliseconds();
                delete block;
                ++m_stats.miFree;
            }};
}

void MemoryTracker::addKernelAllocations(const MemoryStats& inside)
{
    m_stats.alloc += inside.alloc;
    m_stats.free += inside.free;
    m_stats.miAlloc += inside.miAlloc;
    m_stats.miFree += inside.miFree;
    m_stats.peakBytes = std::max(m_stats.peakBytes, m_stats.liveBytes + inside.peakBytes);
    m_stats.liveBytes += inside.liveBytes;
}
} // namespace ks::device
