#include "core/sim/checks/ordering.h"

#include <algorithm>

namespace ks::sim {
namespace {
constexpr std::size_t kRecordsKept = 8;
// A publication's owner within its block: a thread, then a warp, then the block itself.
constexpr int kFirstWarpOwner = 1024;
constexpr int kBlockOwner = 2047;

std::int64_t ownerKey(std::int64_t block, int owner)
{
    return block * (kBlockOwner + 1) + owner;
}
} // namespace

void Knowledge::learn(SyncPlace place, std::uint64_t serial)
{
    for (auto& [known, upTo] : m_places) {
        if (known == place) {
            upTo = std::max(upTo, serial);
            return;
        }
    }
    m_places.emplace_back(place, serial);
    if (m_places.size() <= kRecordsKept)
        return;
    const auto oldest = std::min_element(m_places.begin(), m_places.end(),
                                         [](const auto& a, const auto& b) { return a.second < b.second; });
    m_everywhere = std::max(m_everywhere, oldest->second);
    m_places.erase(oldest);
}

void Knowledge::merge(const Knowledge& other)
{
    m_everywhere = std::max(m_everywhere, other.m_everywhere);
    for (const auto& [place, serial] : other.m_places)
        learn(place, serial);
}

bool Knowledge::covers(SyncPlace place, std::uint64_t serial) const
{
    return serial <= m_everywhere || std::any_of(m_places.begin(), m_places.end(), [=](const auto& known) {
               return (place == 0 || known.first == place) && serial <= known.second;
           });
}

void BlockOrder::start(GridOrder& grid, std::int64_t block, int warps, bool hasFences)
{
    m_grid = &grid;
    m_block = block;
    m_now = 1;
    m_barrier = 0;
    m_fence = {};
    m_knowledge = {};
    m_warps.assign(warps, {});
    m_threads.assign(hasFences ? warps * kLanes : 0, {});
}

Time BlockOrder::tick()
{
    m_now = std::min(m_now + 1, m_grid->lastTime);
    if (m_grid->hasBarrier)
        m_grid->latest = std::max(m_grid->latest, m_now);
    return m_now;
}

void BlockOrder::warpBarrier(int warp, LaneMask lanes, bool wholeWarp)
{
    WarpOrder& order = m_warps[warp];
    order.latest = tick();
    if (!m_threads.empty())
        forEachLane(lanes, [&](int lane) { order.knowledge.merge(m_threads[warp * kLanes + lane].knowledge); });
    if (wholeWarp) {
        order.whole = m_now;
        return;
    }
    order.pairs.resize(kLanes);
    std::array<Time, kLanes> met{};
    forEachLane(lanes, [&](int lane) {
        for (int other = 0; other < kLanes; ++other)
            met[other] = std::max(met[other], order.pairs[lane][other]);
        met[lane] = m_now;
    });
    forEachLane(lanes, [&](int lane) { order.pairs[lane] = met; });
}

void BlockOrder::blockBarrier()
{
    m_barrier = tick();
    for (const ThreadOrder& thread : m_threads)
        m_knowledge.merge(thread.knowledge);
}

void BlockOrder::gridBarrier()
{
    m_now = m_barrier = std::min(m_grid->barrier, m_grid->lastTime);
}

void BlockOrder::fence(int warp, LaneMask lanes, bool deviceWide)
{
    const Time time = tick();
    const auto pass = [=](FenceTimes& fence) { fence = {time, deviceWide ? time : fence.device}; };
    pass(m_fence);
    forEachLane(lanes, [&](int lane) { pass(m_threads[warp * kLanes + lane].fence); });
}

void BlockOrder::publish(int owner, FenceTimes upTo, SyncPlace place)
{
    if (upTo.block == 0)
        return;
    std::vector<Publication>& list = m_grid->publications[ownerKey(m_block, owner)];
    if (std::any_of(list.begin(), list.end(),
                    [&](const Publication& old) { return old.place == place && old.upTo == upTo; }))
        return;
    if (list.size() == kRecordsKept) {
        list[1] = {list[1].upTo, 0, list[0].serial};
        list.erase(list.begin());
    }
    list.push_back({upTo, place, m_grid->serial});
}

void BlockOrder::atomic(int thread, SyncPlace place, bool acquires)
{
    Knowledge& own = m_threads[thread].knowledge;
    const WarpOrder& warp = m_warps[thread / kLanes];
    if (const auto found = m_grid->places.find(place); acquires && found != m_grid->places.end())
        own.merge(found->second);
    // The fence may be another thread's, with a barrier between that and this atomic.
    const auto before = [this](Time barrier) {
        return FenceTimes{std::min(barrier, m_fence.block), std::min(barrier, m_fence.device)};
    };
    if (m_threads[thread].fence.block == 0 && before(std::max(m_barrier, warp.latest)).block == 0)
        return;
    Knowledge& there = m_grid->places[place];
    there.merge(own);
    there.merge(warp.knowledge);
    there.merge(m_knowledge);
    there.learn(place, ++m_grid->serial);
    publish(thread, m_threads[thread].fence, place);
    publish(kFirstWarpOwner + thread / kLanes, before(warp.latest), place);
    publish(kBlockOwner, before(m_barrier), place);
}

bool BlockOrder::follows(int thread, std::int64_t otherBlock, int otherThread, Time time) const
{
    const bool sameBlock = otherBlock == m_block;
    const WarpOrder& warp = m_warps[thread / kLanes];
    if (time < m_grid->barrier || time == m_grid->lastTime ||
        (sameBlock && (otherThread == thread || time < m_barrier)))
        return true;
    if (sameBlock && otherThread / kLanes == thread / kLanes &&
        (time < warp.whole || (!warp.pairs.empty() && time < warp.pairs[thread % kLanes][otherThread % kLanes])))
        return true;
    if (m_threads.empty())
        return false;
    const auto heardOf = [&](const Publication& made) {
        return time < (sameBlock ? made.upTo.block : made.upTo.device) &&
               (m_threads[thread].knowledge.covers(made.place, made.serial) ||
                warp.knowledge.covers(made.place, made.serial) || m_knowledge.covers(made.place, made.serial));
    };
    const std::array owners = {otherThread, kFirstWarpOwner + otherThread / kLanes, kBlockOwner};
    return std::any_of(owners.begin(), owners.end(), [&](int owner) {
        const auto found = m_grid->publications.find(ownerKey(otherBlock, owner));
        return found != m_grid->publications.end() && std::any_of(found->second.begin(), found->second.end(), heardOf);
    });
}
} // namespace ks::sim
