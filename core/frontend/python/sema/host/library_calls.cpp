// Builtins, `math` and type constructors, on constants.
#include "core/frontend/python/sema/body/meanings.h"
#include "core/frontend/python/sema/host/constants.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <sstream>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;

Value wholeOf(double value)
{
    return std::fabs(value) < 0x1p120 ? Value::ofInteger(static_cast<BigInt>(value)) : Value{};
}

Value callMath(std::string_view name, const std::vector<Value>& given)
{
    std::vector<double> reals;
    for (const Value& value : given) {
        if (!value.is(Kind::Number) || isComplex(value.number.dtype))
            return {};
        reals.push_back(value.number.toDouble());
    }
    const std::int64_t first = given.empty() ? -1 : given[0].integer().value_or(-1);
    const std::int64_t second = given.size() == 2 ? given[1].integer().value_or(-1) : -1;
    if ((name == "gcd" || name == "lcm") && first >= 0 && second >= 0 && (first > 0 || second > 0))
        return Value::ofInteger(name == "gcd" ? std::gcd(first, second)
                                              : BigInt{first} / std::gcd(first, second) * second);
    if (name == "isqrt" && first >= 0)
        return Value::ofInteger(static_cast<BigInt>(std::sqrt(static_cast<long double>(first))));
    if (name == "comb" && first >= 0 && first <= 120 && second >= 0) {
        BigInt ways = 1;
        for (std::int64_t k = 0; k < second && ways != 0; ++k)
            ways = ways * (first - k) / (k + 1);
        return Value::ofInteger(ways);
    }
    if (name == "factorial" && first >= 0 && first < 33) {
        BigInt product = 1;
        for (int factor = 2; factor <= first; ++factor)
            product *= factor;
        return Value::ofInteger(product);
    }
    const bool rounds = name == "floor" || name == "ceil" || name == "trunc";
    if (rounds && given.size() == 1 && given[0].number.isWhole())
        return Value::ofInteger(given[0].number.integer);
    const auto result = realFunction(name, reals);
    if (!result)
        return {};
    return rounds ? wholeOf(*result) : Value::of(Number::ofFloat(*result));
}

Value callComplexMath(std::string_view name, const Number& number)
{
    const auto result = complexFunction(name, number.toComplex());
    return result ? Value::of(Number::ofComplex(*result)) : Value{};
}

Value callOnNumber(std::string_view name, const Number& number)
{
    if (name == "bool")
        return Value::ofBool(number.isTrue());
    if (name == "complex")
        return Value::of(Number::ofComplex(number.toComplex()));
    if (isComplex(number.dtype))
        return name == "abs" ? Value::of(Number::ofFloat(std::abs(number.toComplex()))) : Value{};
    if (name == "abs")
        return unary(std::signbit(number.toDouble()) ? "-" : "+", Value::of(number));
    if (name == "float")
        return Value::of(Number::ofFloat(number.toDouble()));
    if (name != "int" && name != "round")
        return {};
    if (number.isWhole())
        return Value::ofInteger(number.integer);
    return wholeOf(name == "int" ? number.real : std::nearbyint(number.real));
}

Value callNumberMethod(const Value& number, std::string_view method, const std::vector<Value>& given)
{
    if (method == "astype")
        return given.size() == 1 ? callNumpy("array", {{number, given[0]}}) : Value{};
    if (method == "item")
        return Value::of(pythonNumber(number.number));
    int bits = 0;
    for (BigInt rest = number.number.integer; rest != 0; rest /= 2)
        ++bits;
    return number.number.isWhole() ? Value::ofInteger(bits) : Value{};
}

Value powerModulo(const std::vector<Value>& given)
{
    const auto start = given[0].integer();
    const auto modulus = given[2].integer();
    std::int64_t exponent = given[1].integer().value_or(-1);
    if (!start || !modulus || *modulus <= 0 || exponent < 0)
        return {};
    BigInt result = 1 % *modulus;
    for (BigInt base = (BigInt{*start} % *modulus + *modulus) % *modulus; exponent > 0;
         exponent /= 2, base = base * base % *modulus)
        result = exponent % 2 == 1 ? result * base % *modulus : result;
    return Value::ofInteger(result);
}

/// isinstance(type, numba.types.Float) and its like, by which an @overload chooses.
Value isOfNumbaClass(const Value& type, const Value& wanted)
{
    if (wanted.is(Kind::Tuple)) {
        Value answers = Value::tuple({});
        for (const Value& each : wanted.items)
            answers.items.add(isOfNumbaClass(type, each));
        return callOnIterables("any", {answers});
    }
    const auto element = type.elementType();
    const DType dtype = element ? element->dtype : DType::Record;
    const bool isTuple = !type.type && !type.items.empty();
    const std::map<std::string_view, bool> classes = {{"numba.Array", type.type && !element},
                                                      {"numba.Boolean", dtype == DType::Bool},
                                                      {"numba.Integer", isInteger(dtype)},
                                                      {"numba.Float", isFloat(dtype)},
                                                      {"numba.Complex", isComplex(dtype)},
                                                      {"numba.Number", dtype != DType::Record && dtype != DType::Bool},
                                                      {"numba.Record", element && dtype == DType::Record},
                                                      {"numba.BaseTuple", isTuple},
                                                      {"numba.NoneType", !type.type && !isTuple}};
    const auto found = classes.find(wanted.text);
    return found != classes.end() ? Value::ofBool(found->second) : Value{};
}

Value callBuiltin(std::string_view name, const std::vector<Value>& given)
{
    if (name == "cuda.is_available" || name == "cupy.cuda.is_available" || name == "cupy.is_available")
        return Value::ofBool(true); // Or the file's kernels would not run.
    if (given.empty())
        return name == "list" ? listOf({}) : Value{};
    const Value& first = given[0];
    if (name == "range" && given.size() <= 3)
        return Value::object("range",
                             {given.size() == 1 ? Value::ofInteger(0) : first, given[given.size() == 1 ? 0 : 1],
                              given.size() == 3 ? given[2] : Value::ofInteger(1)});
    if (name == "isinstance" && given.size() == 2 && first.is(Kind::Type))
        return isOfNumbaClass(first, given[1]);
    if (name == "str" && toText(first))
        return Value::ofText(*toText(first));
    if (Value read = first.is(Kind::Text) ? callOnText(name, given) : Value{}; !read.is(Kind::Unknown))
        return read;
    if (name == "abs" && first.is(Kind::Array))
        return callNumpy(name, {given});
    if (!first.is(Kind::Number))
        return callOnIterables(name, given);
    if (given.size() == 1)
        return callOnNumber(name, first.number);
    if (name == "min" || name == "max")
        return foldItems(name, given);
    if (name == "pow" && given.size() == 3)
        return powerModulo(given);
    if (given.size() != 2 || !given[1].is(Kind::Number))
        return {};
    if (name == "complex" && !isComplex(first.number.dtype) && !isComplex(given[1].number.dtype))
        return Value::of(Number::ofComplex({first.number.toDouble(), given[1].number.toDouble()}));
    if (const auto digits = given[1].integer(); name == "round" && first.number.python && digits >= 0 && digits < 100) {
        const auto text =
            first.number.isWhole() ? std::nullopt : formatValue(first, ":." + std::to_string(*digits) + "f");
        return text ? callOnText("float", {Value::ofText(*text)}) : Value{};
    }
    if (name == "divmod")
        return Value::tuple({binary("//", first, given[1]), binary("%", first, given[1])});
    return name == "pow" ? binary("**", first, given[1]) : Value{};
}

Value callNumbaType(std::string_view name, const Arguments& arguments)
{
    const std::vector<Value>& given = arguments.positional;
    if (given.empty())
        return {};
    if (name == "from_dtype" && given[0].elementType())
        return Value::ofType(DeclaredType{.element = *given[0].elementType()});
    if (name == "CPointer" && given[0].elementType())
        return Value::ofType(DeclaredType{*given[0].elementType(), 1, Order::C});
    if (name == "Tuple" && given[0].is(Kind::Tuple))
        return {.kind = Kind::Type, .items = given[0].items};
    const Value* count = arguments.find(1, name == "Array" ? "ndim" : "count");
    const std::int64_t number = count != nullptr ? count->integer().value_or(-1) : -1;
    if (number < 0 || number > 64 || !given[0].is(Kind::Type))
        return {};
    if (name == "UniTuple")
        return {.kind = Kind::Type, .items = std::vector(number, given[0])};
    const Value* layout = arguments.find(2, "layout");
    if (name != "Array" || layout == nullptr || !given[0].elementType())
        return {};
    DeclaredType type{*given[0].elementType(), static_cast<int>(number)};
    if (layout->text != "A")
        type.order = layout->text == "F" ? Order::F : Order::C;
    return Value::ofType(type);
}

/// `float32(0.5)` converts; `float32(int32, int32)` is a signature.
Value callType(const Value& type, const std::vector<Value>& given)
{
    if (std::all_of(given.begin(), given.end(), [](const Value& value) { return value.is(Kind::Type); })) {
        Value signature{.kind = Kind::Signature, .items = {type}};
        signature.items.addAll(given);
        return signature;
    }
    const auto element = type.elementType();
    const Value operand = given[0].is(Kind::Text) ? callBuiltin("float", given) : given[0];
    if (element && given.size() == 1 && (operand.is(Kind::Tuple) || operand.is(Kind::Array)))
        return callNumpy("array", {{operand, type}});
    if (!element || given.size() != 1 || !operand.is(Kind::Number))
        return operand.is(Kind::Unknown) ? operand : Value{};
    const auto converted = convertNumber(operand.number, element->dtype);
    return converted ? Value::of(*converted) : Value{};
}

/// Its items are the defaults of the last fields.
Value namedTupleClass(const Arguments& arguments)
{
    const std::vector<Value>& given = arguments.positional;
    if (given.size() != 2)
        return {};
    std::vector<std::string> names;
    std::string spaced = given[1].is(Kind::Text) ? given[1].text : "";
    std::replace(spaced.begin(), spaced.end(), ',', ' ');
    std::istringstream words(spaced);
    for (std::string word; words >> word;)
        names.push_back(word);
    for (const Value& item : given[1].items)
        names.push_back(item.text);
    Value result = Value::object("namedtuple");
    if (const Value* defaults = arguments.find("defaults"))
        result.items = iterate(*defaults).value_or(std::vector<Value>{});
    result.fieldNames = std::make_shared<std::vector<std::string>>(std::move(names));
    return result;
}

Value makeNamedTuple(const Value& tupleClass, const Arguments& arguments)
{
    Value result{.kind = Kind::Tuple, .fieldNames = tupleClass.fieldNames};
    for (const std::string& name : *tupleClass.fieldNames) {
        const Value* item = arguments.find(result.items.size(), name);
        const std::size_t left = tupleClass.fieldNames->size() - result.items.size();
        if (item == nullptr && left > tupleClass.items.size())
            return {};
        result.items.add(item != nullptr ? *item : tupleClass.items[tupleClass.items.size() - left]);
    }
    return result;
}
} // namespace

std::optional<double> realFunction(std::string_view name, const std::vector<double>& arguments)
{
    using Unary = double (*)(double);
    using Binary = double (*)(double, double);
    static const std::map<std::string_view, Unary> unaries = {
        {"sin", std::sin},
        {"cos", std::cos},
        {"tan", std::tan},
        {"asin", std::asin},
        {"acos", std::acos},
        {"atan", std::atan},
        {"sinh", std::sinh},
        {"cosh", std::cosh},
        {"tanh", std::tanh},
        {"asinh", std::asinh},
        {"acosh", std::acosh},
        {"atanh", std::atanh},
        {"exp", std::exp},
        {"exp2", std::exp2},
        {"expm1", std::expm1},
        {"log", std::log},
        {"log2", std::log2},
        {"log10", std::log10},
        {"log1p", std::log1p},
        {"sqrt", std::sqrt},
        {"cbrt", std::cbrt},
        {"erf", std::erf},
        {"erfc", std::erfc},
        {"gamma", std::tgamma},
        {"floor", std::floor},
        {"ceil", std::ceil},
        {"trunc", std::trunc},
        {"rint", std::nearbyint},
        {"fabs", std::fabs},
        {"lgamma",
         [](double x) {
             int sign = 0;
             return lgamma_r(x, &sign);
         }},
        {"degrees", [](double x) { return x * (180 / std::numbers::pi); }},
        {"radians", [](double x) { return x * (std::numbers::pi / 180); }}};
    static const std::map<std::string_view, Binary> binaries = {
        {"pow", std::pow},
        {"power", std::pow},
        {"atan2", std::atan2},
        {"hypot", std::hypot},
        {"fmod", std::fmod},
        {"copysign", std::copysign},
        {"log", [](double x, double base) { return std::log(x) / std::log(base); }}};
    std::string spelling(name == "deg2rad" ? "radians" : name == "rad2deg" ? "degrees" : name);
    if (name.starts_with("arc"))
        spelling.erase(1, 2);
    if (const auto found = unaries.find(spelling); found != unaries.end() && arguments.size() == 1)
        return found->second(arguments[0]);
    if (const auto found = binaries.find(spelling); found != binaries.end() && arguments.size() == 2)
        return found->second(arguments[0], arguments[1]);
    return std::nullopt;
}

std::optional<std::complex<double>> complexFunction(std::string_view name, std::complex<double> z)
{
    if (name == "exp" || name == "log")
        return name == "exp" ? std::exp(z) : std::log(z);
    if (name == "sin" || name == "cos")
        return name == "sin" ? std::sin(z) : std::cos(z);
    if (name == "sqrt" || name == "conj")
        return name == "sqrt" ? std::sqrt(z) : std::conj(z);
    return std::nullopt;
}

Value call(const Value& callee, const Arguments& arguments)
{
    const std::vector<Value>& given = arguments.positional;
    if (callee.is(Kind::Type))
        return callType(callee, given);
    if (callee.isObject("namedtuple"))
        return makeNamedTuple(callee, arguments);
    if (!callee.is(Kind::Symbol))
        return callee.is(Kind::Unknown) ? callee : Value{};
    const std::string_view path = callee.text;
    const bool isMethod = path.starts_with('.') && !callee.items.empty(); // A relative import starts with a dot too.
    Value result;
    if (isMethod && callee.items[0].is(Kind::Text))
        result = callTextMethod(callee.items[0].text, path.substr(1), arguments);
    else if (isMethod && callee.items[0].is(Kind::Array))
        result = callArrayMethod(callee.items[0], path.substr(1), arguments);
    else if (isMethod && callee.items[0].is(Kind::Number))
        result = callNumberMethod(callee.items[0], path.substr(1), given);
    else if (isMethod)
        result = callContainerMethod(callee.items[0], path.substr(1), arguments);
    else if (path == "np.timedelta64" || path == "np.datetime64")
        result = timeOf(path == "np.datetime64", given);
    else if (path == "cffi.FFI")
        result = Value::symbol("cffi");
    else if (path == "cuda.CUSource" && !given.empty() && given[0].is(Kind::Text))
        result = Value::object("source", {given[0]});
    else if (isOneOf(path,
                     {"cuda.to_device", "cupy.asarray", "cupy.array"})) // A kernel reads it as it reads any table.
        result = callNumpy("array", arguments);
    else if (path.starts_with("np.") || path == "cupy.dtype" || path == "cupy.finfo" || path == "cupy.iinfo")
        result = callNumpy(path.substr(path.find('.') + 1), arguments);
    else if (path.starts_with("numba."))
        result = callNumbaType(path.substr(6), arguments);
    else if (path == "collections.namedtuple")
        result = namedTupleClass(arguments);
    else if (path == "dict")
        result = makeDict(arguments);
    else if (path == "sorted")
        result = sortedItems(arguments);
    else if (path.starts_with("cmath.") && given.size() == 1 && given[0].is(Kind::Number))
        result = callComplexMath(path.substr(6), given[0].number);
    else if (arguments.keywords.empty())
        result = path.starts_with("math.") && path != "math.prod" ? callMath(path.substr(5), given)
                                                                  : callBuiltin(path, given);
    if (result.is(Kind::Unknown) && result.text.empty()) {
        const auto cause = std::ranges::find_if(given, passesLimit);
        result.text = cause != given.end() ? cause->text : "it comes from calling " + callee.text;
    }
    return result;
}
} // namespace ks::sema::host
