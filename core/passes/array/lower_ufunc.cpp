#include "core/ir/analysis/effects.h"
#include "core/passes/array/tuning.h"
#include "core/passes/array/ufunc_points.h"

#include <algorithm>
#include <fmt/format.h>
#include <numeric>

namespace ks::passes::array {
namespace {
/// Walks each axis in the direction in which the output's addresses rise.
void followOutput(LoopNest& nest)
{
    for (int axis = 0; axis < nest.rank(); ++axis) {
        if (nest.operands.back().strides[axis] >= 0)
            continue;
        for (Operand& operand : nest.operands) {
            operand.offset += (nest.shape[axis] - 1) * operand.strides[axis];
            operand.strides[axis] = -operand.strides[axis];
        }
    }
    sortAxes(nest, 0, nest.rank(), nest.operands.back());
}

/// How many elements come before the first aligned one of a one-dimensional, contiguous output.
std::int64_t misalignedHead(const LoopNest& nest)
{
    const Operand& output = nest.operands.back();
    if (nest.rank() != 1 || nest.operands.front().role == Role::Position || output.strides[0] != 1 ||
        nest.shape[0] < 4096)
        return 0;
    const int vector = widestVector(nest);
    return (vector - output.offset % vector) % vector;
}

std::string quotedNames(const LoopNest& nest, const std::function<bool(std::size_t)>& include)
{
    std::string names;
    for (std::size_t k = 0; k < nest.operands.size(); ++k) {
        if (include(k))
            names += (names.empty() ? "'" : ", '") + nest.operands[k].name + "'";
    }
    return names;
}

std::string describeFlat(const LoopNest& nest, int vector)
{
    std::string text = nest.rank() == 1 ? std::string("Flat: the operands collapse to one dimension")
                                        : fmt::format("Flat: the operands collapse to {} dimensions", nest.rank());
    text += fmt::format(", and each thread handles {} at a time", describeAccess(nest, vector));
    if (vector < widestVector(nest))
        text += ", as the output's strides, alignment or row length allow no more";
    const std::string separate = quotedNames(nest, [&](std::size_t k) {
        const Operand& operand = nest.operands[k];
        return vector > 1 && operand.role == Role::Input && operand.strides.back() != 0 &&
               !allowsVectors(layoutOf(nest, operand), vector);
    });
    return text + (separate.empty() ? "." : "; strided or misaligned, and so read singly: " + separate + ".");
}

Lowered lowerFlat(ir::Module& module, int body, LoopNest nest, const Options& options)
{
    const std::int64_t head = misalignedHead(nest);
    if (head > 0) {
        nest.shape[0] -= head;
        for (Operand& operand : nest.operands)
            operand.offset += head * operand.strides[0];
    }
    const FlatLayout layout = layOutFlat(nest, options.threads);
    const KernelStyle style{.wide = isWide(nest), .vector = layout.vector};
    Lowered lowered{{writeFlat(module, body, nest, layout, style, options)}, {}, describeFlat(nest, layout.vector)};
    if (head > 0) {
        // Too few elements for one wide access, so the same kernel takes them singly and needs no alignment.
        KernelLaunch launch = lowered.launches[0];
        launch.blocks = 1;
        for (KernelArgument& argument : launch.arguments) {
            if (argument.value.empty())
                argument.layout = {
                    {head}, argument.layout.strides, argument.layout.offset - head * argument.layout.strides[0]};
        }
        lowered.launches.push_back(std::move(launch));
        lowered.strategy += fmt::format(" A second launch takes the {} before the first aligned address.", head);
    }
    return lowered;
}

/// Threads past the edge of a tile repeat the edge, which a body with effects does not allow.
std::optional<Lowered> lowerTiled(ir::Module& module, int body, LoopNest nest, const Options& options)
{
    const int cross = crossAxis(nest).value_or(-1);
    if (cross < 0 || ir::hasEffects(module, body))
        return std::nullopt;
    std::vector<int> order(nest.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + cross, order.begin() + cross + 1, order.end() - 1);
    permuteAxes(nest, order);
    const std::optional<TileLayout> layout = layOutTiles(nest, options.threads, false);
    if (!layout)
        return std::nullopt;
    return Lowered{
        {writeTiles(module, body, nest, *layout, {.wide = isWide(nest), .vector = layout->vector}, options)},
        {},
        fmt::format("Tiled: the output is contiguous along one axis and {0} along another, so {1} × {1} tiles "
                    "cross over in shared memory, and each thread moves {2} at a time.",
                    quotedNames(nest, [&](std::size_t k) { return layout->crosses[k]; }), layout->side,
                    describeAccess(nest, layout->vector))};
}
} // namespace

Lowered lowerUfunc(ir::Module& module, int body, LoopNest nest, const Options& options)
{
    const bool empty = elementCount(nest.shape) == 0;
    if (empty) {
        nest = portableNest(nest, 1);
        nest.shape = {0};
    }
    followOutput(nest);
    nest = collapsedItems(std::move(nest));
    std::optional<Lowered> tiled = lowerTiled(module, body, nest, options);
    Lowered lowered = tiled ? std::move(*tiled) : lowerFlat(module, body, std::move(nest), options);
    if (empty)
        lowered.strategy = "The result is empty, so nothing is launched.";
    return lowered;
}

bool isFlatUfunc(LoopNest nest)
{
    sortAxes(nest, 0, nest.rank(), nest.operands.back());
    const int rank = collapseAxes(nest, 0, nest.rank());
    const int vector = widestVector(nest);
    const auto isVectors = [&](const Operand& operand) {
        return !operand.inMemory() || allowsVectors(layoutOf(nest, operand), vector);
    };
    return rank == 0 || (rank == 1 && vector > 1 && std::ranges::all_of(nest.operands, isVectors));
}

std::vector<PortableKernel> portableUfunc(ir::Module& module, int body, const LoopNest& nest, const Options& options)
{
    struct Form {
        const char* suffix;
        int rank;
        bool vectors;
        bool wide;
    };
    constexpr Form forms[] = {{"_flat", 1, true, true},
                              {"_rows", 2, true, false},
                              {"_strided", 2, false, false},
                              {"_general", tuning::kPortableRank, false, true}};
    std::vector<PortableKernel> kernels;
    for (const Form& form : forms) {
        const LoopNest general = portableNest(nest, form.rank);
        FlatLayout layout = layOutFlat(general, options.threads);
        if (form.vectors && layout.vector == 1)
            continue;
        if (!form.vectors)
            layout = {layout.threads, 1, form.wide ? 1 : 4};
        const KernelStyle style{form.suffix, form.wide, true, layout.vector};
        kernels.push_back({writeFlat(module, body, general, layout, style, options).function, form.rank, layout.vector,
                           form.wide, layout.threads, layout.itemsPerBlock()});
    }
    const LoopNest batch = portableNest(nest, 3);
    const std::optional<TileLayout> tiles = layOutTiles(batch, 0, true);
    if (!tiles || ir::hasEffects(module, body))
        return kernels;
    const int output = static_cast<int>(nest.operands.size()) - 1;
    kernels.insert(std::ranges::find(kernels, 1, &PortableKernel::vector),
                   {.entry = writeTiles(module, body, batch, *tiles, {"_tiled", false, true, 1}, options).function,
                    .rank = batch.rank(),
                    .threads = tiles->threads,
                    .special = {.cover = {{output, 0}, {output, 1, 0, tiles->side}, {output, 2, 0, tiles->side}},
                                .transposed = true}});
    return kernels;
}
} // namespace ks::passes::array
