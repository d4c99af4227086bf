#include "core/sim/checks/sync_checks.h"
#include "core/sim/ops/lanes.h"
#include "core/sim/run/block.h"

#include <algorithm>

namespace ks::sim {
namespace {
/// Far beyond a GPU's stack, which holds 1 KB a thread unless the host asks for more.
constexpr int kDeepestCall = 2000;

/// What a while loop remembers in order to tell waiting from working.
struct LoopWatch {
    std::uint64_t state;   ///< A digest of its variables at the last look.
    std::uint64_t effects; ///< Warp::effects then.
    std::uint32_t rounds;
    std::uint32_t quietLooks; ///< In a row, with no change to memory.
};

std::uint64_t digestVariables(const Warp& warp, const LoopSite& loop)
{
    std::uint64_t digest = warp.mask;
    for (const Reg& variable : loop.variables) {
        forEachLane(warp.mask, [&](int lane) {
            digest = std::rotl((digest ^ warp.bits(variable, lane)) * 0x9E3779B97F4A7C15U, 29);
        });
    }
    return digest;
}

/// Giving up its turn splits a group from the lanes that have left the loop, so a loop that is plainly working does
/// so seldom or never. One that changes nothing does so at once.
bool shouldGiveWay(Warp& warp, const LoopSite& loop, LoopWatch& watch)
{
    const std::uint64_t state = digestVariables(warp, loop);
    const bool quiet = warp.effects == watch.effects;
    const bool idle = quiet && state == watch.state;
    watch.state = state;
    watch.effects = warp.effects;
    watch.quietLooks = quiet ? watch.quietLooks + 1 : 0;
    warp.block->advanced |= !idle;
    if (loop.hasAtomics)
        return idle || watch.quietLooks % 16 == 15 || watch.rounds % 256 == 0;
    return idle || (loop.readsMemory && watch.rounds % 16384 == 0);
}

template <class U>
void copyRegister(std::byte* to, const Reg& target, std::byte* from, const Reg& source, LaneMask mask)
{
    writeLanes(lanesAt<U>(to, target.at), mask,
               [lanes = lanesAt<U>(from, source.at)](int lane) { return lanes[lane]; });
}

void copyValue(std::byte* to, const Value& targets, std::byte* from, const Value& sources, LaneMask mask)
{
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const Reg& source = sources[index];
        if (source.rep == Rep::Mask)
            writeMask(*lanesAt<LaneMask>(to, targets[index].at), *lanesAt<LaneMask>(from, source.at), mask);
        else if (isWide(source.rep))
            copyRegister<std::uint64_t>(to, targets[index], from, source, mask);
        else
            copyRegister<std::uint32_t>(to, targets[index], from, source, mask);
    }
}

/// The running lanes outside `staying` go to wait at `target`, which lies ahead.
void splitOff(Warp& warp, LaneMask staying, const Instr* target)
{
    warp.park({warp.frame, target, warp.mask & ~staying});
    warp.limit = std::min(warp.limit, target);
    warp.mask = staying;
}
} // namespace

const Instr* opJoin(Warp& warp, const Instr* in)
{
    return warp.goTo(in + 1);
}

const Instr* opJump(Warp& warp, const Instr* in)
{
    return warp.goTo(in + in->jump);
}

const Instr* opJumpUnless(Warp& warp, const Instr* in)
{
    const LaneMask staying = warp.mask & *warp.lanes<LaneMask>(in->a);
    if (staying == 0)
        return warp.goTo(in + in->jump);
    if (staying != warp.mask)
        splitOff(warp, staying, in + in->jump);
    return in + 1;
}

const Instr* opRepeatIf(Warp& warp, const Instr* in)
{
    const LaneMask staying = warp.mask & *warp.lanes<LaneMask>(in->a);
    if (staying == 0)
        return in + 1;
    if (staying != warp.mask)
        splitOff(warp, staying, in + 2); // Past the join of the loop's end.
    return warp.repeat(in + in->jump);
}

const Instr* opStartWhile(Warp& warp, const Instr* in)
{
    *warp.lanes<LoopWatch>(in->a) = {.effects = warp.effects};
    return in + 1;
}

const Instr* opRepeatWhile(Warp& warp, const Instr* in)
{
    constexpr std::uint32_t kRoundsBetweenLooks = 128;
    const auto& loop = in->info<LoopSite>();
    LoopWatch& watch = *warp.lanes<LoopWatch>(in->a);
    const bool look = ++watch.rounds % kRoundsBetweenLooks == 0 || loop.hasAtomics;
    if (!look || !shouldGiveWay(warp, loop, watch))
        return warp.repeat(in + in->jump);
    warp.block->polled = true;
    return warp.stepAside(in + in->jump, Wait::Turn, &loop);
}

const Instr* opCall(Warp& warp, const Instr* in)
{
    const auto& call = in->info<CallSite>();
    if (warp.frame->depth >= kDeepestCall) {
        reportStackOverflow(warp, call);
        return warp.fault(warp.mask, nullptr);
    }
    std::byte* caller = warp.registers;
    const Instr* entry = warp.enter(in, *call.callee);
    copyValue(warp.registers, call.callee->parameters, caller, call.arguments, warp.mask);
    return warp.repeat(entry);
}

const Instr* opReturn(Warp& warp, const Instr* in)
{
    const Frame& frame = *warp.frame;
    copyValue(frame.parent->registers(), frame.call->info<CallSite>().results, warp.registers, in->info<Value>(),
              warp.mask);
    return warp.leave();
}

const Instr* opExit(Warp& warp, const Instr* in)
{
    return warp.retire(warp.mask, nullptr, in->index);
}

const Instr* opFail(Warp& warp, const Instr* in)
{
    reportFailure(warp, in->info<Site>());
    return warp.retire(warp.mask, nullptr);
}

const Instr* opTally(Warp& warp, const Instr* in)
{
    TallyCount& count = warp.block->worker.costs.tallies[in->index];
    ++count.executions;
    count.lanes += warp.mask == kAllLanes ? kLanes : std::popcount(warp.mask);
    return in + 1;
}
} // namespace ks::sim
