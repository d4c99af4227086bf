// Two accesses race if they touch one cell, at least one changes it, they are not both atomic and nothing orders them.
#pragma once
#include "core/sim/run/region.h"

namespace ks::sim {
/// Before a store: the lanes that are about to replace another thread's value with a different one.
[[nodiscard]] LaneMask lanesChangingValue(const Warp& warp, const WarpAccess& access);

/// Checks the access against those before it, and remembers it. A store must have been made by now, so that whoever
/// sees its stamp sees its value too.
void checkRaces(Warp& warp, const WarpAccess& access, LaneMask changing);
} // namespace ks::sim
