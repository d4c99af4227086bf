// Text to tokens. Indentation and the joining of bracketed lines are left to logical_lines.cpp, which can look ahead.
#include "core/frontend/python/syntax/scanner.h"

#include "core/frontend/python/syntax/unicode.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace ks::syntax {
namespace {
constexpr int kMaxFStringNesting = 50;
constexpr std::size_t kMaxScanMistakes = 1000;

bool isDecimalDigit(char c)
{
    return c >= '0' && c <= '9';
}

bool isAsciiNameCharacter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || isDecimalDigit(c);
}

bool isKeywordCode(std::uint64_t code)
{
    static constexpr auto kKeywords = [] {
        std::array codes = {"False"_sym,  "None"_sym,   "True"_sym,  "and"_sym,      "as"_sym,       "assert"_sym,
                            "async"_sym,  "await"_sym,  "break"_sym, "class"_sym,    "continue"_sym, "def"_sym,
                            "del"_sym,    "elif"_sym,   "else"_sym,  "except"_sym,   "finally"_sym,  "for"_sym,
                            "from"_sym,   "global"_sym, "if"_sym,    "import"_sym,   "in"_sym,       "is"_sym,
                            "lambda"_sym, "not"_sym,    "or"_sym,    "nonlocal"_sym, "pass"_sym,     "raise"_sym,
                            "return"_sym, "try"_sym,    "while"_sym, "with"_sym,     "yield"_sym};
        std::sort(codes.begin(), codes.end());
        return codes;
    }();
    return std::binary_search(kKeywords.begin(), kKeywords.end(), code);
}

bool isStringPrefix(std::string_view name)
{
    if (name.size() > 2)
        return false;
    const std::uint64_t code = symbolCode(name) | (name.size() == 2 ? 0x2020 : 0x20);
    return code == "r"_sym || code == "u"_sym || code == "b"_sym || code == "f"_sym || code == "rb"_sym ||
           code == "br"_sym || code == "rf"_sym || code == "fr"_sym;
}

/// Spaces that web pages and word processors put in place of the plain one.
bool isTypographicSpace(char32_t value)
{
    return value == 0xA0 || (value >= 0x2000 && value <= 0x200B) || value == 0x202F || value == 0x3000 ||
           value == 0xFEFF;
}

class Scanner {
public:
    Scanner(std::string_view text, int fileIndex) : m_text(text), m_file(fileIndex)
    {
        m_result.tokens.reserve(std::min<std::size_t>(text.size() / 3 + 2, 1 << 16));
    }

    ScannedText run()
    {
        while (skipBlanks(), !atEnd() && m_result.mistakes.size() < kMaxScanMistakes) {
            if (peek() == '\n') {
                endLine();
                advance();
            } else {
                scanTokenOrError();
            }
        }
        endLine();
        return std::move(m_result);
    }

private:
    struct Mark {
        std::size_t position;
        int line;
        int column;
    };

    struct Quoting {
        Mark start;
        std::string_view quotes;
        bool raw;
    };

    [[nodiscard]] bool atEnd() const { return m_position >= m_size; }
    [[nodiscard]] char peek(std::size_t ahead = 0) const
    {
        return m_position + ahead < m_size ? m_data[m_position + ahead] : '\0';
    }
    [[nodiscard]] std::string_view rest() const { return m_text.substr(m_position); }
    [[nodiscard]] Mark mark() const { return {m_position, m_line, m_column}; }
    [[nodiscard]] SourceSpan spanFrom(const Mark& start) const
    {
        return {start.line, start.column, m_line, m_column, m_file};
    }
    [[nodiscard]] std::string_view textFrom(const Mark& start) const
    {
        return {m_data + start.position, m_position - start.position};
    }
    [[nodiscard]] bool atLineStart() const
    {
        return m_result.tokens.empty() || m_result.tokens.back().kind == Token::Kind::Newline;
    }

    void advance(std::size_t count = 1)
    {
        for (; count > 0 && m_position < m_size; --count) {
            const char c = m_data[m_position++];
            if (c == '\n') {
                ++m_line;
                m_column = 1;
            } else if ((c & 0xC0) != 0x80) {
                ++m_column;
            }
        }
    }

    void skipToLineEnd()
    {
        while (!atEnd() && peek() != '\n')
            advance();
    }

    Token& emit(Token::Kind kind, const Mark& start)
    {
        return m_result.tokens.emplace_back(Token{.kind = kind, .text = textFrom(start), .span = spanFrom(start)});
    }

    void endLine()
    {
        if (!atLineStart())
            emit(Token::Kind::Newline, mark());
    }

    void skipBlanks()
    {
        for (;;) {
            const char c = peek();
            if (c == ' ' || c == '\t' || c == '\f' || c == '\r')
                advance();
            else if (c == '\\' && peek(1) == '\n')
                advance(2);
            else if (c == '#')
                scanComment();
            else
                return;
        }
    }

    void scanComment()
    {
        const Mark start = mark();
        const bool ownLine = atLineStart();
        skipToLineEnd();
        m_result.comments.push_back({std::string(textFrom(start).substr(1)), spanFrom(start), ownLine});
    }

    void scanTokenOrError()
    {
        const Mark start = mark();
        const std::size_t tokenCount = m_result.tokens.size();
        const int brackets = m_brackets;
        try {
            scanToken();
        } catch (Mistake& mistake) {
            m_result.tokens.resize(tokenCount);
            m_brackets = brackets;
            if (m_fstrings > 0)
                skipToLineEnd();
            m_fstrings = 0;
            emit(Token::Kind::Error, start).mistake = static_cast<int>(m_result.mistakes.size());
            m_result.mistakes.push_back(std::move(mistake));
        }
    }

    void scanToken()
    {
        const char c = peek();
        if (isDecimalDigit(c) || (c == '.' && isDecimalDigit(peek(1))))
            scanNumber();
        else if (isAsciiNameCharacter(c) || (c & 0x80) != 0)
            scanName();
        else if (c == '"' || c == '\'')
            scanString(mark());
        else if ((c == '%' || c == '!' || c == '?') && mayStartMagic())
            scanMagic();
        else
            scanOperator();
    }

    /// No Python expression starts with these characters, so outside brackets there is no doubt.
    [[nodiscard]] bool mayStartMagic() const
    {
        return m_brackets == 0 && m_fstrings == 0 && (atLineStart() || m_result.tokens.back().symbol == "="_sym);
    }

    void scanMagic()
    {
        const Mark start = mark();
        for (skipToLineEnd(); !atEnd() && m_data[m_position - 1] == '\\'; skipToLineEnd())
            advance();
        emit(Token::Kind::Magic, start);
    }

    /// Takes anything that looks like a number; literals.cpp finds its faults. "1if x else 2" is valid Python.
    void scanNumber()
    {
        const Mark start = mark();
        const auto skipDigits = [this] {
            while (isDecimalDigit(peek()) || peek() == '_')
                advance();
        };
        skipDigits();
        if (peek() == '.')
            advance();
        skipDigits();
        if ((peek() | 0x20) == 'e' && (peek(1) == '+' || peek(1) == '-') && isDecimalDigit(peek(2)))
            advance(2);
        while (isAsciiNameCharacter(peek()) && !keywordFollowsNumber())
            advance();
        emit(Token::Kind::Number, start);
    }

    [[nodiscard]] bool keywordFollowsNumber() const
    {
        constexpr std::string_view keywords[] = {"if", "in", "is", "or", "and", "not", "for", "else"};
        return std::any_of(std::begin(keywords), std::end(keywords), [this](std::string_view keyword) {
            return rest().starts_with(keyword) && !isAsciiNameCharacter(peek(keyword.size()));
        });
    }

    void scanName()
    {
        const Mark start = mark();
        bool ascii = true;
        for (;;) {
            if (isAsciiNameCharacter(peek())) {
                advance();
            } else if ((peek() & 0x80) != 0 && isNameCharacter(firstCodePoint(rest()).value)) {
                ascii = false;
                advance(firstCodePoint(rest()).size);
            } else {
                break;
            }
        }
        const std::string_view name = textFrom(start);
        if (name.empty())
            rejectCharacter();
        if ((peek() == '"' || peek() == '\'') && ascii && isStringPrefix(name))
            scanString(start);
        else if (!ascii)
            emit(Token::Kind::Name, start).text = firstSpelling(name);
        else if (const std::uint64_t code = name.size() <= 8 ? symbolCode(name) : 0; isKeywordCode(code))
            emit(Token::Kind::Keyword, start).symbol = code;
        else
            emit(Token::Kind::Name, start);
    }

    std::string_view firstSpelling(std::string_view name)
    {
        const auto& [folded, spelling] = *m_result.spellings.try_emplace(foldName(name), name).first;
        const bool plain = std::all_of(folded.begin(), folded.end(), isAsciiNameCharacter);
        return plain ? folded : spelling;
    }

    [[noreturn]] void rejectCharacter()
    {
        const Mark start = mark();
        const CodePoint character = firstCodePoint(rest());
        const auto number = static_cast<std::uint32_t>(character.value);
        advance(character.size);
        if (isTypographicSpace(character.value))
            throw Mistake{spanFrom(start), fmt::format("this is a special space (U+{:04X}), not a plain one", number),
                          "replace it with a space; text copied from web pages often has these"};
        if (number < 0x20 || (number >= 0x7F && number < 0xA0) || number == 0xFFFD)
            throw Mistake{spanFrom(start), fmt::format("invalid character U+{:04X}", number), "delete it"};
        if (number == '\\')
            throw Mistake{spanFrom(start), "a '\\' that continues a line must be its last character",
                          "delete what follows it, spaces included"};
        const std::string_view substitute = plainSubstitute(character.value);
        throw Mistake{spanFrom(start), fmt::format("invalid character '{}' (U+{:04X})", textFrom(start), number),
                      substitute.empty() ? "delete it" : fmt::format("write {}", substitute)};
    }

    [[nodiscard]] std::size_t operatorLength() const
    {
        const char c = peek();
        switch (c) {
        case '(':
        case ')':
        case '[':
        case ']':
        case '{':
        case '}':
        case ',':
        case ';':
        case '~': return 1;
        case '.': return peek(1) == '.' && peek(2) == '.' ? 3 : 1;
        case '-': return peek(1) == '>' || peek(1) == '=' ? 2 : 1;
        case '*':
        case '/':
        case '<':
        case '>':
            if (peek(1) == c)
                return peek(2) == '=' ? 3 : 2;
            [[fallthrough]];
        case '+':
        case '%':
        case '&':
        case '|':
        case '^':
        case '@':
        case '=':
        case '!':
        case ':': return peek(1) == '=' ? 2 : 1;
        default: return 0;
        }
    }

    void scanOperator()
    {
        const std::size_t length = operatorLength();
        if (length == 0)
            rejectCharacter();
        const char c = peek();
        if (c == '(' || c == '[' || c == '{')
            ++m_brackets;
        else if ((c == ')' || c == ']' || c == '}') && m_brackets > 0)
            --m_brackets;
        emitOperator(length);
    }

    void emitOperator(std::size_t length)
    {
        const Mark start = mark();
        advance(length);
        emit(Token::Kind::Operator, start).symbol = symbolCode(textFrom(start));
    }

    /// The prefix, if any, has been read from `start`.
    void scanString(const Mark& start)
    {
        const std::string_view prefix = textFrom(start);
        const Quoting quoting{start, rest().substr(0, peek(1) == peek() && peek(2) == peek() ? 3 : 1),
                              prefix.find_first_of("rR") != std::string_view::npos};
        advance(quoting.quotes.size());
        if (prefix.find_first_of("fF") != std::string_view::npos)
            return scanFString(quoting);
        while (!atClosingQuotes(quoting))
            advance(peek() == '\\' ? 2 : 1);
        advance(quoting.quotes.size());
        emit(Token::Kind::String, start);
    }

    [[nodiscard]] bool atClosingQuotes(const Quoting& quoting) const
    {
        if (atEnd() || (peek() == '\n' && quoting.quotes.size() == 1)) {
            const Mark& start = quoting.start;
            throw Mistake{{start.line, start.column, start.line, start.column + 1, m_file},
                          "this string is never closed",
                          fmt::format("add {} at its end", quoting.quotes)};
        }
        return peek() == quoting.quotes[0] && rest().starts_with(quoting.quotes);
    }

    void scanFString(const Quoting& quoting)
    {
        emit(Token::Kind::FStringStart, quoting.start);
        scanFStringBody(quoting, false);
        const Mark end = mark();
        advance(quoting.quotes.size());
        emit(Token::Kind::FStringEnd, end);
    }

    /// Text and fields up to the closing quotes or, in a field's format, up to its '}'.
    void scanFStringBody(const Quoting& quoting, bool inFormat)
    {
        if (++m_fstrings > kMaxFStringNesting)
            throw Mistake{spanFrom(mark()), "f-strings are nested too deeply here", "build the text in steps"};
        for (;;) {
            const Mark start = mark();
            skipFStringText(quoting, inFormat);
            if (m_position > start.position)
                emit(Token::Kind::FStringText, start);
            if (peek() != '{')
                break;
            scanField(quoting);
        }
        if (inFormat != (peek() == '}'))
            throw Mistake{spanFrom(mark()), inFormat ? "expected '}' in this f-string" : "a single '}' in an f-string",
                          "pair the braces, or double one to print it"};
        --m_fstrings;
    }

    void skipFStringText(const Quoting& quoting, bool inFormat)
    {
        while (!atClosingQuotes(quoting)) {
            const char c = peek();
            if (c == '{' || c == '}') {
                if (inFormat || peek(1) != c)
                    return;
                advance(2);
            } else if (c == '\\' && !quoting.raw && peek(1) == 'N' && peek(2) == '{') {
                while (peek() != '}' && !atClosingQuotes(quoting))
                    advance();
                advance(peek() == '}' ? 1 : 0);
            } else {
                advance(c == '\\' && peek(1) != '{' && peek(1) != '}' ? 2 : 1);
            }
        }
    }

    void scanField(const Quoting& quoting)
    {
        const Mark open = mark();
        emitOperator(1);
        const int outside = m_brackets++;
        for (skipBlanks(); m_brackets != outside + 1 || (peek() != '}' && peek() != ':'); skipBlanks()) {
            if (atEnd() || m_brackets <= outside)
                rejectField(open);
            if (peek() == '\n')
                advance();
            else
                scanFieldToken(open);
        }
        if (peek() == ':') {
            emitOperator(1);
            scanFStringBody(quoting, true);
        }
        m_brackets = outside;
        emitOperator(1);
    }

    /// In f"{x", the closing quote seems to open another string; the brace is the thing to report.
    void scanFieldToken(const Mark& open)
    {
        if (peek() != '"' && peek() != '\'')
            return scanToken();
        try {
            scanToken();
        } catch (const Mistake&) {
            rejectField(open);
        }
    }

    [[noreturn]] void rejectField(const Mark& open) const
    {
        throw Mistake{{open.line, open.column, open.line, open.column + 1, m_file},
                      "this '{' in an f-string is never closed",
                      "add '}', or write '{{' to print a brace"};
    }

    std::string_view m_text;
    const char* m_data = m_text.data();
    std::size_t m_size = m_text.size();
    int m_file;
    std::size_t m_position = 0;
    int m_line = 1;
    int m_column = 1;
    int m_brackets = 0;
    int m_fstrings = 0;
    ScannedText m_result;
};
} // namespace

ScannedText scan(std::string_view text, int fileIndex)
{
    return Scanner(text, fileIndex).run();
}
} // namespace ks::syntax
