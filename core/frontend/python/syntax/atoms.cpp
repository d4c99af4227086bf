#include "core/frontend/python/syntax/expression_parser.h"
#include "core/frontend/python/syntax/literals.h"

#include <fmt/format.h>
#include <set>
#include <utility>

namespace ks::syntax {
namespace {
std::string_view textBetween(const Token& before, const Token& after)
{
    return {before.text.data() + before.text.size(), after.text.data()};
}

/// The order that Python requires of a parameter list.
class ParameterOrder {
public:
    void marker(const Token& token)
    {
        const bool misplaced = token.symbol == "/"_sym ? m_names.empty() || m_slash || m_star : m_star;
        if (misplaced || m_closed)
            throw Mistake{token.span, fmt::format("'{}' cannot stand here in a parameter list", token.text),
                          "the order is: positional, /, ordinary, *, keyword-only, **"};
        (token.symbol == "/"_sym ? m_slash : m_star) = true;
    }

    void parameter(const Expr& parameter)
    {
        const std::size_t stars = parameter.text.find_first_not_of('*');
        const std::string name = parameter.text.substr(stars);
        const bool hasDefault = parameter.items[0].kind != Expr::Kind::Absent;
        if (!m_names.insert(name).second)
            throw Mistake{parameter.span, fmt::format("two parameters are named '{}'", name), "rename one"};
        if (m_closed || (stars == 1 && m_star))
            throw Mistake{parameter.span, fmt::format("'{}' cannot stand here in a parameter list", parameter.text),
                          "the order is: positional, /, ordinary, *, keyword-only, **"};
        if (stars == 0 && !m_star && m_defaults && !hasDefault)
            throw Mistake{parameter.span, fmt::format("'{}' has no default but follows a parameter with one", name),
                          "give it a default, or move it forward"};
        m_defaults = m_defaults || hasDefault;
        m_star = m_star || stars == 1;
        m_closed = stars == 2;
    }

private:
    std::set<std::string> m_names;
    bool m_slash = false;
    bool m_star = false;
    bool m_defaults = false;
    bool m_closed = false;
};
} // namespace

Tree ExpressionParser::atom()
{
    const Token& first = peek();
    switch (first.kind) {
    case Token::Kind::Name: return {{.kind = Expr::Kind::Name, .text = std::string(take().text), .span = first.span}};
    case Token::Kind::Number: return {numberValue(take())};
    case Token::Kind::String:
    case Token::Kind::FStringStart: return finish(strings(), first);
    case Token::Kind::Magic: {
        take();
        Tree call = node(Expr::Kind::Call);
        add(call, finish(node(Expr::Kind::Name, "get_ipython"), first));
        return finish(std::move(call), first);
    }
    default: break;
    }
    switch (first.symbol) {
    case "("_sym: return parenthesised();
    case "["_sym: return finish(list(), first);
    case "{"_sym: return finish(braces(), first);
    case "True"_sym: return {{.kind = Expr::Kind::True, .span = take().span}};
    case "False"_sym: return {{.kind = Expr::Kind::False, .span = take().span}};
    case "None"_sym: return {{.kind = Expr::Kind::None, .span = take().span}};
    case "..."_sym: return {{.kind = Expr::Kind::Ellipsis, .span = take().span}};
    default: expected("an expression");
    }
}

void ExpressionParser::closeBracket(std::uint64_t closer)
{
    if (!accept(closer))
        expected(fmt::format("',' or '{}'", static_cast<char>(closer)));
}

// '(' [yield | named_expression | tuple items | comprehension] ')'
Tree ExpressionParser::parenthesised()
{
    const Token& first = take();
    if (accept(")"_sym))
        return finish(node(Expr::Kind::Tuple), first);
    const bool yielding = at("yield"_sym);
    Tree value = yielding ? yield() : starNamedExpression();
    if (!yielding && at(","_sym))
        return finish(sequence(Expr::Kind::Tuple, std::move(value), ")"_sym), first);
    if (!yielding && atComprehension()) {
        Tree generator = comprehension("generator", std::move(value));
        closeBracket(")"_sym);
        return finish(std::move(generator), first);
    }
    if (value.expr.kind == Expr::Kind::Starred)
        expected("','");
    closeBracket(")"_sym);
    return value;
}

// first (',' star_named_expression)* [','] closer | first comprehension closer
Tree ExpressionParser::sequence(Expr::Kind kind, Tree&& first, std::uint64_t closer)
{
    Tree result = node(kind);
    if (atComprehension()) {
        result = comprehension(kind == Expr::Kind::List ? "list" : "set", std::move(first));
    } else {
        add(result, std::move(first));
        while (accept(","_sym) && !at(closer))
            add(result, starNamedExpression());
    }
    closeBracket(closer);
    return result;
}

Tree ExpressionParser::list()
{
    take();
    return accept("]"_sym) ? node(Expr::Kind::List) : sequence(Expr::Kind::List, starNamedExpression(), "]"_sym);
}

// A set or a dict, told by what follows the first item.
Tree ExpressionParser::braces()
{
    take();
    Tree dict = node(Expr::Kind::Dict);
    if (at("**"_sym)) {
        dictEntry(dict);
    } else if (!at("}"_sym)) {
        const Token& first = peek();
        Tree key = starNamedExpression();
        if (key.expr.kind == Expr::Kind::Starred || !accept(":"_sym))
            return sequence(Expr::Kind::Set, std::move(key), "}"_sym);
        add(dict, std::move(key));
        add(dict, expression());
        if (atComprehension()) {
            dict.expr.kind = Expr::Kind::Tuple;
            Tree result = comprehension("dict", finish(std::move(dict), first));
            closeBracket("}"_sym);
            return result;
        }
    }
    while (accept(","_sym) && !at("}"_sym))
        dictEntry(dict);
    closeBracket("}"_sym);
    return dict;
}

// '**' bitwise_or | expression ':' expression
void ExpressionParser::dictEntry(Tree& dict)
{
    if (accept("**"_sym)) {
        const Nesting nesting(*this);
        add(dict, Tree());
        return add(dict, bitwiseOr());
    }
    add(dict, expression());
    expect(":"_sym);
    add(dict, expression());
}

// (['async'] 'for' targets 'in' disjunction ('if' disjunction)*)+
Tree ExpressionParser::comprehension(std::string_view kind, Tree&& element)
{
    if (element.expr.kind == Expr::Kind::Starred)
        throw Mistake{element.expr.span, "'*' cannot unpack in a comprehension", "add a second 'for' clause"};
    const Nesting nesting(*this);
    Tree result = node(Expr::Kind::Comprehension, kind);
    add(result, std::move(element));
    while (atComprehension()) {
        const Token& first = peek();
        accept("async"_sym);
        expect("for"_sym);
        Tree clause = node(Expr::Kind::Tuple);
        add(clause, targets());
        expect("in"_sym);
        do
            add(clause, disjunction());
        while (accept("if"_sym));
        add(result, finish(std::move(clause), first));
    }
    return result;
}

// (STRING | fstring)+
Tree ExpressionParser::strings()
{
    const Token& first = peek();
    const bool bytes = stringStyle(first).bytes;
    Tree result = node(bytes ? Expr::Kind::Bytes : Expr::Kind::String);
    std::string pending;
    while (peek().kind == Token::Kind::String || peek().kind == Token::Kind::FStringStart) {
        const StringStyle style = stringStyle(peek());
        if (style.bytes != bytes)
            throw Mistake{peek().span, "bytes and text cannot be joined", "make both one or the other"};
        if (style.formatted) {
            result.expr.kind = Expr::Kind::FString;
            formattedString(result, pending);
        } else {
            const Token& token = take();
            appendStringValue(pending, stringBody(token), style, token.span);
        }
    }
    if (result.expr.kind == Expr::Kind::FString)
        flushText(result, pending);
    else
        result.expr.text = std::move(pending);
    return result;
}

void ExpressionParser::flushText(Tree& fstring, std::string& pending) const
{
    if (pending.empty())
        return;
    add(fstring, {{.kind = Expr::Kind::String, .text = std::exchange(pending, {}), .span = m_next[-1].span}});
    fstring.expr.operators.emplace_back();
}

// FSTRING_START (FSTRING_TEXT | field)* FSTRING_END
void ExpressionParser::formattedString(Tree& result, std::string& pending)
{
    const StringStyle style = stringStyle(take());
    while (peek().kind != Token::Kind::FStringEnd) {
        if (peek().kind == Token::Kind::FStringText) {
            const Token& text = take();
            appendStringValue(pending, text.text, style, text.span);
        } else {
            field(result, pending);
        }
    }
    take();
}

// '{' (yield | star_expressions) ['='] ['!' NAME] [':' (FSTRING_TEXT | field)*] '}'
void ExpressionParser::field(Tree& result, std::string& pending)
{
    const Nesting nesting(*this);
    const Token& opener = peek();
    expect("{"_sym);
    Tree value = yieldOrStarExpressions();
    const bool echoed = accept("="_sym);
    const Token& afterValue = peek();
    if (accept("!"_sym)) {
        if (peek().text != "r" && peek().text != "s" && peek().text != "a")
            expected("'r', 's' or 'a'");
        take();
    }
    if (accept(":"_sym)) {
        Tree format;
        std::string text;
        while (peek().kind == Token::Kind::FStringText || at("{"_sym)) {
            if (at("{"_sym))
                field(format, text);
            else
                take();
        }
    }
    const Token& closer = peek();
    expect("}"_sym);
    if (echoed)
        pending += textBetween(opener, afterValue);
    flushText(result, pending);
    add(result, std::move(value));
    result.expr.operators.emplace_back(afterValue.text.data(), closer.text.data());
}

// ['*' | '**'] NAME [':' expression] ['=' expression]
Tree ExpressionParser::parameter(bool annotated)
{
    const Token& first = peek();
    const bool variadic = accept("*"_sym) || accept("**"_sym);
    Tree result = node(Expr::Kind::Parameter, variadic ? first.text : "");
    const Token& name = peek();
    result.expr.text += expectName();
    Tree annotation;
    if (annotated && accept(":"_sym))
        annotation = first.symbol == "*"_sym ? starExpression() : expression();
    result.expr.span = spanFrom(name);
    add(result, !variadic && accept("="_sym) ? expression() : Tree());
    add(result, std::move(annotation));
    return result;
}

void ExpressionParser::parameters(Tree& owner, std::uint64_t end)
{
    ParameterOrder order;
    while (!at(end)) {
        if (at("/"_sym) || (at("*"_sym) && m_next[1].symbol == ","_sym)) {
            order.marker(take());
            if (m_next[-1].symbol == "*"_sym && m_next[1].kind != Token::Kind::Name) {
                take();
                expected("a name");
            }
        } else {
            Tree next = parameter(end == ")"_sym);
            order.parameter(next.expr);
            add(owner, std::move(next));
        }
        if (!accept(","_sym))
            break;
    }
    closeBracket(end);
}
} // namespace ks::syntax
