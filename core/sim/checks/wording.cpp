#include "core/sim/checks/wording.h"

#include "core/sim/run/block.h"

#include <fmt/format.h>

namespace ks::sim {
namespace {
std::string fileOf(const LaunchState& launch, const SourceSpan& span)
{
    if (span.file > 0 && span.file < std::ssize(launch.module.files))
        return launch.module.files[span.file];
    return launch.run.plan.programs[launch.launch.program].sourcePath;
}

std::string indexText(const Warp& warp, const Reg& index, int lane, int plus = 0)
{
    const std::uint64_t bits = warp.bits(index, lane) + plus;
    return index.rep == Rep::U64 ? std::to_string(bits) : std::to_string(static_cast<std::int64_t>(bits));
}

const Region& regionOf(const Warp& warp, const Access& site, int lane)
{
    return warp.block->regions[warp.integer(site.region, lane)];
}
} // namespace

Finding* addFinding(Block& block, const Problem& problem, const Site& site, int count, const Site* other)
{
    Finding* finding = block.worker.findings.add(problem, &site, other, block.index, count);
    if (finding) {
        finding->diagnostic.file = fileOf(block.launch, site.span);
        finding->diagnostic.span = site.span;
    }
    return finding;
}

DiagnosticNote noteAt(const LaunchState& launch, const Site& site, std::string message)
{
    return {fileOf(launch, site.span), site.span, std::move(message)};
}

std::string threadName(const LaunchState& launch, std::int64_t block, int thread)
{
    const std::string name = describeThread(launch.threadId(block, thread), launch.launch);
    return launch.run.plan.launches.size() > 1 ? fmt::format("{} in launch {}", name, launch.index + 1) : name;
}

std::string threadName(const Warp& warp, int lane)
{
    return threadName(warp.block->launch, warp.block->index, warp.firstThread + lane);
}

std::string arrayName(const Warp& warp, const Access& site, int lane)
{
    std::string name = site.name.base.empty() ? std::string(regionOf(warp, site, lane).name) : site.name.base;
    auto index = site.name.indices.begin();
    for (const char letter : site.name.path)
        name += letter == '#' && index != site.name.indices.end() ? indexText(warp, *index++, lane)
                                                                  : std::string(1, letter);
    return name;
}

std::string elementName(const Warp& warp, const Access& site, int lane, int item)
{
    std::string indices;
    const bool isView = site.kind == AccessKind::View;
    const int axes = isView ? site.viewAxis + 1 : static_cast<int>(site.axes.size());
    for (int axis = 0; axis < axes; ++axis) {
        const bool last = axis + 1 == axes;
        indices += isView && !last ? ":" : indexText(warp, site.axes[axis].shown, lane, last ? item : 0);
        indices += last ? "" : ", ";
    }
    return arrayName(warp, site, lane) + (axes == 0 ? "" : "[" + indices + "]");
}

std::string arrayFacts(const Warp& warp, const Access& site, int lane)
{
    Shape shape;
    for (const AccessAxis& axis : site.axes)
        shape.push_back(warp.integer(axis.extent, lane));
    const Region& region = regionOf(warp, site, lane);
    std::string facts = region.kind == RegionKind::Shared  ? "shared, "
                        : region.kind == RegionKind::Local ? "local, "
                                                           : "";
    facts += shape.empty() ? std::string(dtypeName(site.dtype)) : "shape " + formatShape(shape);
    if (!site.name.base.empty() && !region.name.empty() && region.name != site.name.base)
        facts += fmt::format(", a view of '{}'", region.name);
    return facts;
}

const char* accessVerb(AccessKind kind)
{
    switch (kind) {
    case AccessKind::Read: return "reads";
    case AccessKind::Write: return "writes";
    case AccessKind::Atomic: return "atomically updates";
    case AccessKind::View: break;
    }
    return "takes";
}
} // namespace ks::sim
