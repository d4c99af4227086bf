// NVRTC has no C or C++ library, so the standard headers that kernels include are stood in for.
#pragma once
#include "core/cuda/compile/nvrtc.h"

namespace ks::cuda {
/// Adds the stand-ins that the input's text includes, and those that nvcc would include unasked.
void addHostHeaders(NvrtcInput& input);
/// The header that a line includes; empty if it is no #include.
[[nodiscard]] std::string_view includedName(std::string_view line);
/// Whether parsing the header takes long enough for precompiling it to pay.
[[nodiscard]] bool isHeavyHeader(std::string_view name);
} // namespace ks::cuda
