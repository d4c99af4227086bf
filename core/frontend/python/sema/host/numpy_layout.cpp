// NumPy's functions that reshape, reorder, repeat and join constant arrays.
#include "core/frontend/python/sema/host/tables.h"

#include <algorithm>
#include <numeric>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;

Value reshaped(const Value& array, Shape shape)
{
    const ConstantArray& source = *array.array;
    const std::int64_t size = std::ssize(source.elements);
    if (const auto open = std::find(shape.begin(), shape.end(), -1); open != shape.end()) {
        *open = 1;
        *open = size / std::max<std::int64_t>(boundedCount(shape).value_or(1), 1);
    }
    if (boundedCount(shape) != size)
        return {};
    const Selection all = stridedSelection(shape, denseLayout(shape, Order::C).strides);
    return isContiguous(source) ? viewOf(array, all) : perhapsViewOf(array, copyOf(source, all));
}

Value transposed(const Value& array, const Value* order)
{
    const Shape& from = array.array->shape;
    const Shape dense = denseLayout(from, Order::C).strides;
    Shape axes(from.size());
    std::iota(axes.rbegin(), axes.rend(), 0);
    if (order != nullptr) {
        const Shape given = shapeOf(*order).value_or(Shape{});
        if (!std::ranges::is_permutation(given, axes))
            return {};
        axes = given;
    }
    Shape shape;
    Shape strides;
    for (const std::int64_t axis : axes) {
        shape.push_back(from[axis]);
        strides.push_back(dense[axis]);
    }
    return viewOf(array, stridedSelection(shape, strides));
}

/// Along every axis, if none is given.
Value flipped(const Value& array, const Value* axis)
{
    const std::size_t rank = array.array->shape.size();
    const auto only = axis != nullptr ? axisOf(*axis, rank) : std::nullopt;
    if (axis != nullptr && !only)
        return {};
    Value index = Value::tuple({});
    for (std::size_t k = 0; k < rank; ++k)
        index.items.add(
            Value::object("slice", {Value::none(), Value::none(), Value::ofInteger(only.value_or(k) == k ? -1 : 1)}));
    return arraySubscript(array, index);
}

/// np.roll, np.repeat and np.tile of the elements taken as one row.
Value cycled(std::string_view name, const ConstantArray& array, std::int64_t amount)
{
    const std::int64_t size = std::ssize(array.elements);
    if (size == 0 || (name == "tile" && array.shape.size() != 1))
        return {};
    if (name != "roll" && !boundedCount({amount, size}))
        return tooManyElements();
    Selection selection{name == "roll" ? array.shape : Shape{amount * size}, {}};
    for (std::int64_t i = 0, count = elementCount(selection.shape); i < count; ++i)
        selection.offsets.push_back(name == "roll"   ? (i + size - amount % size) % size
                                    : name == "tile" ? i % size
                                                     : i / amount);
    return copyOf(array, selection);
}

Value diagonal(const Value& array)
{
    const ConstantArray& source = *array.array;
    const std::int64_t n = source.shape[0];
    if (source.shape.size() == 2)
        return viewOf(array, stridedSelection({std::min(n, source.shape[1])}, {source.shape[1] + 1}));
    if (source.shape.size() != 1 || !boundedCount({n, n}))
        return {};
    std::vector<Number> elements(n * n);
    for (std::int64_t i = 0; i < n; ++i)
        elements[i * n + i] = source.elements[i];
    return finishArray({n, n}, std::move(elements), source.dtype);
}

std::optional<std::vector<ConstantArray>> flattenEach(const std::vector<Value>& values)
{
    std::vector<ConstantArray> arrays;
    std::size_t total = 0;
    for (const Value& value : values) {
        auto array = flatten(value);
        if (!array || (total += array->elements.size()) > kMaxArrayElements)
            return std::nullopt;
        arrays.push_back(std::move(*array));
    }
    return arrays.empty() ? std::nullopt : std::optional(std::move(arrays));
}

Value concatenated(const std::vector<ConstantArray>& parts, std::size_t axis)
{
    Shape shape = parts[0].shape;
    if (axis >= shape.size())
        return {};
    DType dtype = parts[0].dtype;
    std::int64_t length = 0;
    for (const ConstantArray& part : parts) {
        if (part.shape.size() != shape.size())
            return {};
        shape[axis] = part.shape[axis];
        if (part.shape != shape)
            return {};
        length += shape[axis];
        dtype = promoteTypes(dtype, part.dtype);
    }
    shape[axis] = length;
    const std::int64_t rows = elementCount(Shape(shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(axis)));
    std::vector<Number> elements;
    for (std::int64_t row = 0; row < rows && length > 0; ++row) {
        for (const ConstantArray& part : parts) {
            const std::int64_t width = std::ssize(part.elements) / rows;
            elements.insert(elements.end(), part.elements.begin() + row * width,
                            part.elements.begin() + (row + 1) * width);
        }
    }
    return finishArray(std::move(shape), std::move(elements), dtype);
}

Value stacked(std::string_view name, const Value& sequence, const Value* givenAxis)
{
    auto parts = flattenEach(iterate(sequence).value_or(std::vector<Value>{}));
    const bool takesAxis = name == "concatenate" || name == "stack";
    if (!parts || (givenAxis != nullptr && !takesAxis))
        return {};
    const std::size_t rank = parts->front().shape.size();
    std::optional<std::size_t> axis = name == "column_stack" || (name == "hstack" && rank > 1) ? 1 : 0;
    if (givenAxis != nullptr)
        axis = axisOf(*givenAxis, name == "stack" ? rank + 1 : rank);
    if (!axis)
        return {};
    for (ConstantArray& part : *parts) {
        Shape& shape = part.shape;
        if (shape.empty() && !takesAxis)
            shape = {1};
        if (name == "stack" ? *axis <= shape.size() : shape.size() == 1 && (name == "vstack" || name == "column_stack"))
            shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(*axis), 1);
    }
    return concatenated(*parts, *axis);
}

Value meshGrid(const Arguments& arguments)
{
    const auto axes = flattenEach(arguments.positional);
    const Value* indexing = arguments.find("indexing");
    if (!axes || axes->size() > 8 || !onlyKeywords(arguments, {"indexing"}) ||
        (indexing != nullptr && !indexing->is(Kind::Text)))
        return {};
    std::vector<std::size_t> places(axes->size());
    std::iota(places.begin(), places.end(), 0);
    if (places.size() > 1 && (indexing == nullptr || indexing->text == "xy"))
        std::swap(places[0], places[1]);
    Shape shape(places.size());
    for (std::size_t k = 0; k < places.size(); ++k)
        shape[places[k]] = std::ssize((*axes)[k].elements);
    if (!boundedCount(shape))
        return tooManyElements();
    Value grids = Value::tuple({});
    for (std::size_t k = 0; k < places.size(); ++k) {
        Shape strides(places.size());
        strides[places[k]] = 1;
        grids.items.add(copyOf((*axes)[k], stridedSelection(shape, strides)));
    }
    return grids;
}

Value callOnOneArray(std::string_view name, const Value& array)
{
    if (name == "copy")
        return callNumpy("array", {{array}});
    if (name == "ravel")
        return reshaped(array, {-1});
    if (name == "transpose")
        return transposed(array, nullptr);
    if (name == "diag")
        return diagonal(array);
    const Value axis = Value::ofInteger(name == "fliplr" ? 1 : 0);
    return isOneOf(name, {"flip", "flipud", "fliplr"}) ? flipped(array, name == "flip" ? nullptr : &axis) : Value{};
}

Value callOnArrayAnd(std::string_view name, const Value& array, const Value& second)
{
    if (const auto shape = name == "reshape" ? shapeOf(second) : std::nullopt)
        return reshaped(array, *shape);
    if (name == "transpose")
        return transposed(array, &second);
    if (name == "flip")
        return flipped(array, &second);
    if (name == "dot" || name == "matmul")
        return matrixProduct(array, second);
    if (name == "outer")
        return arrayBinary("*", reshaped(array, {-1, 1}), callNumpy("ravel", {{second}}));
    if (name == "append")
        return stacked("hstack", Value::tuple({reshaped(array, {-1}), second}), nullptr);
    const auto amount = isOneOf(name, {"roll", "repeat", "tile"}) ? second.integer() : std::nullopt;
    return amount ? cycled(name, *array.array, *amount) : Value{};
}
} // namespace

std::optional<Value> callRearranging(std::string_view name, const Arguments& arguments)
{
    const std::vector<Value>& given = arguments.positional;
    if (name == "meshgrid")
        return meshGrid(arguments);
    const bool joins = isOneOf(name, {"concatenate", "stack", "vstack", "hstack", "column_stack"});
    if (given.size() > 2 || !(joins || name == "flip" ? onlyKeywords(arguments, {"axis"}) : arguments.keywords.empty()))
        return std::nullopt;
    const Value* second = arguments.find(1, "axis");
    if (joins)
        return stacked(name, given[0], second);
    const Value array = callNumpy("asarray", {{given[0]}});
    if (!array.is(Kind::Array) || array.array->lost)
        return std::nullopt;
    return second == nullptr ? callOnOneArray(name, array) : callOnArrayAnd(name, array, *second);
}
} // namespace ks::sema::host
