// The grid and the block that a kernel's guards and indices call for.
#pragma once
#include "core/plan/kernel_facts.h"

namespace ks::planning {
/// Why a geometry may leave work undone, or do some twice.
struct Doubt {
    SourceSpan span;
    std::string cause;
};

struct GridNeed {
    Dim3 grid;
    /// The fewest blocks that reach all the work. A grid-stride loop needs one, and is given more for speed.
    Dim3 least;
    SourceSpan reason;          ///< The access that needs the most blocks.
    std::optional<Doubt> doubt; ///< Set unless the grid is proved to cover the work.
    /// The same extents as a rule for other shapes, if each is simply an array's.
    std::vector<CoveredAxis> rule;
    bool unguarded = false; ///< A thread beyond the work would leave an array.
};
/// `guess` is the threads along each axis to fall back on where the kernel does not tell.
[[nodiscard]] GridNeed findGrid(const KernelFacts& facts, const Dim3& block, const Shape& guess);

/// The usual block, unless a shared tile, or an index that uses threadIdx without blockDim, asks for another.
[[nodiscard]] Dim3 findBlock(const KernelFacts& facts);
/// For a kernel with no guard: the largest block within `usual` that divides its work. Nothing if `usual` does, or if
/// the block matters to the kernel.
[[nodiscard]] std::optional<Dim3> findExactBlock(const KernelFacts& facts, const Dim3& usual, const Shape& guess);
/// Set if such an index was written for another block than this.
[[nodiscard]] std::optional<Doubt> doubtBlock(const KernelFacts& facts, const Dim3& block);

/// How far one step of `position` moves an index, and the next larger step that anything else in it takes.
struct Strides {
    ir::WideInt own = 0;  ///< 0 if the index is not linear in it.
    ir::WideInt next = 0; ///< 0 if there is none.

    /// How many steps fit before the positions start to overlap.
    [[nodiscard]] std::optional<std::int64_t> room() const;
};
[[nodiscard]] Strides stridesIn(const ir::Polynomial& index, ir::Special first, int axis, const KernelFacts& facts,
                                ir::Feasible& values);
} // namespace ks::planning
