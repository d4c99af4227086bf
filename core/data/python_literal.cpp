#include "core/data/python_literal.h"

#include "core/data/text.h"

#include <charconv>
#include <fmt/format.h>

namespace ks::data {
namespace {
class LiteralReader {
public:
    explicit LiteralReader(std::string_view text) : m_rest(trim(text)) {}

    [[nodiscard]] bool atEnd() const { return m_rest.empty(); }

    bool read(PythonLiteral& value, int depth)
    {
        using Kind = PythonLiteral::Kind;
        constexpr int kMaxDepth = 16;
        if (depth > kMaxDepth)
            return false;
        if (accept("("))
            return items(value, Kind::Tuple, ")", depth);
        if (accept("["))
            return items(value, Kind::List, "]", depth);
        if (accept("{"))
            return items(value, Kind::Dict, "}", depth);
        if (const bool truth = accept("True"); truth || accept("False")) {
            value = {Kind::Boolean, truth ? 1 : 0};
            return true;
        }
        accept("u"); // Python 2 marked text, and long integers with an L.
        if (m_rest.starts_with('\'') || m_rest.starts_with('"'))
            return string(value);
        const auto [stop, error] = std::from_chars(m_rest.data(), m_rest.data() + m_rest.size(), value.number);
        m_rest.remove_prefix(static_cast<std::size_t>(stop - m_rest.data()));
        accept("L");
        return error == std::errc();
    }

private:
    bool accept(std::string_view word)
    {
        m_rest = trim(m_rest);
        const bool found = m_rest.starts_with(word);
        m_rest.remove_prefix(found ? word.size() : 0);
        return found;
    }

    bool items(PythonLiteral& value, PythonLiteral::Kind kind, std::string_view closer, int depth)
    {
        value.kind = kind;
        while (!accept(closer)) {
            if (!read(value.items.emplace_back(), depth + 1))
                return false;
            if (kind == PythonLiteral::Kind::Dict && !(accept(":") && read(value.items.emplace_back(), depth + 1)))
                return false;
            if (!accept(","))
                return accept(closer);
        }
        return true;
    }

    char take()
    {
        const char c = m_rest.front();
        m_rest.remove_prefix(1);
        return c;
    }

    bool string(PythonLiteral& value)
    {
        value.kind = PythonLiteral::Kind::String;
        const char quote = take();
        while (!atEnd()) {
            const char c = take();
            if (c == quote)
                return true;
            if (c != '\\' || atEnd())
                value.text += c;
            else if (!escape(take(), value.text))
                return false;
        }
        return false;
    }

    bool escape(char letter, std::string& text)
    {
        if (letter != 'x' && letter != 'u' && letter != 'U') {
            text += letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter;
            return true;
        }
        const std::string_view digits = m_rest.substr(0, letter == 'x' ? 2 : letter == 'u' ? 4 : 8);
        std::uint32_t code = 0;
        const char* stop = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr;
        m_rest.remove_prefix(digits.size());
        const auto character = transcode({reinterpret_cast<const char*>(&code), sizeof code}, "UTF-32LE", "UTF-8");
        text += character ? character->text : "";
        return stop == m_rest.data() && character && !character->failedAt;
    }

    std::string_view m_rest;
};
} // namespace

std::optional<PythonLiteral> parsePythonLiteral(std::string_view text)
{
    LiteralReader reader(text);
    PythonLiteral value;
    return reader.read(value, 0) && reader.atEnd() ? std::optional(std::move(value)) : std::nullopt;
}

std::string pythonString(std::string_view text)
{
    const bool doubled = text.find('\'') != std::string_view::npos && text.find('"') == std::string_view::npos;
    const char quote = doubled ? '"' : '\'';
    std::string result(1, quote);
    for (const char c : text) {
        if (c == quote || c == '\\')
            result += {'\\', c};
        else if (static_cast<unsigned char>(c) < ' ' || c == 0x7F)
            result += c == '\n' ? "\\n" : c == '\t' ? "\\t" : c == '\r' ? "\\r" : fmt::format("\\x{:02x}", int{c});
        else
            result += c;
    }
    return result + quote;
}
} // namespace ks::data
