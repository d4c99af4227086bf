// Moving over tokens, building nodes, and the limits on both.
#include "core/frontend/python/syntax/expression_parser.h"

#include "core/frontend/python/syntax/parser.h"

#include <fmt/format.h>

namespace ks::syntax {
namespace {
std::string symbolText(std::uint64_t symbol)
{
    std::string text;
    for (; symbol != 0; symbol >>= 8)
        text.insert(text.begin(), static_cast<char>(symbol & 0xFF));
    return text;
}

std::string describeToken(const Token& token)
{
    switch (token.kind) {
    case Token::Kind::Newline: return "the end of the line";
    case Token::Kind::String:
    case Token::Kind::FStringStart: return "a string";
    case Token::Kind::Keyword: return fmt::format("the keyword '{}'", token.text);
    default: return fmt::format("'{}'", token.text);
    }
}

bool adjoins(const Token& left, const Token& right)
{
    return left.span.endLine == right.span.line && left.span.endColumn == right.span.column;
}

/// The way out of habits from C and Python 2. `previous` is null at the start of a line.
std::string_view usualSlip(const Token* previous, const Token& token)
{
    if (token.symbol == "!"_sym)
        return "Python's negation is 'not'";
    if (token.symbol == "{"_sym)
        return "a block starts with ':' and is indented";
    if (previous == nullptr)
        return token.symbol == "//"_sym   ? "a comment starts with '#'"
               : token.symbol == ">>"_sym ? "delete the interpreter's >>> prompts"
                                          : "";
    if (previous->symbol == token.symbol && (token.symbol == "&"_sym || token.symbol == "|"_sym))
        return "Python's logical operators are 'and' and 'or'";
    if (token.kind == Token::Kind::Newline && (previous->symbol == "+"_sym || previous->symbol == "-"_sym))
        return previous[-1].symbol == previous->symbol && adjoins(previous[-1], *previous)
                   ? "Python has no '++' or '--'; write '+= 1' or '-= 1'"
                   : "to go on to the next line, put the expression in brackets";
    if (previous->text == "print")
        return "print needs brackets: print(...)";
    if (previous->symbol == "else"_sym && token.symbol == "if"_sym)
        return "write 'elif'";
    return token.symbol == "="_sym ? "to compare, write '=='" : "";
}
} // namespace

ExpressionParser::Nesting::Nesting(ExpressionParser& parser) : m_parser(parser)
{
    if (++m_parser.m_nesting > kMaxNesting + 1)
        throw Mistake{parser.peek().span, fmt::format("this is nested more than {} levels deep", kMaxNesting),
                      "give its parts names of their own"};
}

void ExpressionParser::seek(const Token* next, int depth)
{
    m_next = next;
    m_depth = depth;
    m_nesting = 0;
    m_inPattern = false;
}

bool ExpressionParser::atExpression() const
{
    switch (peek().symbol) {
    case 0: return !atEnd();
    case "("_sym:
    case "["_sym:
    case "{"_sym:
    case "-"_sym:
    case "+"_sym:
    case "~"_sym:
    case "*"_sym:
    case "..."_sym:
    case "not"_sym:
    case "lambda"_sym:
    case "await"_sym:
    case "None"_sym:
    case "True"_sym:
    case "False"_sym: return true;
    default: return false;
    }
}

const Token& ExpressionParser::take()
{
    return atEnd() ? *m_next : *m_next++;
}

bool ExpressionParser::accept(std::uint64_t symbol)
{
    if (!at(symbol))
        return false;
    ++m_next;
    return true;
}

void ExpressionParser::expect(std::uint64_t symbol)
{
    if (!accept(symbol))
        expected(fmt::format("'{}'", symbolText(symbol)));
}

std::string ExpressionParser::expectName()
{
    if (peek().kind != Token::Kind::Name)
        expected("a name");
    return std::string(take().text);
}

SourceSpan ExpressionParser::spanFrom(const Token& first) const
{
    const SourceSpan& last = m_next[-1].span;
    return {first.span.line, first.span.column, last.endLine, last.endColumn, first.span.file};
}

void ExpressionParser::expected(std::string_view what) const
{
    const Token* previous = m_next[-1].kind == Token::Kind::Newline ? nullptr : m_next - 1;
    std::string help(usualSlip(previous, peek()));
    if (help.empty() && peek().kind == Token::Kind::Keyword && what == "a name")
        help = "a keyword cannot be a name; choose another";
    else if (help.empty())
        help = atEnd() ? fmt::format("add {}", what) : "look for a missing operator, comma or bracket just before it";
    throw Mistake{peek().span, fmt::format("expected {}, found {}", what, describeToken(peek())), help};
}

Tree ExpressionParser::node(Expr::Kind kind, std::string_view text)
{
    return {{.kind = kind, .text = std::string(text)}};
}

void ExpressionParser::add(Tree& parent, Tree&& child) const
{
    if (child.height >= parent.height)
        parent.height = child.height + 1;
    if (m_depth + parent.height > kMaxTreeDepth)
        throw Mistake{child.expr.span, fmt::format("this expression is more than {} operations deep", kMaxTreeDepth),
                      "split it into several statements"};
    if (parent.expr.items.empty())
        parent.expr.items.reserve(2);
    parent.expr.items.push_back(std::move(child.expr));
}

Tree ExpressionParser::finish(Tree&& tree, const Token& first) const
{
    tree.expr.span = spanFrom(first);
    return std::move(tree);
}
} // namespace ks::syntax
