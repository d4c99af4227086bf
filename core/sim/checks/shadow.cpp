#include "core/sim/checks/shadow.h"

#include <algorithm>
#include <sys/mman.h>

namespace ks::sim {
namespace {
template <class T>
Zeroed<T> zeroed(std::int64_t count)
{
    Zeroed<T> memory(static_cast<T*>(std::calloc(static_cast<std::size_t>(count) + 1, sizeof(T))));
    if (!memory)
        throw std::bad_alloc();
    return memory;
}

/// For memory that a run fills densely, where page faults would take longer than the checks, above all on many cores.
template <class T>
Zeroed<T> zeroedInHugePages(std::int64_t count)
{
    constexpr std::size_t kHugePage = std::size_t{2} << 20;
    Zeroed<T> memory = zeroed<T>(count);
    void* start = memory.get();
    if (std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T); std::align(kHugePage, kHugePage, start, bytes))
        madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
    return memory;
}
} // namespace

StampFormat::StampFormat(std::int64_t blocks, std::size_t sites)
{
    // More blocks than this would take days.
    constexpr int kMostBlockBits = 31;
    siteShift = kBlockShift + std::min<int>(std::bit_width(static_cast<std::uint64_t>(blocks - 1)), kMostBlockBits);
    timeShift = std::min<int>(siteShift + std::bit_width(sites), 63);
}

Shadow::Shadow(std::int64_t bytes, int cellBytes)
    : cellShift(std::countr_zero(static_cast<unsigned>(cellBytes))), cells((bytes + cellBytes - 1) / cellBytes)
{
}

void Shadow::watchUnset()
{
    written = zeroedInHugePages<std::uint8_t>(cells);
    unsetCells = cells;
}

void Shadow::watchRaces()
{
    stamps.reset();
    moreStamps.reset();
    stamps = zeroedInHugePages<Stamp>(cells);
    moreStamps = zeroed<std::array<Stamp, 2>>(cells);
}

void Shadow::clear()
{
    if (written)
        std::fill_n(written.get(), cells, 0);
    if (stamps)
        std::fill_n(stamps.get(), cells, 0);
    unsetCells = cells;
    deferred.clear();
    eager = false;
}

int cellBytes(const ElementType& element)
{
    int sizes = element.size() | 16;
    for (const RecordField& field : element.fields)
        sizes |= field.offset | sizeOf(field.dtype);
    return sizes & -sizes;
}
} // namespace ks::sim
