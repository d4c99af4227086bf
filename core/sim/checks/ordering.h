// Which accesses happen before which. Barriers order a warp, a block or the grid. A fence followed by an atomic
// publishes a thread's earlier accesses to whoever later uses the result of an atomic on the same place.
//
// Every record here has a fixed size. When one overflows it claims more order than there is, so a race may be missed
// but never invented.
#pragma once
#include "core/sim/checks/shadow.h"

#include <unordered_map>

namespace ks::sim {
/// The place of an atomic; 0 stands for any.
using SyncPlace = std::uint64_t;

/// The publications that a thread has heard of: at each place, those up to a serial number.
class Knowledge {
public:
    void learn(SyncPlace place, std::uint64_t serial);
    void merge(const Knowledge& other);
    [[nodiscard]] bool covers(SyncPlace place, std::uint64_t serial) const;
    [[nodiscard]] bool empty() const { return m_places.empty(); }

private:
    std::vector<std::pair<SyncPlace, std::uint64_t>> m_places;
    std::uint64_t m_everywhere = 0;
};

/// Accesses before these times are visible to the same block, and to any.
struct FenceTimes {
    Time block = 0;
    Time device = 0;
    bool operator==(const FenceTimes&) const = default;
};

struct Publication {
    FenceTimes upTo;
    SyncPlace place = 0;
    std::uint64_t serial = 0;
};

/// Only launches that run on one host thread change this.
struct GridOrder {
    Time lastTime = 0; ///< Clocks stop here.
    bool hasBarrier = false;
    Time barrier = 0;
    Time latest = 0;
    std::uint64_t serial = 0;
    std::unordered_map<SyncPlace, Knowledge> places;
    std::unordered_map<std::int64_t, std::vector<Publication>> publications; ///< By thread, warp or block.
};

class BlockOrder {
public:
    void start(GridOrder& grid, std::int64_t block, int warps, bool hasFences);
    [[nodiscard]] Time now() const { return m_now; }
    [[nodiscard]] Time lastBarrier() const { return m_barrier; }

    void warpBarrier(int warp, LaneMask lanes, bool wholeWarp);
    void blockBarrier();
    void gridBarrier();
    void fence(int warp, LaneMask lanes, bool deviceWide);
    void atomic(int thread, SyncPlace place, bool acquires);

    /// Whether what a thread of any block did at `time` happens before what `thread` of this block does now.
    [[nodiscard]] bool follows(int thread, std::int64_t otherBlock, int otherThread, Time time) const;

private:
    struct WarpOrder {
        Time whole = 0;
        Time latest = 0;
        std::vector<std::array<Time, kLanes>> pairs; ///< For each lane, when it last met each other; empty if never.
        Knowledge knowledge;
    };
    struct ThreadOrder {
        FenceTimes fence;
        Knowledge knowledge;
    };

    Time tick();
    void publish(int owner, FenceTimes upTo, SyncPlace place);

    GridOrder* m_grid = nullptr;
    std::int64_t m_block = 0;
    Time m_now = 1;
    Time m_barrier = 0;
    FenceTimes m_fence; ///< The latest by any thread.
    Knowledge m_knowledge;
    std::vector<WarpOrder> m_warps;
    std::vector<ThreadOrder> m_threads; ///< Empty unless the kernel has fences.
};
} // namespace ks::sim
