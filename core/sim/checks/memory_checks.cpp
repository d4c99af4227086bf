#include "core/sim/checks/memory_checks.h"

#include "core/sim/checks/races.h"
#include "core/sim/checks/unset.h"
#include "core/sim/ops/text.h"
#include "core/sim/run/block.h"

namespace ks::sim {
namespace {
void noteWriter(const Warp& warp, const WarpAccess& access, const ElementId& element)
{
    const Block& block = *warp.block;
    RunState& run = block.launch.run;
    if (access.region != &block.regions[bufferRegion(element.buffer)])
        return;
    const int size = run.plan.buffers[element.buffer].element.size();
    const std::int64_t start = element.offset * size;
    forEachLane(access.lanes, [&](int lane) {
        if (access.offsets[lane] < start + size && start < access.offsets[lane] + access.site->bytes)
            run.report.writer = {block.launch.threadId(block.index, warp.firstThread + lane), access.site->line};
    });
}

void synchronise(const Warp& warp, const WarpAccess& access)
{
    Block& block = *warp.block;
    // Blocks take turns with the same host memory for their shared arrays.
    const std::uint64_t owner =
        access.region->kind == RegionKind::Global ? 0 : static_cast<std::uint64_t>(block.index + 1);
    forEachLane(access.lanes, [&](int lane) {
        const auto address = reinterpret_cast<std::uintptr_t>(access.region->data + access.offsets[lane]);
        block.order.atomic(warp.firstThread + lane, address ^ owner << 47);
    });
}
} // namespace

void observeAccess(Warp& warp, WarpAccess& access, LaneMask stray)
{
    const Access& site = *access.site;
    const LaunchState& launch = warp.block->launch;
    const CheckOptions& options = launch.run.options;
    const Shadow* shadow = access.region->shadow;
    const LaneMask lanes = access.lanes;
    const auto findRaces = [&](LaneMask changing) {
        if (!shadow || !shadow->stamps)
            return;
        access.lanes = lanes & ~stray;
        checkRaces(warp, access, changing);
        access.lanes = lanes;
    };

    if (options.countCosts)
        warp.block->worker.costs.count(access);
    if (shadow && shadow->written && shadow->unsetCells > 0)
        checkUnset(warp, access, stray);
    // A load may overwrite its own index, which a finding would need.
    if (site.kind == AccessKind::Read) {
        findRaces(0);
        return site.move(warp, access);
    }
    const bool compares = site.kind == AccessKind::Write && shadow && shadow->stamps;
    const LaneMask changing = compares ? lanesChangingValue(warp, access) : 0;
    site.move(warp, access);
    if (site.role() == AccessKind::Atomic && launch.checking && launch.kernel.hasFences)
        synchronise(warp, access);
    findRaces(changing);
    if (options.findWriter)
        noteWriter(warp, access, *options.findWriter);
    if (options.traceThread)
        traceStore(warp, access);
}
} // namespace ks::sim
