// Finds the range of every integer expression by running each function on intervals.
#pragma once
#include "core/ir/analysis/range.h"

#include <unordered_map>

namespace ks::passes {
using ir::Range;
using ir::WideInt;

struct ExpressionRange {
    Range range;
    bool wraps = false; ///< The operation may leave its type's range, or the cast may change the value.
};

struct ModuleRanges {
    std::unordered_map<const ir::Expr*, ExpressionRange> expressions; ///< Those of an integer type.
    std::vector<std::vector<Range>> parameters;                       ///< By function.
    std::vector<Range> results;

    /// All of its type for an expression that was not analysed.
    [[nodiscard]] ExpressionRange of(const ir::Expr& expr) const;
};

/// Follows conditions, early exits, loops and calls. What it says of code that cannot be reached is arbitrary.
[[nodiscard]] ModuleRanges analyseRanges(const ir::Module& module);

/// Every value that a For's counter takes, the one that ends the loop included.
[[nodiscard]] Range counterRange(const Range& start, const Range& stop, const Range& step);
} // namespace ks::passes
