// The NumPy with which people start lookup tables, stencils and record types, and the way to the rest of it.
#include "core/frontend/python/sema/host/tables.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;

Value filledArray(const Value& extents, const Value& fill, std::optional<DType> dtype)
{
    const auto shape = shapeOf(extents);
    if (!shape || !fill.is(Kind::Number))
        return {};
    const auto count = boundedCount(*shape);
    if (count == 0)
        dtype = dtype.value_or(fill.number.dtype);
    return count ? finishArray(*shape, std::vector(*count, fill.number), dtype) : tooManyElements();
}

/// `first + i * step` for each position, rounded as the operands' types round.
std::optional<std::vector<Number>> progression(const Number& first, const Number& step, std::int64_t count)
{
    std::vector<Number> elements;
    for (std::int64_t i = 0; i < count; ++i) {
        const auto offset = foldBinary("*", step, Number::ofInteger(i));
        const auto element = offset ? foldBinary("+", *offset, first) : std::nullopt;
        if (!element)
            return std::nullopt;
        elements.push_back(*element);
    }
    return elements;
}

/// np.linspace works in the type of its ends, and rounds down if integers are asked for.
Value evenlySpaced(const std::vector<Value>& given, bool closed, std::optional<DType> dtype)
{
    const std::int64_t count = given[2].integer().value_or(-1);
    if (count > kMaxArrayElements)
        return tooManyElements();
    const auto span = foldBinary("-", given[1].number, given[0].number);
    const DType working = span && !span->isWhole() ? span->dtype : DType::F64;
    const auto first = convertNumber(given[0].number, working);
    const auto last = convertNumber(given[1].number, working);
    if (count < 0 || !first || !last)
        return {};
    const Value step = binary("/", binary("-", Value::of(*last), Value::of(*first)),
                              Value::ofInteger(std::max<std::int64_t>(count - (closed ? 1 : 0), 1)));
    auto elements = step.is(Kind::Number) ? progression(*first, step.number, count) : std::nullopt;
    if (!elements)
        return {};
    if (closed && count > 1)
        elements->back() = *last;
    for (Number& element : *elements)
        element.real = dtype && isInteger(*dtype) ? std::floor(element.real) : element.real;
    return finishArray({count}, std::move(*elements), dtype.value_or(working));
}

/// np.arange's real step is the difference of its first two elements, once they have the array's type.
Value stepped(const std::vector<Value>& given, std::optional<DType> dtype)
{
    const Value steps = binary("/", binary("-", given[1], given[0]), given[2]);
    if (!steps.is(Kind::Number))
        return {};
    const double count = std::max(std::ceil(steps.number.toDouble()), 0.0);
    if (!(count <= kMaxArrayElements))
        return tooManyElements();
    DType type = DType::I64;
    for (const Value& value : given)
        type = promoteTypes(type, value.number.dtype);
    type = dtype.value_or(type);
    const auto typed = [type](const std::optional<Number>& number) {
        const auto own = number ? convertNumber(*number, type) : std::nullopt;
        return own && isNarrowFloat(type) ? convertNumber(*own, DType::F32) : own;
    };
    const auto first = typed(given[0].number);
    const auto second = typed(foldBinary("+", given[0].number, given[2].number));
    const auto step = first && second ? foldBinary("-", *second, *first) : std::nullopt;
    auto elements = first && step ? progression(*first, *step, static_cast<std::int64_t>(count)) : std::nullopt;
    if (!elements || !second)
        return {};
    if (elements->size() > 1)
        (*elements)[1] = *second;
    return finishArray({static_cast<std::int64_t>(count)}, std::move(*elements), type);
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
    const auto isReal = [](const Value& value) { return value.is(Kind::Number) && !isComplex(value.number.dtype); };
    if (given.size() != 3 || !std::all_of(given.begin(), given.end(), isReal))
        return {};
    const Value* endpoint = arguments.find("endpoint");
    return linspace ? evenlySpaced(given, endpoint == nullptr || endpoint->truth() == true, dtype)
                    : stepped(given, dtype);
}

Value typeLimits(DType dtype)
{
    Value limits{.kind = Kind::Tuple};
    std::vector<std::string> names{"bits", "max", "min"};
    const int bits = 8 * sizeOf(dtype);
    limits.items.add(Value::ofInteger(bits));
    if (isInteger(dtype)) {
        const BigInt top = BigInt{1} << (isSigned(dtype) ? bits - 1 : bits);
        limits.items.addAll({Value::ofInteger(top - 1), Value::ofInteger(isSigned(dtype) ? -top : 0)});
    } else if (isFloat(dtype)) {
        const int fraction = traitsOf(dtype).fractionBits;
        const int exponent = traitsOf(dtype).maxExponent();
        const double epsilon = std::ldexp(1.0, -fraction);
        const double largest = std::ldexp(2 - epsilon, exponent);
        const double tiny = std::ldexp(1.0, 1 - exponent);
        names.insert(names.end(), {"eps", "tiny", "smallest_normal"});
        for (const double limit : {largest, -largest, epsilon, tiny, tiny})
            limits.items.add(Value::of({.dtype = dtype, .python = false, .real = limit}));
    } else {
        return {};
    }
    limits.fieldNames = std::make_shared<std::vector<std::string>>(std::move(names));
    return limits;
}

Value identityMatrix(const Value& size, DType dtype)
{
    const std::int64_t n = size.integer().value_or(-1);
    if (!boundedCount({n, n}))
        return n < 0 ? Value{} : tooManyElements();
    std::vector<Number> elements(n * n);
    for (std::int64_t i = 0; i < n; ++i)
        elements[i * n + i].integer = 1;
    return finishArray({n, n}, std::move(elements), dtype);
}

/// Hann's and Hamming's windows, which differ in their mean.
Value cosineWindow(const Value& size, double mean)
{
    const std::int64_t n = size.integer().value_or(0);
    if (n < 2 || n > kMaxArrayElements)
        return {};
    std::vector<Number> elements;
    for (std::int64_t i = 1 - n; i < n; i += 2) {
        const double angle = std::numbers::pi * static_cast<double>(i) / static_cast<double>(n - 1);
        elements.push_back(Number::ofFloat(mean + (1 - mean) * std::cos(angle)));
    }
    return finishArray({n}, std::move(elements));
}

Value convertedArray(std::string_view name, const Value& source, std::optional<DType> dtype)
{
    if (source.is(Kind::Array) && name != "array" && dtype.value_or(source.array->dtype) == source.array->dtype &&
        (name == "asarray" || isContiguous(*source.array)))
        return source;
    // A common type would round the large integers of a list before they reach the dtype that was asked for.
    if (const auto items = dtype && source.is(Kind::Tuple) ? iterate(source) : std::nullopt; items && !items->empty()) {
        Value rows = Value::tuple({});
        for (const Value& item : *items)
            rows.items.add(convertedArray("array", item, dtype));
        return convertedArray("array", rows, std::nullopt);
    }
    auto array = flatten(source);
    if (!array)
        return {};
    return finishArray(array->shape, std::move(array->elements),
                       dtype || array->shape.empty() ? dtype : std::optional(array->dtype));
}

std::optional<Value> callCreating(std::string_view name, const Value& first, const Arguments& arguments)
{
    const bool full = name == "full" || name == "full_like";
    const bool typedByKeyword = name == "arange" || name == "linspace" || name == "eye";
    const Value* type = typedByKeyword ? arguments.find("dtype") : arguments.find(full ? 2 : 1, "dtype");
    const auto element = type != nullptr ? type->elementType() : std::nullopt;
    if ((type != nullptr && !element) || !onlyKeywords(arguments, {"dtype", "shape", "fill_value", "num", "endpoint"}))
        return std::nullopt;
    const std::optional<DType> dtype = element ? std::optional(element->dtype) : std::nullopt;
    if (name == "arange" || name == "linspace")
        return steppedArray(name == "linspace", arguments, dtype);
    if ((name == "eye" && arguments.positional.size() == 1) || name == "identity")
        return identityMatrix(first, dtype.value_or(DType::F64));
    if (name == "hanning" || name == "hamming")
        return cosineWindow(first, name == "hanning" ? 0.5 : 0.54);
    if (arguments.positional.size() > (full ? 3 : 2))
        return std::nullopt;
    if (name == "ascontiguousarray" && first.is(Kind::Number))
        return convertedArray(name, Value::tuple({first}), dtype);
    if (name == "array" || name == "asarray" || name == "ascontiguousarray")
        return convertedArray(name, first, dtype);
    if (name == "frombuffer" && first.isObject("bytes") && dtype && sizeOf(*dtype) == 1)
        return convertedArray("array", Value::tuple(first.items), dtype);

    const std::string_view filling = name.substr(0, name.find("_like"));
    const Value* given = full ? arguments.find(1, "fill_value") : nullptr;
    if (given == nullptr && filling != "zeros" && filling != "ones" && filling != "empty")
        return std::nullopt;
    const Value fill = given != nullptr ? *given : Value::of(Number::ofFloat(filling == "ones" ? 1 : 0));
    if (filling == name)
        return filledArray(first, fill, dtype);
    if (!first.is(Kind::Array) || arguments.find("shape") != nullptr)
        return std::nullopt;
    return filledArray(arrayAttribute(first, "shape"), fill, dtype.value_or(first.array->dtype));
}

Value nestedLists(const Value& value)
{
    if (value.is(Kind::Number))
        return Value::of(pythonNumber(value.number));
    const auto rows = iterate(value);
    if (!rows)
        return {};
    Value list = listOf({});
    for (const Value& row : *rows)
        list.items.add(nestedLists(row));
    return list;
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
    if (first == nullptr)
        return {};
    if (name == "dtype" && onlyKeywords(arguments, {"align"}))
        return makeDType(*first, arguments.find(1, "align") != nullptr && arguments.find(1, "align")->truth() == true);
    if (name == "finfo" || name == "iinfo")
        return first->elementType() ? typeLimits(first->elementType()->dtype) : Value{};
    if (auto made = callCreating(name, *first, arguments))
        return std::move(*made);
    for (const auto family : {callElementwise, callAlongAxis, callRearranging}) {
        if (auto made = arguments.positional.empty() ? std::nullopt : family(name, arguments))
            return std::move(*made);
    }
    return {};
}

Value callArrayMethod(const Value& array, std::string_view method, const Arguments& arguments)
{
    Arguments moved = arguments;
    std::vector<Value>& given = moved.positional;
    if (given.empty() && moved.keywords.empty() && method == "tolist")
        return nestedLists(array);
    if (method.starts_with("conj") && given.empty() && !isComplex(array.array->dtype))
        return array;
    if ((method == "reshape" || method == "transpose") && given.size() > 1)
        given = {Value::tuple(given)};
    given.insert(given.begin(), array);
    if (method == "flatten")
        return callNumpy("array", {{callNumpy("ravel", moved)}});
    return callNumpy(method == "astype" ? "array" : method, moved);
}

Value arrayAttribute(const Value& array, const std::string& name)
{
    const ConstantArray& source = *array.array;
    if (name == "size" || name == "ndim")
        return Value::ofInteger(name == "size" ? source.elements.size() : source.shape.size());
    if (name == "itemsize" || name == "nbytes")
        return Value::ofInteger(sizeOf(source.dtype) * (name == "nbytes" ? std::ssize(source.elements) : 1));
    if (name == "dtype")
        return Value::ofType(source.dtype);
    if (name == "shape") {
        Value shape = Value::tuple({});
        for (const std::int64_t extent : source.shape)
            shape.items.add(Value::ofInteger(extent));
        return shape;
    }
    if (name == "T" || name == "real" || name == "imag")
        return callNumpy(name == "T" ? "transpose" : name, {{array}});
    return Value::symbol("." + name, {array});
}
} // namespace ks::sema::host
