// Findings about threads rather than memory: barriers, masks, deadlock, failures and allocations.
#pragma once
#include "core/sim/code.h"

namespace ks::sim {
struct Block;

/// `lane` shuffles from `source`, which is not one of its `partners`.
void checkAbsentSource(Warp& warp, const CollectiveSite& site, int lane, int source, LaneMask partners);

// These two end the launch.
void reportDeadlock(Block& block);
void reportOversizedGrid(Block& block, std::int64_t residentBlocks);

void reportFailure(Warp& warp, const Site& site);
void reportStackOverflow(Warp& warp, const CallSite& call);
void reportRefusedAllocation(Warp& warp, const AllocationSite& site, int lane, const Shape& shape);
} // namespace ks::sim
