// The two ways to fold. Both combine only neighbouring runs of operands, left with right, and need no identity.
#pragma once
#include "core/passes/array/kernel_builder.h"

namespace ks::passes::array {
/// One launch of a reduction. It cuts the folded axes into segments and gives one result for each.
struct FoldPass {
    Fold fold;
    LoopNest inputs; ///< The kept axes, then at least one folded axis.
    int keptRank = 0;
    /// Over the kept axes, then one axis of segments. Set once the pass is scheduled.
    LoopNest output;
    /// Set for a FoldKernel, which finishes into this operand, not `output`, when it is launched with one segment.
    std::optional<Operand> result;

    [[nodiscard]] std::int64_t rows() const;
    /// Of each row.
    [[nodiscard]] std::int64_t length() const;
};

struct FoldSchedule {
    KernelStyle style;
    std::int64_t segments = 1;
    std::int64_t span = 0; ///< The operands that one team of lanes, or one thread, folds; 0 for a whole row.
    int lanes = 1;         ///< That share each run of a row; a power of two up to a warp.
    int warps = 1;         ///< That share a segment: 1 or the whole block.
    int unroll = 1;
};

/// Whether one thread must fold each row from left to right.
[[nodiscard]] bool isSequentialFold(const ir::Module& module, const Fold& fold, const Options& options);

/// How many groups of `vector` operands a lane loads before it folds the first.
[[nodiscard]] int foldUnroll(int vector);
/// Lanes take neighbouring groups of a row's operands and combine them in a shuffle tree.
[[nodiscard]] FoldSchedule scheduleRowFold(const FoldPass& pass, int threads);
[[nodiscard]] KernelLaunch writeRowFold(ir::Module& module, const FoldPass& pass, const FoldSchedule& schedule,
                                        const Options& options);

/// Each thread folds a segment alone, in sequence; neighbouring threads take neighbouring rows. There is at least one
/// kept axis. A segment has `leastSpan` operands or more.
[[nodiscard]] FoldSchedule scheduleColumnFold(const FoldPass& pass, int threads, std::int64_t leastSpan);
[[nodiscard]] KernelLaunch writeColumnFold(ir::Module& module, const FoldPass& pass, const FoldSchedule& schedule,
                                           const Options& options);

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

/// The inputs of a pass. A FoldKernel has no parameters for a Role::Position, which is the place in the row.
class FoldInputs {
public:
    FoldInputs(KernelBuilder& kernel, const LoopNest& nest, const FoldPass& pass);

    /// One that is in memory, for its extents.
    [[nodiscard]] const Port& shaped() const;
    /// `count` items of each input from `index`. The first is at `position` in its row, and each next `step` further.
    [[nodiscard]] std::vector<Exprs> read(const Exprs& index, int count, const Expr& position, int step) const;

private:
    KernelBuilder& m_kernel;
    bool m_placeInRow;
    std::vector<Port> m_ports;
};
} // namespace ks::passes::array
