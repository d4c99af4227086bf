// Finds the last thread and line to write one element.
#include "core/sim/run/block.h"

namespace ks::sim {
namespace {
void noteWriter(Warp& warp, SeenAccess& seen)
{
    const WarpAccess& access = seen.access;
    const Block& block = *warp.block;
    RunState& run = block.launch.run;
    const std::optional<ElementId>& element = run.options.findWriter;
    if (!element || access.region != &block.regions[bufferRegion(element->buffer)])
        return;
    const int size = run.plan.buffers[element->buffer].element.size();
    const std::int64_t start = element->offset * size;
    forEachLane(access.lanes, [&](int lane) {
        if (access.offsets[lane] < start + size && start < access.offsets[lane] + access.site->bytes)
            run.report.writer = {block.launch.threadId(block.index, warp.firstThread + lane), access.site->line};
    });
}
} // namespace

Checker writerFinder()
{
    return {.wanted = [](const CheckOptions& options) { return options.findWriter.has_value(); },
            .watches = [](const Access& site) { return site.kind != AccessKind::Read; },
            .afterAccess = noteWriter};
}
} // namespace ks::sim
