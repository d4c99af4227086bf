#pragma once
#include "core/cuda/gpu/card.h"
#include "core/device/device.h"

namespace ks::cuda {
/// The kernel that compares two arrays on the GPU.
[[nodiscard]] Program differenceProgram();

/// Runs the job's plan and then each of its rivals from the same inputs, which stay on the card. The job's binaries
/// are the plan's, then one for each rival, and last that of differenceProgram(). Fills in RunReport::contest.
void runContest(Card& card, const device::Job& job, RunReport& report);
} // namespace ks::cuda
