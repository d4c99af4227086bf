// Values as text, for print and for the trace of one thread.
#pragma once
#include "core/sim/run/region.h"

namespace ks::sim {
/// One lane of a real scalar, as Python would show it.
[[nodiscard]] std::string laneText(const Warp& warp, const Reg& reg, DType dtype, int lane);

/// Output beyond this is dropped, as it is on a GPU when the print buffer is full.
inline constexpr std::int64_t kPrintLimit = std::int64_t{8} << 20;
} // namespace ks::sim
