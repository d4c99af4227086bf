#pragma once
#include "core/model/portable_kernel.h"
#include "core/passes/array/lower.h"

namespace ks::planning {
/// The launches as an export carries them. Their arguments name buffers by operand, and then the scratch buffers.
/// `views` has each operand's layout as a caller passes it, empty for a scalar, and the size of its elements.
[[nodiscard]] MeasuredPlan measuredPlan(const ir::Module& module, const passes::array::Lowered& lowered,
                                        const std::vector<std::pair<ArrayLayout, int>>& views);
} // namespace ks::planning
