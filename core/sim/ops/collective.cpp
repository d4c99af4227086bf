#include "core/sim/checks/sync_checks.h"
#include "core/sim/ops/handlers.h"
#include "core/sim/run/block.h"

#include <algorithm>

namespace ks::sim {
namespace {
/// The lane that a shuffle reads: the caller's own if the other is beyond its segment of `width` lanes.
int shuffleSource(ir::ShuffleKind kind, int lane, int operand, int width)
{
    const int segmentBits = (kLanes - width) & (kLanes - 1);
    const int first = lane & segmentBits;
    const int last = first | (~segmentBits & (kLanes - 1));
    operand &= kLanes - 1;
    switch (kind) {
    case ir::ShuffleKind::Index: return first | (operand & ~segmentBits);
    case ir::ShuffleKind::Up: return lane - operand >= first ? lane - operand : lane;
    case ir::ShuffleKind::Down: return lane + operand <= last ? lane + operand : lane;
    default: return (lane ^ operand) <= last ? lane ^ operand : lane;
    }
}

void finishShuffle(Warp& warp, const LaneGroup& group, LaneMask arrived)
{
    const auto& site = group.pc->info<CollectiveSite>();
    std::byte* registers = group.frame->registers();
    forEachLane(group.lanes, [&](int lane) {
        const int source = shuffleSource(static_cast<ir::ShuffleKind>(site.kind), lane,
                                         lanesAt<std::int32_t>(registers, site.source.at)[lane],
                                         lanesAt<std::int32_t>(registers, site.width.at)[lane] & (2 * kLanes - 1));
        const LaneMask partners = arrived & warp.namedLanes[lane];
        setLaneBits(registers, site.result, lane, (arrived & laneBit(source)) != 0 ? warp.offered[source] : 0);
        if ((partners & laneBit(source)) == 0 && source != lane && warp.block->launch.checking)
            checkAbsentSource(warp, site, lane, source, partners);
    });
}

LaneMask lanesOffering(const Warp& warp, std::uint64_t value)
{
    LaneMask lanes = 0;
    for (int lane = 0; lane < kLanes; ++lane)
        lanes |= warp.offered[lane] == value ? laneBit(lane) : 0;
    return lanes;
}

void finishVote(const Warp& warp, const LaneGroup& group, LaneMask arrived)
{
    const auto& site = group.pc->info<CollectiveSite>();
    const LaneMask ayes = ~lanesOffering(warp, 0);
    const auto result = [&](int lane, LaneMask voters) -> LaneMask {
        switch (static_cast<ir::VoteKind>(site.kind)) {
        case ir::VoteKind::All: return (voters & ~ayes) == 0 ? 1 : 0;
        case ir::VoteKind::Same: return (voters & ayes) == 0 || (voters & ~ayes) == 0 ? 1 : 0;
        case ir::VoteKind::MatchAny: return voters & lanesOffering(warp, warp.offered[lane]);
        case ir::VoteKind::MatchAll: return (voters & ~lanesOffering(warp, warp.offered[lane])) == 0 ? voters : 0;
        default: return voters & ayes;
        }
    };
    forEachLane(group.lanes, [&](int lane) {
        setLaneBits(group.frame->registers(), site.result, lane, result(lane, arrived & warp.namedLanes[lane]));
    });
}

void finishCollective(Warp& warp, const LaneGroup& group, LaneMask arrived)
{
    const ir::Op op = group.pc->info<CollectiveSite>().op;
    if (op == ir::Op::Shuffle)
        finishShuffle(warp, group, arrived);
    else if (op == ir::Op::Vote)
        finishVote(warp, group, arrived);
    if (!warp.block->launch.checking)
        return;
    notify(warp.block->launch.run.checkers, &Checker::atCollective, warp, group, arrived);
    for (LaneMask rest = group.lanes; rest != 0;) {
        const LaneMask partners = (warp.namedLanes[firstLane(rest)] & arrived) | laneBit(firstLane(rest));
        warp.block->order.warpBarrier(warp.firstThread / kLanes, partners, partners == warp.live);
        rest &= ~partners;
    }
}

/// Lanes meet at any two instructions of one kind, as on Volta and later, if they name the same mask.
LaneMask lanesThatCanGo(const Warp& warp, const CollectiveSite& site)
{
    LaneMask waiting = 0;
    for (const LaneGroup& group : warp.groups) {
        if (group.wait != Wait::Warp)
            continue;
        const auto& other = group.pc->info<CollectiveSite>();
        waiting |= other.op == site.op && other.kind == site.kind ? group.lanes : 0;
    }
    LaneMask ready = 0;
    while (waiting != 0) {
        const LaneMask named = warp.namedLanes[firstLane(waiting)];
        LaneMask alike = 0;
        forEachLane(waiting, [&](int lane) { alike |= warp.namedLanes[lane] == named ? laneBit(lane) : 0; });
        ready |= (named & warp.live & ~alike) == 0 ? alike : 0;
        waiting &= ~alike;
    }
    return ready;
}
} // namespace

void settleCollectives(Warp& warp)
{
    std::vector<std::pair<LaneGroup, LaneMask>> going;
    for (const LaneGroup& group : warp.groups) {
        const LaneMask ready = group.wait == Wait::Warp ? lanesThatCanGo(warp, group.pc->info<CollectiveSite>()) : 0;
        if ((group.lanes & ready) != 0)
            going.push_back({{group.frame, group.pc, group.lanes & ready, group.wait, group.site}, ready});
    }
    for (const auto& [group, arrived] : going) {
        finishCollective(warp, group, arrived);
        for (LaneGroup& other : warp.groups)
            other.lanes &= ~group.lanes;
        warp.park({group.frame, group.pc + 1, group.lanes});
    }
    std::erase_if(warp.groups, [](const LaneGroup& group) { return group.lanes == 0; });
}

const Instr* opCollective(Warp& warp, const Instr* in)
{
    const auto& site = in->info<CollectiveSite>();
    LaneMask named = 0;
    forEachLane(warp.mask, [&](int lane) {
        named |= warp.namedLanes[lane] = warp.lanes<LaneMask>(site.mask.at)[lane];
        warp.offered[lane] = warp.bits(site.value, lane);
    });
    const LaneGroup group{warp.frame, in, warp.mask, Wait::Warp, &site};
    if ((named & warp.live & ~warp.mask) == 0) {
        finishCollective(warp, group, warp.mask);
        return in + 1;
    }
    warp.park(group);
    settleCollectives(warp);
    return warp.nextGroup();
}

const Instr* opBlockBarrier(Warp& warp, const Instr* in)
{
    return warp.stepAside(in, Wait::Block, &in->info<CollectiveSite>());
}

const Instr* opGridBarrier(Warp& warp, const Instr* in)
{
    return warp.stepAside(in, Wait::Grid, &in->info<CollectiveSite>());
}

const Instr* opActiveMask(Warp& warp, const Instr* in)
{
    forEachLane(warp.mask, [&](int lane) { warp.lanes<LaneMask>(in->d)[lane] = warp.mask; });
    return in + 1;
}

const Instr* opFence(Warp& warp, const Instr* in)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (warp.block->launch.checking)
        warp.block->order.fence(warp.firstThread / kLanes, warp.mask,
                                static_cast<ir::FenceScope>(in->index) != ir::FenceScope::Block);
    return in + 1;
}
} // namespace ks::sim
