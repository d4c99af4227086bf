#include "core/codegen/code.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace ks::codegen {
namespace {
template <class Number, class... Format>
std::string digits(Number value, Format... format)
{
    std::array<char, 40> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, format...).ptr};
}

Code suffixedLiteral(std::int64_t value, DType dtype)
{
    const std::string_view suffix = dtype == DType::U32   ? "u"
                                    : dtype == DType::I64 ? "ll"
                                    : dtype == DType::U64 ? "ull"
                                                          : "";
    Code code{.dtype = dtype, .nonNegative = value >= 0 || isUnsigned(dtype), .integer = value};
    const auto bits = static_cast<std::uint64_t>(value);
    const std::int64_t least =
        dtype == DType::I32 ? std::numeric_limits<std::int32_t>::min() : std::numeric_limits<std::int64_t>::min();
    const bool mask = bits >= 0xffff && (bits & (bits + 1)) == 0;
    if (code.nonNegative && (mask || (dtype == DType::U64 && bits >> 56 != 0))) {
        code.text = concat("0x", digits(bits, 16), suffix);
    } else if (value == least) { // Its magnitude is no literal of the type.
        code.text = concat("(", digits(value + 1), suffix, " - 1)");
    } else {
        code.text = concat(digits(value), suffix);
        code.precedence = value < 0 ? Precedence::Unary : Precedence::Postfix;
    }
    return code;
}
} // namespace

std::string operandText(const Code& code, Precedence needed)
{
    return code.precedence < needed ? concat("(", code.text, ")") : code.text;
}

Code infix(const Code& a, std::string_view op, const Code& b, Precedence precedence, DType dtype)
{
    Precedence left = precedence;
    auto right = static_cast<Precedence>(static_cast<int>(precedence) + 1);
    if (precedence == Precedence::Bits) {
        left = right = Precedence::Unary;
    } else if (precedence == Precedence::Comparison) {
        left = right = Precedence::Sum;
    } else if (precedence <= Precedence::And) {
        const auto side = [precedence](const Code& code) {
            return code.precedence == precedence         ? precedence
                   : code.precedence == Precedence::Bits ? Precedence::Unary
                                                         : Precedence::Comparison;
        };
        left = side(a);
        right = side(b);
    }
    return {concat(operandText(a, left), " ", op, " ", operandText(b, right)), precedence, dtype};
}

Code prefix(std::string_view op, const Code& a, DType dtype)
{
    if (op == "&" && a.precedence == Precedence::Unary && a.text[0] == '*')
        return {a.text.substr(1), Precedence::Unary};
    const bool wouldFuse = op == "-" && a.text[0] == '-';
    return {concat(op, operandText(a, wouldFuse ? Precedence::Postfix : Precedence::Unary)), Precedence::Unary, dtype};
}

Code postfix(const Code& a, std::string_view suffix, DType dtype)
{
    return {concat(operandText(a, Precedence::Postfix), suffix), Precedence::Postfix, dtype};
}

Code call(std::string_view function, std::string_view arguments, DType dtype)
{
    return {concat(function, "(", arguments, ")"), Precedence::Postfix, dtype};
}

std::string_view scalarTypeName(DType dtype)
{
    return traitsOf(dtype).cuda;
}

DType promoted(DType dtype)
{
    return higherRanked(dtype, DType::I32);
}

DType commonType(DType a, DType b)
{
    return promoted(higherRanked(a, b));
}

Code integerLiteral(std::int64_t value, DType dtype)
{
    const bool fits = value == static_cast<std::int32_t>(value) && (value >= 0 || dtype != DType::U64);
    return suffixedLiteral(value, fits ? DType::I32 : dtype);
}

Code realLiteral(double value, DType dtype)
{
    const bool single = dtype == DType::F32;
    const bool plain = value == 0 || (std::fabs(value) >= 1e-4 && std::fabs(value) < 1e7);
    const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
    std::string text = single ? digits(static_cast<float>(value), format) : digits(value, format);
    if (plain && text.find('.') == std::string::npos)
        text += ".0";
    if (single)
        text += 'f';
    return {text, std::signbit(value) ? Precedence::Unary : Precedence::Postfix, dtype};
}

Code converted(Code code, DType dtype)
{
    if (code.dtype == dtype)
        return code;
    const bool keepsSign = code.nonNegative || isSigned(dtype);
    if (code.integer && !code.named && keepsSign && !ranksBelow(dtype, code.dtype) && isWordInteger(dtype))
        return suffixedLiteral(*code.integer, dtype);
    if (isComplex(dtype))
        return call(scalarTypeName(dtype), code.text, dtype);
    Code result = prefix(concat("(", scalarTypeName(dtype), ")"), code, dtype);
    result.nonNegative = isUnsigned(dtype);
    return result;
}
} // namespace ks::codegen
