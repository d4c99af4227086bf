#include "core/sim/checks/races.h"

#include "core/sim/checks/wording.h"
#include "core/sim/run/block.h"
#include "core/sim/run/cells.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace ks::sim {
namespace {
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
        const bool writes = StampFormat::kind(first) == AccessKind::Write;
        // A thread's access takes the place of its own last one, if that is no stronger.
        const Stamp alike = m_format.ownerBits() | kCrowded | (writes ? 0 : StampFormat::kKindBits);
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
        const AccessKind kind = StampFormat::kind(mine);
        std::array<Stamp, 2>& more = m_shadow.moreStamps[cell];
        const bool crowded = (head & kCrowded) != 0;
        const Stamp own = m_format.ownerBits() | ~Stamp{0} << m_format.timeShift;
        if (kind == AccessKind::Read && StampFormat::kind(head) == AccessKind::Write && ((head ^ mine) & own) == 0)
            return;
        const std::array<Stamp, 3> olds = {head & ~kCrowded, crowded ? loadStamp(more[0]) : 0,
                                           crowded ? loadStamp(more[1]) : 0};
        for (const Stamp old : olds) {
            const bool conflicts = kind == AccessKind::Write || StampFormat::kind(old) != kind;
            if (check && old >= m_settled && conflicts && !ordered(old, mine) && report(old, mine))
                break;
        }
        const auto yields = [&](Stamp old) {
            return old < m_settled || (StampFormat::kind(old) == kind && ordered(old, mine));
        };
        if (kind == AccessKind::Write) {
            storeStamp(m_shadow.stamps[cell], mine);
        } else if (yields(olds[0])) {
            storeStamp(m_shadow.stamps[cell], mine | (head & kCrowded));
        } else if (crowded) {
            storeStamp(more[yields(olds[1]) ? 0 : 1], mine);
        } else {
            storeStamp(more[0], mine);
            storeStamp(more[1], 0);
            storeStamp(m_shadow.stamps[cell], head | kCrowded);
        }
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
        if ((site.peeks && other.role() == AccessKind::Atomic) || (other.peeks && site.role() == AccessKind::Atomic))
            return false;
        const int lane = StampFormat::thread(mine) - m_warp.firstThread;
        const bool same =
            site.kind == AccessKind::Write && other.kind == AccessKind::Write && writesSameValue(old, mine, lane);
        if (same && site.values[0].known && other.values[0].known)
            return false;
        if (Finding* finding = addFinding(m_block, same ? Problem::SameValueWrite : Problem::Race, site, 1, &other))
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
        if (finding.problem == Problem::SameValueWrite) {
            diagnostic.severity = Severity::Note;
            diagnostic.message += " with the same value";
            diagnostic.help = "this is harmless only while the values agree: let one thread write it";
            return;
        }
        diagnostic.message = fmt::format("race {}: {}",
                                         sameWarp    ? "inside a warp"
                                         : sameBlock ? "between warps"
                                                     : "between blocks",
                                         diagnostic.message);
        const bool bothWrite = site.kind == AccessKind::Write && other.kind == AccessKind::Write;
        if (m_block.launch.kernel.mayWait && site.kind != AccessKind::Atomic && other.kind != AccessKind::Atomic)
            diagnostic.help =
                "a lock or a flag orders accesses only with threadfence() before the atomic that releases it";
        else if (bothWrite)
            diagnostic.help = "give each thread its own element, or combine the values with an atomic";
        else if (site.span.line == other.span.line)
            diagnostic.help = sameBlock
                                  ? "to update one element from many threads, use an atomic; to read a neighbour, "
                                    "read into a variable, call syncthreads(), then write"
                                  : "to update one element from many threads, use an atomic; to read a neighbour, "
                                    "write the results to a second array";
        else if (sameBlock)
            diagnostic.help =
                sameWarp ? "put syncthreads() or syncwarp() between the two: a warp's lanes need not move in step"
                         : "put syncthreads() between the two";
        else
            diagnostic.help = "syncthreads() does not order blocks: use a second launch, a grid barrier or atomics";
    }

    Warp& m_warp;
    Block& m_block;
    const StampFormat& m_format;
    const WarpAccess& m_access;
    Shadow& m_shadow;
    Stamp m_settled;
    LaneMask m_changing;
};
} // namespace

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

void checkRaces(Warp& warp, const WarpAccess& access, LaneMask changing)
{
    RaceChecker(warp, access, changing).run();
}
} // namespace ks::sim
