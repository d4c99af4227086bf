// One launch of a reduction: the work for one segment of one row, written for a given layout on the card.
#pragma once
#include "core/passes/array/kernel_builder.h"

namespace ks::passes::array {
/// One launch of a reduction. It cuts the folded axes into segments and gives one result for each.
struct FoldPass {
    Fold fold;
    LoopNest inputs; ///< The kept axes, then at least one folded axis.
    int keptRank = 0;
    /// Neighbouring threads take neighbouring rows, and each folds a segment alone. There is then a kept axis.
    bool byColumns = false;
    bool ordered = true; ///< The function may not be commutative.
    /// Over the kept axes, then one axis of segments. Set once the pass is laid out.
    LoopNest output;
    /// Set for a FoldKernel, which finishes into this operand, not `output`, when it is launched with one segment.
    std::optional<Operand> result;

    [[nodiscard]] std::int64_t rows() const;
    /// Of each row.
    [[nodiscard]] std::int64_t length() const;
};

struct FoldLayout {
    int threads = 0;
    int vector = 1;
    int lanes = 1;  ///< That share a segment: a power of two up to a warp, or the whole block.
    int unroll = 1; ///< Groups of `vector` operands that a thread loads before it folds the first.
    std::int64_t segments = 1;
    std::int64_t span = 0; ///< The operands of a segment, or 0 if a row is never cut.
};

/// For a pass by columns. Vectors lie along the last axis, so the kept axes go last.
[[nodiscard]] LoopNest withKeptAxesLast(LoopNest nest, int keptRank);
/// Whether one thread must fold each row from left to right.
[[nodiscard]] bool isSequentialFold(const ir::Module& module, const Fold& fold, const Options& options);
[[nodiscard]] bool isCommutativeFold(const ir::Module& module, const Fold& fold, const Options& options);
/// FoldLayout::unroll for long rows.
[[nodiscard]] int foldUnroll(int vector);
[[nodiscard]] KernelLaunch writeFold(ir::Module& module, const FoldPass& pass, const FoldLayout& layout,
                                     const KernelStyle& style, const Options& options);

/// The calls of a Fold's functions in one kernel.
class FoldCalls {
public:
    /// Declares the parameters for the initial value and the sizes.
    FoldCalls(KernelBuilder& kernel, const ir::Module& module, const Fold& fold);

    [[nodiscard]] const ir::Type& type() const { return m_type; }
    /// The operand that one item of each input gives.
    [[nodiscard]] Expr operand(Exprs items);
    [[nodiscard]] Expr combine(Expr left, Expr right);
    /// The initial value or the identity.
    [[nodiscard]] std::optional<Expr> leftmost();
    [[nodiscard]] Expr finish(Expr total);

private:
    KernelBuilder& m_kernel;
    const Fold& m_fold;
    ir::Type m_type;
    std::optional<Expr> m_initial;
    Exprs m_sizes;
};
} // namespace ks::passes::array
