#include "core/model/array.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"

#include <algorithm>

namespace ks {
std::int64_t elementCount(const Shape& shape)
{
    constexpr std::int64_t kLimit = std::int64_t{1} << 56;
    std::int64_t count = 1;
    bool empty = false;
    for (const std::int64_t extent : shape) {
        empty = empty || extent == 0;
        if (extent < 0 || __builtin_mul_overflow(count, std::max<std::int64_t>(extent, 1), &count) || count > kLimit)
            throw Error(Fault::Input, codes::kBadShape, "no array can have the shape " + formatShape(shape),
                        "use extents that are not negative and whose product fits in memory");
    }
    return empty ? 0 : count;
}

ArrayLayout denseLayout(const Shape& shape, Order order)
{
    ArrayLayout layout{shape, Shape(shape.size()), 0};
    std::uint64_t stride = 1;
    for (std::size_t step = 0; step < shape.size(); ++step) {
        const std::size_t axis = order == Order::F ? step : shape.size() - 1 - step;
        layout.strides[axis] = static_cast<std::int64_t>(stride);
        stride *= static_cast<std::uint64_t>(std::max<std::int64_t>(shape[axis], 1));
    }
    return layout;
}

bool isDense(const ArrayLayout& layout, Order order)
{
    if (elementCount(layout.shape) == 0)
        return true;
    const Shape dense = denseLayout(layout.shape, order).strides;
    for (std::size_t axis = 0; axis < dense.size(); ++axis) {
        if (layout.shape[axis] != 1 && layout.strides[axis] != dense[axis])
            return false;
    }
    return true;
}

std::string formatShape(const Shape& shape)
{
    std::string text = "(";
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        text += (axis > 0 ? ", " : "") + std::to_string(shape[axis]);
    return text + (shape.size() == 1 ? ",)" : ")");
}

std::string_view intentName(Intent intent)
{
    return intent == Intent::In ? "in" : intent == Intent::Out ? "out" : "inout";
}

std::optional<Intent> parseIntent(std::string_view name)
{
    for (const Intent intent : {Intent::In, Intent::Out, Intent::InOut}) {
        if (name == intentName(intent))
            return intent;
    }
    return std::nullopt;
}
} // namespace ks
