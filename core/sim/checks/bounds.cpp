#include "core/sim/checks/bounds.h"

#include "core/base/codes.h"
#include "core/sim/checks/wording.h"
#include "core/sim/run/block.h"

#include <fmt/format.h>

namespace ks::sim {
namespace {
constexpr Problem kOutOfBounds{codes::kOutOfBounds, Topic::Address};
constexpr Problem kMisaligned{codes::kMisalignedAddress, Topic::Address};
constexpr Problem kConstantWrite{codes::kReadOnlyWrite, Topic::Address};

/// Starts the message with who does what to which element.
Diagnostic* describeAccess(Warp& warp, const Problem& problem, const Access& site, LaneMask lanes)
{
    Finding* finding = addFinding(*warp.block, problem, site, std::popcount(lanes));
    if (!finding)
        return nullptr;
    const int lane = firstLane(lanes);
    finding->subject = site.name.base;
    finding->diagnostic.message = fmt::format("{} {} {} ({})", threadName(warp, lane), accessVerb(site.kind),
                                              elementName(warp, site, lane), arrayFacts(warp, site, lane));
    return &finding->diagnostic;
}
} // namespace

void reportOutOfBounds(Warp& warp, const Access& site, LaneMask lanes)
{
    Diagnostic* diagnostic = describeAccess(warp, kOutOfBounds, site, lanes);
    if (!diagnostic)
        return;
    const int lane = firstLane(lanes);
    for (int number = 0; number < std::ssize(site.axes); ++number) {
        if (site.kind == AccessKind::View && number != site.viewAxis)
            continue;
        const AccessAxis& axis = site.axes[number];
        const std::int64_t index = warp.integer(axis.index, lane);
        const std::int64_t extent = warp.integer(axis.extent, lane);
        const int reach = number + 1 == std::ssize(site.axes) ? site.items : 1;
        if (index >= 0 && index <= extent - reach)
            continue;
        const std::int64_t shown = warp.integer(axis.shown, lane);
        diagnostic->message += fmt::format(": index {} is out of bounds for axis {} with size {}",
                                           index >= 0 ? std::max(shown, extent) : shown, number, extent);
        const bool noSharedBytes = warp.block->regions[warp.integer(site.region, lane)].kind == RegionKind::Shared &&
                                   warp.block->launch.launch.sharedBytes == 0 && extent == 0;
        if (noSharedBytes)
            diagnostic->help = "give the launch some dynamic shared memory";
        else if ((axis.shown.rep == Rep::U32 && shown > INT32_MAX) || (axis.shown.rep == Rep::U64 && shown < 0))
            diagnostic->help = "the index is unsigned, so going below 0 has wrapped round: test it before subtracting";
        else if (index < 0)
            diagnostic->help = "it falls before the start: test the index first (Numba counts a negative index from "
                               "the end, once; CuPy never does)";
        else
            diagnostic->help = fmt::format("test the index against the size of axis {} first; a grid often has more "
                                           "threads than the array has elements",
                                           number);
        return;
    }
    diagnostic->message += ", which is outside the memory behind that array";
    diagnostic->help =
        "check the index or the shape that this view was made with, and that the array has been assigned";
}

void reportMisaligned(Warp& warp, const WarpAccess& access, LaneMask lanes)
{
    if (Diagnostic* diagnostic = describeAccess(warp, kMisaligned, *access.site, lanes)) {
        diagnostic->message += fmt::format(" at byte {}, which is not a multiple of {}",
                                           access.offsets[firstLane(lanes)], access.site->alignment);
        diagnostic->help = "start the view at a multiple of its element's size";
    }
}

void reportConstantWrite(Warp& warp, const Access& site, LaneMask lanes)
{
    if (Diagnostic* diagnostic = describeAccess(warp, kConstantWrite, site, lanes)) {
        diagnostic->message += ", which is constant";
        diagnostic->help = "pass the array as an argument, or copy it into a local array";
    }
}
} // namespace ks::sim
