// The two ways to run a ufunc. Each has a pure function that picks sizes and one that writes the kernel.
#pragma once
#include "core/passes/array/kernel_builder.h"

namespace ks::passes::array {
/// Consecutive threads take consecutive groups of elements, in the order of the nest.
struct FlatSchedule {
    KernelStyle style;
    int unroll = 1; ///< Groups that each thread takes.

    [[nodiscard]] std::int64_t itemsPerBlock() const { return std::int64_t{style.threads} * unroll * style.vector; }
};
/// The nest has at least one axis, here and below.
[[nodiscard]] FlatSchedule scheduleFlat(const LoopNest& nest, int threads);
[[nodiscard]] KernelLaunch writeFlatKernel(ir::Module& module, int body, const LoopNest& nest,
                                           const FlatSchedule& schedule, const Options& options);

/// A block takes a square of the last two axes. Inputs that are contiguous along the first of those cross over in
/// shared memory, so that every access to device memory is coalesced.
struct TileSchedule {
    KernelStyle style;
    int side = 0;
    std::vector<bool> staged; ///< By operand.
};
/// The axis, other than the last, along which the largest input that wants tiles is contiguous.
[[nodiscard]] std::optional<int> crossAxis(const LoopNest& nest);
/// For a nest whose cross axis is next to last.
[[nodiscard]] TileSchedule scheduleTiles(const LoopNest& nest, int threads);
[[nodiscard]] KernelLaunch writeTileKernel(ir::Module& module, int body, const LoopNest& nest,
                                           const TileSchedule& schedule, const Options& options);
/// For an export, which learns only at each call which inputs are transposed. Nothing if the tiles would not fit.
[[nodiscard]] std::optional<PortableKernel> portableTileKernel(ir::Module& module, int body, const LoopNest& nest,
                                                               const Options& options);
} // namespace ks::passes::array
