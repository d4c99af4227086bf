// The string operations with which people assemble the source of a RawKernel.
#include "core/sema/host/constants.h"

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
        const std::string field = pattern.substr(i + 1, end - i - 1);
        const bool numbered = field.size() == 1 && field[0] >= '0' && field[0] <= '9';
        const Value* operand = field.empty() ? arguments.find(next++, "")
                               : numbered    ? arguments.find(field[0] - '0', "")
                                             : arguments.find(field);
        const auto text = operand != nullptr && end != std::string::npos ? toText(*operand) : std::nullopt;
        if (!text)
            return {};
        result += *text;
        i = end;
    }
    return textOrUnknown(result);
}
} // namespace

std::optional<std::string> toText(const Value& value)
{
    if (value.is(Value::Kind::Text))
        return value.text;
    return value.is(Value::Kind::Number) ? std::optional(numberText(value.number)) : std::nullopt;
}

Value percentFormat(const std::string& pattern, const Value& operands)
{
    const std::vector<Value> positional = operands.is(Value::Kind::Tuple) ? operands.items : std::vector{operands};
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
        const auto text = toText(operand);
        const char conversion = pattern[i];
        if (conversion == 'f' && operand.is(Value::Kind::Number))
            result += std::to_string(operand.number.toDouble());
        else if (text && (conversion == 's' || ((conversion == 'd' || conversion == 'i') && operand.integer())))
            result += *text;
        else
            return {};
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
    if (method == "strip" && given.empty()) {
        const std::size_t start = text.find_first_not_of(" \t\n");
        return Value::ofText(
            start == std::string::npos ? "" : text.substr(start, text.find_last_not_of(" \t\n") + 1 - start));
    }
    if (method != "join" || given.size() != 1 || !given[0].is(Value::Kind::Tuple))
        return {};
    std::string result;
    for (const Value& item : given[0].items) {
        if (!item.is(Value::Kind::Text) || result.size() > kMaxText)
            return {};
        result += (&item == given[0].items.data() ? "" : text) + item.text;
    }
    return textOrUnknown(result);
}
} // namespace ks::sema::host
