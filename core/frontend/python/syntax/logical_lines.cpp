#include "core/frontend/python/syntax/logical_lines.h"

#include "core/frontend/python/syntax/parser.h"

#include <fmt/format.h>

namespace ks::syntax {
namespace {
/// These cannot stand inside brackets, so a line that starts with one shows that a bracket was left open.
bool onlyStartsStatements(const Token& token)
{
    switch (token.symbol) {
    case "def"_sym:
    case "class"_sym:
    case "return"_sym:
    case "import"_sym:
    case "while"_sym:
    case "with"_sym:
    case "try"_sym:
    case "elif"_sym:
    case "except"_sym:
    case "raise"_sym:
    case "assert"_sym:
    case "break"_sym:
    case "continue"_sym:
    case "pass"_sym: return true;
    default: return false;
    }
}

std::uint64_t closerOf(std::uint64_t opener)
{
    return opener == "("_sym ? ")"_sym : opener == "["_sym ? "]"_sym : opener == "{"_sym ? "}"_sym : 0;
}

bool isCloser(const Token& token)
{
    return token.symbol == ")"_sym || token.symbol == "]"_sym || token.symbol == "}"_sym;
}

class LineJoiner {
public:
    LineJoiner(ScannedText& scanned, std::string_view text) : m_scanned(scanned), m_tokens(scanned.tokens), m_text(text)
    {
    }

    std::vector<LogicalLine> run()
    {
        std::vector<LogicalLine> lines;
        std::size_t kept = 0;
        std::size_t mistakes = 0;
        for (std::size_t next = 0; next < m_tokens.size() && mistakes <= kMaxSyntaxErrors;) {
            LogicalLine& line = lines.emplace_back();
            measureIndent(m_tokens[next].span.line, line);
            const std::size_t end = findEnd(next, line);
            mistakes += line.mistake ? 1 : 0;
            line.begin = kept;
            for (; next <= end; ++next) {
                if (next == end || m_tokens[next].kind != Token::Kind::Newline)
                    m_tokens[kept++] = m_tokens[next];
            }
            line.end = kept - 1;
        }
        m_tokens.resize(kept);
        return lines;
    }

private:
    /// Lines are asked for in rising order.
    void measureIndent(int number, LogicalLine& line)
    {
        for (; m_line < number; ++m_line)
            m_lineStart = m_text.find('\n', m_lineStart) + 1;
        for (const char c : m_text.substr(m_lineStart)) {
            if (c == '\f') {
                line.indent = line.indentBytes = 0;
                continue;
            }
            if (c != ' ' && c != '\t')
                break;
            line.indent = c == ' ' ? line.indent + 1 : (line.indent / 8 + 1) * 8;
            ++line.indentBytes;
        }
    }

    /// The index of the Newline that ends the logical line starting at `begin`.
    std::size_t findEnd(std::size_t begin, LogicalLine& line)
    {
        m_open.clear();
        for (std::size_t at = begin;; ++at) {
            const Token& token = m_tokens[at];
            if (token.kind == Token::Kind::Newline) {
                if (m_open.empty())
                    return at;
                if (at + 1 < m_tokens.size() && !onlyStartsStatements(m_tokens[at + 1]))
                    continue;
                line.mistake = neverClosed(*m_open.front());
            } else if (token.kind == Token::Kind::Error) {
                line.mistake = m_scanned.mistakes[static_cast<std::size_t>(token.mistake)];
                return guessEnd(begin, at);
            } else if (closerOf(token.symbol) != 0) {
                m_open.push_back(&token);
            } else if (isCloser(token)) {
                line.mistake = close(token);
            }
            if (line.mistake)
                return guessEnd(begin, token.kind == Token::Kind::Newline ? indexOf(m_open.front()) : at);
        }
    }

    [[nodiscard]] std::size_t indexOf(const Token* token) const
    {
        return static_cast<std::size_t>(token - m_tokens.data());
    }

    static Mistake neverClosed(const Token& opener)
    {
        return {opener.span, fmt::format("this '{}' is never closed", opener.text),
                fmt::format("add the matching '{}'", static_cast<char>(closerOf(opener.symbol)))};
    }

    std::optional<Mistake> close(const Token& closer)
    {
        if (m_open.empty())
            return Mistake{closer.span, fmt::format("this '{}' closes nothing", closer.text),
                           "delete it, or add the opening bracket"};
        const Token& opener = *m_open.back();
        m_open.pop_back();
        if (closerOf(opener.symbol) == closer.symbol)
            return std::nullopt;
        return Mistake{
            closer.span,
            fmt::format("this '{}' does not match the '{}' on line {}", closer.text, opener.text, opener.span.line),
            fmt::format("close that with '{}' first", static_cast<char>(closerOf(opener.symbol)))};
    }

    /// With the brackets in doubt, indentation tells: the statement goes on while lines are indented further,
    /// unless a colon has ended a block's header.
    [[nodiscard]] std::size_t guessEnd(std::size_t begin, std::size_t at) const
    {
        const int column = m_tokens[begin].span.column;
        for (;; ++at) {
            if (m_tokens[at].kind != Token::Kind::Newline)
                continue;
            if (at + 1 == m_tokens.size() || m_tokens[at - 1].symbol == ":"_sym)
                return at;
            const Token& next = m_tokens[at + 1];
            if (onlyStartsStatements(next) || (next.span.column <= column && !isCloser(next)))
                return at;
        }
    }

    const ScannedText& m_scanned;
    std::vector<Token>& m_tokens;
    std::string_view m_text;
    std::vector<const Token*> m_open;
    int m_line = 1;
    std::size_t m_lineStart = 0;
};
} // namespace

std::vector<LogicalLine> joinLines(ScannedText& scanned, std::string_view text)
{
    return LineJoiner(scanned, text).run();
}
} // namespace ks::syntax
