// The user's arguments, held against a C++ kernel's parameters.
#pragma once
#include "core/frontend/cuda/cuda_file.h"
#include "core/model/launch_plan.h"

namespace ks::cpp {
struct Passing {
    ParameterAbi abi;
    Bytes value;         ///< For PassBy::Value.
    std::string problem; ///< Why the argument does not fit; empty if it does.
    std::string help;
};
[[nodiscard]] Passing pass(const BoundArgument& argument, const KernelParameter& parameter);

/// Changes the settings that text such as "linear,wrap" names. Throws Error for any other word.
[[nodiscard]] Sampler parseSampler(std::string_view text, Sampler sampler);
[[nodiscard]] std::string formatSampler(const Sampler& sampler);
} // namespace ks::cpp
