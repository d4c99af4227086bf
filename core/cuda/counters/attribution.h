// From samples of instructions to the user's lines.
#pragma once
#include "core/cuda/counters/metrics.h"
#include "core/cuda/counters/sampler.h"

namespace ks::cuda {
/// Fills in the usage's stalls, lines, instructions, arithmetic and sectorExcess. `listings` has the SASS of each of
/// the plan's programs. With an empty one, its samples count only towards the stalls.
void attributeSamples(const LaunchPlan& plan, const std::vector<Listing>& listings,
                      const std::vector<InstructionSamples>& samples, const AccessCounts& accesses, Usage& usage);
} // namespace ks::cuda
