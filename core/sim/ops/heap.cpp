#include "core/sim/checks/sync_checks.h"
#include "core/sim/ops/handlers.h"
#include "core/sim/run/block.h"

#include <algorithm>

namespace ks::sim {
namespace {
constexpr std::int64_t kHeapBytes = std::int64_t{1} << 30;

/// Nothing if an extent is negative or the array is larger than the heap.
std::optional<std::int64_t> requestedBytes(const Shape& shape, int elementBytes)
{
    std::int64_t bytes = elementBytes;
    for (const std::int64_t extent : shape) {
        if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes))
            return std::nullopt;
    }
    return bytes <= kHeapBytes ? std::optional(bytes) : std::nullopt;
}

int allocateRegion(Block& block, const AllocationSite& site, int thread, std::int64_t bytes)
{
    if (block.freeHeapSlots.empty()) {
        block.freeHeapSlots.push_back(static_cast<int>(block.heap.size()));
        block.heap.emplace_back();
        block.regions.emplace_back();
    }
    const int slot = block.freeHeapSlots.back();
    block.freeHeapSlots.pop_back();
    HeapBlock& memory = block.heap[slot];
    memory = {.bytes = Bytes(static_cast<std::size_t>(bytes)), .site = &site, .thread = thread, .references = 1};
    if (block.launch.checking) {
        const int cell = site.isRecord ? 1 : std::min(site.elementBytes, block.launch.cellLimit);
        memory.shadow = std::make_unique<Shadow>(bytes, cell);
        memory.shadow->watchUnset();
    }
    const int id = static_cast<int>(block.launch.regions.size()) + slot;
    block.regions[id] = {RegionKind::Heap, memory.bytes.data(), bytes, 0, site.text, memory.shadow.get()};

    HeapCounters& counters = block.launch.run.heap;
    ++counters.allocations;
    const std::int64_t live = counters.liveBytes += bytes;
    for (std::int64_t peak = counters.peakBytes; peak < live;)
        counters.peakBytes.compare_exchange_weak(peak, live);
    return id;
}

/// Calls visit(slot) for each running lane whose region, in register `at`, is a live allocation.
template <class F>
void forEachAllocation(const Warp& warp, std::uint32_t at, F visit)
{
    forEachLane(warp.mask, [&](int lane) {
        const std::int32_t id = warp.lanes<std::int32_t>(at)[lane];
        if (warp.block->regions[id].kind == RegionKind::Heap)
            visit(id - static_cast<int>(warp.block->launch.regions.size()));
    });
}
} // namespace

const Instr* opAllocate(Warp& warp, const Instr* in)
{
    const auto& site = in->info<AllocationSite>();
    LaneMask refused = 0;
    Shape shape;
    forEachLane(warp.mask, [&](int lane) {
        shape.clear();
        for (const Reg& extent : site.extents)
            shape.push_back(warp.integer(extent, lane));
        const std::optional<std::int64_t> bytes = requestedBytes(shape, site.elementBytes);
        if (bytes && warp.block->launch.run.heap.liveBytes + *bytes <= kHeapBytes) {
            warp.lanes<std::int32_t>(in->d)[lane] = allocateRegion(*warp.block, site, warp.firstThread + lane, *bytes);
        } else {
            reportRefusedAllocation(warp, site, lane, shape);
            refused |= laneBit(lane);
        }
    });
    return refused != 0 ? warp.fault(refused, in + 1) : in + 1;
}

const Instr* opRetain(Warp& warp, const Instr* in)
{
    forEachAllocation(warp, in->a, [&warp](int slot) { ++warp.block->heap[slot].references; });
    return in + 1;
}

const Instr* opRelease(Warp& warp, const Instr* in)
{
    Block& block = *warp.block;
    forEachAllocation(warp, in->a, [&block](int slot) {
        if (--block.heap[slot].references > 0)
            return;
        Region& region = block.regions[block.launch.regions.size() + slot];
        ++block.launch.run.heap.frees;
        block.launch.run.heap.liveBytes -= region.size;
        region = {};
        block.heap[slot] = {};
        block.freeHeapSlots.push_back(slot);
    });
    return in + 1;
}
} // namespace ks::sim
