#include "core/frontend/python/sema/number.h"

#include "core/ir/build.h"

#include <cmath>
#include <fmt/format.h>

namespace ks::sema {
namespace {
constexpr BigInt kBigLimit = BigInt{1} << 126;

std::optional<BigInt> checkedProduct(BigInt a, BigInt b)
{
    if (std::fabs(static_cast<double>(a) * static_cast<double>(b)) >= static_cast<double>(kBigLimit))
        return std::nullopt;
    return a * b;
}

std::optional<BigInt> wholePower(BigInt base, BigInt exponent)
{
    if (base >= -1 && base <= 1)
        return exponent == 0 ? 1 : (exponent % 2 == 0 ? base * base : base);
    std::optional<BigInt> result = 1;
    for (; result && exponent > 0; --exponent)
        result = checkedProduct(*result, base);
    return result;
}

std::optional<BigInt> foldWhole(std::string_view op, BigInt a, BigInt b)
{
    if (op == "+" || op == "-") {
        const BigInt sum = op == "+" ? a + b : a - b;
        return sum > -kBigLimit && sum < kBigLimit ? std::optional(sum) : std::nullopt;
    }
    if (op == "*")
        return checkedProduct(a, b);
    if (op == "**")
        return wholePower(a, b);
    if (op == "&" || op == "|" || op == "^")
        return op == "&" ? a & b : op == "|" ? a | b : a ^ b;
    if (op == "<<")
        return b < 0 || b > 125 ? std::nullopt : checkedProduct(a, BigInt{1} << static_cast<int>(b));
    if (op == ">>")
        return b < 0 ? std::nullopt : std::optional(a >> static_cast<int>(std::min<BigInt>(b, 127)));
    if (b == 0 || (op != "//" && op != "%"))
        return std::nullopt;
    const BigInt quotient = a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    return op == "//" ? quotient : a - quotient * b;
}

template <class T>
std::optional<T> foldField(std::string_view op, T a, T b)
{
    if (op == "+" || op == "-" || op == "*")
        return op == "+" ? a + b : op == "-" ? a - b : a * b;
    if (op == "/" && b != T{})
        return a / b;
    return op == "**" ? std::optional<T>(std::pow(a, b)) : std::nullopt;
}

std::optional<double> foldReal(std::string_view op, double a, double b)
{
    if (op != "//" && op != "%")
        return foldField(op, a, b);
    if (b == 0)
        return std::nullopt;
    const double remainder = std::fmod(a, b);
    const bool wraps = remainder != 0 && (remainder < 0) != (b < 0);
    if (op == "%")
        return wraps ? remainder + b : remainder == 0 ? std::copysign(0.0, b) : remainder;
    const double quotient = std::round((a - remainder) / b) - (wraps ? 1 : 0);
    return quotient == 0 ? std::copysign(0.0, a / b) : quotient;
}

std::optional<std::complex<double>> foldComplex(std::string_view op, std::complex<double> a, std::complex<double> b)
{
    if (op != "**")
        return foldField(op, a, b);
    if (a == 0.0 && (b.real() < 0 || b.imag() != 0))
        return std::nullopt;
    if (b != std::trunc(b.real()) || std::fabs(b.real()) >= 100)
        return std::pow(a, b);
    // Python and NumPy multiply small whole powers out, so that 1j ** 2 is exactly -1.
    std::complex<double> power = 1;
    for (int rest = static_cast<int>(std::fabs(b.real())); rest > 0; rest /= 2, a *= a) {
        if (rest % 2 != 0)
            power *= a;
    }
    return b.real() < 0 ? 1.0 / power : power;
}

std::optional<Number> foldPython(std::string_view op, const Number& a, const Number& b)
{
    if (a.isWhole() && b.isWhole() && op != "/" && (op != "**" || b.integer >= 0)) {
        const std::optional<BigInt> result = foldWhole(op, a.integer, b.integer);
        if (!result)
            return std::nullopt;
        const bool logical = a.dtype == DType::Bool && b.dtype == DType::Bool && (op == "&" || op == "|" || op == "^");
        return logical ? Number::ofBool(*result != 0) : Number::ofInteger(*result);
    }
    // Of a negative number, Python's root is complex and NumPy's is NaN.
    const bool leavesReals = op == "**" && a.python && a.toDouble() < 0 && std::isfinite(a.real) &&
                             std::isfinite(b.real) && b.real != std::trunc(b.real);
    if (isComplex(a.dtype) || isComplex(b.dtype) || leavesReals) {
        const auto result = foldComplex(op, a.toComplex(), b.toComplex());
        return result ? std::optional(Number::ofComplex(*result)) : std::nullopt;
    }
    const auto result = foldReal(op, a.toDouble(), b.toDouble());
    return result ? std::optional(Number::ofFloat(*result)) : std::nullopt;
}

int numberFamily(DType dtype)
{
    return dtype == DType::Bool ? 0 : isInteger(dtype) ? 1 : isFloat(dtype) ? 2 : 3;
}

/// A Python number takes a NumPy scalar's dtype unless it is of a higher family.
DType weakPromotion(const Number& a, const Number& b)
{
    if (a.dtype == b.dtype)
        return a.dtype;
    if (a.python == b.python)
        return promoteTypes(a.dtype, b.dtype);
    const DType weak = a.python ? a.dtype : b.dtype;
    const DType strong = a.python ? b.dtype : a.dtype;
    if (numberFamily(weak) <= numberFamily(strong))
        return strong;
    return isFloat(strong) ? promoteTypes(strong, DType::C64) : weak;
}
} // namespace

bool fitsIn(BigInt value, DType dtype)
{
    const int bits = dtype == DType::Bool ? 1 : 8 * sizeOf(dtype);
    if (isSigned(dtype))
        return value >= -(BigInt{1} << (bits - 1)) && value < BigInt{1} << (bits - 1);
    return value >= 0 && value < BigInt{1} << bits;
}

std::optional<Number> parseInteger(std::string_view digits)
{
    if (digits.size() > 37)
        return std::nullopt;
    BigInt value = 0;
    for (const char digit : digits)
        value = value * 10 + (digit - '0');
    return Number::ofInteger(value);
}

Number numberOf(const ir::Expr& constant)
{
    const DType dtype = constant.type.dtype;
    const std::int64_t bits = constant.value.integer;
    return {dtype, false, dtype == DType::U64 ? BigInt{static_cast<std::uint64_t>(bits)} : BigInt{bits},
            constant.value.real, constant.value.imag};
}

std::optional<Number> convertNumber(const Number& number, DType dtype)
{
    // Tables convert each element after each operation, so the usual types do not go through the IR.
    if ((dtype == DType::F64 || dtype == DType::F32) && !isComplex(number.dtype)) {
        const double real = dtype == DType::F32 ? static_cast<float>(number.toDouble()) : number.toDouble();
        return Number{.dtype = dtype, .python = false, .real = real};
    }
    if (isInteger(dtype) && number.isWhole() && fitsIn(number.integer, dtype))
        return Number{.dtype = dtype, .python = false, .integer = number.integer};
    if (dtype == DType::Bool)
        return numberOf(ir::boolean(number.isTrue()));
    if (dtype == DType::Record || (isComplex(number.dtype) && !isComplex(dtype)))
        return std::nullopt;
    if (isInteger(dtype)) {
        if (!number.isWhole() && !(std::fabs(number.real) < 0x1p64))
            return std::nullopt;
        const BigInt whole = number.isWhole() ? number.integer : static_cast<BigInt>(number.real);
        return numberOf(ir::integer(static_cast<std::int64_t>(whole), dtype));
    }
    const ir::Expr wide{.type = ir::Type::scalar(DType::C128), .value = {0, number.toDouble(), number.imag}};
    return numberOf(ir::cast(wide, dtype));
}

std::string numberText(const Number& number)
{
    if (number.dtype == DType::Bool)
        return number.isTrue() ? "True" : "False";
    if (number.isWhole())
        return fmt::format("{}", number.integer);
    if (isComplex(number.dtype))
        return fmt::format("({}{:+}j)", number.real, number.imag);
    std::string text = number.dtype == DType::F64 ? fmt::format("{}", number.real)
                                                  : fmt::format("{}", static_cast<float>(number.real));
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::optional<Number> foldBinary(std::string_view op, const Number& a, const Number& b)
{
    if (a.python && b.python)
        return foldPython(op, a, b);
    DType dtype = weakPromotion(a, b);
    if (op == "/" && isWhole(dtype))
        dtype = DType::F64;
    if (dtype == DType::Bool && (op == "**" || op == "//" || op == "%" || op == "<<" || op == ">>"))
        dtype = DType::I8;
    const auto left = convertNumber(a, dtype);
    const auto right = convertNumber(b, dtype);
    const auto result = left && right ? foldPython(op, *left, *right) : std::nullopt;
    return result ? convertNumber(*result, dtype) : std::nullopt;
}

std::optional<Number> foldUnary(std::string_view op, const Number& a)
{
    if (op == "not")
        return Number::ofBool(!a.isTrue());
    if (op == "~" && !a.isWhole())
        return std::nullopt;
    if (op == "~" && a.dtype == DType::Bool && !a.python)
        return convertNumber(Number::ofBool(!a.isTrue()), DType::Bool);
    Number result = a.isWhole() ? Number::ofInteger(op == "~" ? ~a.integer : op == "-" ? -a.integer : a.integer) : a;
    if (op == "-" && !a.isWhole()) {
        result.real = -a.real;
        result.imag = isComplex(a.dtype) ? -a.imag : 0;
    }
    return a.python ? result : convertNumber(result, a.dtype);
}

std::optional<bool> foldComparison(std::string_view op, const Number& a, const Number& b)
{
    const bool whole = a.isWhole() && b.isWhole();
    const bool equal = whole ? a.integer == b.integer : a.toComplex() == b.toComplex();
    if (op == "==" || op == "!=")
        return equal == (op == "==");
    if (isComplex(a.dtype) || isComplex(b.dtype) || (op[0] != '<' && op[0] != '>'))
        return std::nullopt;
    const Number& low = op[0] == '<' ? a : b;
    const Number& high = op[0] == '<' ? b : a;
    return (whole ? low.integer < high.integer : low.toDouble() < high.toDouble()) || (op.size() == 2 && equal);
}

std::optional<bool> foldWeakComparison(std::string_view op, const Number& a, const Number& b)
{
    const auto rounded = [](const Number& x, const Number& other) {
        return x.python && !other.python && !other.isWhole() ? convertNumber(x, weakPromotion(x, other)).value_or(x)
                                                             : x;
    };
    return foldComparison(op, rounded(a, b), rounded(b, a));
}
} // namespace ks::sema
