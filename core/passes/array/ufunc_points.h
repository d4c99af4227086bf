// The two ways to lay out a ufunc. Each has a rule that picks a schedule, and a function that writes the nest for it.
// The loop nest has at least one axis.
#pragma once
#include "core/passes/array/kernel_builder.h"

namespace ks::passes::array {
/// Consecutive threads take consecutive groups of elements, in the order of the nest.
struct FlatLayout {
    int threads = 0;
    int vector = 1;
    int unroll = 1; ///< Groups that each thread takes.

    [[nodiscard]] std::int64_t itemsPerBlock() const { return std::int64_t{threads} * unroll * vector; }
};
[[nodiscard]] FlatLayout layOutFlat(const LoopNest& nest, int threads);
[[nodiscard]] KernelLaunch writeFlat(ir::Module& module, int body, const LoopNest& nest, const FlatLayout& layout,
                                     const KernelStyle& style, const Options& options);

/// A block takes a square of the last two axes. Inputs that are contiguous along the first of those cross over in
/// shared memory, so that every access to device memory is coalesced.
struct TileLayout {
    int threads = 0;
    int vector = 1;
    int side = 0;
    std::vector<bool> crosses; ///< By operand.
};
/// The axis, other than the last, along which the largest input that wants tiles is contiguous.
[[nodiscard]] std::optional<int> crossAxis(const LoopNest& nest);
/// For a nest whose cross axis is next to last. A portable kernel learns only at each call which inputs are transposed,
/// so all of them cross. Nothing if the tiles would not fit.
[[nodiscard]] std::optional<TileLayout> layOutTiles(const LoopNest& nest, int threads, bool portable);
[[nodiscard]] KernelLaunch writeTiles(ir::Module& module, int body, const LoopNest& nest, const TileLayout& layout,
                                      const KernelStyle& style, const Options& options);
} // namespace ks::passes::array
