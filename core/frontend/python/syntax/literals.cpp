#include "core/frontend/python/syntax/literals.h"

#include "core/frontend/python/syntax/unicode.h"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <cstdlib>
#include <fmt/format.h>

namespace ks::syntax {
namespace {
/// Python's own limit; converting between bases takes quadratic time.
constexpr std::size_t kMaxIntegerDigits = 4300;

int digitValue(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    const int letter = c | 0x20;
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : 99;
}

[[noreturn]] void rejectNumber(const Token& token)
{
    const std::string_view text = token.text;
    const bool cSuffix = std::string_view("fFuUlL").find(text.back()) != std::string_view::npos;
    throw Mistake{token.span, fmt::format("'{}' is not a valid number", text.substr(0, 40)),
                  cSuffix ? "Python has no suffixes; for a narrower type write, say, float32(1.5)"
                          : "a name cannot start with a digit, and a product needs '*'"};
}

/// An underscore may stand only between two digits.
std::string withoutUnderscores(const Token& token, std::string_view text, int base)
{
    std::string digits;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] != '_')
            digits += text[i];
        else if (i + 1 == text.size() || digitValue(text[i + 1]) >= base || (i > 0 && digitValue(text[i - 1]) >= base))
            rejectNumber(token);
    }
    return digits;
}

std::string toDecimal(std::string_view digits, int base)
{
    constexpr std::uint64_t kLimb = 1'000'000'000;
    constexpr std::size_t kDigitsAtOnce = 7;
    std::vector<std::uint64_t> limbs{0};
    for (std::size_t at = 0; at < digits.size(); at += kDigitsAtOnce) {
        std::uint64_t carry = 0;
        std::uint64_t scale = 1;
        for (const char c : digits.substr(at, kDigitsAtOnce)) {
            carry = carry * static_cast<std::uint64_t>(base) + static_cast<std::uint64_t>(digitValue(c));
            scale *= static_cast<std::uint64_t>(base);
        }
        for (std::uint64_t& limb : limbs) {
            carry += limb * scale;
            limb = carry % kLimb;
            carry /= kLimb;
        }
        if (carry != 0)
            limbs.push_back(carry);
    }
    std::string text = std::to_string(limbs.back());
    for (auto limb = limbs.rbegin() + 1; limb != limbs.rend(); ++limb)
        text += fmt::format("{:09}", *limb);
    return text;
}

std::string integerText(const Token& token, std::string_view text, int base)
{
    std::string digits = withoutUnderscores(token, text, base);
    if (digits.empty() || std::any_of(digits.begin(), digits.end(), [base](char c) { return digitValue(c) >= base; }))
        rejectNumber(token);
    if (digits.size() > kMaxIntegerDigits)
        throw Mistake{token.span, fmt::format("this integer has more than {} digits", kMaxIntegerDigits),
                      "use a shorter one"};
    if (base != 10)
        return toDecimal(digits, base);
    if (digits[0] != '0')
        return digits;
    if (digits.find_first_not_of('0') != std::string::npos)
        throw Mistake{token.span, "a decimal integer cannot start with 0", "drop the zero, or write 0o for octal"};
    return "0";
}

double floatValue(const Token& token, std::string_view text)
{
    const std::string digits = withoutUnderscores(token, text, 10);
    double value = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, value);
    if (stop != end)
        rejectNumber(token);
    if (error != std::errc::result_out_of_range)
        return value;
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    return strtod_l(digits.c_str(), nullptr, plain);
}

char32_t hexEscape(std::string_view& rest, char letter, const SourceSpan& span)
{
    const std::size_t length = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
    const std::string_view digits = rest.substr(0, length);
    std::uint32_t value = 0;
    const char* stop = std::from_chars(digits.data(), digits.data() + digits.size(), value, 16).ptr;
    if (static_cast<std::size_t>(stop - digits.data()) != length || value > 0x10FFFF)
        throw Mistake{span,
                      fmt::format("'\\{}' in a string needs {} hexadecimal digits of a character", letter, length),
                      "for a plain backslash, double it or write r before the string"};
    rest.remove_prefix(length);
    return value;
}

/// `rest` starts after the backslash.
void appendEscape(std::string& value, std::string_view& rest, StringStyle style, const SourceSpan& span)
{
    constexpr std::string_view kLetters = "\\'\"abfnrtv";
    constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
    const char letter = rest.empty() ? '?' : rest[0];
    char32_t code = 0;
    if (letter == '\n') {
        rest.remove_prefix(1);
        return;
    }
    if (const std::size_t at = kLetters.find(letter); at != std::string_view::npos) {
        code = static_cast<char32_t>(kMeanings[at]);
        rest.remove_prefix(1);
    } else if (digitValue(letter) < 8) {
        for (int count = 0; count < 3 && !rest.empty() && digitValue(rest[0]) < 8; ++count, rest.remove_prefix(1))
            code = code * 8 + static_cast<char32_t>(digitValue(rest[0]));
    } else if (letter == 'x' || (!style.bytes && (letter == 'u' || letter == 'U'))) {
        rest.remove_prefix(1);
        code = hexEscape(rest, letter, span);
    } else {
        code = '\\';
    }
    if (style.bytes)
        value += static_cast<char>(code);
    else
        appendUtf8(value, code);
}
} // namespace

Expr numberValue(const Token& token)
{
    const std::string_view text = token.text;
    Expr number{.kind = Expr::Kind::Integer, .span = token.span};
    const int marker = text.size() > 1 && text[0] == '0' ? text[1] | 0x20 : 0;
    if (marker == 'x' || marker == 'o' || marker == 'b') {
        number.text = integerText(token, text.substr(2), marker == 'x' ? 16 : marker == 'o' ? 8 : 2);
    } else if ((text.back() | 0x20) == 'j') {
        number.kind = Expr::Kind::Imaginary;
        number.number = floatValue(token, text.substr(0, text.size() - 1));
    } else if (text.find_first_of(".eE") != std::string_view::npos) {
        number.kind = Expr::Kind::Float;
        number.number = floatValue(token, text);
    } else {
        number.text = integerText(token, text, 10);
    }
    return number;
}

StringStyle stringStyle(const Token& token)
{
    StringStyle style;
    for (const char c : token.text.substr(0, token.text.find_first_of("'\""))) {
        style.raw = style.raw || (c | 0x20) == 'r';
        style.bytes = style.bytes || (c | 0x20) == 'b';
        style.formatted = style.formatted || (c | 0x20) == 'f';
    }
    return style;
}

std::string_view stringBody(const Token& token)
{
    const std::string_view quoted = token.text.substr(token.text.find_first_of("'\""));
    const std::size_t quotes = quoted.size() >= 6 && quoted[1] == quoted[0] && quoted[2] == quoted[0] ? 3 : 1;
    return quoted.substr(quotes, quoted.size() - 2 * quotes);
}

void appendStringValue(std::string& value, std::string_view body, StringStyle style, const SourceSpan& span)
{
    while (!body.empty()) {
        const char c = body[0];
        body.remove_prefix(1);
        if (style.bytes && (c & 0x80) != 0)
            throw Mistake{span, "a bytes literal can hold only ASCII characters", "write the others as \\xNN"};
        if (c == '\\' && !style.raw) {
            appendEscape(value, body, style, span);
            continue;
        }
        value += c;
        if (style.formatted && (c == '{' || c == '}') && body.starts_with(c))
            body.remove_prefix(1);
    }
}
} // namespace ks::syntax
