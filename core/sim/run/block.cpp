#include "core/sim/run/block.h"

#include "core/sim/checks/sync_checks.h"

#include <algorithm>

namespace ks::sim {
namespace {
constexpr unsigned waitBit(Wait wait)
{
    return 1U << static_cast<int>(wait);
}

int dynamicCellBytes(const ir::Module& module)
{
    int bytes = 16;
    for (const ir::StaticArray& array : module.arrays) {
        if (array.space == ir::Space::DynamicShared)
            bytes = std::min(bytes, cellBytes(array.element));
    }
    return bytes;
}

/// Gives each waiting thread the result of syncthreads_count, _and or _or.
void combinePredicates(std::vector<Warp>& warps)
{
    const auto forEachVoter = [&warps](auto&& visit) {
        for (Warp& warp : warps) {
            for (const LaneGroup& group : warp.groups) {
                const auto& site = group.pc->info<CollectiveSite>();
                if (static_cast<ir::BarrierKind>(site.kind) != ir::BarrierKind::Block)
                    forEachLane(group.lanes, [&](int lane) { visit(group.frame->registers(), site, lane); });
            }
        }
    };
    std::uint64_t voters = 0;
    std::uint64_t ayes = 0;
    forEachVoter([&](std::byte* registers, const CollectiveSite& site, int lane) {
        ++voters;
        ayes += laneBits(registers, site.value, lane) != 0 ? 1 : 0;
    });
    forEachVoter([&](std::byte* registers, const CollectiveSite& site, int lane) {
        const auto kind = static_cast<ir::BarrierKind>(site.kind);
        const bool holds = kind == ir::BarrierKind::And ? ayes == voters : ayes > 0;
        setLaneBits(registers, site.result, lane, kind == ir::BarrierKind::Count ? ayes : holds ? 1 : 0);
    });
}
} // namespace

Block::Block(LaunchState& state, Worker& owner) : launch(state), worker(owner), regions(state.regions)
{
    const auto threads = static_cast<int>(launch.launch.block.volume());
    for (int first = 0; first < threads; first += kLanes) {
        Warp& warp = warps.emplace_back();
        warp.block = this;
        warp.firstThread = first;
        warp.present = threads - first >= kLanes ? kAllLanes : laneBit(threads - first) - 1;
    }
    const Region* dynamic = nullptr;
    Region* region = regions.data() + bufferRegion(static_cast<int>(launch.run.plan.buffers.size()));
    for (const ir::StaticArray& array : launch.module.arrays) {
        if (array.space == ir::Space::DynamicShared && dynamic) {
            region->data = dynamic->data;
            region->shadow = dynamic->shadow;
        } else if (array.space == ir::Space::DynamicShared) {
            addStorage(*region, dynamicCellBytes(launch.module));
            dynamic = region;
        } else if (array.space != ir::Space::Constant) {
            addStorage(*region, cellBytes(array.element));
        }
        ++region;
    }
}

void Block::addStorage(Region& region, int elementBytes)
{
    const bool local = region.kind == RegionKind::Local;
    const std::int64_t bytes = local ? region.size * launch.launch.block.volume() : region.size;
    region.threadStride = local ? region.size : 0;
    region.data = m_storage.emplace_back(static_cast<std::size_t>(bytes)).data();
    if (!launch.checking)
        return;
    region.shadow = &m_shadows.emplace_back(bytes, std::min(elementBytes, launch.cellLimit));
    region.shadow->watchUnset();
    if (!local)
        region.shadow->watchRaces();
}

void Block::start(std::int64_t linearIndex)
{
    index = linearIndex;
    position = unflatten(index, launch.launch.grid);
    for (Warp& warp : warps)
        warp.reset();
    // A GPU leaves rubbish here. Zeros keep a faulty kernel's results the same from run to run.
    for (Bytes& bytes : m_storage)
        std::fill(bytes.begin(), bytes.end(), std::byte{0});
    for (Shadow& shadow : m_shadows)
        shadow.clear();
    regions.resize(launch.regions.size());
    heap.clear();
    freeHeapSlots.clear();
    if (launch.checking)
        order.start(launch.order, index, static_cast<int>(warps.size()), launch.kernel.hasFences);
}

/// Returns a waitBit for each kind of wait that is left.
unsigned Block::runWarps()
{
    unsigned waits = 0;
    for (std::size_t turn = 0; turn < warps.size(); ++turn) {
        Warp& warp = warps[launch.run.backwards ? warps.size() - 1 - turn : turn];
        if (warp.live == 0)
            continue;
        for (LaneGroup& group : warp.groups) {
            if (group.wait == Wait::Turn)
                group.wait = Wait::None;
        }
        warp.run();
        if (abandoned)
            return 0;
        for (const LaneGroup& group : warp.groups)
            waits |= waitBit(group.wait);
    }
    return waits;
}

std::uint64_t Block::effects() const
{
    std::uint64_t sum = 0;
    for (const Warp& warp : warps)
        sum += warp.effects;
    return sum;
}

BlockStatus Block::step()
{
    advanced = false;
    polled = false;
    if (launch.checking && ++launch.run.steps > launch.run.mostSteps)
        launch.cancelled = true;
    const std::uint64_t effectsBefore = effects();
    unsigned waits = runWarps();
    for (; waits == waitBit(Wait::Block); waits = runWarps())
        release(Wait::Block);
    if ((waits & (waitBit(Wait::None) | waitBit(Wait::Turn))) != 0) {
        if (!polled || effects() != effectsBefore)
            return BlockStatus::Working;
        return advanced ? BlockStatus::Polling : BlockStatus::Stuck;
    }
    if (waits == waitBit(Wait::Grid))
        return BlockStatus::AtGridBarrier;
    if (waits != 0)
        reportDeadlock(*this);
    else
        notify(launch.run.checkers, &Checker::atBlockEnd, *this);
    return BlockStatus::Finished;
}

void Block::release(Wait barrier)
{
    notify(launch.run.checkers, &Checker::atBarrier, *this);
    if (launch.checking)
        order.blockBarrier();
    if (barrier == Wait::Block)
        combinePredicates(warps);
    for (Warp& warp : warps) {
        for (LaneGroup& group : warp.groups) {
            group.wait = Wait::None;
            ++group.pc;
        }
    }
}
} // namespace ks::sim
