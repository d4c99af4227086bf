// A float32 or float16 sum that has stopped growing, because each addend is lost in rounding.
//
// A lost addend is ordinary: the tail of any series that converges is lost. A sum has stalled only when the addends
// that it loses in a row would together have moved it by many steps of its precision.
#include "core/base/codes.h"
#include "core/model/half.h"
#include "core/sim/checks/wording.h"
#include "core/sim/run/block.h"

#include <cmath>
#include <fmt/format.h>

namespace ks::sim {
namespace {
constexpr Problem kStalledSum{codes::kSumStalled, Topic::Doubt, Severity::Warning};
constexpr double kLostSteps = 16;

struct Accumulator {
    const Site* site = nullptr;
    std::int64_t owner = 0; ///< A thread, or the address of an atomic's element.
    double total = 0;
    double lost = 0; ///< Since the total last changed.
    bool reported = false;
};

/// Only accumulators that lose an addend get a slot. Two that share one forget each other, which may hide a stall.
struct Accumulators {
    std::vector<Accumulator> slots = std::vector<Accumulator>(4099);
};

/// Notes a lost addend, and returns whether that makes the sum a stalled one.
bool stalls(Accumulators& known, const Accumulator& seen, DType dtype)
{
    Accumulator& slot =
        known.slots[(reinterpret_cast<std::uintptr_t>(seen.site) + static_cast<std::uint64_t>(seen.owner)) %
                    known.slots.size()];
    if (slot.site != seen.site || slot.owner != seen.owner || slot.total != seen.total)
        slot = seen;
    else
        slot.lost += seen.lost;
    if (slot.reported || slot.total == 0 || !std::isfinite(slot.total))
        return false;
    slot.reported =
        std::fabs(slot.lost) >= std::ldexp(kLostSteps, std::ilogb(slot.total) - traitsOf(dtype).fractionBits);
    return slot.reported;
}

void reportStall(Warp& warp, int lane, const Accumulator& seen, DType dtype, const std::string& name)
{
    Finding* finding = addFinding(*warp.block, kStalledSum, *seen.site);
    if (!finding)
        return;
    finding->diagnostic.message =
        fmt::format("the sum in {} has stopped growing at {:.9g}: this {} accumulator is too large for its addends to "
                    "register, such as the {:.7g} that {} adds",
                    name, seen.total, dtypeName(dtype), seen.lost, threadName(warp, lane));
    finding->diagnostic.help = fmt::format("accumulate in {}, or add up partial sums and then combine them",
                                           dtype == DType::F32 ? "float64" : "float32");
}

void checkSum(Warp& warp, const SumSite& site, LaneMask lanes)
{
    auto& known = warp.block->worker.memoryOf<Accumulators>();
    const std::int64_t first = warp.block->index * warp.block->launch.launch.block.volume() + warp.firstThread;
    forEachLane(lanes, [&](int lane) {
        double addend = 1;
        for (const Reg& factor : site.factors)
            addend *= warp.real(factor, lane);
        if (const Accumulator seen{&site, first + lane, warp.real(site.total, lane), addend};
            addend != 0 && stalls(known, seen, site.dtype))
            reportStall(warp, lane, seen, site.dtype, site.text);
    });
}

bool isNarrowAtomicSum(const Access& site)
{
    return site.kind == AccessKind::Atomic && (site.dtype == DType::F32 || site.dtype == DType::F16) &&
           (site.atomic == ir::AtomicOp::Add || site.atomic == ir::AtomicOp::Subtract);
}

void checkAtomicSum(Warp& warp, SeenAccess& made)
{
    const WarpAccess& access = made.access;
    const Access& site = *access.site;
    const bool half = site.dtype == DType::F16;
    const auto number = [&](const Reg& reg, int lane) {
        const std::uint32_t bits = warp.lanes<std::uint32_t>(reg.at)[lane];
        return half ? halfToFloat(static_cast<std::uint16_t>(bits)) : std::bit_cast<float>(bits);
    };
    Accumulators* known = nullptr;
    forEachLane(access.lanes, [&](int lane) {
        const float total = number(site.values[0], lane);
        const float addend = number(site.values[1], lane) * (site.atomic == ir::AtomicOp::Add ? 1.0F : -1.0F);
        if (addend == 0 || (half ? halfToFloat(doubleToHalf(total + addend)) : total + addend) != total)
            return;
        known = known ? known : &warp.block->worker.memoryOf<Accumulators>();
        const auto address = reinterpret_cast<std::intptr_t>(access.region->data + access.offsets[lane]);
        if (const Accumulator seen{&site, address, total, addend}; stalls(*known, seen, site.dtype))
            reportStall(warp, lane, seen, site.dtype, elementName(warp, site, lane));
    });
}
} // namespace

Checker stalledSumChecker()
{
    return {.watches = isNarrowAtomicSum, .afterAccess = checkAtomicSum, .atIdleSum = checkSum};
}
} // namespace ks::sim
