// The pure scalar functions behind Op::Library: all of NVIDIA's libdevice, as numba.cuda.libdevice lists it.
#pragma once
#include "core/model/dtype.h"

#include <span>

namespace ks::ir {
struct LibraryFunction {
    std::string_view name; ///< libdevice's, without "__nv_": "sinf", "fadd_rd", "popcll", "isnand".
    /// How CUDA C++ spells it: "sinf", "__fadd_rd", "__popcll". Results after the first, or all of them when
    /// `returnsVoid`, come back through trailing pointers. A spelling that starts with "ks::" names a section of
    /// core/prelude. Where `results` has a signed integer, C++ may give an unsigned one or a bool.
    std::string_view cuda;
    std::vector<DType> parameters;
    std::vector<DType> results;
    bool returnsVoid = false;
};

[[nodiscard]] std::span<const LibraryFunction> libraryFunctions();
[[nodiscard]] const LibraryFunction* findLibraryFunction(std::string_view name);
} // namespace ks::ir
