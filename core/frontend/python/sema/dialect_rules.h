// How the Python dialects differ. Code asks for the rule that it depends on, and never which dialect it is in.
#pragma once
#include "core/model/kernel_info.h"

namespace ks::sema {
/// The library that has a name for use in kernels.
enum class Offered : std::uint8_t { Everywhere, Numba, Cupy };

constexpr std::string_view libraryName(Offered library)
{
    return library == Offered::Cupy ? "CuPy" : "Numba";
}

struct DialectRules {
    Offered library = Offered::Numba;
    std::string_view package; ///< What a file imports.
    std::string_view prefix;  ///< What usually stands before the library's intrinsics.
    std::string_view modules; ///< Where a user should look for an intrinsic.
    DType threadIndexType = DType::I32;
    DType gridIndexType = DType::I64;
    /// The library writes C++, so narrow integers are promoted to int and float16 to float until they are stored, and
    /// `and` and `or` give a bool.
    bool computesAsCpp = false;
    /// A variable keeps the type of its first assignment, rather than one that suits them all.
    bool fixesVariableTypes = false;
    /// A Python number takes the type of the value that it meets.
    bool literalsAdapt = false;
    /// Python itself works out whatever has constant operands, before any typing.
    bool pythonFoldsConstants = false;
    /// Powers, floor division and comparisons are NumPy's ufuncs.
    bool numpyOperators = false;
    /// int() and float() always give 64 bits, and min() and max() pass a NaN on.
    bool builtinsAreNumpy = false;
    bool wrapsNegativeIndices = false;

    [[nodiscard]] constexpr bool offers(Offered owner) const
    {
        return owner == Offered::Everywhere || owner == library;
    }
};

inline constexpr DialectRules kNumbaRules{
    .package = "numba", .prefix = "cuda.", .modules = "numba.cuda or math", .wrapsNegativeIndices = true};

/// CuPy's two modes differ only in how they promote types, which is in body/rules.h.
inline constexpr DialectRules kCupyRules{.library = Offered::Cupy,
                                         .package = "cupy",
                                         .prefix = "jit.",
                                         .modules = "cupyx.jit or cupy",
                                         .threadIndexType = DType::U32,
                                         .gridIndexType = DType::U32,
                                         .computesAsCpp = true,
                                         .fixesVariableTypes = true,
                                         .literalsAdapt = true,
                                         .pythonFoldsConstants = true,
                                         .numpyOperators = true,
                                         .builtinsAreNumpy = true};

constexpr const DialectRules& rulesOf(Dialect dialect)
{
    switch (dialect) {
    case Dialect::Numba: return kNumbaRules;
    case Dialect::CupyCuda:
    case Dialect::CupyNumpy:
    case Dialect::CudaCpp: break;
    }
    return kCupyRules;
}
} // namespace ks::sema
