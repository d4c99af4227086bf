#include "core/data/number.h"

#include "core/data/text.h"
#include "core/model/half.h"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstring>
#include <fmt/format.h>
#include <limits>

namespace ks::data {
namespace {
template <class T>
T loadAs(const std::byte* at)
{
    T value;
    std::memcpy(&value, at, sizeof value);
    return value;
}

template <class T>
void storeAs(std::byte* at, T value)
{
    std::memcpy(at, &value, sizeof value);
}

Number unsignedNumber(std::uint64_t value)
{
    return {Number::Kind::Unsigned, value, static_cast<double>(value)};
}

/// The integers of `dtype` are those in [first, second).
std::pair<double, double> integerRange(DType dtype)
{
    const double count = std::ldexp(1.0, 8 * sizeOf(dtype));
    return isSigned(dtype) ? std::pair(-count / 2, count / 2) : std::pair(0.0, count);
}

std::uint64_t largestInteger(DType dtype)
{
    return UINT64_MAX >> (64 - 8 * sizeOf(dtype) + (isSigned(dtype) ? 1 : 0));
}

std::uint64_t saturate(double value, DType dtype)
{
    const auto [least, limit] = integerRange(dtype);
    if (std::isnan(value))
        return 0;
    if (value >= limit)
        return largestInteger(dtype);
    value = std::max(value, least);
    return value < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value)) : static_cast<std::uint64_t>(value);
}

/// A 64-bit integer must not be rounded twice.
float toFloat(const Number& number)
{
    if (!number.isExact())
        return static_cast<float>(number.real);
    return number.isNegativeInteger() ? static_cast<float>(static_cast<std::int64_t>(number.bits))
                                      : static_cast<float>(number.bits);
}

/// Takes a sign off the front, the typographic minus included. True if it was a minus.
bool takeSign(std::string_view& text)
{
    constexpr std::string_view kTypographicMinus = "\xE2\x88\x92";
    const bool typographic = text.starts_with(kTypographicMinus);
    const bool negative = typographic || text.starts_with('-');
    text.remove_prefix(typographic ? kTypographicMinus.size() : negative || text.starts_with('+') ? 1 : 0);
    return negative;
}

std::optional<Number> parseWhole(std::string_view digits, bool negative)
{
    const int marker = digits.size() > 2 && digits[0] == '0' ? digits[1] | 0x20 : 0;
    const int base = marker == 'x' ? 16 : marker == 'o' ? 8 : marker == 'b' ? 2 : 10;
    const char* end = digits.data() + digits.size();
    std::uint64_t value = 0;
    const auto [stop, error] = std::from_chars(digits.data() + (base == 10 ? 0 : 2), end, value, base);
    if (error != std::errc() || stop != end || (negative && value > std::uint64_t{1} << 63))
        return std::nullopt;
    const double magnitude = static_cast<double>(value);
    if (negative)
        return Number{Number::Kind::Signed, 0 - value, -magnitude};
    return Number{value > INT64_MAX ? Number::Kind::Unsigned : Number::Kind::Signed, value, magnitude};
}

std::optional<Number> parseReal(std::string_view text)
{
    const bool negative = takeSign(text);
    if (text.empty() || text[0] == '-' || text.back() == ')')
        return std::nullopt;
    if (const std::optional<Number> whole = parseWhole(text, negative))
        return whole;
    double value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (stop != end)
        return std::nullopt;
    if (error == std::errc::result_out_of_range) {
        static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
        value = strtod_l(std::string(text).c_str(), nullptr, plain);
    }
    return Number{.real = negative ? -value : value};
}

/// `text` has lost its final 'j'.
std::optional<Number> parseComplex(std::string_view text)
{
    std::size_t split = text.find_last_of("+-");
    if (split != std::string_view::npos && split > 0 && (text[split - 1] | 0x20) == 'e')
        split = text.find_last_of("+-", split - 1);
    split = split == std::string_view::npos ? 0 : split;
    const std::optional<Number> real = split == 0 ? Number() : parseReal(trim(text.substr(0, split)));
    std::string_view rest = text.substr(split);
    const bool negative = takeSign(rest);
    const std::optional<Number> imag = parseReal(trim(rest));
    if (!real || !imag)
        return std::nullopt;
    return Number{Number::Kind::Complex, 0, real->real, negative ? -imag->real : imag->real};
}

/// Drops Python's underscores and turns Fortran's exponent letter into 'e'; both only follow a digit.
std::string plainNotation(std::string_view text)
{
    const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
    std::string plain;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool afterDigit = i > 0 && (isDigit(text[i - 1]) || text[i - 1] == '.');
        if (afterDigit && (text[i] | 0x20) == 'd')
            plain += 'e';
        else if (!afterDigit || text[i] != '_' || i + 1 == text.size() || !isDigit(text[i + 1]))
            plain += text[i];
    }
    return plain;
}

std::string floatText(const std::byte* at, DType dtype)
{
    const double value = loadNumber(at, dtype).real;
    if (std::isnan(value))
        return "nan";
    if (!isNarrowFloat(dtype))
        return dtype == DType::F32 ? fmt::format("{}", loadAs<float>(at)) : fmt::format("{}", value);
    for (int digits = 1; digits <= 5; ++digits) {
        const double rounded = parseReal(fmt::format("{:.{}e}", value, digits - 1)).value_or(Number()).real;
        if (narrowToFloat(doubleToNarrow(rounded, dtype), dtype) == value)
            return fmt::format("{}", rounded);
    }
    return fmt::format("{}", value);
}
} // namespace

Number loadNumber(const std::byte* at, DType dtype)
{
    switch (dtype) {
    case DType::Bool: return *at == std::byte{0} ? Number{Number::Kind::Bool} : Number{Number::Kind::Bool, 1, 1};
    case DType::I8: return Number::ofInteger(loadAs<std::int8_t>(at));
    case DType::I16: return Number::ofInteger(loadAs<std::int16_t>(at));
    case DType::I32: return Number::ofInteger(loadAs<std::int32_t>(at));
    case DType::I64: return Number::ofInteger(loadAs<std::int64_t>(at));
    case DType::U8: return unsignedNumber(loadAs<std::uint8_t>(at));
    case DType::U16: return unsignedNumber(loadAs<std::uint16_t>(at));
    case DType::U32: return unsignedNumber(loadAs<std::uint32_t>(at));
    case DType::U64: return unsignedNumber(loadAs<std::uint64_t>(at));
    case DType::F32: return {.real = loadAs<float>(at)};
    case DType::F64: return {.real = loadAs<double>(at)};
    case DType::C64: return {Number::Kind::Complex, 0, loadAs<float>(at), loadAs<float>(at + 4)};
    case DType::C128: return {Number::Kind::Complex, 0, loadAs<double>(at), loadAs<double>(at + 8)};
    case DType::Record: return {.real = std::numeric_limits<double>::quiet_NaN()};
    default:
        return {.real =
                    narrowToFloat(sizeOf(dtype) == 1 ? loadAs<std::uint8_t>(at) : loadAs<std::uint16_t>(at), dtype)};
    }
}

void storeNumber(std::byte* at, DType dtype, const Number& number)
{
    switch (dtype) {
    case DType::Bool: return storeAs(at, number.real != 0 || number.imag != 0);
    case DType::C64: storeAs(at + 4, static_cast<float>(number.imag)); [[fallthrough]];
    case DType::F32: return storeAs(at, toFloat(number));
    case DType::C128: storeAs(at + 8, number.imag); [[fallthrough]];
    case DType::F64: return storeAs(at, number.real);
    default:
        const std::uint64_t bits = isNarrowFloat(dtype) ? doubleToNarrow(number.real, dtype)
                                   : number.isExact()   ? number.bits
                                                        : saturate(number.real, dtype);
        std::memcpy(at, &bits, std::min<std::size_t>(static_cast<std::size_t>(sizeOf(dtype)), sizeof bits));
    }
}

bool fitsIn(const Number& number, DType dtype)
{
    if (dtype == DType::Record || (number.imag != 0 && !isComplex(dtype)))
        return false;
    if (dtype == DType::Bool)
        return number.real == 0 || number.real == 1;
    if (isInteger(dtype)) {
        if (number.isExact() && !number.isNegativeInteger())
            return number.bits <= largestInteger(dtype);
        // An integer just below the least int64 arrives as a float that has been rounded up to it.
        const auto [least, limit] = integerRange(dtype);
        return number.real == std::trunc(number.real) && number.real >= least && number.real < limit &&
               (number.isExact() || number.real > -0x1p63);
    }
    // Halfway from the largest finite value to the next power of two, from where rounding gives infinity.
    const DTypeTraits& part = traitsOf(partType(dtype));
    const double largest = largestFinite(part.dtype);
    const double limit = largest + std::ldexp(1.0, std::ilogb(largest) - part.fractionBits - 1);
    const auto overflows = [limit](double value) { return std::isfinite(value) && std::fabs(value) >= limit; };
    return !overflows(number.real) && !overflows(number.imag);
}

DType naturalType(const Number& number)
{
    constexpr DType kTypes[] = {DType::Bool, DType::I64, DType::U64, DType::F64, DType::C128};
    return kTypes[static_cast<std::size_t>(number.kind)];
}

std::optional<Number> parseNumber(std::string_view text)
{
    text = trim(text);
    if (const std::optional<Number> real = parseReal(text))
        return real;
    if (text.starts_with('(') && text.ends_with(')'))
        text = trim(text.substr(1, text.size() - 2));
    const std::string plain = toLower(plainNotation(text));
    if (plain == "true" || plain == "false")
        return plain == "true" ? Number{Number::Kind::Bool, 1, 1} : Number{Number::Kind::Bool};
    if (plain.ends_with('j') || plain.ends_with('i'))
        return parseComplex(std::string_view(plain).substr(0, plain.size() - 1));
    return parseReal(plain);
}

std::optional<std::int64_t> parseInteger(std::string_view text)
{
    const auto whole = [](std::string_view digits) -> std::optional<std::int64_t> {
        const std::optional<Number> number = parseNumber(digits);
        if (!number || number->kind == Number::Kind::Bool || !fitsIn(*number, DType::I64))
            return std::nullopt;
        return number->isExact() ? static_cast<std::int64_t>(number->bits) : static_cast<std::int64_t>(number->real);
    };
    const std::size_t stars = text.find("**");
    if (stars == std::string_view::npos)
        return whole(text);
    const std::optional<std::int64_t> base = whole(text.substr(0, stars));
    const std::optional<std::int64_t> exponent = whole(text.substr(stars + 2));
    if (!base || !exponent || *base < 0 || *exponent < 0 || *exponent > 63)
        return std::nullopt;
    std::int64_t power = 1;
    for (std::int64_t step = 0; step < *exponent; ++step) {
        if (__builtin_mul_overflow(power, *base, &power))
            return std::nullopt;
    }
    return power;
}

std::string numberText(const std::byte* at, DType dtype)
{
    if (isFloat(dtype))
        return floatText(at, dtype);
    if (isComplex(dtype)) {
        const std::string imag = floatText(at + sizeOf(dtype) / 2, partType(dtype));
        return floatText(at, partType(dtype)) + (imag[0] == '-' ? "" : "+") + imag + "j";
    }
    const Number number = loadNumber(at, dtype);
    if (dtype == DType::Bool)
        return number.bits != 0 ? "True" : "False";
    return isSigned(dtype) ? std::to_string(static_cast<std::int64_t>(number.bits)) : std::to_string(number.bits);
}
} // namespace ks::data
