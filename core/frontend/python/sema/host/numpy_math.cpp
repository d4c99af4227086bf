// NumPy's arithmetic on constant arrays: element by element, along an axis, and matrix products.
#include "core/frontend/python/sema/host/tables.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;
using Numbers = std::vector<Number>;

constexpr std::int64_t kMaxMultiplications = std::int64_t{1} << 18;

std::optional<Number> foldOperator(std::string_view op, const Number& a, const Number& b)
{
    if (op == "<" || op == ">" || op == "<=" || op == ">=" || op == "==" || op == "!=") {
        const auto result = foldWeakComparison(op, a, b);
        return result ? std::optional(Number::ofBool(*result)) : std::nullopt;
    }
    if (op != "/" || b.isTrue() || isComplex(a.dtype) || isComplex(b.dtype))
        return foldBinary(op, a, b);
    // Python raises here, and NumPy gives an infinity or NaN.
    const auto typed = foldBinary("/", a, {.dtype = b.dtype, .python = b.python, .integer = 1, .real = 1});
    const double quotient = a.toDouble() * std::copysign(HUGE_VAL, b.toDouble());
    return typed ? convertNumber(Number::ofFloat(quotient), typed->dtype) : std::nullopt;
}

/// `chosen`, in the type that `a` and `b` have in common.
std::optional<Number> inCommonType(const Number& chosen, const Number& a, const Number& b)
{
    const auto zero = [](const Number& x) { return Number{.dtype = x.dtype, .python = x.python}; };
    const auto common = foldBinary(a.dtype == DType::Bool && b.dtype == DType::Bool ? "|" : "+", zero(a), zero(b));
    return common ? convertNumber(chosen, common->dtype) : std::nullopt;
}

std::optional<Number> extreme(const char* op, const Number& a, const Number& b)
{
    const auto better = foldComparison(op, b, a);
    return better ? inCommonType(*better || std::isnan(b.real) ? b : a, a, b) : std::nullopt;
}

std::optional<Number> foldComplex(std::string_view name, const Number& x)
{
    const std::complex<double> z = x.toComplex();
    if (name == "abs" || name == "angle" || name == "real" || name == "imag") {
        const double part = name == "abs"     ? std::abs(z)
                            : name == "angle" ? std::arg(z)
                            : name == "real"  ? x.real
                                              : x.imag;
        return convertNumber(Number::ofFloat(part), partType(x.dtype));
    }
    const auto result = complexFunction(name, z);
    return result ? convertNumber(Number::ofComplex(*result), x.dtype) : std::nullopt;
}

std::optional<Number> foldOne(std::string_view name, const Number& x)
{
    // These have no form for booleans, and what NumPy makes of one varies.
    if (x.dtype == DType::Bool && isOneOf(name, {"square", "conj", "round", "imag"}))
        return std::nullopt;
    if (name == "square")
        return foldBinary("*", x, x);
    if (name == "negative" || name == "logical_not")
        return foldUnary(name == "negative" ? "-" : "not", x);
    if (isComplex(x.dtype))
        return foldComplex(name, x);
    const double real = x.toDouble();
    if (name == "abs")
        return std::signbit(real) ? foldUnary("-", x) : x;
    if (name == "sign" || name == "imag") {
        const int sign = name == "imag" || real == 0 ? 0 : real < 0 ? -1 : 1;
        return std::isnan(real) && name == "sign" ? x : convertNumber(Number::ofInteger(sign), x.dtype);
    }
    const bool rounds = name == "round" || name == "floor" || name == "ceil" || name == "trunc";
    if (name == "real" || name == "conj" || (rounds && x.isWhole()))
        return x;
    const auto result = realFunction(name == "round" ? "rint" : name, {real});
    return result ? convertNumber(Number::ofFloat(*result), promoteTypes(x.dtype, DType::F16)) : std::nullopt;
}

std::optional<Number> foldTwo(std::string_view name, const Number& a, const Number& b)
{
    static const std::map<std::string_view, std::string_view> operators = {
        {"add", "+"},        {"subtract", "-"},    {"multiply", "*"},      {"divide", "/"},
        {"power", "**"},     {"mod", "%"},         {"floor_divide", "//"}, {"bitwise_and", "&"},
        {"bitwise_or", "|"}, {"bitwise_xor", "^"}, {"left_shift", "<<"},   {"right_shift", ">>"}};
    if (const auto found = operators.find(name); found != operators.end())
        return foldOperator(found->second, a, b);
    if (name == "minimum" || name == "maximum")
        return extreme(name == "minimum" ? "<" : ">", a, b);
    if (name == "logical_and" || name == "logical_or")
        return Number::ofBool(name == "logical_or" ? a.isTrue() || b.isTrue() : a.isTrue() && b.isTrue());
    const auto asFloat = [](const Number& x) {
        return x.python ? x : Number{.dtype = promoteTypes(x.dtype, DType::F16), .python = false};
    };
    const auto common = a.python == b.python ? inCommonType({}, asFloat(a), asFloat(b)) : inCommonType(a, a, b);
    if (!common || isComplex(common->dtype) || (name != "arctan2" && name != "hypot" && name != "copysign"))
        return std::nullopt;
    return convertNumber(Number::ofFloat(realFunction(name, {a.toDouble(), b.toDouble()}).value_or(0)),
                         promoteTypes(common->dtype, DType::F16));
}

std::optional<Number> foldThree(std::string_view name, std::span<const Number> x)
{
    if (name == "where")
        return inCommonType(x[x[0].isTrue() ? 1 : 2], x[1], x[2]);
    // np.clip makes an array of its first argument, and then finds one type for all three.
    const auto bounded = x[0].python ? convertNumber(x[0], x[0].dtype) : x[0];
    const auto typed = bounded && !x[2].python ? inCommonType(*bounded, *bounded, x[2]) : bounded;
    const auto raised = typed ? extreme(">", *typed, x[1]) : std::nullopt;
    return raised ? extreme("<", *raised, x[2]) : std::nullopt;
}

/// NumPy adds small integers in 64 bits.
DType summedType(DType dtype)
{
    return !isWhole(dtype) ? dtype : isUnsigned(dtype) ? DType::U64 : DType::I64;
}

/// The running totals. Rounding each to the line's type is right for np.cumsum; a sum is pairwise, and closer to exact.
std::optional<Numbers> accumulate(const char* op, const Numbers& line, DType dtype)
{
    Numbers totals;
    for (const Number& element : line) {
        auto next = convertNumber(element, dtype);
        if (next && !totals.empty())
            next = foldBinary(op, totals.back(), *next);
        if (!next)
            return std::nullopt;
        totals.push_back(*next);
    }
    return totals;
}

std::optional<Number> total(const char* op, const Numbers& line)
{
    const DType dtype = summedType(line[0].dtype);
    const auto totals = accumulate(op, line, !isWhole(dtype) ? promoteTypes(dtype, DType::F64) : dtype);
    return totals ? convertNumber(totals->back(), dtype) : std::nullopt;
}

/// The positions of the elements from least to greatest; nothing if they have no order.
std::optional<std::vector<std::int64_t>> sortedPositions(const Numbers& line, const char* op)
{
    if (std::ranges::any_of(line, [](const Number& x) { return isComplex(x.dtype) || std::isnan(x.real); }))
        return std::nullopt;
    std::vector<std::int64_t> positions(line.size());
    std::iota(positions.begin(), positions.end(), 0);
    std::stable_sort(positions.begin(), positions.end(),
                     [&](std::int64_t a, std::int64_t b) { return foldComparison(op, line[a], line[b]) == true; });
    return positions;
}

std::optional<Number> reduceLine(std::string_view name, Numbers line)
{
    if (name == "sum" || name == "prod")
        return total(name == "sum" ? "+" : "*", line);
    if (name == "any" || name == "all")
        return Number::ofBool(name == "any" ? std::ranges::any_of(line, &Number::isTrue)
                                            : std::ranges::all_of(line, &Number::isTrue));
    if (name == "mean") {
        const auto sum = total("+", line);
        return sum ? foldBinary("/", *sum, Number::ofInteger(std::ssize(line))) : std::nullopt;
    }
    if (name == "linalg.norm") {
        double squares = 0;
        for (const Number& x : line)
            squares += std::norm(x.toComplex());
        return convertNumber(Number::ofFloat(std::sqrt(squares)),
                             line[0].isWhole() ? DType::F64 : partType(line[0].dtype));
    }
    const auto positions = sortedPositions(line, name.ends_with("min") ? "<" : ">");
    if (!positions)
        return std::nullopt;
    return name.starts_with("arg") ? Number::ofInteger(positions->front()) : line[positions->front()];
}

std::optional<Numbers> transformLine(std::string_view name, const Numbers& line)
{
    if (name.starts_with("cum"))
        return accumulate(name == "cumsum" ? "+" : "*", line, summedType(line[0].dtype));
    const auto positions = sortedPositions(line, "<");
    if (!positions)
        return std::nullopt;
    Numbers sorted;
    for (const std::int64_t position : *positions) {
        // NumPy's order for equal elements depends on the processor.
        if (name == "argsort" && !sorted.empty() &&
            line[position] == line[static_cast<std::size_t>(sorted.back().integer)])
            return std::nullopt;
        sorted.push_back(name == "sort" ? line[position] : Number::ofInteger(position));
    }
    return sorted;
}

Value mapLines(std::string_view name, const ConstantArray& array, std::size_t axis, bool reduces)
{
    const std::int64_t length = array.shape[axis];
    const std::int64_t stride = denseLayout(array.shape, Order::C).strides[axis];
    const std::int64_t lines = std::ssize(array.elements) / length;
    Numbers results(reduces ? lines : lines * length);
    for (std::int64_t index = 0; index < lines; ++index) {
        const std::int64_t first = index / stride * stride * length + index % stride;
        Numbers line(length);
        for (std::int64_t i = 0; i < length; ++i)
            line[i] = array.elements[first + i * stride];
        if (reduces) {
            const auto reduced = reduceLine(name, std::move(line));
            if (!reduced)
                return {};
            results[index] = *reduced;
            continue;
        }
        const auto transformed = transformLine(name, line);
        if (!transformed)
            return {};
        for (std::int64_t i = 0; i < length; ++i)
            results[first + i * stride] = (*transformed)[i];
    }
    Shape shape = array.shape;
    if (reduces)
        shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
    return finishArray(std::move(shape), std::move(results));
}
} // namespace

Value arrayBinary(std::string_view op, const Value& a, const Value& b)
{
    if (op == "@")
        return matrixProduct(a, b);
    return mapElements(std::array{a, b}, [op](std::span<const Number> x) { return foldOperator(op, x[0], x[1]); });
}

Value arrayUnary(std::string_view op, const Value& a)
{
    return mapElements({&a, 1}, [op](std::span<const Number> x) { return foldUnary(op, x[0]); });
}

std::optional<Value> callElementwise(std::string_view name, const Arguments& arguments)
{
    static const std::map<std::string_view, std::string_view> synonyms = {{"absolute", "abs"},
                                                                          {"conjugate", "conj"},
                                                                          {"around", "round"},
                                                                          {"remainder", "mod"},
                                                                          {"true_divide", "divide"}};
    if (const auto found = synonyms.find(name); found != synonyms.end())
        name = found->second;
    const std::vector<Value>& given = arguments.positional;
    const Number one = Number::ofInteger(1);
    const bool known = given.size() == 1   ? foldOne(name, one) || name == "angle"
                       : given.size() == 2 ? foldTwo(name, one, one).has_value()
                                           : given.size() == 3 && (name == "where" || name == "clip");
    if (!known || !arguments.keywords.empty())
        return std::nullopt;
    Value result = mapElements(given, [name](std::span<const Number> x) {
        return x.size() == 1 ? foldOne(name, x[0]) : x.size() == 2 ? foldTwo(name, x[0], x[1]) : foldThree(name, x);
    });
    return name == "real" || name == "imag" ? perhapsViewOf(given[0], std::move(result)) : result;
}

std::optional<Value> callAlongAxis(std::string_view name, const Arguments& arguments)
{
    if (name == "amin" || name == "amax")
        name.remove_prefix(1);
    const bool reduces =
        isOneOf(name, {"sum", "prod", "mean", "min", "max", "argmin", "argmax", "any", "all", "linalg.norm"});
    if (!reduces && !isOneOf(name, {"cumsum", "cumprod", "sort", "argsort"}))
        return std::nullopt;
    auto array = flatten(arguments.positional[0]);
    if (!array || array->elements.empty() || !onlyKeywords(arguments, {"axis"}) ||
        arguments.positional.size() > (name == "linalg.norm" ? 1 : 2))
        return Value{};
    const Value* given = arguments.find(1, "axis");
    const bool flat = given != nullptr ? given->is(Kind::None) : !name.ends_with("sort");
    if (flat)
        array->shape = {std::ssize(array->elements)};
    const auto axis = axisOf(flat || given == nullptr ? Value::ofInteger(-1) : *given, array->shape.size());
    return axis ? mapLines(name, *array, *axis, reduces) : Value{};
}

Value matrixProduct(const Value& a, const Value& b)
{
    const auto left = flatten(a);
    const auto right = flatten(b);
    const auto suits = [](const ConstantArray& x) {
        return !x.shape.empty() && x.shape.size() <= 2 && !x.elements.empty();
    };
    if (!left || !right || !suits(*left) || !suits(*right) || left->shape.back() != right->shape[0])
        return {};
    const std::int64_t inner = right->shape[0];
    const std::int64_t rows = std::ssize(left->elements) / inner;
    const std::int64_t columns = std::ssize(right->elements) / inner;
    if (rows * inner * columns > kMaxMultiplications)
        return Value::unknown(kTooCostly);
    Numbers sums(rows * columns);
    for (std::int64_t at = 0; at < rows * columns; ++at) {
        for (std::int64_t k = 0; k < inner; ++k) {
            auto term =
                foldBinary("*", left->elements[at / columns * inner + k], right->elements[k * columns + at % columns]);
            if (term && k > 0)
                term = foldBinary("+", sums[at], *term);
            if (!term)
                return {};
            sums[at] = *term;
        }
    }
    Shape shape(left->shape.begin(), left->shape.end() - 1);
    shape.insert(shape.end(), right->shape.begin() + 1, right->shape.end());
    return finishArray(std::move(shape), std::move(sums));
}
} // namespace ks::sema::host
