// Memory that is read, or copied back, before anything was written to it.
#pragma once
#include "core/model/launch_plan.h"
#include "core/sim/run/region.h"

namespace ks::sim {
/// Reports the lanes that read unset cells, unless they are among `excused`, and notes what is written.
void checkUnset(Warp& warp, const WarpAccess& access, LaneMask excused);

/// For an Out buffer after the last launch. The caller gives the finding its place.
[[nodiscard]] std::optional<Diagnostic> findUnwritten(const Buffer& buffer, const Shadow& shadow);
} // namespace ks::sim
