// The parameter lists of cupy.ElementwiseKernel and cupy.ReductionKernel.
#pragma once
#include "core/model/kernel_info.h"

namespace ks::frontend {
/// One item of "raw T x, float32 y".
struct CupyParameter {
    std::string name;
    std::string typeName; ///< A dtype's name, or a one-letter placeholder.
    bool raw = false;     ///< The body indexes it itself.
    bool output = false;
    DType dtype = DType::F32; ///< Once placeholders are resolved.

    [[nodiscard]] bool hasPlaceholder() const { return typeName.size() == 1; }
};
/// The inputs, then the outputs. Throws Error.
[[nodiscard]] std::vector<CupyParameter> readCupyParameters(const KernelInfo& kernel, const std::string& path);
/// What the Arguments panel asks for: the inputs, and the outputs that cannot be made from them. Empty if the lists
/// cannot be read.
[[nodiscard]] std::vector<ParameterInfo> cupyParameterInfo(const KernelInfo& kernel);
/// Whether a CuPy definition can take an argument of that name besides those: an output, or the loop's size.
[[nodiscard]] bool isCupyExtra(const KernelInfo& kernel, const std::string& name);

/// How often `word` stands in the C text as a whole identifier.
[[nodiscard]] int countIdentifier(std::string_view text, std::string_view word);
} // namespace ks::frontend
