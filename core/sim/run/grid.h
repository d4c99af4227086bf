#pragma once
#include "core/sim/run/launch_state.h"

namespace ks::sim {
/// Runs `blocks` of the launch's blocks: all of them, or a sample spread over the grid.
/// Returns what each host thread gathered.
[[nodiscard]] std::deque<Worker> runGrid(LaunchState& launch, std::int64_t blocks);
} // namespace ks::sim
