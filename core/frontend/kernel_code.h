// A kernel's code in one of the three forms that planning takes.
#pragma once
#include "core/frontend/python/sema/python_file.h"

#include <variant>

namespace ks::frontend {
/// A Python function, which is typed for its arguments and becomes IR.
struct PythonBody {
    sema::PythonFile& file;
    std::string identity;        ///< A ufunc's, as the text of a number; empty if it has none.
    std::optional<DType> result; ///< The `otypes` of cupy.vectorize.
};

/// Hand-written CUDA C++, which is compiled as it is.
struct CudaText {
    SourceFile source;
    bool embedded = false; ///< It is a string in a Python file, given to RawKernel or RawModule.
    std::string options;   ///< The compiler options given with that string.
};

/// The arguments of cupy.ElementwiseKernel or cupy.ReductionKernel: pieces of C around which a kernel is generated.
struct CupyDefinition {
    std::string inParams;
    std::string outParams;
    std::string preamble;
    std::string options;
    std::string operation;
    std::string loopPrep;
    std::string afterLoop;
    std::string mapExpr;
    std::string reduceExpr;
    std::string postMapExpr;
    std::string identity;
    std::string reduceType;
    std::string unknown; ///< The name of an argument whose value is only known when the file runs.

    /// Whether the identifier stands anywhere in the pieces.
    [[nodiscard]] bool mentions(std::string_view word) const;
};
/// All empty for a kernel of any other kind.
[[nodiscard]] CupyDefinition cupyDefinitionOf(const KernelInfo& kernel);

using KernelCode = std::variant<PythonBody, CudaText, CupyDefinition>;
} // namespace ks::frontend
