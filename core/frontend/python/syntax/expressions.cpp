#include "core/frontend/python/syntax/expression_parser.h"

#include <fmt/format.h>
#include <set>

namespace ks::syntax {
namespace {
/// 0 for anything but a left-associative arithmetic or bitwise operator.
int binaryPrecedence(std::uint64_t symbol)
{
    switch (symbol) {
    case "|"_sym: return 1;
    case "^"_sym: return 2;
    case "&"_sym: return 3;
    case "<<"_sym:
    case ">>"_sym: return 4;
    case "+"_sym:
    case "-"_sym: return 5;
    case "*"_sym:
    case "/"_sym:
    case "//"_sym:
    case "%"_sym:
    case "@"_sym: return 6;
    default: return 0;
    }
}

std::string_view describeTarget(Expr::Kind kind)
{
    switch (kind) {
    case Expr::Kind::Call: return "a call";
    case Expr::Kind::Unary:
    case Expr::Kind::Binary:
    case Expr::Kind::BoolOp:
    case Expr::Kind::Compare: return "the result of an operator";
    default: return kind <= Expr::Kind::Ellipsis ? "a literal" : "this expression";
    }
}
} // namespace

// The rules that most operands only pass through return one variable on every path, which spares a move in each.

// item (',' item)* [',']
Tree ExpressionParser::tupleOrSingle(Rule item)
{
    const Token& first = peek();
    Tree single = (this->*item)();
    if (!at(","_sym))
        return single;
    Tree tuple = node(Expr::Kind::Tuple);
    add(tuple, std::move(single));
    while (accept(","_sym) && (atExpression() || (at(":"_sym) && item == &ExpressionParser::slice)))
        add(tuple, (this->*item)());
    single = finish(std::move(tuple), first);
    return single;
}

// '*' operand
Tree ExpressionParser::starred(Rule operand)
{
    const Nesting nesting(*this);
    const Token& first = take();
    Tree result = node(Expr::Kind::Starred);
    add(result, (this->*operand)());
    return finish(std::move(result), first);
}

Tree ExpressionParser::starExpression()
{
    return at("*"_sym) ? starred(&ExpressionParser::bitwiseOr) : expression();
}

Tree ExpressionParser::starNamedExpression()
{
    return at("*"_sym) ? starred(&ExpressionParser::bitwiseOr) : namedExpression();
}

Tree ExpressionParser::starExpressions()
{
    return tupleOrSingle(&ExpressionParser::starExpression);
}

Tree ExpressionParser::yieldOrStarExpressions()
{
    return at("yield"_sym) ? yield() : starExpressions();
}

// Stops before 'in', unlike an expression.
Tree ExpressionParser::target()
{
    const Nesting nesting(*this);
    Tree result = at("*"_sym) ? starred(&ExpressionParser::bitwiseOr) : bitwiseOr();
    checkTarget(result.expr);
    return result;
}

Tree ExpressionParser::targets()
{
    return tupleOrSingle(&ExpressionParser::target);
}

void ExpressionParser::checkTarget(const Expr& expr)
{
    switch (expr.kind) {
    case Expr::Kind::Name:
    case Expr::Kind::Attribute:
    case Expr::Kind::Subscript: return;
    case Expr::Kind::Starred:
    case Expr::Kind::Tuple:
    case Expr::Kind::List:
        for (const Expr& item : expr.items)
            checkTarget(item);
        return;
    default:
        throw Mistake{expr.span, fmt::format("cannot assign to {}", describeTarget(expr.kind)),
                      expr.kind == Expr::Kind::Call ? "index an array with [ ]" : "to compare, write '=='"};
    }
}

Tree ExpressionParser::subject()
{
    return tupleOrSingle(&ExpressionParser::starNamedExpression);
}

// A case's pattern is read as an expression that has 'as' and no conditional.
Tree ExpressionParser::pattern()
{
    m_inPattern = true;
    Tree result = starExpressions();
    m_inPattern = false;
    return result;
}

// NAME ':=' expression | expression
Tree ExpressionParser::namedExpression()
{
    if (peek().kind != Token::Kind::Name || m_next[1].symbol != ":="_sym)
        return expression();
    const Token& first = peek();
    Tree result = node(Expr::Kind::Walrus);
    add(result, atom());
    take();
    add(result, expression());
    return finish(std::move(result), first);
}

// disjunction ['if' disjunction 'else' expression] | lambda
Tree ExpressionParser::expression()
{
    const Nesting nesting(*this);
    if (at("lambda"_sym))
        return lambda();
    const Token& first = peek();
    Tree value = disjunction();
    if (!accept(m_inPattern ? "as"_sym : "if"_sym))
        return value;
    Tree result = node(m_inPattern ? Expr::Kind::Walrus : Expr::Kind::Conditional);
    add(result, m_inPattern ? atom() : disjunction());
    add(result, std::move(value));
    if (!m_inPattern) {
        expect("else"_sym);
        add(result, expression());
    }
    return finish(std::move(result), first);
}

// 'lambda' parameters ':' expression
Tree ExpressionParser::lambda()
{
    const Token& first = take();
    Tree result = node(Expr::Kind::Lambda);
    parameters(result, ":"_sym);
    add(result, expression());
    return finish(std::move(result), first);
}

// 'yield' 'from' expression | 'yield' [star_expressions]
Tree ExpressionParser::yield()
{
    const Token& first = take();
    const bool from = accept("from"_sym);
    Tree result = node(Expr::Kind::Yield, from ? "from" : "");
    add(result, from ? expression() : atExpression() ? starExpressions() : Tree());
    return finish(std::move(result), first);
}

Tree ExpressionParser::disjunction()
{
    return booleanChain("or"_sym, &ExpressionParser::conjunction);
}

Tree ExpressionParser::conjunction()
{
    return booleanChain("and"_sym, &ExpressionParser::inversion);
}

// operand (symbol operand)*
Tree ExpressionParser::booleanChain(std::uint64_t symbol, Rule operand)
{
    const Token& first = peek();
    Tree left = (this->*operand)();
    if (!at(symbol))
        return left;
    Tree result = node(Expr::Kind::BoolOp, peek().text);
    add(result, std::move(left));
    while (accept(symbol))
        add(result, (this->*operand)());
    left = finish(std::move(result), first);
    return left;
}

// 'not' inversion | comparison
Tree ExpressionParser::inversion()
{
    if (!at("not"_sym))
        return comparison();
    const Nesting nesting(*this);
    const Token& first = take();
    Tree result = node(Expr::Kind::Unary, "not");
    add(result, inversion());
    return finish(std::move(result), first);
}

// bitwise_or (comparison_operator bitwise_or)*
Tree ExpressionParser::comparison()
{
    const Token& first = peek();
    Tree left = bitwiseOr();
    std::string op = comparisonOperator();
    if (op.empty())
        return left;
    Tree result = node(Expr::Kind::Compare);
    add(result, std::move(left));
    for (; !op.empty(); op = comparisonOperator()) {
        result.expr.operators.push_back(op);
        add(result, bitwiseOr());
    }
    left = finish(std::move(result), first);
    return left;
}

std::string ExpressionParser::comparisonOperator()
{
    switch (peek().symbol) {
    case "<"_sym:
    case ">"_sym:
    case "<="_sym:
    case ">="_sym:
    case "=="_sym:
    case "!="_sym:
    case "in"_sym: return std::string(take().text);
    case "is"_sym: take(); return accept("not"_sym) ? "is not" : "is";
    case "not"_sym:
        take();
        expect("in"_sym);
        return "not in";
    default: return {};
    }
}

Tree ExpressionParser::bitwiseOr()
{
    return binary(1);
}

// factor (operator factor)*, grouped by precedence
Tree ExpressionParser::binary(int leastPrecedence)
{
    const Token& first = peek();
    Tree left = factor();
    for (int precedence = 0; (precedence = binaryPrecedence(peek().symbol)) >= leastPrecedence;) {
        Tree result = node(Expr::Kind::Binary, take().text);
        add(result, std::move(left));
        add(result, binary(precedence + 1));
        left = finish(std::move(result), first);
    }
    return left;
}

// ('+' | '-' | '~') factor | power
Tree ExpressionParser::factor()
{
    if (!at("-"_sym) && !at("+"_sym) && !at("~"_sym))
        return power();
    const Nesting nesting(*this);
    const Token& first = take();
    Tree result = node(Expr::Kind::Unary, first.text);
    add(result, factor());
    return finish(std::move(result), first);
}

// ['await'] primary ['**' factor]
Tree ExpressionParser::power()
{
    const Token& first = peek();
    const bool awaited = accept("await"_sym);
    Tree base = primary();
    if (awaited) {
        Tree result = node(Expr::Kind::Await);
        add(result, std::move(base));
        base = finish(std::move(result), first);
    }
    if (!accept("**"_sym))
        return base;
    const Nesting nesting(*this);
    Tree result = node(Expr::Kind::Binary, "**");
    add(result, std::move(base));
    add(result, factor());
    base = finish(std::move(result), first);
    return base;
}

// atom ('.' NAME | '(' arguments ')' | '[' slices ']')*
Tree ExpressionParser::primary()
{
    const Token& first = peek();
    Tree value = atom();
    while (at("."_sym) || at("("_sym) || at("["_sym)) {
        const std::uint64_t symbol = take().symbol;
        Tree result;
        add(result, std::move(value));
        if (symbol == "."_sym) {
            result.expr.kind = Expr::Kind::Attribute;
            result.expr.text = expectName();
        } else if (symbol == "("_sym) {
            result.expr.kind = Expr::Kind::Call;
            arguments(result);
        } else {
            result.expr.kind = Expr::Kind::Subscript;
            add(result, slices());
            closeBracket("]"_sym);
        }
        value = finish(std::move(result), first);
    }
    return value;
}

Tree ExpressionParser::slices()
{
    const Token& first = peek();
    Tree index = tupleOrSingle(&ExpressionParser::slice);
    if (index.expr.kind != Expr::Kind::Starred)
        return index;
    Tree tuple = node(Expr::Kind::Tuple);
    add(tuple, std::move(index));
    return finish(std::move(tuple), first);
}

// [expression] ':' [expression] [':' [expression]] | '*' expression | named_expression
Tree ExpressionParser::slice()
{
    if (at("*"_sym))
        return starred(&ExpressionParser::expression);
    const Token& first = peek();
    Tree start = at(":"_sym) ? Tree() : namedExpression();
    if (!accept(":"_sym))
        return start;
    Tree result = node(Expr::Kind::Slice);
    add(result, std::move(start));
    add(result, atExpression() ? expression() : Tree());
    add(result, accept(":"_sym) && atExpression() ? expression() : Tree());
    return finish(std::move(result), first);
}

// '*' expression | '**' expression | NAME '=' expression | named_expression
Tree ExpressionParser::argument()
{
    if (at("*"_sym))
        return starred(&ExpressionParser::expression);
    const Token& first = peek();
    const bool named = first.kind == Token::Kind::Name && m_next[1].symbol == "="_sym;
    if (!named && !at("**"_sym))
        return namedExpression();
    m_next += named ? 2 : 1;
    Tree result = node(Expr::Kind::Keyword, named ? first.text : "");
    add(result, expression());
    return finish(std::move(result), first);
}

void ExpressionParser::arguments(Tree& call)
{
    const Token& opener = m_next[-1];
    std::set<std::string> keywords;
    while (!at(")"_sym)) {
        const bool isFirst = m_next == &opener + 1;
        Tree value = argument();
        const Expr& expr = value.expr;
        if (expr.kind == Expr::Kind::Keyword) {
            if (!keywords.insert(expr.text).second && !expr.text.empty())
                throw Mistake{expr.span, fmt::format("'{}' is given twice", expr.text), "delete one"};
        } else if (!keywords.empty() && (expr.kind != Expr::Kind::Starred || keywords.contains(""))) {
            throw Mistake{expr.span, "a positional argument follows a keyword argument", "name it, or move it forward"};
        } else if (isFirst && atComprehension()) {
            Tree generator = comprehension("generator", std::move(value));
            closeBracket(")"_sym);
            return add(call, finish(std::move(generator), opener));
        }
        add(call, std::move(value));
        if (!accept(","_sym))
            break;
    }
    closeBracket(")"_sym);
}
} // namespace ks::syntax
