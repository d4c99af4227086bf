#include "core/passes/array/loop_nest.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace ks::passes::array {
namespace {
void eraseAxis(LoopNest& nest, int axis)
{
    nest.shape.erase(nest.shape.begin() + axis);
    for (Operand& operand : nest.operands)
        operand.strides.erase(operand.strides.begin() + axis);
}

Shape permuted(const Shape& values, const std::vector<int>& order)
{
    Shape result;
    for (const int axis : order)
        result.push_back(values[axis]);
    return result;
}

std::int64_t distinctBytes(const LoopNest& nest, const Operand& operand)
{
    std::int64_t bytes = sizeOf(operand.dtype) * elementCount(operand.core.shape);
    for (int axis = 0; axis < nest.rank(); ++axis)
        bytes *= operand.strides[axis] == 0 ? 1 : nest.shape[axis];
    return bytes;
}
} // namespace

void permuteAxes(LoopNest& nest, const std::vector<int>& order)
{
    nest.shape = permuted(nest.shape, order);
    for (Operand& operand : nest.operands)
        operand.strides = permuted(operand.strides, order);
}

void insertUnitAxis(LoopNest& nest, int axis)
{
    nest.shape.insert(nest.shape.begin() + axis, 1);
    for (Operand& operand : nest.operands)
        operand.strides.insert(operand.strides.begin() + axis, 0);
}

void sortAxes(LoopNest& nest, int first, int last, const Operand& key)
{
    std::vector<int> order(nest.shape.size());
    std::iota(order.begin(), order.end(), 0);
    const auto reach = [&](int axis) { return key.strides[axis] == 0 ? INT64_MAX : std::abs(key.strides[axis]); };
    std::stable_sort(order.begin() + first, order.begin() + last, [&](int a, int b) { return reach(a) > reach(b); });
    permuteAxes(nest, order);
}

int collapseAxes(LoopNest& nest, int first, int last)
{
    for (int axis = last - 1; axis >= first; --axis) {
        if (nest.shape[axis] == 1) {
            eraseAxis(nest, axis);
            --last;
        }
    }
    for (int axis = last - 1; axis > first; --axis) {
        const auto continues = [&](const Operand& operand) {
            return operand.strides[axis - 1] == operand.strides[axis] * nest.shape[axis];
        };
        if (std::all_of(nest.operands.begin(), nest.operands.end(), continues)) {
            nest.shape[axis] *= nest.shape[axis - 1];
            eraseAxis(nest, axis - 1);
            --last;
        }
    }
    return last - first;
}

LoopNest collapsedItems(LoopNest nest)
{
    if (collapseAxes(nest, 0, nest.rank()) == 0)
        insertUnitAxis(nest, 0);
    return nest;
}

ArrayLayout layoutOf(const LoopNest& nest, const Operand& operand)
{
    ArrayLayout layout{nest.shape, operand.strides, operand.offset};
    layout.shape.insert(layout.shape.end(), operand.core.shape.begin(), operand.core.shape.end());
    layout.strides.insert(layout.strides.end(), operand.core.strides.begin(), operand.core.strides.end());
    return layout;
}

bool isWide(const LoopNest& nest)
{
    return std::any_of(nest.operands.begin(), nest.operands.end(),
                       [&](const Operand& operand) { return needsWideIndices(layoutOf(nest, operand)); });
}

const Operand* largestInput(const LoopNest& nest)
{
    const Operand* largest = nullptr;
    for (const Operand& operand : nest.operands) {
        if (operand.role == Role::Input &&
            (largest == nullptr || distinctBytes(nest, operand) > distinctBytes(nest, *largest)))
            largest = &operand;
    }
    return largest;
}

int widestVector(const LoopNest& nest)
{
    int size = 1;
    for (const Operand& operand : nest.operands) {
        if (operand.inMemory())
            size = std::max(size, sizeOf(operand.dtype));
    }
    return 16 / size;
}

bool allowsVectors(const ArrayLayout& layout, int vector)
{
    if (layout.shape.empty() || layout.strides.back() != 1 || layout.offset % vector != 0)
        return false;
    for (std::size_t axis = 0; axis + 1 < layout.shape.size(); ++axis) {
        if (layout.shape[axis] > 1 && layout.strides[axis] % vector != 0)
            return false;
    }
    return true;
}

Reciprocal reciprocalOf(std::int64_t divisor, bool wide)
{
    const int bits = std::countr_zero(std::bit_ceil(static_cast<std::uint64_t>(divisor)));
    const int scale = (wide ? 62 : 31) + bits;
    return {static_cast<std::int64_t>((__uint128_t{1} << scale) / divisor + 1), wide ? bits : scale};
}
} // namespace ks::passes::array
