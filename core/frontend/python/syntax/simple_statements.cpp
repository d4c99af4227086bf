#include "core/frontend/python/syntax/simple_statements.h"

namespace ks::syntax {
namespace {
bool isAugmentedAssignment(const Token& token)
{
    const std::uint64_t symbol = token.symbol;
    return token.kind == Token::Kind::Operator && token.text.size() > 1 && token.text.back() == '=' &&
           symbol != "=="_sym && symbol != "!="_sym && symbol != "<="_sym && symbol != ">="_sym && symbol != ":="_sym;
}

void checkSingleTarget(const Expr& target)
{
    ExpressionParser::checkTarget(target);
    if (target.kind == Expr::Kind::Tuple || target.kind == Expr::Kind::List || target.kind == Expr::Kind::Starred)
        throw Mistake{target.span, "this kind of assignment takes a single target", "assign to each on its own line"};
}

// targets ('=' targets)* '=' value | target operator value | target ':' expression ['=' value] | expression
Stmt assignmentOrExpression(ExpressionParser& line)
{
    Stmt statement{.kind = Stmt::Kind::Expression};
    statement.exprs.reserve(2);
    statement.exprs.push_back(line.yieldOrStarExpressions().expr);
    if (isAugmentedAssignment(line.peek())) {
        checkSingleTarget(statement.exprs[0]);
        const std::string_view op = line.take().text;
        statement.kind = Stmt::Kind::AugmentedAssign;
        statement.text = op.substr(0, op.size() - 1);
        statement.exprs.push_back(line.yieldOrStarExpressions().expr);
    } else if (line.accept(":"_sym)) {
        checkSingleTarget(statement.exprs[0]);
        statement.kind = Stmt::Kind::AnnotatedAssign;
        statement.exprs.push_back(line.expression().expr);
        statement.exprs.push_back(line.accept("="_sym) ? line.yieldOrStarExpressions().expr : Expr());
    } else {
        while (line.accept("="_sym)) {
            ExpressionParser::checkTarget(statement.exprs.back());
            statement.kind = Stmt::Kind::Assign;
            statement.exprs.push_back(line.yieldOrStarExpressions().expr);
        }
    }
    return statement;
}

// NAME ('.' NAME)*
std::string dottedName(ExpressionParser& line)
{
    std::string name = line.expectName();
    while (line.accept("."_sym))
        name += "." + line.expectName();
    return name;
}

ImportedName withAlias(ExpressionParser& line, std::string name)
{
    return {std::move(name), line.accept("as"_sym) ? line.expectName() : std::string()};
}

// 'import' dotted_name ['as' NAME] (',' ...)*
Stmt importStatement(ExpressionParser& line)
{
    Stmt statement{.kind = Stmt::Kind::Import};
    do
        statement.names.push_back(withAlias(line, dottedName(line)));
    while (line.accept(","_sym));
    return statement;
}

// 'from' '.'* [dotted_name] 'import' ('*' | names | '(' names [','] ')')
Stmt importFromStatement(ExpressionParser& line)
{
    Stmt statement{.kind = Stmt::Kind::ImportFrom};
    while (line.at("."_sym) || line.at("..."_sym))
        statement.text += line.take().text;
    if (statement.text.empty() || !line.at("import"_sym))
        statement.text += dottedName(line);
    line.expect("import"_sym);
    if (line.accept("*"_sym)) {
        statement.names.push_back({"*", {}});
        return statement;
    }
    const bool bracketed = line.accept("("_sym);
    do
        statement.names.push_back(withAlias(line, line.expectName()));
    while (line.accept(","_sym) && !(bracketed && line.at(")"_sym)));
    if (bracketed)
        line.expect(")"_sym);
    return statement;
}

// ('global' | 'nonlocal') NAME (',' NAME)*
Stmt declaration(ExpressionParser& line, Stmt::Kind kind)
{
    Stmt statement{.kind = kind};
    do
        statement.names.push_back({line.expectName(), {}});
    while (line.accept(","_sym));
    return statement;
}

// 'del' target (',' target)* [',']
Stmt deleteStatement(ExpressionParser& line)
{
    Stmt statement{.kind = Stmt::Kind::Delete};
    do
        statement.exprs.push_back(line.target().expr);
    while (line.accept(","_sym) && line.atExpression());
    return statement;
}

// 'raise' [expression ['from' expression]] | 'assert' expression [',' expression]
Stmt raiseOrAssert(ExpressionParser& line, Stmt::Kind kind)
{
    Stmt statement{.kind = kind};
    statement.exprs.resize(2);
    if (kind == Stmt::Kind::Raise && !line.atExpression())
        return statement;
    statement.exprs[0] = line.expression().expr;
    if (line.accept(kind == Stmt::Kind::Raise ? "from"_sym : ","_sym))
        statement.exprs[1] = line.expression().expr;
    return statement;
}

// 'return' [star_expressions]
Stmt returnStatement(ExpressionParser& line)
{
    Stmt statement{.kind = Stmt::Kind::Return};
    statement.exprs.push_back(line.atExpression() ? line.starExpressions().expr : Expr());
    return statement;
}

// "type" NAME [type_parameters] '=' expression
Stmt typeAlias(ExpressionParser& line)
{
    Stmt statement{.kind = Stmt::Kind::TypeAlias, .text = line.expectName()};
    skipTypeParameters(line);
    line.expect("="_sym);
    statement.exprs.push_back(line.expression().expr);
    return statement;
}

Stmt simpleStatement(ExpressionParser& line)
{
    if (line.accept("pass"_sym))
        return {.kind = Stmt::Kind::Pass};
    if (line.accept("break"_sym))
        return {.kind = Stmt::Kind::Break};
    if (line.accept("continue"_sym))
        return {.kind = Stmt::Kind::Continue};
    if (line.accept("return"_sym))
        return returnStatement(line);
    if (line.accept("raise"_sym))
        return raiseOrAssert(line, Stmt::Kind::Raise);
    if (line.accept("assert"_sym))
        return raiseOrAssert(line, Stmt::Kind::Assert);
    if (line.accept("del"_sym))
        return deleteStatement(line);
    if (line.accept("global"_sym))
        return declaration(line, Stmt::Kind::Global);
    if (line.accept("nonlocal"_sym))
        return declaration(line, Stmt::Kind::Nonlocal);
    if (line.accept("import"_sym))
        return importStatement(line);
    if (line.accept("from"_sym))
        return importFromStatement(line);
    if (line.peek().text == "type" && line.position()[1].kind == Token::Kind::Name) {
        line.take();
        return typeAlias(line);
    }
    return assignmentOrExpression(line);
}
} // namespace

void parseSimpleStatements(ExpressionParser& line, std::vector<Stmt>& statements)
{
    do {
        const Token& first = line.peek();
        statements.push_back(simpleStatement(line));
        statements.back().span = line.spanFrom(first);
    } while (line.accept(";"_sym) && !line.atEnd());
    if (!line.atEnd())
        line.expected("the end of the statement");
}

void skipTypeParameters(ExpressionParser& line)
{
    if (!line.accept("["_sym))
        return;
    do {
        const bool variadic = line.accept("*"_sym) || line.accept("**"_sym);
        line.expectName();
        if (!variadic && line.accept(":"_sym))
            line.expression();
    } while (line.accept(","_sym) && !line.at("]"_sym));
    line.expect("]"_sym);
}
} // namespace ks::syntax
