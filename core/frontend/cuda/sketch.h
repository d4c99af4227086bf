// The integer skeleton of a C++ kernel as IR, so that core/ir/analysis can follow its guards and indices.
#pragma once
#include "core/frontend/cuda/cuda_file.h"
#include "core/ir/ir.h"

namespace ks::cpp {
/// The module's one function has a parameter for each of the kernel's, and a pointer is an array of rank 1. Whatever
/// is neither an integer nor a pointer into an argument is an Op::Library of its operands. It is not meant to be run.
/// Nothing if the kernel has a construct that could hide an access or a use of its position, such as a lambda.
[[nodiscard]] std::optional<ir::Module> sketchKernel(const CudaFile& file, const Declaration& kernel,
                                                     const std::vector<KernelParameter>& parameters,
                                                     const NameLookup& templateValues);
} // namespace ks::cpp
