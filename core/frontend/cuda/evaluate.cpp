#include "core/frontend/cuda/tokens.h"

#include <charconv>
#include <map>

namespace ks::cpp {
namespace {
using Integer = std::optional<std::int64_t>;

Integer integerLiteral(std::string text)
{
    std::erase(text, '\'');
    text.erase(text.find_last_not_of("uUlL") + 1);
    const char marker = text.size() > 1 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
    const int base = marker == 'x' ? 16 : marker == 'b' ? 2 : marker != '\0' ? 8 : 10;
    std::uint64_t value = 0;
    const auto [end, error] =
        std::from_chars(text.data() + (base == 16 || base == 2 ? 2 : 0), text.data() + text.size(), value, base);
    return error == std::errc() && end == text.data() + text.size() ? Integer(value) : std::nullopt;
}

Integer applyOperator(std::string_view op, std::int64_t a, std::int64_t b)
{
    const auto ua = static_cast<std::uint64_t>(a);
    const auto ub = static_cast<std::uint64_t>(b);
    if (op == "/" || op == "%")
        return b == 0 || (b == -1 && a == INT64_MIN) ? std::nullopt : Integer(op == "/" ? a / b : a % b);
    if (op == "<<" || op == ">>")
        return ub > 63 ? std::nullopt : op == "<<" ? Integer(ua << ub) : Integer(a >> b);
    const std::initializer_list<std::pair<std::string_view, std::uint64_t>> results{{"*", ua * ub},
                                                                                    {"+", ua + ub},
                                                                                    {"-", ua - ub},
                                                                                    {"<", a < b},
                                                                                    {">", a > b},
                                                                                    {"<=", a <= b},
                                                                                    {">=", a >= b},
                                                                                    {"==", a == b},
                                                                                    {"!=", a != b},
                                                                                    {"&", ua & ub},
                                                                                    {"^", ua ^ ub},
                                                                                    {"|", ua | ub},
                                                                                    {"&&", a != 0 && b != 0},
                                                                                    {"||", a != 0 || b != 0}};
    for (const auto& [name, result] : results) {
        if (name == op)
            return result;
    }
    return std::nullopt;
}

class CppEvaluator {
public:
    CppEvaluator(TokenView tokens, const NameLookup& lookup) : m_rest(tokens), m_lookup(lookup) {}

    Integer whole()
    {
        const Integer value = conditional(0);
        return m_rest.empty() ? value : std::nullopt;
    }

private:
    static constexpr int kMaxDepth = 200;

    bool accept(std::string_view text)
    {
        if (m_rest.empty() || m_rest[0] != text)
            return false;
        m_rest = m_rest.subspan(1);
        return true;
    }

    Integer conditional(int depth)
    {
        const Integer condition = binary(1, depth);
        if (!condition || !accept("?"))
            return condition;
        const Integer first = conditional(depth + 1);
        const Integer second = accept(":") ? conditional(depth + 1) : std::nullopt;
        return *condition != 0 ? first : second;
    }

    Integer binary(int least, int depth)
    {
        static const std::map<std::string, int> kPrecedence{
            {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
            {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
        Integer left = unary(depth);
        while (left && !m_rest.empty()) {
            const bool joined = m_rest.size() > 1 && m_rest[0] == ">" && isOneOf(m_rest[1], {">", "="});
            const auto op = kPrecedence.find(m_rest[0].text + (joined ? m_rest[1].text : ""));
            if (op == kPrecedence.end() || op->second < least)
                break;
            m_rest = m_rest.subspan(joined ? 2 : 1);
            const Integer right = binary(op->second + 1, depth + 1);
            left = right ? applyOperator(op->first, *left, *right) : std::nullopt;
        }
        return left;
    }

    Integer unary(int depth)
    {
        if (m_rest.empty() || depth > kMaxDepth)
            return std::nullopt;
        const Token& token = m_rest[0];
        m_rest = m_rest.subspan(1);
        if (token.kind == Token::Kind::Number)
            return integerLiteral(token.text);
        if (token.isWord())
            return token == "true" ? 1 : token == "false" ? 0 : m_lookup(token.text);
        if (token == "(") {
            const Integer value = conditional(depth + 1);
            return accept(")") ? value : std::nullopt;
        }
        const Integer operand = isOneOf(token, {"-", "+", "!", "~"}) ? unary(depth + 1) : std::nullopt;
        if (!operand)
            return std::nullopt;
        return token == "~" ? ~*operand : applyOperator(token == "!" ? "==" : token.text, 0, *operand);
    }

    TokenView m_rest;
    const NameLookup& m_lookup;
};
} // namespace

std::optional<std::int64_t> evaluate(TokenView tokens, const NameLookup& lookup)
{
    return CppEvaluator(tokens, lookup).whole();
}
} // namespace ks::cpp
