#pragma once
#include "core/model/launch_plan.h"

namespace ks::device {
/// For each launch, the earlier ones on other streams that it must wait for: those that wrote a buffer that it uses,
/// and those that read a buffer that it writes. Launches with empty grids take no part.
[[nodiscard]] std::vector<std::vector<std::size_t>> crossStreamWaits(const LaunchPlan& plan);
} // namespace ks::device
