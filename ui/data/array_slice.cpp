#include "ui/data/array_slice.h"

#include <algorithm>
#include <cmath>

namespace ks::ui {
ArraySlice ArraySlice::at(int axis, std::int64_t index) const
{
    ArraySlice part = along(axis, index, 1);
    part.layout.shape.erase(part.layout.shape.begin() + axis);
    part.layout.strides.erase(part.layout.strides.begin() + axis);
    return part;
}

ArraySlice ArraySlice::along(int axis, std::int64_t first, std::int64_t count) const
{
    ArraySlice part = *this;
    part.layout.offset += first * layout.strides[axis];
    part.layout.shape[axis] = count;
    return part;
}

std::int64_t ArraySlice::offsetOf(const Shape& index) const
{
    std::int64_t offset = layout.offset;
    for (int axis = 0; axis < rank(); ++axis)
        offset += index[axis] * layout.strides[axis];
    return offset;
}

Shape ArraySlice::wholeIndex(std::int64_t offset) const
{
    const ArrayLayout whole = denseLayout(buffer.shape, buffer.order);
    Shape index;
    for (std::size_t axis = 0; axis < whole.shape.size(); ++axis)
        index.push_back(
            whole.shape[axis] > 1 && whole.strides[axis] > 0 ? offset / whole.strides[axis] % whole.shape[axis] : 0);
    return index;
}

AxisRange AxisRange::zoomed(double centre, double factor, std::int64_t extent) const
{
    constexpr double fewest = 8;
    const auto whole = static_cast<double>(extent);
    const double length = std::min(std::max(static_cast<double>(count) * factor, fewest), whole);
    const double start = centre - (centre - static_cast<double>(first)) * length / static_cast<double>(count);
    const std::int64_t kept = std::llround(length);
    return {std::clamp<std::int64_t>(std::llround(start), 0, extent - kept), kept};
}
} // namespace ks::ui
