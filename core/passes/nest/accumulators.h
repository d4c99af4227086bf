// Recognising a loop variable that only gathers a sum, a product, an extreme, bits or a flag.
#pragma once
#include "core/ir/analysis/dataflow.h"

namespace ks::passes::nest {
struct Accumulator {
    int variable = -1;
    /// Add, Multiply, Minimum, Maximum or a bit operation; the comparison in `if x > best: best = x`; or Equal for a
    /// flag that is only ever set to `raised`. Or Call, for a reduction's own `function`, which may have no identity:
    /// its one companion then says whether the total has a value yet.
    ir::Op op = ir::Op::Add;
    int nanRule = 0; ///< Expr::index of a Minimum or Maximum.
    ir::Constant raised;
    /// Set together with a record, such as its position. Of equal records, the earliest keeps them under a strict
    /// comparison, and otherwise the latest.
    std::vector<int> companions;
    int function = -1;
    bool ordered = false; ///< The function may not be commutative, so only neighbouring rounds can be combined.
    bool operator==(const Accumulator&) const = default;

    /// Whether every lane may start from the value that the total has before the loop.
    [[nodiscard]] bool idempotent() const;
    /// What lanes other than the first start from, unless it is idempotent.
    [[nodiscard]] ir::Expr identity(DType dtype) const;
    [[nodiscard]] ir::Expr combine(const ir::Expr& total, const ir::Expr& other) const;
};

/// Nothing unless the loop's body uses the variable for nothing but updates of one kind.
[[nodiscard]] std::optional<Accumulator> findAccumulator(ir::Statements body, int variable);
} // namespace ks::passes::nest
