#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/elements.h"
#include "core/data/number.h"
#include "core/data/text.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace ks::data {
namespace {
[[noreturn]] void rejectView(std::string_view text, std::string_view cause)
{
    throw Error(Fault::Usage, codes::kBadView, fmt::format("cannot select '{}': {}", excerpt(text), cause),
                "use whole numbers, slices, None, ... and .T, as in [1:, ::2].T");
}

/// Python's slice.indices, appended to `result` as a new axis.
void appendSlice(std::string_view text, std::int64_t extent, std::int64_t stride, ArrayLayout& result)
{
    std::array<std::optional<std::int64_t>, 3> parts;
    std::string_view rest = text;
    for (std::size_t i = 0; i < parts.size() && !rest.empty(); ++i) {
        const std::size_t colon = i < 2 ? std::min(rest.find(':'), rest.size()) : rest.size();
        const std::string_view part = trim(rest.substr(0, colon));
        parts[i] = parseInteger(part);
        if (!parts[i] && !part.empty() && part != "None")
            rejectView(text, "a slice has up to three whole numbers");
        rest.remove_prefix(std::min(colon + 1, rest.size()));
    }
    const std::int64_t step = std::clamp(parts[2].value_or(1), -extent - 1, extent + 1);
    if (step == 0)
        rejectView(text, "a step cannot be zero");
    const std::int64_t lowest = step > 0 ? 0 : -1;
    const auto bound = [&](std::optional<std::int64_t> given, bool atLowEnd) {
        if (!given)
            return atLowEnd ? lowest : extent + lowest;
        return std::clamp(*given < 0 ? *given + extent : *given, lowest, extent + lowest);
    };
    const std::int64_t start = bound(parts[0], step > 0);
    const std::int64_t distance = (bound(parts[1], step < 0) - start) * (step > 0 ? 1 : -1);
    const std::int64_t count = distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0;
    result.shape.push_back(count);
    result.strides.push_back(count > 1 ? stride * step : stride);
    result.offset += count > 0 ? start * stride : 0;
}

std::int64_t wrapIndex(std::string_view text, std::int64_t extent)
{
    const std::optional<std::int64_t> index = parseInteger(text);
    if (!index)
        rejectView(text, "it is not an index or a slice");
    if (*index < -extent || *index >= extent)
        rejectView(text, fmt::format("the axis has {} elements", extent));
    return *index < 0 ? *index + extent : *index;
}

bool isNewAxis(std::string_view item)
{
    return item == "None" || item.ends_with("newaxis");
}

ArrayLayout applyIndex(const ArrayLayout& layout, std::string_view text)
{
    std::vector<std::string_view> items = splitAtCommas(text);
    if (std::find(items.begin(), items.end(), "...") == items.end())
        items.emplace_back("...");
    const auto ellipses = std::count(items.begin(), items.end(), "...");
    const auto consumed = std::ssize(items) - ellipses - std::count_if(items.begin(), items.end(), isNewAxis);
    if (ellipses > 1 || consumed > std::ssize(layout.shape))
        rejectView(text, "there are too many indices for the shape " + formatShape(layout.shape));

    ArrayLayout result{.offset = layout.offset};
    std::size_t axis = 0;
    for (const std::string_view item : items) {
        if (isNewAxis(item)) {
            result.shape.push_back(1);
            result.strides.push_back(0);
        } else if (item == "...") {
            for (auto left = std::ssize(layout.shape) - consumed; left > 0; --left, ++axis)
                appendSlice(":", layout.shape[axis], layout.strides[axis], result);
        } else if (item.find(':') != std::string_view::npos) {
            appendSlice(item, layout.shape[axis], layout.strides[axis], result);
            ++axis;
        } else {
            result.offset += wrapIndex(item, layout.shape[axis]) * layout.strides[axis];
            ++axis;
        }
    }
    if (result.shape.size() > kMaxRank)
        rejectView(text, fmt::format("an array may have at most {} axes", kMaxRank));
    return result;
}

ArrayLayout permuteAxes(const ArrayLayout& layout, std::string_view text)
{
    const std::vector<std::string_view> axes = splitAtCommas(text);
    ArrayLayout result{.offset = layout.offset};
    std::vector<bool> seen(layout.shape.size());
    for (const std::string_view item : axes) {
        const auto axis = static_cast<std::size_t>(wrapIndex(item, std::ssize(layout.shape)));
        seen[axis] = true;
        result.shape.push_back(layout.shape[axis]);
        result.strides.push_back(layout.strides[axis]);
    }
    if (axes.size() != seen.size() || std::find(seen.begin(), seen.end(), false) != seen.end())
        rejectView(text, "a transpose must name each axis once");
    return result;
}

/// "3, [4, 5], [10, 2]": an offset, a shape and strides, counted in the elements of a whole array.
ArrayLayout restride(const ArrayLayout& layout, std::string_view text)
{
    const auto number = [text](std::string_view item) {
        const std::optional<std::int64_t> value = parseInteger(item);
        if (!value)
            rejectView(text, "strided takes whole numbers, as in .strided(3, [4, 5], [10, 2])");
        return *value;
    };
    const std::vector<std::string_view> parts = splitAtCommas(text);
    if (parts.size() != 3 || !std::all_of(parts.begin() + 1, parts.end(), [](std::string_view part) {
            return part.starts_with('[') && part.ends_with(']');
        }))
        rejectView(text, "strided takes an offset, a shape and strides, as in .strided(3, [4, 5], [10, 2])");
    ArrayLayout result{.offset = number(parts[0])};
    for (const auto& [part, list] : {std::pair(parts[1], &result.shape), std::pair(parts[2], &result.strides)}) {
        for (const std::string_view item : splitAtCommas(part.substr(1, part.size() - 2)))
            list->push_back(number(item));
    }
    if (result.shape.size() != result.strides.size() || result.shape.size() > kMaxRank)
        rejectView(text, fmt::format("it needs one stride for each of at most {} axes", kMaxRank));
    if (layout.offset != 0 || !(isDense(layout, Order::C) || isDense(layout, Order::F)))
        rejectView(text, "strided must come first in a view");
    if (!staysWithin(result, elementCount(layout.shape)))
        rejectView(text, fmt::format("it reaches outside the array's {} elements", elementCount(layout.shape)));
    return result;
}
} // namespace

bool staysWithin(const ArrayLayout& layout, std::int64_t count)
{
    if (elementCount(layout.shape) == 0)
        return true;
    std::int64_t lowest = layout.offset;
    std::int64_t highest = layout.offset;
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
        std::int64_t reach = 0;
        std::int64_t& end = layout.strides[axis] < 0 ? lowest : highest;
        if (__builtin_mul_overflow(layout.shape[axis] - 1, layout.strides[axis], &reach) ||
            __builtin_add_overflow(end, reach, &end))
            return false;
    }
    return lowest >= 0 && highest < count;
}

ArrayLayout applyView(ArrayLayout layout, std::string_view view)
{
    constexpr std::string_view kTranspose = ".transpose(";
    constexpr std::string_view kStrided = ".strided(";
    for (view = trim(view); !view.empty(); view = trim(view)) {
        std::size_t end = view.find(view[0] == '[' ? ']' : ')');
        if (view.starts_with(".T")) {
            std::reverse(layout.shape.begin(), layout.shape.end());
            std::reverse(layout.strides.begin(), layout.strides.end());
            end = 1;
        } else if (view[0] == '[' && end != std::string_view::npos) {
            layout = applyIndex(layout, view.substr(1, end - 1));
        } else if (view.starts_with(kTranspose) && end != std::string_view::npos) {
            layout = permuteAxes(layout, view.substr(kTranspose.size(), end - kTranspose.size()));
        } else if (view.starts_with(kStrided) && end != std::string_view::npos) {
            layout = restride(layout, view.substr(kStrided.size(), end - kStrided.size()));
        } else {
            rejectView(view, "expected [...], .T, .transpose(...) or .strided(...)");
        }
        view.remove_prefix(end + 1);
    }
    return layout;
}
} // namespace ks::data
