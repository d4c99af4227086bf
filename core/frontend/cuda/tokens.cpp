#include "core/frontend/cuda/tokens.h"

#include <algorithm>

namespace ks::cpp {
namespace {
bool isCppDigit(char c)
{
    return c >= '0' && c <= '9';
}

bool isCppLetter(char c)
{
    return c == '_' || c == '$' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           static_cast<unsigned char>(c) >= 0x80;
}

class CppScanner {
public:
    CppScanner(std::string_view text, int file) : m_text(text), m_file(file) {}

    Tokens scan()
    {
        Tokens tokens;
        for (bool startsLine = true; skipBlanks(startsLine); startsLine = false) {
            Token token{.span = {m_line, m_column, 0, 0, m_file}, .begin = m_at, .startsLine = startsLine};
            const auto [kind, end] = measure();
            token.kind = kind;
            token.text = m_text.substr(m_at, end - m_at);
            moveTo(end);
            token.end = end;
            token.span.endLine = m_line;
            token.span.endColumn = m_column;
            tokens.push_back(std::move(token));
        }
        return tokens;
    }

private:
    [[nodiscard]] char at(std::size_t offset) const { return offset < m_text.size() ? m_text[offset] : '\0'; }

    [[nodiscard]] std::size_t after(std::string_view mark, std::size_t from) const
    {
        const std::size_t found = m_text.find(mark, from);
        return found == std::string_view::npos ? m_text.size() : found + mark.size();
    }

    void moveTo(std::size_t end)
    {
        for (; m_at < end; ++m_at) {
            m_line += m_text[m_at] == '\n' ? 1 : 0;
            m_column = m_text[m_at] == '\n' ? 1 : m_column + ((m_text[m_at] & 0xC0) != 0x80 ? 1 : 0);
        }
    }

    /// False at the end of the text.
    bool skipBlanks(bool& startsLine)
    {
        while (m_at < m_text.size()) {
            const std::string_view pair = m_text.substr(m_at, 2);
            if (pair == "//") {
                moveTo(std::min(m_text.find('\n', m_at), m_text.size()));
            } else if (pair == "/*") {
                moveTo(after("*/", m_at + 2));
            } else if (pair == "\\\n") {
                moveTo(m_at + 2);
            } else if (static_cast<unsigned char>(pair[0]) <= ' ') {
                startsLine = startsLine || pair[0] == '\n';
                moveTo(m_at + 1);
            } else {
                return true;
            }
        }
        return false;
    }

    [[nodiscard]] std::pair<Token::Kind, std::size_t> measure() const
    {
        const char first = m_text[m_at];
        std::size_t end = m_at + 1;
        if (first == 'R' && at(end) == '"') {
            const std::string_view tag = m_text.substr(end + 1, 17);
            return {Token::Kind::Literal, after(")" + std::string(tag.substr(0, tag.find('('))) + "\"", end)};
        }
        if (isCppLetter(first)) {
            while (isCppLetter(at(end)) || isCppDigit(at(end)))
                ++end;
            return {Token::Kind::Word, end};
        }
        if (isCppDigit(first) || (first == '.' && isCppDigit(at(end)))) {
            const auto isSign = [&] {
                return (at(end) == '-' || at(end) == '+') &&
                       std::string_view("eEpP").find(at(end - 1)) != std::string_view::npos;
            };
            while (isCppLetter(at(end)) || isCppDigit(at(end)) || at(end) == '.' || at(end) == '\'' || isSign())
                ++end;
            return {Token::Kind::Number, end};
        }
        if (first == '"' || first == '\'') {
            while (end < m_text.size() && at(end) != first && at(end) != '\n')
                end += at(end) == '\\' ? 2 : 1;
            return {Token::Kind::Literal, std::min(end + (at(end) == first ? 1 : 0), m_text.size())};
        }
        for (const std::string_view symbol : {"<<<", "<<=", "...", "::", "->", "##", "<<", "<=", "==", "!=", "&&",
                                              "||",  "++",  "--",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="}) {
            if (first == symbol[0] && m_text.substr(m_at).starts_with(symbol))
                return {Token::Kind::Symbol, m_at + symbol.size()};
        }
        return {Token::Kind::Symbol, end};
    }

    std::string_view m_text;
    int m_file;
    std::size_t m_at = 0;
    int m_line = 1;
    int m_column = 1;
};

bool opensGroup(const Token& token)
{
    return isOneOf(token, {"(", "[", "{"});
}
} // namespace

Tokens tokenize(std::string_view text, int file)
{
    return CppScanner(text, file).scan();
}

std::string spell(TokenView tokens)
{
    std::string text;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        if (index > 0 &&
            (tokens[index - 1] == "," || (tokens[index].kind != Token::Kind::Symbol &&
                                          (tokens[index - 1].kind != Token::Kind::Symbol || tokens[index - 1] == "*"))))
            text += ' ';
        text += tokens[index].text;
    }
    return text;
}

bool isOneOf(const Token& token, std::initializer_list<std::string_view> texts)
{
    return std::find(texts.begin(), texts.end(), token.text) != texts.end();
}

bool hasToken(TokenView tokens, std::initializer_list<std::string_view> texts)
{
    return std::any_of(tokens.begin(), tokens.end(), [&](const Token& token) { return isOneOf(token, texts); });
}

std::size_t afterGroup(TokenView tokens, std::size_t open)
{
    const bool angled = open < tokens.size() && tokens[open] == "<";
    int depth = 0;
    int angles = 0;
    for (std::size_t index = open; index < tokens.size(); ++index) {
        const Token& token = tokens[index];
        depth += opensGroup(token) ? 1 : isOneOf(token, {")", "]", "}"}) ? -1 : 0;
        if (angled && depth == 0)
            angles += token == "<" ? 1 : token == ">" ? -1 : 0;
        if (depth <= 0 && (angles == 0 || token == ";"))
            return index + 1;
    }
    return tokens.size();
}

TokenView insideGroup(TokenView tokens, std::size_t open)
{
    const std::size_t end = afterGroup(tokens, open);
    return end >= open + 2 ? tokens.subspan(open + 1, end - open - 2) : TokenView();
}

std::vector<TokenView> splitAt(TokenView tokens, std::string_view separator, bool angles)
{
    std::vector<TokenView> parts;
    std::size_t start = 0;
    for (std::size_t index = 0; index < tokens.size();) {
        if (tokens[index] == separator) {
            parts.push_back(tokens.subspan(start, index - start));
            start = index + 1;
        }
        index = opensGroup(tokens[index]) || (angles && tokens[index] == "<") ? afterGroup(tokens, index) : index + 1;
    }
    if (!tokens.empty())
        parts.push_back(tokens.subspan(start));
    return parts;
}
} // namespace ks::cpp
