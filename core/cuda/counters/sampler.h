// Sampling where the GPU's warps are, and why they wait.
#pragma once
#include "core/cuda/gpu/card.h"

#include <functional>

namespace ks::cuda {
struct InstructionSamples {
    std::string function;
    std::int64_t offset = 0;              ///< In bytes from the function's start.
    std::map<std::string, double> states; ///< How many warps were found in each, by NVIDIA's name.
};

/// `run` must load its kernels itself, as CUPTI knows only those that are loaded while it samples. `cycles` is about
/// how long it will keep the multiprocessors busy, all added up. Throws NoCounters.
[[nodiscard]] std::vector<InstructionSamples> sampleInstructions(const Card& card, double cycles,
                                                                 const std::function<void()>& run);
} // namespace ks::cuda
