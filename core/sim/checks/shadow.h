// What a checked run remembers about each cell of an allocation: whether it was ever written, and who touched it last.
#pragma once
#include "core/sim/code.h"

#include <array>
#include <cstdlib>

namespace ks::sim {
/// A block's clock, which ticks at each of its barriers and fences.
using Time = std::uint64_t;

/// One access in 64 bits. From the low end: the Role, the kCrowded flag, the thread, the block, the Access, the Time.
using Stamp = std::uint64_t;

struct StampFormat {
    static constexpr Stamp kRoleBits = 3;
    static constexpr Stamp kCrowded = 4; ///< On a cell's first stamp: its other two are in use.
    static constexpr int kThreadShift = 3;
    static constexpr int kBlockShift = 13;

    int siteShift = kBlockShift;
    int timeShift = kBlockShift;

    StampFormat() = default;
    StampFormat(std::int64_t blocks, std::size_t sites);

    [[nodiscard]] Stamp make(const Access& site, std::int64_t block, int thread, Time time) const
    {
        return static_cast<Stamp>(site.role) | static_cast<Stamp>(thread) << kThreadShift |
               (static_cast<Stamp>(block) << kBlockShift & ownerBits()) | static_cast<Stamp>(site.id) << siteShift |
               time << timeShift;
    }
    [[nodiscard]] Stamp ownerBits() const { return (Stamp{1} << siteShift) - (Stamp{1} << kThreadShift); }
    [[nodiscard]] Time lastTime() const { return ~Stamp{0} >> timeShift; }
    [[nodiscard]] static Role role(Stamp stamp) { return static_cast<Role>(stamp & kRoleBits); }
    [[nodiscard]] static int thread(Stamp stamp) { return static_cast<int>(stamp >> kThreadShift & 1023); }
    [[nodiscard]] std::int64_t block(Stamp stamp) const
    {
        return static_cast<std::int64_t>((stamp & ownerBits()) >> kBlockShift);
    }
    [[nodiscard]] std::size_t site(Stamp stamp) const { return (stamp & ((Stamp{1} << timeShift) - 1)) >> siteShift; }
    [[nodiscard]] Time time(Stamp stamp) const { return stamp >> timeShift; }
};

struct FreeMemory {
    void operator()(void* memory) const { std::free(memory); }
};
/// From calloc, so pages that are never touched cost nothing.
template <class T>
using Zeroed = std::unique_ptr<T[], FreeMemory>;

/// A warp's read of shared memory, set aside until something is written that it could race with.
struct DeferredRead {
    std::array<std::uint32_t, kLanes> cells;
    Stamp stamp; ///< Lane 0's.
    LaneMask lanes;
};

struct Shadow {
    /// `cellBytes` is a power of two, and no access is smaller.
    Shadow(std::int64_t bytes, int cellBytes);

    void watchUnset();
    /// Forgets all earlier accesses.
    void watchRaces();
    /// Makes it as new, for the next block.
    void clear();

    int cellShift = 0;
    std::int64_t cells = 0;

    Zeroed<std::uint8_t> written;
    std::int64_t unsetCells = 0; ///< Not kept up for global memory, which host threads share.

    /// Most cells only ever belong to one thread at a time, and need no more than this one stamp.
    Zeroed<Stamp> stamps;
    Zeroed<std::array<Stamp, 2>> moreStamps;

    std::vector<DeferredRead> deferred;
    Time deferredSince = 0; ///< The barrier that `deferred` and `eager` date from.
    bool eager = false;     ///< Reads are no longer deferred.
};

/// The largest cell that no access to such elements straddles or splits.
[[nodiscard]] int cellBytes(const ElementType& element);
} // namespace ks::sim
