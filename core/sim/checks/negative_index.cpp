// A computed index that falls below 0. Numba counts it from the end of the axis, so it is in bounds and seldom meant.
#include "core/base/codes.h"
#include "core/sim/checks/wording.h"
#include "core/sim/run/block.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sim {
namespace {
constexpr Problem kNegativeIndex{codes::kNegativeIndex, Topic::Doubt, Severity::Warning};

template <class T>
bool anyNegative(const T* values)
{
    T signs = 0;
    for (int lane = 0; lane < kLanes; ++lane)
        signs |= values[lane];
    return signs < 0;
}

void checkSigns(Warp& warp, const Access& site, LaneMask lanes)
{
    for (const AccessAxis& axis : site.axes) {
        const Reg& written = axis.shown;
        if (!axis.mayWrapByMistake || !(isWide(written.rep) ? anyNegative(warp.lanes<std::int64_t>(written.at))
                                                            : anyNegative(warp.lanes<std::int32_t>(written.at))))
            continue;
        LaneMask negative = 0;
        forEachLane(lanes, [&](int lane) { negative |= warp.integer(written, lane) < 0 ? laneBit(lane) : 0; });
        Finding* finding =
            negative != 0 ? addFinding(*warp.block, kNegativeIndex, site, std::popcount(negative)) : nullptr;
        if (!finding)
            continue;
        const int lane = firstLane(negative);
        finding->subject = site.name.base;
        finding->diagnostic.message =
            fmt::format("{} {} {} ({}): the computed index {} wraps round to {}", threadName(warp, lane),
                        accessVerb(site.kind), elementName(warp, site, lane), arrayFacts(warp, site, lane),
                        warp.integer(written, lane), warp.integer(axis.index, lane));
        finding->diagnostic.help =
            "test the index before using it; if the wrap is meant, write the index modulo the size";
    }
}
} // namespace

Checker negativeIndexChecker()
{
    return {
        .watches = [](const Access& site) { return std::ranges::any_of(site.axes, &AccessAxis::mayWrapByMistake); },
        .beforeAccess = [](Warp& warp,
                           SeenAccess& seen) { checkSigns(warp, *seen.access.site, seen.access.lanes & ~seen.stray); },
        .atView = checkSigns};
}
} // namespace ks::sim
