// A card's limits, measured rather than looked up.
#pragma once
#include "core/cuda/gpu/card.h"
#include "core/device/device.h"

namespace ks::cuda {
/// The kernels that measureCeilings needs.
[[nodiscard]] Program ceilingsProgram();
/// Unset if the GPU has too little free memory for a copy that outgrows its L2.
[[nodiscard]] std::optional<Ceilings> measureCeilings(Card& card, const device::Binary& binary);
} // namespace ks::cuda
