#include "core/sim/run/warp.h"

#include "core/sim/ops/handlers.h"
#include "core/sim/run/block.h"

#include <algorithm>

namespace ks::sim {
namespace {
constexpr int kTurnBudget = 4096;

/// Whether `a` is earlier in the program. A group inside a call is just after the instruction that made it.
bool precedes(const LaneGroup& a, const LaneGroup& b)
{
    const Frame* left = a.frame;
    const Frame* right = b.frame;
    const Instr* leftPc = a.pc;
    const Instr* rightPc = b.pc;
    while (left != right) {
        if (left->depth >= right->depth) {
            leftPc = left->call;
            left = left->parent;
        } else {
            rightPc = right->call;
            right = right->parent;
        }
    }
    return leftPc != rightPc ? leftPc < rightPc : a.frame->depth < b.frame->depth;
}

void vacate(Frame* frame, LaneMask lanes, FramePool& pool)
{
    frame->lanes &= ~lanes;
    if (frame->lanes != 0)
        return;
    if (frame->parent)
        std::erase(frame->parent->children, frame);
    pool.release(frame);
}
} // namespace

Frame* FramePool::acquire(const Routine& routine)
{
    if (m_free.size() <= static_cast<std::size_t>(routine.id))
        m_free.resize(routine.id + 1);
    if (std::vector<Frame*>& spare = m_free[routine.id]; !spare.empty()) {
        Frame* frame = spare.back();
        spare.pop_back();
        return frame;
    }
    Frame& frame = m_frames.emplace_back();
    frame.routine = &routine;
    frame.storage.resize(routine.frameBytes / sizeof(Frame::Line) + 1);
    for (const Reg& constant : routine.constants) {
        if (constant.rep == Rep::Mask)
            *lanesAt<LaneMask>(frame.registers(), constant.at) = constant.bits != 0 ? kAllLanes : 0;
        else if (isWide(constant.rep))
            std::fill_n(lanesAt<std::uint64_t>(frame.registers(), constant.at), kLanes, constant.bits);
        else
            std::fill_n(lanesAt<std::uint32_t>(frame.registers(), constant.at), kLanes,
                        static_cast<std::uint32_t>(constant.bits));
    }
    return &frame;
}

int LaneGroup::part() const
{
    const Site* outermost = site;
    for (const Frame* inner = frame; inner->parent; inner = inner->parent)
        outermost = &inner->call->info<CallSite>();
    return outermost->part;
}

void Warp::reset()
{
    started = false;
    live = present;
    budget = kTurnBudget;
    groups.clear();
}

void Warp::run()
{
    if (!started) {
        started = true;
        Frame* root = block->worker.frames.acquire(block->launch.kernel.routines.front());
        root->lanes = live;
        groups.push_back({root, root->routine->code.data(), live});
    }
    for (const Instr* pc = nextGroup(); pc;)
        pc = pc->run(*this, pc);
}

void Warp::park(const LaneGroup& group)
{
    for (LaneGroup& other : groups) {
        if (other.pc == group.pc && other.frame == group.frame && other.wait == group.wait) {
            other.lanes |= group.lanes;
            return;
        }
    }
    groups.push_back(group);
}

const Instr* Warp::stepAside(const Instr* pc, Wait wait, const Site* site)
{
    park({frame, pc, mask, wait, site});
    return nextGroup();
}

const Instr* Warp::nextGroup()
{
    const LaneGroup* first = nullptr;
    for (const LaneGroup& group : groups) {
        if (group.wait == Wait::None && (!first || precedes(group, *first)))
            first = &group;
    }
    if (!first)
        return nullptr;
    const Instr* pc = first->pc;
    frame = first->frame;
    registers = frame->registers();
    mask = 0;
    std::erase_if(groups, [this, pc](const LaneGroup& group) {
        const bool joins = group.pc == pc && group.frame == frame && group.wait == Wait::None;
        mask |= joins ? group.lanes : 0;
        return joins;
    });
    findLimit();
    return pc;
}

void Warp::findLimit()
{
    limit = frame->routine->code.data() + frame->routine->code.size();
    for (const LaneGroup& group : groups) {
        if (group.wait != Wait::None)
            continue;
        const Instr* pc = group.pc;
        const Frame* inner = group.frame;
        for (; inner->depth > frame->depth; inner = inner->parent)
            pc = inner->call;
        if (inner == frame)
            limit = std::min(limit, pc);
    }
}

const Instr* Warp::endTurn(const Instr* pc)
{
    budget = kTurnBudget;
    block->advanced = true;
    park({frame, pc, mask});
    return nullptr;
}

const Instr* Warp::enter(const Instr* call, const Routine& callee)
{
    const auto found = std::find_if(frame->children.begin(), frame->children.end(),
                                    [call](const Frame* child) { return child->call == call; });
    Frame* child = found != frame->children.end() ? *found : block->worker.frames.acquire(callee);
    if (child->lanes == 0) {
        child->parent = frame;
        child->call = call;
        child->depth = frame->depth + 1;
        frame->children.push_back(child);
    }
    child->lanes |= mask;
    frame = child;
    registers = child->registers();
    findLimit();
    return callee.code.data();
}

const Instr* Warp::leave()
{
    Frame* child = frame;
    frame = child->parent;
    vacate(child, mask, block->worker.frames);
    return stepAside(child->call + 1);
}

const Instr* Warp::retire(LaneMask ended, const Instr* next, int part)
{
    for (Frame* inner = frame; inner; inner = inner->parent)
        vacate(inner, ended, block->worker.frames);
    if (block->launch.checking)
        forEachLane(ended, [this, part](int lane) { exitPart[lane] = part; });
    live &= ~ended;
    mask &= ~ended;
    block->advanced = true;
    if (mask != 0)
        park({frame, next, mask});
    if (groups.empty())
        return nullptr;
    settleCollectives(*this);
    return nextGroup();
}

const Instr* Warp::fault(LaneMask guilty, const Instr* next)
{
    block->launch.faulted = true;
    if (block->launch.checking)
        return retire(guilty, next);
    block->launch.cancelled = true;
    block->abandoned = true;
    return nullptr;
}

LaneMask Warp::lanesPast(int part) const
{
    LaneMask past = 0;
    forEachLane(present & ~live, [&](int lane) { past |= exitPart[lane] > part ? laneBit(lane) : 0; });
    return past;
}
} // namespace ks::sim
