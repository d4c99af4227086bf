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
} // namespace ks::cpp
