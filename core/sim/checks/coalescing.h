// What one warp-wide access costs the memory system. Idle lanes cost nothing.
#pragma once
#include "core/sim/code.h"

#include <span>

namespace ks::sim {
inline constexpr int kSectorBytes = 32;
inline constexpr int kBanks = 32;
inline constexpr int kBankBytes = 4;

/// Byte offsets into an allocation, each the start of `bytes` bytes.
struct LaneAddresses {
    std::span<const std::int64_t, kLanes> offsets;
    LaneMask lanes = 0;
    int bytes = 0;
};

[[nodiscard]] int countDistinctAddresses(const LaneAddresses& access);

struct SectorCount {
    int touched = 0;
    int ideal = 0; ///< Had the same bytes been contiguous and aligned.
};
[[nodiscard]] SectorCount countSectors(const LaneAddresses& access);
/// The sectors in which the lanes' accesses start, in order, counted from that of the first lane.
[[nodiscard]] std::vector<std::int64_t> sectorsFromFirst(const LaneAddresses& access);

/// Passes through shared memory beyond those that an access of this width always takes.
[[nodiscard]] int countBankConflicts(const LaneAddresses& access);
} // namespace ks::sim
