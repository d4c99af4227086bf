#include "core/passes/array/ufunc_points.h"

#include "core/passes/array/tuning.h"

#include <algorithm>
#include <numeric>

namespace ks::passes::array {
namespace {
/// The bytes of one position that come from device memory rather than, being broadcast, from a cache.
int streamedBytes(const LoopNest& nest)
{
    int bytes = 0;
    for (const Operand& operand : nest.operands) {
        if (operand.role == Role::Input && std::count(operand.strides.begin(), operand.strides.end(), 0) == 0)
            bytes += sizeOf(operand.dtype);
    }
    return bytes > 0 ? bytes : sizeOf(nest.operands.back().dtype);
}

/// Whether the input is much closer to contiguous along `axis` than along the last one.
bool runsAcross(const Operand& operand, int axis)
{
    const std::int64_t across = std::abs(operand.strides[axis]);
    return operand.role == Role::Input && across > 0 && across <= 2 && std::abs(operand.strides.back()) >= 4 * across;
}

LoopNest withLastAxesSwapped(LoopNest nest)
{
    std::vector<int> order(nest.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[order.size() - 1], order[order.size() - 2]);
    permuteAxes(nest, order);
    return nest;
}

/// The widest that the output allows, and that divides the extents from `firstWhole` on.
int vectorFor(const LoopNest& nest, int firstWhole)
{
    const auto fits = [&](int vector) {
        return allowsVectors(layoutOf(nest, nest.operands.back()), vector) &&
               std::all_of(nest.shape.begin() + firstWhole, nest.shape.end(),
                           [vector](std::int64_t extent) { return extent % vector == 0; });
    };
    int vector = widestVector(nest);
    while (vector > 1 && !fits(vector))
        vector /= 2;
    return vector;
}
} // namespace

FlatLayout layOutFlat(const LoopNest& nest, int threads)
{
    // Only a nest of one axis can end in part of a group: elsewhere a group would straddle two rows.
    const int vector = vectorFor(nest, std::max(nest.rank() - 1, 1));
    const bool small = elementCount(nest.shape) / vector < tuning::kBusyThreads;
    const int unroll = powerOfTwoFor(tuning::kFlatBytesInFlight / (vector * streamedBytes(nest)), small ? 2 : 8);
    return {threads > 0 ? threads : tuning::kFlatThreads, vector, unroll};
}

KernelLaunch writeFlat(ir::Module& module, int body, const LoopNest& nest, const FlatLayout& layout,
                       const KernelStyle& style, const Options& options)
{
    KernelBuilder kernel(module, options, style);
    const std::vector<Port> ports = kernel.ports(nest);
    const int across = nest.rank() > 1 ? layout.vector : 1;
    const Exprs index =
        kernel.items(kernel.fastUnraveller(ports.back(), nest.shape, 0, nest.rank()), elementCount(nest.shape), across);
    kernel.beginBody();
    kernel.apply(body, kernel.inputs(ports, index), ports, index);
    Schedule schedule{{{kItemAxis, layout.threads, layout.vector / across, layout.unroll}}};
    if (across > 1)
        schedule.axes.insert(schedule.axes.begin(), {kAcrossAxis, 1, across});
    return applyTo(module, kernel.takeNest(), schedule).launches[0];
}

std::optional<int> crossAxis(const LoopNest& nest)
{
    if (nest.shape.back() < tuning::kTileMinimumExtent)
        return std::nullopt;
    std::optional<int> best;
    int bestBytes = 0;
    for (int axis = 0; axis + 1 < nest.rank(); ++axis) {
        int bytes = 0;
        for (const Operand& operand : nest.operands)
            bytes += runsAcross(operand, axis) ? sizeOf(operand.dtype) : 0;
        if (bytes > bestBytes && nest.shape[axis] >= tuning::kTileMinimumExtent) {
            best = axis;
            bestBytes = bytes;
        }
    }
    return best;
}

std::optional<TileLayout> layOutTiles(const LoopNest& nest, int threads, bool portable)
{
    const int cross = nest.rank() - 2;
    TileLayout layout{.vector = portable ? 1 : vectorFor(nest, cross)};
    int bytes = 0;
    for (const Operand& operand : nest.operands) {
        layout.crosses.push_back(portable ? operand.role == Role::Input : runsAcross(operand, cross));
        bytes += layout.crosses.back() ? sizeOf(operand.dtype) : 0;
    }
    // Rows that are not aligned waste less of their sectors in a large tile.
    const bool suitsLarge = layout.vector >= 4 || (layout.vector == 1 && bytes == 4);
    const bool large = bytes <= 8 && (portable || (suitsLarge && std::min(nest.shape[cross], nest.shape.back()) > 32));
    layout.side = large ? tuning::kTileSide : 32;
    if (bytes == 0 || bytes > tuning::kMostTileBytes)
        return std::nullopt;
    // No thread takes more than 16 steps, and every thread takes one.
    const int groups = layout.side * layout.side / layout.vector;
    const int wanted = threads > 0 ? threads : large ? tuning::kTileThreads : tuning::kTileThreads / 2;
    layout.threads = std::clamp(wanted, groups / 16, groups);
    return layout;
}

KernelLaunch writeTiles(ir::Module& module, int body, const LoopNest& nest, const TileLayout& layout,
                        const KernelStyle& style, const Options& options)
{
    const int cross = nest.rank() - 2;
    KernelBuilder kernel(module, options, style);
    // Wide accesses lie along an array's last axis, so an input that is known to be transposed is passed that way.
    const LoopNest swapped = withLastAxesSwapped(nest);
    const auto isSwapped = [&](std::size_t k) { return layout.crosses[k] && !style.portable; };
    std::vector<Port> ports;
    for (std::size_t k = 0; k < nest.operands.size(); ++k) {
        const LoopNest& own = isSwapped(k) ? swapped : nest;
        ports.push_back(kernel.port(own, own.operands[k]));
    }
    Exprs index = kernel.items(KernelBuilder::unraveller(ports.back(), 0, cross),
                               elementCount({nest.shape.begin(), nest.shape.begin() + cross}));
    for (const char* name : {"row", "column"}) {
        const auto axis = static_cast<int>(index.size());
        index.push_back(kernel.axis(name, kernel.size(std::string(name) + "s", ir::extent(ports.back().value, axis),
                                                      {.usual = nest.shape[axis], .multiple = layout.vector})));
    }
    kernel.beginBody();
    Exprs inputs;
    for (std::size_t k = 0; k < ports.size(); ++k) {
        if (ports[k].role == Role::Output)
            continue;
        Exprs place = index;
        if (isSwapped(k))
            std::swap(place[cross], place.back());
        inputs.push_back(kernel.element(ports[k], place));
        if (ports[k].role != Role::Input)
            continue;
        nest::Array& array = kernel.nest().arrays.at(ports[k].value.index);
        // The usual strides decide what goes through a tile.
        std::ranges::fill(array.strides, layout.side);
        array.strides[layout.crosses[k] && style.portable ? cross : cross + 1] = 1;
        if (!style.portable)
            continue;
        const auto reach = [&](int axis) {
            const ir::Type type = ir::Type::scalar(kernel.indexType());
            return ir::node(ir::Op::Abs, type, ir::operands(ir::node(ir::Op::Stride, type, {ports[k].value}, axis)));
        };
        array.crosswise = kernel.code().declare(ports[k].name + "_runs_down", ir::Type::scalar(DType::Bool));
        kernel.nest().sizes.push_back(ir::assign(
            array.crosswise->index, both(less(kernel.index(0), reach(cross)), less(reach(cross), reach(cross + 1)))));
    }
    kernel.apply(body, std::move(inputs), ports, index);
    const int along = layout.side / layout.vector;
    const int down = layout.threads / along;
    const Schedule schedule{.axes = {{"column", along, layout.vector}, {"row", down, 1, layout.side / down}},
                            .tile = 1};
    return applyTo(module, kernel.takeNest(), schedule).launches[0];
}
} // namespace ks::passes::array
