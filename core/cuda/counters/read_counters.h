// A profile's second half: the GPU's counters and samples, taken after the timed samples so that they disturb none.
#pragma once
#include "core/cuda/compile/compiler.h"
#include "core/cuda/gpu/gpu_run.h"

namespace ks::cuda {
/// Sets the report's counters, or its note on why there are none. The report must have its timing.
void readCounters(Card& card, Compiler& compiler, const device::Job& job, const GpuRun& run, RunReport& report);
} // namespace ks::cuda
