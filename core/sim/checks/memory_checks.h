#pragma once
#include "core/sim/run/region.h"

namespace ks::sim {
/// Makes the access and shows it to each checker. The lanes in `stray` already have a finding and get no other.
void observeAccess(Warp& warp, WarpAccess& access, LaneMask stray);
} // namespace ks::sim
