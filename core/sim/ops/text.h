// Values as text, for print and for the trace of one thread.
#pragma once
#include "core/sim/run/region.h"

namespace ks::sim {
/// Notes what the traced thread has just stored, if it is among the access's lanes.
void traceStore(Warp& warp, const WarpAccess& access);

/// Output beyond this is dropped, as it is on a GPU when the print buffer is full.
inline constexpr std::int64_t kPrintLimit = std::int64_t{8} << 20;
} // namespace ks::sim
