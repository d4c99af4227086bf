// Timing a plan's launches over and over on a GPU. docs/profiling.md describes the method.
#pragma once
#include "core/cuda/gpu/gpu_run.h"

namespace ks::cuda {
/// `run` has been executed, and took `firstMilliseconds`. The arrays on the device are left in no particular state.
[[nodiscard]] KernelTiming profileRun(Card& card, const device::Job& job, const GpuRun& run, double firstMilliseconds);
} // namespace ks::cuda
