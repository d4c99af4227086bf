// The string operations with which people assemble the source of a RawKernel, or spell out a table.
#include "core/frontend/python/sema/host/constants.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>

namespace ks::sema::host {
namespace {
Value textOrUnknown(std::string text)
{
    return text.size() > kMaxText ? Value::unknown("it is too long to be a constant") : Value::ofText(std::move(text));
}

Value replaceAll(const std::string& text, const std::string& from, const std::string& to)
{
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = text.find(from); at != std::string::npos && result.size() <= kMaxText;
         at = text.find(from, done)) {
        result += text.substr(done, at - done) + to;
        done = at + from.size();
    }
    return textOrUnknown(result + text.substr(done));
}

Value braceFormat(const std::string& pattern, const Arguments& arguments)
{
    std::string result;
    std::size_t next = 0;
    for (std::size_t i = 0; i < pattern.size() && result.size() <= kMaxText; ++i) {
        const char c = pattern[i];
        if (c != '{' || pattern[i + 1] == '{') {
            result += c;
            i += (c == '{' || c == '}') && pattern[i + 1] == c ? 1 : 0;
            continue;
        }
        const std::size_t end = pattern.find('}', i);
        const std::string whole = pattern.substr(i + 1, end - i - 1);
        const std::string field = whole.substr(0, whole.find_first_of("!:"));
        const bool numbered = field.size() == 1 && field[0] >= '0' && field[0] <= '9';
        const Value* operand = field.empty() ? arguments.find(next++, "")
                               : numbered    ? arguments.find(field[0] - '0', "")
                                             : arguments.find(field);
        const auto text = operand != nullptr && end != std::string::npos
                              ? formatValue(*operand, whole.substr(field.size()))
                              : std::nullopt;
        if (!text)
            return {};
        result += *text;
        i = end;
    }
    return textOrUnknown(result);
}

constexpr const char* kBlanks = " \t\r\n";

std::string stripped(const std::string& text)
{
    const std::size_t start = text.find_first_not_of(kBlanks);
    return start == std::string::npos ? "" : text.substr(start, text.find_last_not_of(kBlanks) + 1 - start);
}

/// At runs of blanks, if the separator is empty.
Value splitText(const std::string& text, const std::string& separator)
{
    Value parts = listOf({});
    for (std::size_t at = 0; at <= text.size();) {
        const std::size_t end =
            std::min(separator.empty() ? text.find_first_of(kBlanks, at) : text.find(separator, at), text.size());
        if (!separator.empty() || end > at)
            parts.items.add(Value::ofText(text.substr(at, end - at)));
        if (parts.items.size() > kMaxElements)
            return {};
        at = end + std::max<std::size_t>(separator.size(), 1);
    }
    return parts;
}

template <class T, class... Base>
std::optional<T> parseWhole(std::string_view text, Base... base)
{
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

Value bytesFromHex(std::string digits)
{
    std::erase_if(digits, [](char c) { return c == ' ' || c == '\n'; });
    std::string bytes;
    for (std::size_t at = 0; at < digits.size(); at += 2) {
        const auto byte = parseWhole<std::uint8_t>(digits.substr(at, 2), 16);
        if (!byte)
            return {};
        bytes += static_cast<char>(*byte);
    }
    return bytesOf(bytes);
}
} // namespace

Value bytesOf(std::string_view text)
{
    if (text.size() > kMaxElements)
        return Value::unknown("it is too long to be a constant");
    Value bytes = Value::object("bytes");
    for (const char c : text)
        bytes.items.add(Value::ofInteger(static_cast<unsigned char>(c)));
    return bytes;
}

bool isAscii(std::string_view text)
{
    return std::ranges::none_of(text, [](unsigned char c) { return c > 127; });
}

std::optional<std::vector<Value>> charactersOf(const std::string& text)
{
    if (text.size() > kMaxElements || !isAscii(text))
        return std::nullopt;
    std::vector<Value> characters;
    characters.reserve(text.size());
    for (const char c : text)
        characters.push_back(Value::ofText({c}));
    return characters;
}

std::optional<std::string> formatValue(const Value& value, std::string_view specification)
{
    const bool number = value.is(Value::Kind::Number);
    if (specification.empty() || specification == "!s" || (specification == "!r" && number && value.number.python))
        return toText(value);
    // Within these forms, fmt writes what Python does.
    if (!number || isComplex(value.number.dtype) || specification[0] != ':' || specification.size() > 8 ||
        specification.find_first_not_of("0123456789.+#", 1) != specification.size() - 1)
        return std::nullopt;
    const std::string pattern = "{" + std::string(specification) + "}";
    const auto contains = [&](std::string_view letters) {
        return letters.find(specification.back()) != std::string_view::npos;
    };
    try {
        if (contains("eEfg"))
            return fmt::format(fmt::runtime(pattern), value.number.toDouble());
        if (contains("bdxX") && value.number.isWhole())
            return fmt::format(fmt::runtime(pattern), value.number.integer);
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
    return std::nullopt;
}

Value callOnText(std::string_view name, const std::vector<Value>& given)
{
    const std::string& text = given[0].text;
    if (name == "int") {
        const std::int64_t base = given.size() == 1 ? 10 : given[1].integer().value_or(0);
        const auto value =
            base >= 2 && base <= 36 ? parseWhole<std::int64_t>(stripped(text), static_cast<int>(base)) : std::nullopt;
        return value ? Value::ofInteger(*value) : Value{};
    }
    if (const auto value = name == "float" ? parseWhole<double>(stripped(text.starts_with('+') ? text.substr(1) : text))
                                           : std::nullopt)
        return Value::of(Number::ofFloat(*value));
    if (name == "ord" && text.size() == 1)
        return Value::ofInteger(text[0]);
    if (name == "bytes.fromhex")
        return bytesFromHex(text);
    return name == "textwrap.dedent" ? given[0] : Value{};
}

std::optional<std::string> toText(const Value& value)
{
    if (value.is(Value::Kind::Text))
        return value.text;
    return value.is(Value::Kind::Number) ? std::optional(numberText(value.number)) : std::nullopt;
}

Value percentFormat(const std::string& pattern, const Value& operands)
{
    const Items positional = operands.is(Value::Kind::Tuple) ? operands.items : Items{operands};
    std::string result;
    std::size_t next = 0;
    for (std::size_t i = 0; i < pattern.size() && result.size() <= kMaxText; ++i) {
        if (pattern[i] != '%' || pattern[++i] == '%') {
            result += pattern[i];
            continue;
        }
        Value operand;
        if (const std::size_t end = pattern.find(')', i); pattern[i] == '(' && end != std::string::npos) {
            operand = subscript(operands, Value::ofText(pattern.substr(i + 1, end - i - 1)));
            i = end + 1;
        } else if (next < positional.size()) {
            operand = positional[next++];
        }
        const std::size_t last = std::min(pattern.find_first_not_of("0123456789.+#", i), pattern.size());
        std::string specification = pattern.substr(i, last + 1 - i);
        std::replace(specification.begin(), specification.end(), 'i', 'd');
        const auto text = specification == "s" || specification == "r" ? formatValue(operand, "!" + specification)
                                                                       : formatValue(operand, ":" + specification);
        if (!text)
            return {};
        result += *text;
        i = last;
    }
    return textOrUnknown(result);
}

Value callTextMethod(const std::string& text, std::string_view method, const Arguments& arguments)
{
    const std::vector<Value>& given = arguments.positional;
    if (method == "format")
        return braceFormat(text, arguments);
    if (method == "replace" && given.size() == 2 && given[0].is(Value::Kind::Text) && given[1].is(Value::Kind::Text) &&
        !given[0].text.empty())
        return replaceAll(text, given[0].text, given[1].text);
    if (method == "strip" && given.empty())
        return Value::ofText(stripped(text));
    if (method == "encode" && (given.empty() || given[0].text == "ascii" || given[0].text == "utf-8") &&
        arguments.keywords.empty())
        return bytesOf(text);
    if (method == "split" && arguments.keywords.empty() &&
        (given.empty() || (given.size() == 1 && given[0].is(Value::Kind::Text))))
        return splitText(text, given.empty() ? "" : given[0].text);
    if (method != "join" || given.size() != 1 || !given[0].is(Value::Kind::Tuple))
        return {};
    std::string result;
    for (const Value& item : given[0].items) {
        if (!item.is(Value::Kind::Text) || result.size() > kMaxText)
            return {};
        result += (&item == given[0].items.begin() ? "" : text) + item.text;
    }
    return textOrUnknown(result);
}
} // namespace ks::sema::host
