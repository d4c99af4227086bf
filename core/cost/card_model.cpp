#include "core/cost/card_model.h"

#include <algorithm>
#include <cmath>

namespace ks::cost {
CardModel modelOf(const DeviceInfo& device, const std::optional<Ceilings>& ceilings)
{
    CardModel card;
    if (!ceilings || ceilings->flops32PerSecond <= 0 || device.multiprocessors <= 0)
        return card;
    // A warp-wide multiply-add is 64 operations. These three have half as many float32 lanes as later cards.
    constexpr double kFlopsPerInstruction = 64;
    card.float32PerCycle = device.arch == "sm_70" || device.arch == "sm_75" || device.arch == "sm_80" ? 2 : 4;
    card.multiprocessors = device.multiprocessors;
    card.cyclesPerSecond =
        ceilings->flops32PerSecond / kFlopsPerInstruction / card.float32PerCycle / card.multiprocessors;
    card.float64PerCycle = card.float32PerCycle * ceilings->flops64PerSecond / ceilings->flops32PerSecond;
    card.memoryBytesPerCycle = ceilings->bytesPerSecond / card.cyclesPerSecond;
    card.launchCycles = ceilings->launchMilliseconds / 1e3 * card.cyclesPerSecond;
    card.l2Bytes = ceilings->l2Bytes > 0 ? static_cast<double>(ceilings->l2Bytes) : card.l2Bytes;
    return card;
}

double Cycles::total() const
{
    double sum = 0;
    for (const double cycles : {issue, l1, l2, memory, waiting, atomics, float64, special})
        sum += cycles * cycles * cycles;
    return std::cbrt(sum);
}

Cycles cyclesFor(const CardModel& card, const Demand& demand)
{
    const double turns = std::ceil(demand.blocks / card.multiprocessors);
    const double warps = turns * demand.warps;
    // A multiprocessor issues at its full rate only if it has several warps for each of its four schedulers.
    const double ready = std::min(demand.resident, turns) * demand.warps;
    return {.issue = warps * demand.instructions * demand.slowed / card.issuePerCycle * (1 + 2.5 / ready),
            .l1 = warps * demand.wavefronts * demand.slowed,
            .l2 = turns * demand.l2Bytes / card.l2BytesPerCycle,
            .memory = demand.memoryBytes / card.memoryBytesPerCycle,
            .waiting = std::max(turns / demand.resident, 1.0) *
                       (demand.waits * demand.slowed * card.loadCycles + 2 * demand.instructions),
            .atomics = demand.queuedAtomics * card.atomicCycles,
            .float64 = warps * demand.float64 / card.float64PerCycle,
            .special = warps * demand.special / card.specialPerCycle};
}
} // namespace ks::cost
