// Where a kernel reads and writes, and under which conditions, found without running it.
//
// Each index is a polynomial in the thread's registers, the rounds of the loops around it, the arrays' extents and the
// integer arguments; so is each guard. The result holds for any launch. launch_ranges.h puts one launch's numbers in.
#pragma once
#include "core/ir/analysis/polynomial.h"

namespace ks::ir {
/// One fact about a polynomial. A condition that is not understood becomes a fact about a Symbol::Kind::Unknown.
struct Constraint {
    enum class Kind : std::uint8_t { NotNegative, Zero, NotZero };
    Polynomial value;
    Kind kind = Kind::NotNegative;
};

/// An index into KernelIndices::guards, which stands for that guard and all those outside it.
using GuardId = int;
inline constexpr GuardId kUnguarded = -1;

struct Guard {
    Constraint constraint;
    GuardId outer = kUnguarded;
};

/// Integer arithmetic in 32 bits, at the point where a wrap would no longer cancel out.
struct NarrowValue {
    Polynomial value;
    DType dtype = DType::I32;
    SourceSpan span;
};

struct ArrayOrigin {
    int parameter = -1;   ///< Of the kernel, if the array certainly is that one's.
    int staticArray = -1; ///< Likewise of Module::arrays.
    bool global = true;   ///< It may be memory that outlives the launch.
    /// The indices are those of the original array, and each names a whole element of it.
    bool direct = false;
    bool operator==(const ArrayOrigin&) const = default;
};

struct Access {
    enum class Kind : std::uint8_t { Load, Store, Atomic };
    Kind kind = Kind::Load;
    ArrayOrigin array;
    std::vector<Polynomial> indices; ///< Before a negative one wraps round, unless it is a constant.
    std::vector<Polynomial> extents; ///< What each index must stay below.
    GuardId guard = kUnguarded;      ///< It happens exactly when this holds.
    SourceSpan span;

    [[nodiscard]] bool writes() const { return kind != Kind::Load; }
};

/// A NarrowValue that an index or a guard is made from.
struct NarrowUse {
    NarrowValue value;
    GuardId guard = kUnguarded;
    int parameter = -1; ///< The array that it indexes, if it is known.
};

struct KernelIndices {
    SymbolTable symbols;
    std::vector<Guard> guards;
    std::vector<Access> accesses; ///< In the order of the code, with calls followed.
    /// Stores that both branches of an `if` make, each listed once under the guard of the `if` itself.
    std::vector<Access> storesOnBothBranches;
    std::vector<NarrowUse> narrowUses;
    Sources registers = 0; ///< Those that any function of the module reads.
    bool complete = true;  ///< False if recursion or sheer size left some accesses out.

    /// The innermost first.
    [[nodiscard]] std::vector<Constraint> constraints(GuardId guard) const;
    [[nodiscard]] Sources sourcesOfGuard(GuardId guard) const;
    [[nodiscard]] Sources sourcesOfIndices(const Access& access) const;
};

[[nodiscard]] KernelIndices analyseIndices(const Module& module, const Function& kernel);
} // namespace ks::ir
