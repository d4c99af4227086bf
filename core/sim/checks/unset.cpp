// Memory that is read, or copied back, before anything was written to it.
#include "core/base/codes.h"
#include "core/sim/checks/wording.h"
#include "core/sim/run/block.h"

#include <fmt/format.h>

namespace ks::sim {
namespace {
constexpr Problem kUnsetRead{codes::kUninitializedRead, Topic::Unset};

void reportUnsetRead(Warp& warp, const WarpAccess& access, LaneMask lanes)
{
    const Access& site = *access.site;
    Finding* finding = addFinding(*warp.block, kUnsetRead, site, std::popcount(lanes));
    if (!finding)
        return;
    const int lane = firstLane(lanes);
    const Region& region = *access.region;
    Diagnostic& diagnostic = finding->diagnostic;
    finding->subject = region.name;
    diagnostic.message =
        fmt::format("{} {} {} ({}) before anything has written it", threadName(warp, lane), accessVerb(site.kind),
                    elementName(warp, site, lane), arrayFacts(warp, site, lane));
    if (region.kind == RegionKind::Global) {
        diagnostic.help =
            fmt::format("'{}' is marked Out, so its contents are not copied to the device: mark it InOut, "
                        "or write the element first",
                        region.name);
        diagnostic.fixes.push_back({.title = fmt::format("Mark '{}' InOut", region.name),
                                    .setupEdits = {{fmt::format("hint:{}", region.name), "inout"}}});
    } else if (region.kind == RegionKind::Shared) {
        diagnostic.help = "shared memory starts with rubbish: fill it, then call syncthreads()";
    } else {
        diagnostic.help = "a new array starts with rubbish: write the element first";
    }
}

/// Padding does not count.
bool isWritten(const ElementType& element, const Shadow& shadow, std::int64_t index)
{
    const auto allWritten = [&](int offset, std::int64_t bytes) {
        const std::int64_t start = index * element.size() + offset;
        return !std::memchr(&shadow.written[start >> shadow.cellShift], 0, bytes >> shadow.cellShift);
    };
    for (const RecordField& field : element.fields) {
        if (!allWritten(field.offset, elementCount(field.shape) * sizeOf(field.dtype)))
            return false;
    }
    return !element.fields.empty() || allWritten(0, element.size());
}

std::string positionIn(const Buffer& buffer, std::int64_t index)
{
    const ArrayLayout layout = denseLayout(buffer.shape, buffer.order);
    std::string text;
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis)
        text += (axis == 0 ? "" : ", ") + std::to_string(index / layout.strides[axis] % layout.shape[axis]);
    return text.empty() ? "()" : text;
}

void checkUnset(Warp& warp, SeenAccess& seen)
{
    const WarpAccess& access = seen.access;
    const Access& site = *access.site;
    const Region& region = *access.region;
    if (!region.shadow || !region.shadow->written || region.shadow->unsetCells <= 0)
        return;
    Shadow& shadow = *region.shadow;
    const int shift = shadow.cellShift;
    const std::int64_t stride = region.threadStride;
    const std::int64_t base = warp.firstThread * stride;
    const bool writes = site.kind != AccessKind::Read;
    LaneMask unset = 0;
    std::int64_t filled = 0;
    for (int part = 0; part < site.bytes >> shift; ++part) {
        std::uint8_t* written = shadow.written.get() + part;
        forEachLane(access.lanes, [&](int lane) {
            std::uint8_t& cell = written[(base + lane * stride + access.offsets[lane]) >> shift];
            if (__atomic_load_n(&cell, __ATOMIC_RELAXED) != 0)
                return;
            unset |= laneBit(lane);
            ++filled;
            if (writes)
                __atomic_store_n(&cell, 1, __ATOMIC_RELAXED);
        });
    }
    if (writes && region.kind != RegionKind::Global)
        shadow.unsetCells -= filled;
    const bool needsOld =
        site.kind == AccessKind::Read || (site.kind == AccessKind::Atomic && site.atomic != ir::AtomicOp::Exchange);
    if (needsOld && (unset & ~seen.stray) != 0)
        reportUnsetRead(warp, access, unset & ~seen.stray);
}

std::optional<Diagnostic> findUnwritten(const Buffer& buffer, const Shadow& shadow)
{
    if (!shadow.written || !std::memchr(shadow.written.get(), 0, shadow.cells))
        return std::nullopt;
    const std::int64_t total = elementCount(buffer.shape);
    std::int64_t missing = 0;
    std::int64_t first = 0;
    for (std::int64_t index = total - 1; index >= 0; --index) {
        if (!isWritten(buffer.element, shadow, index)) {
            ++missing;
            first = index;
        }
    }
    if (missing == 0)
        return std::nullopt;
    return Diagnostic{.code = codes::kUnwrittenOutput,
                      .message = fmt::format(
                          "'{0}' (shape {1}) is marked Out, but no thread writes {2} of its {3} elements, starting "
                          "with {0}[{4}], so they come back as rubbish",
                          buffer.name, formatShape(buffer.shape), missing, total, positionIn(buffer, first)),
                      .help = "launch enough threads to cover the array, or mark it InOut to keep its old contents",
                      .fixes = {{.title = fmt::format("Mark '{}' InOut", buffer.name),
                                 .setupEdits = {{"hint:" + buffer.name, "inout"}}}}};
}

void reportUnwritten(const RunState& run, Diagnostics& diagnostics)
{
    for (int index = 0; index < std::ssize(run.shadows) && !run.plan.launches.empty(); ++index) {
        std::optional<Diagnostic> finding = findUnwritten(run.plan.buffers[index], run.shadows[index]);
        if (!finding)
            continue;
        const Launch& last = run.plan.launches.back();
        const Program& program = run.plan.programs[last.program];
        const auto store = run.firstStores.find(bufferRegion(index));
        finding->file = program.sourcePath;
        finding->span = store != run.firstStores.end() ? store->second : program.entries[last.entry].span;
        diagnostics.push_back(std::move(*finding));
    }
}
} // namespace

Checker unsetChecker()
{
    return {.beforeAccess = checkUnset, .atRunEnd = reportUnwritten};
}
} // namespace ks::sim
