// Two accesses race if they touch one cell, at least one changes it, they are not both atomic and nothing orders them.
#include "core/base/codes.h"
#include "core/sim/checks/wording.h"
#include "core/sim/run/block.h"
#include "core/sim/run/cells.h"

#include <algorithm>
#include <fmt/format.h>
#include <utility>

namespace ks::sim {
namespace {
constexpr Problem kRace{codes::kRace, Topic::Race};
constexpr Problem kSameValueWrite{codes::kSameValueWrite, Topic::Doubt, Severity::Note};

constexpr std::size_t kMostDeferredReads = 4096;
constexpr Stamp kCrowded = StampFormat::kCrowded;

// Host threads share the stamps of global memory. One that loses an update may miss a race, but invents none.
Stamp loadStamp(const Stamp& stamp)
{
    return __atomic_load_n(&stamp, __ATOMIC_ACQUIRE);
}

void storeStamp(Stamp& stamp, Stamp value)
{
    __atomic_store_n(&stamp, value, __ATOMIC_RELEASE);
}

Stamp laneStamp(Stamp first, int lane)
{
    return first + (static_cast<Stamp>(lane) << StampFormat::kThreadShift);
}

/// Stamps below this are ordered before every thread that can reach the region.
Stamp settledBelow(const Block& block, const Region& region)
{
    const Time time = region.kind == RegionKind::Shared ? block.order.lastBarrier() : block.launch.order.barrier;
    return std::clamp<Time>(time, 1, block.launch.stamps.lastTime()) << block.launch.stamps.timeShift;
}

bool storesBytes(const Warp& warp, const Access& site, int lane, const std::byte* bytes)
{
    const std::size_t size = site.bytes / site.values.size();
    return std::all_of(site.values.begin(), site.values.end(), [&](const Reg& part) {
        const std::uint64_t differing = warp.bits(part, lane) ^ loadBytes(std::exchange(bytes, bytes + size), size);
        return differing << (64 - 8 * size) == 0;
    });
}

/// A peek may be out of date without harm, so it conflicts with a plain store alone.
bool conflicts(Role a, Role b)
{
    return a == Role::Write || b == Role::Write || (a != b && a != Role::Peek && b != Role::Peek);
}

class RaceChecker {
public:
    RaceChecker(Warp& warp, const WarpAccess& access, LaneMask changing)
        : m_warp(warp), m_block(*warp.block), m_format(m_block.launch.stamps), m_access(access),
          m_shadow(*access.region->shadow), m_settled(settledBelow(m_block, *access.region)), m_changing(changing)
    {
    }

    void run()
    {
        const Access& site = *m_access.site;
        const Stamp first = m_format.make(site, m_block.index, m_warp.firstThread, m_block.order.now());
        const int shift = m_shadow.cellShift;
        const std::int64_t* offsets = m_access.offsets.data();
        for (int part = 0; part < site.bytes >> shift; ++part) {
            if (m_access.region->kind == RegionKind::Shared && defer(first, part))
                continue;
            record<true>(first, m_access.lanes, [=](int lane) { return (offsets[lane] >> shift) + part; });
        }
    }

private:
    /// Shared memory is mostly either read or written between two barriers. While it is only read, no cell matters.
    bool defer(Stamp first, int part)
    {
        if (m_shadow.deferredSince != m_block.order.lastBarrier()) {
            m_shadow.deferredSince = m_block.order.lastBarrier();
            m_shadow.deferred.clear();
            m_shadow.eager = false;
        }
        if (m_shadow.eager)
            return false;
        if (m_access.site->kind == AccessKind::Read && m_shadow.deferred.size() < kMostDeferredReads) {
            DeferredRead read; // NOLINT(cppcoreguidelines-pro-type-member-init)
            const int shift = m_shadow.cellShift;
            for (int lane = 0; lane < kLanes; ++lane)
                read.cells[lane] = (static_cast<std::uint32_t>(m_access.offsets[lane]) >> shift) + part;
            read.stamp = first;
            read.lanes = m_access.lanes;
            m_shadow.deferred.push_back(read);
            return true;
        }
        for (const DeferredRead& read : m_shadow.deferred)
            record<false>(read.stamp, read.lanes, [&read](int lane) { return std::int64_t{read.cells[lane]}; });
        m_shadow.eager = true;
        return false;
    }

    template <bool check, class F>
    void record(Stamp first, LaneMask lanes, F cellOf)
    {
        Stamp* stamps = m_shadow.stamps.get();
        const Stamp settled = m_settled;
        const bool writes = StampFormat::role(first) == Role::Write;
        // A thread's access takes the place of its own last one, if that is no stronger.
        const Stamp alike = m_format.ownerBits() | kCrowded | (writes ? 0 : StampFormat::kRoleBits);
        forEachLane(lanes, [&](int lane) {
            const std::int64_t cell = cellOf(lane);
            const Stamp old = loadStamp(stamps[cell]);
            const Stamp mine = laneStamp(first, lane);
            if ((old < settled && (old & kCrowded) == 0) || ((old ^ mine) & alike) == 0)
                storeStamp(stamps[cell], mine);
            else
                meet(cell, old, mine, check);
        });
    }

    [[nodiscard]] bool ordered(Stamp old, Stamp mine) const
    {
        return m_block.order.follows(StampFormat::thread(mine), m_format.block(old), StampFormat::thread(old),
                                     m_format.time(old));
    }

    /// A cell keeps its last write and two later accesses: the earliest that still matters, and the latest.
    void meet(std::int64_t cell, Stamp head, Stamp mine, bool check)
    {
        const Role role = StampFormat::role(mine);
        std::array<Stamp, 2>& more = m_shadow.moreStamps[cell];
        const bool crowded = (head & kCrowded) != 0;
        const Stamp own = m_format.ownerBits() | ~Stamp{0} << m_format.timeShift;
        const bool reads = role == Role::Read || role == Role::Peek;
        if (reads && StampFormat::role(head) == Role::Write && ((head ^ mine) & own) == 0)
            return;
        std::array<Stamp, 3> olds = {head & ~kCrowded, crowded ? loadStamp(more[0]) : 0,
                                     crowded ? loadStamp(more[1]) : 0};
        for (const Stamp old : olds) {
            if (check && old >= m_settled && conflicts(role, StampFormat::role(old)) && !ordered(old, mine) &&
                report(old, mine))
                break;
        }
        if (role == Role::Write)
            return storeStamp(m_shadow.stamps[cell], mine);
        // A cell's atomics happen one after another. So whatever follows one that saw the earlier ones follows them
        // too, as when the holder of the last ticket resets the counter.
        if (role == Role::Atomic && m_access.site->acquires)
            std::replace_if(
                olds.begin(), olds.end(), [](Stamp old) { return StampFormat::role(old) == Role::Atomic; }, 0);
        const auto yields = [&](Stamp old) {
            return old < m_settled || (StampFormat::role(old) == role && ordered(old, mine));
        };
        if (yields(olds[0]))
            olds[0] = mine;
        else if (yields(olds[1]))
            olds[1] = mine;
        else if (role != Role::Peek || StampFormat::role(olds[2]) == Role::Peek || olds[2] < m_settled)
            olds[2] = mine;
        // A stamp that stays as it is is not stored again, since host threads would fight over its cache line.
        const bool staysCrowded = olds[1] >= m_settled || olds[2] >= m_settled;
        for (std::size_t slot = 0; staysCrowded && slot < more.size(); ++slot) {
            if (loadStamp(more[slot]) != olds[1 + slot])
                storeStamp(more[slot], olds[1 + slot]);
        }
        if (const Stamp first = olds[0] | (staysCrowded ? kCrowded : 0); first != head)
            storeStamp(m_shadow.stamps[cell], first);
    }

    [[nodiscard]] bool writesSameValue(Stamp old, Stamp mine, int lane) const
    {
        const Access& site = *m_access.site;
        const int sibling = StampFormat::thread(old) - m_warp.firstThread;
        if (sibling < 0 || sibling >= lane || laneStamp(old, lane - sibling) != mine ||
            (m_access.lanes & laneBit(sibling)) == 0 || m_access.offsets[sibling] != m_access.offsets[lane])
            return (m_changing & laneBit(lane)) == 0;
        return std::all_of(site.values.begin(), site.values.end(),
                           [&](const Reg& part) { return m_warp.bits(part, lane) == m_warp.bits(part, sibling); });
    }

    /// False if the pair turns out to be harmless.
    bool report(Stamp old, Stamp mine)
    {
        const Access& site = *m_access.site;
        const Access& other = m_block.launch.kernel.accesses[m_format.site(old)];
        const int lane = StampFormat::thread(mine) - m_warp.firstThread;
        const bool same =
            site.kind == AccessKind::Write && other.kind == AccessKind::Write && writesSameValue(old, mine, lane);
        // Only the latest store is remembered, and an earlier one of another value may be hidden behind it.
        if (std::atomic<bool>& matters = m_block.launch.run.orderMatters;
            same && m_format.block(old) != m_block.index && !matters.load(std::memory_order_relaxed))
            matters = true;
        if (same && site.values[0].known && other.values[0].known)
            return false;
        if (Finding* finding = addFinding(m_block, same ? kSameValueWrite : kRace, site, 1, &other))
            describe(*finding, other, old, lane);
        return !same;
    }

    void describe(Finding& finding, const Access& other, Stamp old, int lane) const
    {
        const Access& site = *m_access.site;
        const std::string rival = threadName(m_block.launch, m_format.block(old), StampFormat::thread(old));
        const bool sameBlock = m_format.block(old) == m_block.index;
        const bool sameWarp = sameBlock && StampFormat::thread(old) / kLanes == m_warp.firstThread / kLanes;
        Diagnostic& diagnostic = finding.diagnostic;
        finding.subject = m_access.region->name;
        diagnostic.message =
            fmt::format("{} {} {} ({}), which {} {} on line {}", threadName(m_warp, lane), accessVerb(site.kind),
                        elementName(m_warp, site, lane), arrayFacts(m_warp, site, lane), rival, accessVerb(other.kind),
                        other.span.line);
        diagnostic.notes = {noteAt(m_block.launch, other, fmt::format("{} {} it here", rival, accessVerb(other.kind)))};
        if (finding.problem.topic != Topic::Race) {
            diagnostic.message += " with the same value";
            diagnostic.help = "this is harmless only while the values agree: let one thread write it";
            return;
        }
        diagnostic.message = fmt::format("race {}: {}",
                                         sameWarp    ? "inside a warp"
                                         : sameBlock ? "between warps"
                                                     : "between blocks",
                                         diagnostic.message);
        if (m_block.launch.run.backwards)
            diagnostic.message += ", when the blocks run last to first";
        diagnostic.help = cure(other, sameBlock, sameWarp);
    }

    [[nodiscard]] std::string cure(const Access& other, bool sameBlock, bool sameWarp) const
    {
        const Access& site = *m_access.site;
        const Kernel& kernel = m_block.launch.kernel;
        const bool bothPlain = site.kind != AccessKind::Atomic && other.kind != AccessKind::Atomic;
        if (kernel.mayWait && bothPlain)
            return "a lock or a flag orders accesses only with threadfence() before the atomic that releases it";
        if (kernel.hasFences && !sameBlock && bothPlain)
            return "a fence and an atomic order blocks only for a thread that tests the atomic's result: wait for a "
                   "flag, or let the block that draws the last ticket do this";
        if (!bothPlain && (site.kind == AccessKind::Read || other.kind == AccessKind::Read))
            return "the value read depends on which threads have had their turn: use the atomic's result, or read the "
                   "element after a barrier or in a second launch";
        if (site.kind == AccessKind::Write && other.kind == AccessKind::Write)
            return "give each thread its own element, or combine the values with an atomic such as cuda.atomic.add";
        if (site.span.line == other.span.line)
            return fmt::format("to update one element from many threads, use an atomic such as cuda.atomic.add; to "
                               "read a neighbour, {}",
                               sameBlock ? "read into a variable, call syncthreads(), then write"
                                         : "write the results to a second array");
        if (sameWarp)
            return "put syncthreads() or syncwarp() between the two: a warp's lanes need not move in step";
        return sameBlock ? "put syncthreads() between the two"
                         : "syncthreads() does not order blocks: use a second launch, a grid barrier or atomics";
    }

    Warp& m_warp;
    Block& m_block;
    const StampFormat& m_format;
    const WarpAccess& m_access;
    Shadow& m_shadow;
    Stamp m_settled;
    LaneMask m_changing;
};

/// Before a store: the lanes that are about to replace another thread's value with a different one.
LaneMask lanesChangingValue(const Warp& warp, const WarpAccess& access)
{
    const Region& region = *access.region;
    const Stamp* stamps = region.shadow->stamps.get();
    const int shift = region.shadow->cellShift;
    const int parts = access.site->bytes >> shift;
    const Stamp settled = settledBelow(*warp.block, region);
    const StampFormat& format = warp.block->launch.stamps;
    const Stamp owner = format.ownerBits();
    const Stamp first = format.make(*access.site, warp.block->index, warp.firstThread, 0);
    LaneMask changing = 0;
    for (int part = 0; part < parts; ++part) {
        forEachLane(access.lanes, [&](int lane) {
            const Stamp old = loadStamp(stamps[(access.offsets[lane] >> shift) + part]);
            if (old >= settled && ((old ^ laneStamp(first, lane)) & owner) != 0 &&
                !storesBytes(warp, *access.site, lane, region.data + access.offsets[lane]))
                changing |= laneBit(lane);
        });
    }
    return changing;
}

void synchronise(const Warp& warp, const WarpAccess& access)
{
    Block& block = *warp.block;
    // Blocks take turns with the same host memory for their shared arrays.
    const std::uint64_t owner =
        access.region->kind == RegionKind::Global ? 0 : static_cast<std::uint64_t>(block.index + 1);
    forEachLane(access.lanes, [&](int lane) {
        const auto address = reinterpret_cast<std::uintptr_t>(access.region->data + access.offsets[lane]);
        block.order.atomic(warp.firstThread + lane, address ^ owner << 47, access.site->acquires);
    });
}

bool hasStamps(const Region& region)
{
    return region.shadow && region.shadow->stamps;
}

/// Checks the access against those before it, and remembers it.
void checkRaces(Warp& warp, SeenAccess& seen)
{
    WarpAccess& access = seen.access;
    if (!hasStamps(*access.region))
        return;
    const LaneMask lanes = std::exchange(access.lanes, access.lanes & ~seen.stray);
    RaceChecker(warp, access, seen.changing).run();
    access.lanes = lanes;
}

void checkBeforeMoving(Warp& warp, SeenAccess& seen)
{
    if (seen.access.site->kind == AccessKind::Read)
        checkRaces(warp, seen);
    else if (seen.access.site->kind == AccessKind::Write && hasStamps(*seen.access.region))
        seen.changing = lanesChangingValue(warp, seen.access);
}

/// A store is stamped once it is made, so that a host thread that sees the stamp sees the value too.
void checkAfterMoving(Warp& warp, SeenAccess& seen)
{
    const Access& site = *seen.access.site;
    if (site.role == Role::Atomic && warp.block->launch.kernel.hasFences)
        synchronise(warp, seen.access);
    if (site.kind != AccessKind::Read)
        checkRaces(warp, seen);
}
} // namespace

Checker raceChecker()
{
    return {.beforeAccess = checkBeforeMoving, .afterAccess = checkAfterMoving};
}
} // namespace ks::sim
