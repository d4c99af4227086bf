// Findings about where an access points.
#pragma once
#include "core/sim/run/region.h"

namespace ks::sim {
void reportOutOfBounds(Warp& warp, const Access& site, LaneMask lanes);
void reportMisaligned(Warp& warp, const WarpAccess& access, LaneMask lanes);
void reportConstantWrite(Warp& warp, const Access& site, LaneMask lanes);
} // namespace ks::sim
