#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/scope.h"
#include "core/frontend/python/sema/symbols.h"

#include <algorithm>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;

Value numberOrUnknown(const std::optional<Number>& number)
{
    return number ? Value::of(*number) : Value::unknown(kArithmeticFails);
}

/// Whether NumPy takes the operation: an array's always, and a NumPy scalar's when it meets a sequence.
bool broadcasts(const Value& a, const Value& b)
{
    const auto spreads = [](const Value& x, const Value& other) {
        return x.is(Kind::Array) || (x.is(Kind::Number) && !x.number.python && other.is(Kind::Tuple));
    };
    return spreads(a, b) || spreads(b, a);
}

Value repeated(const Value& sequence, std::int64_t times)
{
    const auto length =
        static_cast<std::int64_t>(sequence.is(Kind::Text) ? sequence.text.size() : sequence.items.size());
    times = std::max<std::int64_t>(times, 0);
    if (times > kMaxElements || length * times > kMaxElements || partsIn(sequence) * times > kMaxParts)
        return Value::unknown(kTooLong);
    Value result{.kind = sequence.kind, .text = sequence.is(Kind::Text) ? "" : sequence.text};
    for (; times > 0; --times) {
        if (sequence.is(Kind::Text))
            result.text += sequence.text;
        result.items.addAll(sequence.items.all());
    }
    return result;
}

Value joined(Value a, const Value& b)
{
    if (a.text.size() + b.text.size() > kMaxText || a.items.size() + b.items.size() > kMaxElements)
        return Value::unknown(kTooLong);
    if (a.is(Kind::Text))
        a.text += b.text;
    a.items.addAll(b.items.all());
    a.fieldNames.reset();
    a.identity = 0;
    return a;
}

std::optional<bool> equalConstants(const Value& a, const Value& b, NumberComparison numbers)
{
    if (!a.isConstant() || !b.isConstant() || a.is(Kind::Array) || b.is(Kind::Array))
        return std::nullopt;
    if (a.is(Kind::Number) && b.is(Kind::Number))
        return numbers("==", a.number, b.number);
    if (a.is(Kind::Type) || b.is(Kind::Type))
        return a.elementType() && b.elementType() ? a.elementType() == b.elementType() : sameConstant(a, b);
    if (a.is(Kind::Symbol) || b.is(Kind::Symbol))
        return sameConstant(a, b) ? std::optional(true) : std::nullopt;
    if (a.is(Kind::Tuple) && b.is(Kind::Tuple))
        return a.text == b.text &&
               std::equal(a.items.begin(), a.items.end(), b.items.begin(), b.items.end(),
                          [numbers](const Value& x, const Value& y) { return equalConstants(x, y, numbers) == true; });
    return sameConstant(a, b);
}

/// `item in whole`.
std::optional<bool> holds(const Value& whole, const Value& item, NumberComparison numbers)
{
    if (!whole.isConstant() || !item.isConstant() || whole.is(Kind::Text) || item.is(Kind::Array))
        return std::nullopt;
    if (whole.isObject("range"))
        return rangeHolds(whole, item);
    if (whole.is(Kind::Array)) {
        const auto equals = [&](const Number& element) { return numbers("==", item.number, element) == true; };
        return item.is(Kind::Number) && !whole.array->lost
                   ? std::optional(std::ranges::any_of(whole.array->elements, equals))
                   : std::nullopt;
    }
    const auto choices = whole.is(Kind::Tuple) ? whole.items : std::optional<Items>(iterate(whole));
    if (!choices || std::ranges::any_of(*choices, [](const Value& choice) { return choice.is(Kind::Array); }))
        return std::nullopt;
    return std::ranges::any_of(*choices,
                               [&](const Value& choice) { return equalConstants(item, choice, numbers) == true; });
}

/// `float32[:, ::1]`.
Value arrayType(const Value& element, const Value& index)
{
    const std::vector<Value> axes = index.is(Kind::Tuple) ? index.items.all() : std::vector{index};
    DeclaredType type{element.type->element, static_cast<int>(axes.size())};
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        if (!axes[axis].isObject("slice"))
            return {};
        if (axes[axis].items[2].integer() == 1)
            type.order = axis + 1 == axes.size() ? Order::C : Order::F;
    }
    return Value::ofType(type);
}

Value tupleSubscript(const Value& tuple, const Value& index)
{
    const auto length = static_cast<std::int64_t>(tuple.items.size());
    if (const auto position = index.integer(); position && *position >= -length && *position < length)
        return tuple.items[*position < 0 ? *position + length : *position];
    const auto positions = slicePositions(index, length);
    if (!positions)
        return unknownPartOf(tuple);
    Value part{.kind = Kind::Tuple, .text = tuple.text};
    for (const std::int64_t position : *positions)
        part.items.add(tuple.items[position]);
    return part;
}

Value textSubscript(const std::string& text, const Value& index)
{
    if (!isAscii(text))
        return {};
    const std::int64_t length = std::ssize(text);
    if (const auto position = index.integer(); position && *position >= -length && *position < length)
        return Value::ofText({text[*position < 0 ? *position + length : *position]});
    const auto positions = slicePositions(index, length);
    if (!positions)
        return {};
    std::string part;
    for (const std::int64_t position : *positions)
        part += text[position];
    return Value::ofText(std::move(part));
}
} // namespace

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names)
{
    return std::find(names.begin(), names.end(), name) != names.end();
}

std::int64_t partsIn(const Value& value)
{
    std::int64_t count = std::ssize(value.items);
    for (const Value& item : value.items)
        count += partsIn(item) + std::ssize(item.text) / 64;
    return count;
}

Number pythonNumber(Number number)
{
    if (number.dtype != DType::Bool)
        number.dtype = number.isWhole() ? DType::I64 : isComplex(number.dtype) ? DType::C128 : DType::F64;
    number.python = true;
    return number;
}

Value binary(std::string_view op, const Value& a, const Value& b)
{
    if (a.is(Kind::Unknown) || b.is(Kind::Unknown))
        return Value::unknown((a.is(Kind::Unknown) ? a : b).text);
    if (a.is(Kind::Number) && b.is(Kind::Number))
        return numberOrUnknown(foldBinary(op, a.number, b.number));
    if (a.is(Kind::Array) || b.is(Kind::Array))
        return arrayBinary(op, a, b);
    const auto isSequence = [](const Value& value) { return value.is(Kind::Tuple) || value.is(Kind::Text); };
    if (op == "+" && a.kind == b.kind && isSequence(a))
        return joined(a, b);
    if (op == "*" && isSequence(a) && b.integer())
        return repeated(a, *b.integer());
    if (op == "*" && isSequence(b) && a.integer())
        return repeated(b, *a.integer());
    return op == "%" && a.is(Kind::Text) ? percentFormat(a.text, b) : Value{};
}

Value unary(std::string_view op, const Value& a)
{
    if (a.is(Kind::Number))
        return numberOrUnknown(foldUnary(op, a.number));
    if (op == "not" && a.truth())
        return Value::ofBool(!*a.truth());
    if (op != "not" && a.is(Kind::Array))
        return arrayUnary(op, a);
    return Value::unknown(a.is(Kind::Unknown) ? a.text : "");
}

Value compare(std::string_view op, const Value& a, const Value& b, NumberComparison numbers)
{
    if (passesLimit(a) || passesLimit(b))
        return Value::unknown((passesLimit(a) ? a : b).text);
    std::optional<bool> result;
    const bool membership = op == "in" || op == "not in";
    if (!membership && !op.starts_with("is") && broadcasts(a, b))
        return arrayBinary(op, a, b);
    if (op.starts_with("is") && (a.is(Kind::None) ? b : a).is(Kind::Array) && (a.is(Kind::None) || b.is(Kind::None))) {
        result = false;
    } else if (membership) {
        result = holds(b, a, numbers);
    } else if (op == "==" || op == "!=" || op == "is" || op == "is not") {
        result = equalConstants(a, b, numbers);
    } else if (a.is(Kind::Number) && b.is(Kind::Number)) {
        result = numbers(op, a.number, b.number);
    }
    const bool negated = op == "not in" || op == "!=" || op == "is not";
    return result ? Value::ofBool(*result != negated) : Value{};
}

const Value* findMember(const Scope& scope, std::string_view name)
{
    for (const Scope* owner = &scope; owner != nullptr; owner = owner->baseClass) {
        if (const auto found = owner->names.find(name); found != owner->names.end())
            return &found->second;
    }
    return nullptr;
}

Value named(const syntax::Expr& expr, const Scope& scope)
{
    const Value base = expr.kind == syntax::Expr::Kind::Attribute ? named(expr.items[0], scope) : Value{};
    if (base.is(Kind::Symbol) || base.is(Kind::Namespace))
        return attribute(base, expr.text);
    return expr.kind == syntax::Expr::Kind::Name ? scope.lookup(expr.text).value_or(Value{}) : Value{};
}

Value attribute(const Value& base, const std::string& name)
{
    if (base.fieldNames && base.is(Kind::Tuple)) {
        const auto found = std::find(base.fieldNames->begin(), base.fieldNames->end(), name);
        if (found != base.fieldNames->end())
            return base.items.all().at(found - base.fieldNames->begin());
    }
    switch (base.kind) {
    case Kind::Unknown: return unknownPartOf(base, base.text);
    case Kind::Symbol: return libraryMember(base.text, name);
    case Kind::Array: return arrayAttribute(base, name);
    case Kind::Text: return Value::symbol("." + name, {base});
    case Kind::Tuple:
    case Kind::Dict:
        return isOneOf(name, {"get", "keys", "values", "items", "copy", "index", "count"})
                   ? Value::symbol("." + name, {base})
                   : unknownPartOf(Value::tuple({base}));
    case Kind::Namespace: {
        const Value* member = findMember(*base.scope, name);
        return member != nullptr ? *member : Value::unknown("it is not defined there");
    }
    case Kind::Type:
        if (base.type && name == "itemsize")
            return Value::ofInteger(base.type->element.size());
        if (base.type && base.type->rank >= 0 && (name == "ndim" || name == "dtype"))
            return name == "ndim" ? Value::ofInteger(base.type->rank) : Value::ofType(DeclaredType{base.type->element});
        return name == "type" || name == "dtype" ? base : Value{};
    case Kind::Number:
        if (isComplex(base.number.dtype) && (name == "real" || name == "imag")) {
            const double part = name == "real" ? base.number.real : base.number.imag;
            return Value::of({.dtype = partType(base.number.dtype), .python = base.number.python, .real = part});
        }
        if (name == "bit_length" || name == "item" || name == "astype")
            return Value::symbol("." + name, {base});
        return name == "value" || name == "real" ? Value{.kind = Kind::Number, .number = base.number, .text = base.text}
                                                 : Value{};
    default: return {};
    }
}

std::optional<std::vector<std::int64_t>> slicePositions(const Value& slice, std::int64_t length)
{
    const auto isBound = [](const Value& item) { return item.is(Kind::None) || item.integer(); };
    if (!slice.isObject("slice") || !std::all_of(slice.items.begin(), slice.items.end(), isBound))
        return std::nullopt;
    const std::int64_t step = slice.items[2].integer().value_or(1);
    if (step == 0)
        return std::nullopt;
    const std::int64_t low = step > 0 ? 0 : -1;
    const std::int64_t high = low + length;
    const auto bound = [&](const Value& item, std::int64_t absent) {
        const auto given = item.integer();
        return given ? std::clamp(*given < 0 ? *given + length : *given, low, high) : absent;
    };
    const std::int64_t stop = bound(slice.items[1], step > 0 ? high : low);
    std::vector<std::int64_t> positions;
    for (BigInt i = bound(slice.items[0], step > 0 ? low : high); step > 0 ? i < stop : i > stop; i += step)
        positions.push_back(static_cast<std::int64_t>(i));
    return positions;
}

Value subscript(const Value& base, const Value& index)
{
    switch (base.kind) {
    case Kind::Unknown: return unknownPartOf(base, base.text);
    case Kind::Tuple: return tupleSubscript(base, index);
    case Kind::Array: {
        Value part = arraySubscript(base, index);
        const Items axes = index.is(Kind::Tuple) ? index.items : Items{index};
        const bool oneElement =
            axes.size() == base.array->shape.size() &&
            std::ranges::all_of(axes, [](const Value& at) { return at.is(Kind::Unknown) || at.is(Kind::Number); });
        return part.is(Kind::Unknown) && !oneElement ? unknownPartOf(base) : part;
    }
    case Kind::Text: return textSubscript(base.text, index);
    case Kind::Object: return base.isObject("bytes") && index.integer() ? tupleSubscript(base, index) : Value{};
    case Kind::Type: return base.type ? arrayType(base, index) : Value{};
    case Kind::Symbol:
        return base.text.starts_with("jit.cub.") ? Value::symbol(base.text, {index}) : unknownPartOf(base);
    case Kind::Dict: return callContainerMethod(base, "get", {{index, Value{}}});
    default: return {};
    }
}

std::optional<Shape> shapeOf(const Value& value)
{
    if (value.is(Kind::Runtime) && value.known)
        return shapeOf(*value.known);
    if (!value.is(Kind::Tuple))
        return value.integer() ? std::optional(Shape{*value.integer()}) : std::nullopt;
    Shape shape;
    for (const Value& item : value.items) {
        if (!item.integer())
            return std::nullopt;
        shape.push_back(*item.integer());
    }
    return shape;
}
} // namespace ks::sema::host
