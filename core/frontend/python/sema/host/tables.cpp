#include "core/frontend/python/sema/host/tables.h"

#include <algorithm>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;

std::optional<Selection> broadcastSelection(const Shape& from, const Shape& to)
{
    if (from.size() > to.size())
        return std::nullopt;
    const std::size_t added = to.size() - from.size();
    Shape strides = denseLayout(from, Order::C).strides;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        if (from[axis] == 1)
            strides[axis] = 0;
        else if (from[axis] != to[added + axis])
            return std::nullopt;
    }
    strides.insert(strides.begin(), added, 0);
    return stridedSelection(to, strides);
}

bool isArrayIndex(const Value& index)
{
    return index.is(Kind::Array) || (index.is(Kind::Tuple) && index.text == "list");
}

/// `a[mask]` or `a[positions]`, on the leading axes.
std::optional<Selection> selectByArray(const Shape& shape, const Value& index)
{
    const auto picks = flatten(index);
    if (!picks || !isWhole(picks->dtype))
        return std::nullopt;
    const bool mask = picks->dtype == DType::Bool;
    const auto axes = mask ? std::ssize(picks->shape) : 1;
    if (axes > std::ssize(shape) || (mask && !std::equal(picks->shape.begin(), picks->shape.end(), shape.begin())))
        return std::nullopt;
    std::vector<std::int64_t> rows;
    for (std::int64_t i = 0; i < std::ssize(picks->elements); ++i) {
        const BigInt pick = picks->elements[i].integer;
        if (!mask && (pick < -shape[0] || pick >= shape[0]))
            return std::nullopt;
        if (!mask || pick != 0)
            rows.push_back(mask ? i : static_cast<std::int64_t>(pick < 0 ? pick + shape[0] : pick));
    }
    Selection selection{mask ? Shape{std::ssize(rows)} : picks->shape, {}};
    const Shape rest(shape.begin() + axes, shape.end());
    selection.shape.insert(selection.shape.end(), rest.begin(), rest.end());
    if (!boundedCount(selection.shape))
        return std::nullopt;
    const std::int64_t length = elementCount(rest);
    for (const std::int64_t row : rows) {
        for (std::int64_t i = 0; i < length; ++i)
            selection.offsets.push_back(row * length + i);
    }
    return selection;
}

std::optional<Selection> selectElements(const ConstantArray& array, const Value& index)
{
    if (isArrayIndex(index))
        return array.lost ? std::nullopt : selectByArray(array.shape, index);
    std::vector<Value> parts = index.is(Kind::Tuple) && index.text.empty() ? index.items.all() : std::vector{index};
    const auto isNewAxis = [](const Value& part) { return part.is(Kind::None); };
    const std::size_t newAxes = std::count_if(parts.begin(), parts.end(), isNewAxis);
    if (array.lost || parts.size() - newAxes > array.shape.size())
        return std::nullopt;
    parts.resize(array.shape.size() + newAxes, Value::object("slice", std::vector(3, Value::none())));
    Selection selection;
    std::size_t axis = 0;
    for (const Value& part : parts) {
        if (isNewAxis(part)) {
            selection.shape.push_back(1);
            continue;
        }
        const std::int64_t extent = array.shape[axis++];
        auto positions = slicePositions(part, extent);
        if (positions)
            selection.shape.push_back(static_cast<std::int64_t>(positions->size()));
        else if (const auto at = part.integer();
                 at && part.number.dtype != DType::Bool && *at >= -extent && *at < extent)
            positions = std::vector{*at < 0 ? *at + extent : *at};
        else
            return std::nullopt;
        std::vector<std::int64_t> offsets;
        for (const std::int64_t outer : selection.offsets) {
            for (const std::int64_t position : *positions)
                offsets.push_back(outer * extent + position);
        }
        selection.offsets = std::move(offsets);
    }
    return selection;
}

void attachView(const std::shared_ptr<ConstantArray>& view, const std::shared_ptr<ConstantArray>& source)
{
    view->base = source->base ? source->base : source;
    auto& views = view->base->views;
    if (!views.empty() && views.back().expired())
        views.pop_back();
    views.emplace_back(view);
}

/// Views hold copies of their elements, which a store through another name leaves behind. Small ones are read again
/// and the rest are lost. Returns the number of elements read.
std::int64_t updateViews(ConstantArray& owner, const ConstantArray* written)
{
    constexpr std::size_t kLargestKept = 4096;
    std::int64_t count = 0;
    std::erase_if(owner.views, [&](const std::weak_ptr<ConstantArray>& each) {
        const auto view = each.lock();
        if (view && view.get() != written) {
            view->lost = view->lost || owner.lost || view->offsets.empty() || view->offsets.size() > kLargestKept;
            for (std::size_t i = 0; !view->lost && i < view->offsets.size(); ++i, ++count)
                view->elements[i] = owner.elements[view->offsets[i]];
        }
        return !view || view->lost;
    });
    return count;
}
} // namespace

std::optional<std::int64_t> boundedCount(const Shape& shape)
{
    if (shape.size() > 32)
        return std::nullopt;
    std::int64_t count = 1;
    for (const std::int64_t extent : shape) {
        if (extent < 0 || extent > kMaxArrayElements ||
            (count *= std::max<std::int64_t>(extent, 1)) > kMaxArrayElements)
            return std::nullopt;
    }
    return elementCount(shape);
}

Value tooManyElements()
{
    return Value::unknown("a constant array holds at most 1,048,576 elements; pass it as an argument");
}

Value arrayValue(ConstantArray array)
{
    if (array.shape.empty())
        return Value::of(array.elements.at(0));
    return {.kind = Kind::Array, .array = std::make_shared<ConstantArray>(std::move(array))};
}

Value finishArray(Shape shape, std::vector<Number> elements, std::optional<DType> dtype)
{
    if (!boundedCount(shape))
        return tooManyElements();
    const bool inferred = !dtype;
    for (std::size_t i = 0; inferred && i < elements.size(); ++i) {
        const Number& element = elements[i];
        const bool large = element.dtype == DType::I64 && !fitsIn(element.integer, DType::I64);
        if (large && !fitsIn(element.integer, DType::U64))
            return {};
        const DType own = large ? DType::U64 : element.dtype;
        dtype = !dtype || own == *dtype ? own : promoteTypes(*dtype, own);
    }
    const DType type = dtype.value_or(DType::F64);
    for (Number& element : elements) {
        const auto converted = !element.python && element.dtype == type ? element : convertNumber(element, type);
        if (!converted)
            return {};
        element = *converted;
    }
    return arrayValue({type, std::move(shape), std::move(elements)});
}

std::optional<ConstantArray> flatten(const Value& value)
{
    if (value.is(Kind::Number))
        return ConstantArray{value.number.dtype, {}, {value.number}};
    if (value.is(Kind::Array)) {
        const ConstantArray& array = *value.array;
        return array.lost ? std::nullopt : std::optional(ConstantArray{array.dtype, array.shape, array.elements});
    }
    const auto finish = [](Shape shape, std::vector<Number> elements, std::optional<DType> dtype) {
        const Value made = finishArray(std::move(shape), std::move(elements), dtype);
        return made.is(Kind::Array) ? std::optional(std::move(*made.array)) : std::nullopt;
    };
    if (auto numbers = numbersOf(value)) {
        const std::int64_t count = std::ssize(*numbers);
        return finish({count}, std::move(*numbers), std::nullopt);
    }
    if (!value.is(Kind::Tuple))
        return std::nullopt;
    Shape shape;
    std::vector<Number> elements;
    std::optional<DType> emptyType;
    for (const Value& item : value.items) {
        const auto part = flatten(item);
        if (!part || (&item != value.items.begin() && part->shape != shape) || elements.size() > kMaxArrayElements)
            return std::nullopt;
        shape = part->shape;
        if (part->elements.empty())
            emptyType = promoteTypes(emptyType.value_or(part->dtype), part->dtype);
        elements.insert(elements.end(), part->elements.begin(), part->elements.end());
    }
    shape.insert(shape.begin(), std::ssize(value.items));
    return finish(std::move(shape), std::move(elements), emptyType);
}

std::optional<std::size_t> axisOf(const Value& axis, std::size_t rank)
{
    const auto count = static_cast<std::int64_t>(rank);
    const auto given = axis.integer();
    if (!given || *given < -count || *given >= count)
        return std::nullopt;
    return *given < 0 ? *given + count : *given;
}

bool onlyKeywords(const Arguments& arguments, std::initializer_list<std::string_view> names)
{
    return std::all_of(arguments.keywords.begin(), arguments.keywords.end(), [&](const auto& keyword) {
        return std::find(names.begin(), names.end(), keyword.first) != names.end();
    });
}

Selection stridedSelection(const Shape& shape, const Shape& strides, std::int64_t first)
{
    Selection selection{shape, std::vector(elementCount(shape), first)};
    for (std::int64_t i = 0; i < std::ssize(selection.offsets); ++i) {
        std::int64_t rest = i;
        for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
            selection.offsets[i] += rest % shape[axis] * strides[axis];
    }
    return selection;
}

Value copyOf(const ConstantArray& array, const Selection& selection)
{
    ConstantArray copy{array.dtype, selection.shape};
    copy.elements.reserve(selection.offsets.size());
    for (const std::int64_t offset : selection.offsets)
        copy.elements.push_back(array.elements[offset]);
    return arrayValue(std::move(copy));
}

Value viewOf(const Value& array, const Selection& selection)
{
    const ConstantArray& source = *array.array;
    Value view = perhapsViewOf(array, copyOf(source, selection));
    if (view.is(Kind::Array) && (!source.base || !source.offsets.empty())) {
        for (const std::int64_t offset : selection.offsets)
            view.array->offsets.push_back(source.base ? source.offsets[offset] : offset);
    }
    return view;
}

Value perhapsViewOf(const Value& source, Value made)
{
    if (source.is(Kind::Array) && made.is(Kind::Array))
        attachView(made.array, source.array);
    return made;
}

bool isContiguous(const ConstantArray& array)
{
    const auto jumps = [](std::int64_t a, std::int64_t b) { return b != a + 1; };
    return !array.base ||
           (!array.offsets.empty() && std::ranges::adjacent_find(array.offsets, jumps) == array.offsets.end());
}

Value mapElements(std::span<const Value> operands, const ElementFunction& function)
{
    std::vector<ConstantArray> arrays;
    Shape shape;
    for (const Value& operand : operands) {
        auto array = flatten(operand);
        if (!array)
            return {};
        if (array->shape.size() > shape.size())
            shape.insert(shape.begin(), array->shape.size() - shape.size(), 1);
        std::transform(array->shape.rbegin(), array->shape.rend(), shape.rbegin(), shape.rbegin(),
                       [](std::int64_t x, std::int64_t y) { return x == 1 ? y : x; });
        arrays.push_back(std::move(*array));
    }
    const auto count = boundedCount(shape);
    if (!count)
        return tooManyElements();
    std::vector<Selection> selections;
    for (const ConstantArray& array : arrays) {
        auto selection = broadcastSelection(array.shape, shape);
        if (!selection)
            return {};
        selections.push_back(std::move(*selection));
    }
    std::vector<Number> elements(*count);
    std::vector<Number> each(arrays.size());
    if (elements.empty()) {
        // With no element to show the result's type, ones stand in.
        std::ranges::transform(arrays, each.begin(), [](const ConstantArray& array) {
            return array.elements.empty() ? Number{array.dtype, false, 1, 1} : array.elements[0];
        });
        const auto sample = function(each);
        return sample ? finishArray(shape, {}, sample->dtype) : Value{};
    }
    for (std::size_t i = 0; i < elements.size(); ++i) {
        for (std::size_t k = 0; k < arrays.size(); ++k)
            each[k] = arrays[k].elements[selections[k].offsets[i]];
        const auto result = function(each);
        if (!result)
            return {};
        elements[i] = *result;
    }
    return finishArray(shape, std::move(elements));
}

Value arraySubscript(const Value& array, const Value& index)
{
    const auto selection = selectElements(*array.array, index);
    if (!selection)
        return {};
    return isArrayIndex(index) ? copyOf(*array.array, *selection) : viewOf(array, *selection);
}

void loseArray(ConstantArray& array)
{
    ConstantArray& owner = array.base ? *array.base : array;
    owner.lost = array.lost = true;
    updateViews(owner, nullptr);
}

std::int64_t storeInArray(ConstantArray& array, const Value& index, const Value& value)
{
    const auto selection = selectElements(array, index);
    const auto source = flatten(value);
    const auto spread = selection && source ? broadcastSelection(source->shape, selection->shape) : std::nullopt;
    if (!selection || !source || !spread) {
        loseArray(array);
        return 0;
    }
    const bool writesThrough = array.base && !array.offsets.empty();
    for (std::size_t i = 0; i < spread->offsets.size(); ++i) {
        const auto converted = convertNumber(source->elements[spread->offsets[i]], array.dtype);
        if (!converted) {
            loseArray(array);
            break;
        }
        array.elements[selection->offsets[i]] = *converted;
        if (writesThrough)
            array.base->elements[array.offsets[selection->offsets[i]]] = *converted;
    }
    if (array.base && !writesThrough)
        array.base->lost = true;
    return std::ssize(spread->offsets) + updateViews(array.base ? *array.base : array, &array) / 8;
}
} // namespace ks::sema::host
