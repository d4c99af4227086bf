// The NumPy with which people build lookup tables, stencils and record types.
#include "core/sema/host/constants.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;

std::optional<std::int64_t> boundedCount(const Shape& shape)
{
    std::int64_t count = 1;
    for (const std::int64_t extent : shape) {
        if (extent < 0 || extent > kMaxElements || (count *= std::max<std::int64_t>(extent, 1)) > kMaxElements)
            return std::nullopt;
    }
    return elementCount(shape);
}

Value tooManyElements()
{
    return Value::unknown("a constant array holds at most 65,536 elements; pass it as an argument");
}

/// Converts the elements to `dtype`, or to their common type. No axes make a scalar.
Value finishArray(Shape shape, std::vector<Number> elements, std::optional<DType> dtype)
{
    if (!dtype) {
        dtype = elements.empty() ? DType::F64 : elements[0].dtype;
        for (const Number& element : elements)
            dtype = element.dtype == *dtype ? *dtype : promoteTypes(*dtype, element.dtype);
    }
    for (Number& element : elements) {
        const auto converted = convertNumber(element, *dtype);
        if (!converted)
            return {};
        element = *converted;
    }
    if (shape.empty())
        return Value::of(elements.at(0));
    return {.kind = Kind::Array,
            .array = std::make_shared<ConstantArray>(ConstantArray{*dtype, std::move(shape), std::move(elements)})};
}

std::optional<ConstantArray> flatten(const Value& value)
{
    if (value.is(Kind::Number))
        return ConstantArray{value.number.dtype, {}, {value.number}};
    if (value.is(Kind::Array))
        return value.array->lost ? std::nullopt : std::optional(*value.array);
    const auto items = iterate(value);
    if (!items)
        return std::nullopt;
    ConstantArray result;
    for (const Value& item : *items) {
        const auto part = flatten(item);
        if (!part || (&item != items->data() && part->shape != result.shape) || result.elements.size() > kMaxElements)
            return std::nullopt;
        result.shape = part->shape;
        result.elements.insert(result.elements.end(), part->elements.begin(), part->elements.end());
    }
    result.shape.insert(result.shape.begin(), static_cast<std::int64_t>(items->size()));
    return result;
}

/// The elements of `array` at each position of `shape`, moving by `strides`.
std::vector<Number> gather(const ConstantArray& array, const Shape& shape, const Shape& strides)
{
    std::vector<Number> elements(elementCount(shape));
    for (std::size_t i = 0; i < elements.size(); ++i) {
        auto rest = static_cast<std::int64_t>(i);
        std::int64_t offset = 0;
        for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
            offset += rest % shape[axis] * strides[axis];
        elements[i] = array.elements[offset];
    }
    return elements;
}

std::optional<std::vector<Number>> broadcastTo(const ConstantArray& array, const Shape& shape)
{
    if (array.shape.size() > shape.size())
        return std::nullopt;
    const std::size_t added = shape.size() - array.shape.size();
    Shape strides = denseLayout(array.shape, Order::C).strides;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        if (array.shape[axis] == 1)
            strides[axis] = 0;
        else if (array.shape[axis] != shape[added + axis])
            return std::nullopt;
    }
    strides.insert(strides.begin(), added, 0);
    return gather(array, shape, strides);
}

struct Selection {
    Shape shape;
    std::vector<std::int64_t> offsets{0};
};

std::optional<Selection> selectElements(const ConstantArray& array, const Value& index)
{
    std::vector<Value> parts = index.is(Kind::Tuple) && index.text.empty() ? index.items : std::vector{index};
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
        else if (const auto at = part.integer(); at && *at >= -extent && *at < extent)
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

Value filledArray(const Value& extents, const Value& fill, std::optional<DType> dtype)
{
    const auto shape = shapeOf(extents);
    if (!shape || !fill.is(Kind::Number))
        return {};
    const auto count = boundedCount(*shape);
    return count ? finishArray(*shape, std::vector(*count, fill.number), dtype) : tooManyElements();
}

Value steppedArray(bool linspace, const Arguments& arguments, std::optional<DType> dtype)
{
    std::vector<Value> given = arguments.positional;
    if (linspace && given.size() == 2)
        given.push_back(arguments.find("num") != nullptr ? *arguments.find("num") : Value::ofInteger(50));
    if (given.size() == 1)
        given.insert(given.begin(), Value::ofInteger(0));
    if (given.size() == 2)
        given.push_back(Value::ofInteger(1));
    if (given.size() != 3 ||
        !std::all_of(given.begin(), given.end(), [](const Value& v) { return v.is(Kind::Number); }))
        return {};
    const double start = given[0].number.toDouble();
    const double stop = given[1].number.toDouble();
    const double third = given[2].number.toDouble();
    const bool closed =
        linspace && (arguments.find("endpoint") == nullptr || arguments.find("endpoint")->truth() == true);
    const double count = std::max(linspace ? third : std::ceil((stop - start) / third), 0.0);
    if (!(count <= kMaxElements))
        return tooManyElements();
    const double step = linspace ? (stop - start) / std::max(count - (closed ? 1 : 0), 1.0) : third;
    const bool whole = !linspace && given[0].integer() && given[1].integer() && given[2].integer();
    std::vector<Number> elements(static_cast<std::size_t>(count));
    for (std::size_t i = 0; i < elements.size(); ++i)
        elements[i] = whole ? Number::ofInteger(given[0].number.integer + given[2].number.integer * i)
                            : Number::ofFloat(start + step * static_cast<double>(i));
    if (closed && elements.size() > 1)
        elements.back() = Number::ofFloat(stop);
    return finishArray({static_cast<std::int64_t>(count)}, std::move(elements), dtype);
}

Value typeLimits(DType dtype)
{
    Value limits{.kind = Kind::Tuple};
    std::vector<std::string> names{"bits", "max", "min"};
    const int bits = 8 * sizeOf(dtype);
    limits.items.push_back(Value::ofInteger(bits));
    if (isInteger(dtype)) {
        const BigInt top = BigInt{1} << (isSigned(dtype) ? bits - 1 : bits);
        limits.items.insert(limits.items.end(),
                            {Value::ofInteger(top - 1), Value::ofInteger(isSigned(dtype) ? -top : 0)});
    } else if (isFloat(dtype)) {
        const int fraction = dtype == DType::F16 ? 10 : dtype == DType::F32 ? 23 : 52;
        const int exponent = dtype == DType::F16 ? 15 : dtype == DType::F32 ? 127 : 1023;
        const double epsilon = std::ldexp(1.0, -fraction);
        const double largest = std::ldexp(2 - epsilon, exponent);
        const double tiny = std::ldexp(1.0, 1 - exponent);
        names.insert(names.end(), {"eps", "tiny", "smallest_normal"});
        for (const double limit : {largest, -largest, epsilon, tiny, tiny})
            limits.items.push_back(Value::of({.dtype = dtype, .python = false, .real = limit}));
    } else {
        return {};
    }
    limits.fieldNames = std::make_shared<std::vector<std::string>>(std::move(names));
    return limits;
}

Value mapElements(std::string_view name, const Value& operand)
{
    auto array = flatten(operand);
    if (!array)
        return {};
    for (Number& element : array->elements) {
        if (name == "abs" || name == "absolute") {
            element = call(Value::symbol("abs"), {{Value::of(element)}}).number;
            continue;
        }
        const auto result = isComplex(element.dtype) ? std::nullopt : realFunction(name, {element.toDouble()});
        if (!result)
            return {};
        element = {.dtype = promoteTypes(element.dtype, DType::F16), .python = false, .real = *result};
    }
    return finishArray(array->shape, std::move(array->elements), std::nullopt);
}

bool onlyKeywords(const Arguments& arguments, std::initializer_list<std::string_view> names)
{
    return std::all_of(arguments.keywords.begin(), arguments.keywords.end(), [&](const auto& keyword) {
        return std::find(names.begin(), names.end(), keyword.first) != names.end();
    });
}
} // namespace

Value makeDType(const Value& description, bool align)
{
    if (const auto element = description.elementType())
        return Value::ofType(DeclaredType{.element = *element});
    if (!description.is(Kind::Tuple))
        return {};
    ElementType record{DType::Record};
    int widest = 1;
    const auto roundUp = [](int size, int multiple) { return (size + multiple - 1) / multiple * multiple; };
    for (const Value& field : description.items) {
        const auto element = field.items.size() >= 2 ? field.items[1].elementType() : std::nullopt;
        const auto shape = field.items.size() == 3 ? shapeOf(field.items[2]) : Shape{};
        if (!element || element->dtype == DType::Record || !shape || !boundedCount(*shape) ||
            record.recordSize > 1 << 28)
            return Value::unknown("a record's fields must be numbers or arrays of numbers");
        const int alignment = align ? sizeOf(partType(element->dtype)) : 1;
        widest = std::max(widest, alignment);
        record.fields.push_back({field.items[0].text, element->dtype, roundUp(record.recordSize, alignment), *shape});
        record.recordSize = record.fields.back().offset + static_cast<int>(elementCount(*shape)) * element->size();
    }
    record.recordSize = roundUp(record.recordSize, widest);
    return record.recordSize > 0 ? Value::ofType(DeclaredType{.element = record}) : Value{};
}

Value callNumpy(std::string_view name, const Arguments& arguments)
{
    const Value* first = arguments.find(0, "shape");
    if (first == nullptr || !onlyKeywords(arguments, {"dtype", "shape", "fill_value", "align", "num", "endpoint"}))
        return {};
    if (name == "dtype")
        return makeDType(*first, arguments.find(1, "align") != nullptr && arguments.find(1, "align")->truth() == true);
    if (name == "finfo" || name == "iinfo")
        return first->elementType() ? typeLimits(first->elementType()->dtype) : Value{};

    const bool stepped = name == "arange" || name == "linspace";
    const Value* type = stepped ? arguments.find("dtype") : arguments.find(name == "full" ? 2 : 1, "dtype");
    if (type != nullptr && !type->elementType())
        return {};
    const std::optional<DType> dtype = type != nullptr ? std::optional(type->elementType()->dtype) : std::nullopt;
    if (stepped)
        return steppedArray(name == "linspace", arguments, dtype);
    if (name == "zeros" || name == "ones" || name == "empty")
        return filledArray(*first, Value::ofInteger(name == "ones" ? 1 : 0), dtype.value_or(DType::F64));
    if (const Value* fill = arguments.find(1, "fill_value"); name == "full" && fill != nullptr)
        return filledArray(*first, *fill, dtype);
    if (name == "array" || name == "asarray" || name == "ascontiguousarray") {
        auto array = flatten(*first);
        return array ? finishArray(array->shape, std::move(array->elements), dtype) : Value{};
    }
    if (name == "sum" || name == "max" || name == "min")
        return first->is(Kind::Array) && type == nullptr ? callArrayMethod(*first, name, {}) : Value{};
    return type == nullptr ? mapElements(name, *first) : Value{};
}

Value callArrayMethod(const Value& array, std::string_view method, const Arguments& arguments)
{
    const ConstantArray& source = *array.array;
    const std::vector<Value>& given = arguments.positional;
    const auto size = static_cast<std::int64_t>(source.elements.size());
    if (source.lost || !arguments.keywords.empty())
        return {};
    if (method == "astype" && given.size() == 1)
        return callNumpy("array", {{array, given[0]}});
    if (method == "reshape") {
        auto shape = shapeOf(given.size() == 1 ? given[0] : Value::tuple(given));
        if (!shape)
            return {};
        if (const auto open = std::find(shape->begin(), shape->end(), -1); open != shape->end()) {
            *open = 1;
            *open = size / std::max<std::int64_t>(boundedCount(*shape).value_or(1), 1);
        }
        return boundedCount(*shape) == size ? finishArray(*shape, source.elements, source.dtype) : Value{};
    }
    if (!given.empty())
        return {};
    if (method == "copy" || method == "ravel" || method == "flatten")
        return finishArray(method == "copy" ? source.shape : Shape{size}, source.elements, source.dtype);
    if (method != "sum" && method != "min" && method != "max")
        return {};
    // NumPy sums small integers in 64 bits; its pairwise float sum is as good as one in float64.
    const DType wide = source.dtype <= DType::U64 ? (isUnsigned(source.dtype) ? DType::U64 : DType::I64) : source.dtype;
    const Value flat = finishArray({size}, source.elements, promoteTypes(wide, isFloat(wide) ? DType::F64 : wide));
    const Value result = call(Value::symbol(std::string(method)), {{flat}});
    return result.is(Kind::Number) ? finishArray({}, {result.number}, method == "sum" ? wide : source.dtype) : Value{};
}

Value arrayBinary(std::string_view op, const Value& a, const Value& b)
{
    const auto left = flatten(a);
    const auto right = flatten(b);
    if (!left || !right)
        return {};
    const bool leftLonger = left->shape.size() >= right->shape.size();
    Shape shape = leftLonger ? left->shape : right->shape;
    const Shape& shorter = leftLonger ? right->shape : left->shape;
    std::transform(shorter.rbegin(), shorter.rend(), shape.rbegin(), shape.rbegin(),
                   [](std::int64_t x, std::int64_t y) { return x == 1 ? y : x; });
    if (!boundedCount(shape))
        return tooManyElements();
    auto elements = broadcastTo(*left, shape);
    const auto others = broadcastTo(*right, shape);
    if (!elements || !others)
        return {};
    for (std::size_t i = 0; i < elements->size(); ++i) {
        const auto result = foldBinary(op, (*elements)[i], (*others)[i]);
        if (!result)
            return {};
        (*elements)[i] = *result;
    }
    return finishArray(shape, std::move(*elements), std::nullopt);
}

Value arrayAttribute(const Value& array, const std::string& name)
{
    const ConstantArray& source = *array.array;
    if (name == "size" || name == "ndim")
        return Value::ofInteger(name == "size" ? source.elements.size() : source.shape.size());
    if (name == "dtype")
        return Value::ofType(source.dtype);
    if (name == "shape") {
        Value shape = Value::tuple({});
        for (const std::int64_t extent : source.shape)
            shape.items.push_back(Value::ofInteger(extent));
        return shape;
    }
    if (name != "T" || source.lost)
        return Value::symbol("." + name, {array});
    const Shape shape(source.shape.rbegin(), source.shape.rend());
    return finishArray(shape, gather(source, shape, denseLayout(shape, Order::F).strides), source.dtype);
}

Value arraySubscript(const Value& array, const Value& index)
{
    const auto selection = selectElements(*array.array, index);
    if (!selection)
        return {};
    std::vector<Number> elements;
    for (const std::int64_t offset : selection->offsets)
        elements.push_back(array.array->elements[offset]);
    return finishArray(selection->shape, std::move(elements), array.array->dtype);
}

bool storeInArray(ConstantArray& array, const Value& index, const Value& value)
{
    const auto selection = selectElements(array, index);
    const auto source = flatten(value);
    const auto elements = selection && source ? broadcastTo(*source, selection->shape) : std::nullopt;
    for (std::size_t i = 0; elements && i < elements->size(); ++i) {
        const auto converted = convertNumber((*elements)[i], array.dtype);
        if (!converted)
            return false;
        array.elements[selection->offsets[i]] = *converted;
    }
    return elements.has_value();
}
} // namespace ks::sema::host
