// A value that its destination's dtype cannot hold. Losing a fraction or the last digits of a float is ordinary.
#include "core/base/codes.h"
#include "core/sim/checks/wording.h"
#include "core/sim/ops/text.h"
#include "core/sim/run/block.h"

#include <cmath>
#include <fmt/format.h>

namespace ks::sim {
namespace {
constexpr Problem kStoreOverflow{codes::kStoreOverflow, Topic::Doubt, Severity::Warning};

bool survives(const Warp& warp, const ConversionSite& site, int lane)
{
    if (isFloat(site.to))
        return std::isfinite(warp.real(site.after, lane)) || !std::isfinite(warp.real(site.before, lane));
    if (isFloat(site.from)) {
        const double limit = std::ldexp(1.0, 8 * sizeOf(site.to) - (isSigned(site.to) ? 1 : 0));
        const double whole = std::trunc(warp.real(site.before, lane));
        return whole < limit && whole >= (isSigned(site.to) ? -limit : 0);
    }
    const std::int64_t before = warp.integer(site.before, lane);
    return before == warp.integer(site.after, lane) && (before >= 0 || isSigned(site.from) == isSigned(site.to));
}

void checkConversion(Warp& warp, const ConversionSite& site)
{
    LaneMask spoilt = 0;
    forEachLane(warp.mask, [&](int lane) { spoilt |= survives(warp, site, lane) ? 0 : laneBit(lane); });
    Finding* finding = spoilt != 0 ? addFinding(*warp.block, kStoreOverflow, site, std::popcount(spoilt)) : nullptr;
    if (!finding)
        return;
    int most = firstLane(spoilt);
    int least = most;
    forEachLane(spoilt, [&](int lane) {
        most = warp.real(site.before, lane) > warp.real(site.before, most) ? lane : most;
        least = warp.real(site.before, lane) < warp.real(site.before, least) ? lane : least;
    });
    std::string values = laneText(warp, site.before, site.from, most);
    values += least != most ? " and " + laneText(warp, site.before, site.from, least) + " do" : " does";
    const std::string result = laneText(warp, site.after, site.to, most);
    finding->subject = site.store ? site.store->name.base : "";
    finding->diagnostic.message =
        fmt::format("{} not fit {}: {} {}", values, dtypeName(site.to), threadName(warp, most),
                    site.store ? fmt::format("stores {} in {}", result, elementName(warp, *site.store, most))
                               : fmt::format("gets {} instead", result));
    finding->diagnostic.help = fmt::format(
        "clamp the value with min and max, or use a wider dtype; if this is meant, convert it yourself with {}(...)",
        dtypeName(site.to));
}
} // namespace

Checker storeOverflowChecker()
{
    return {.atConversion = checkConversion};
}
} // namespace ks::sim
