#include "tests/syntax/dump.h"

#include <bit>
#include <fmt/format.h>

namespace ks::test {
namespace {
using syntax::Expr;
using syntax::Stmt;

constexpr std::string_view kExprNames[] = {
    "Absent", "Name",      "Integer",     "Float",         "Imaginary", "String",  "Bytes",     "FString",   "True",
    "False",  "None",      "Ellipsis",    "Tuple",         "List",      "Set",     "Dict",      "Unary",     "Binary",
    "BoolOp", "Compare",   "Conditional", "Call",          "Keyword",   "Starred", "Attribute", "Subscript", "Slice",
    "Lambda", "Parameter", "Walrus",      "Comprehension", "Await",     "Yield"};
constexpr std::string_view kStmtNames[] = {
    "Invalid",  "Expression", "Assign",     "AugmentedAssign", "AnnotatedAssign", "If",     "While",  "For",
    "Break",    "Continue",   "Pass",       "Return",          "Raise",           "Assert", "Delete", "Global",
    "Nonlocal", "Import",     "ImportFrom", "Function",        "Class",           "With",   "Try",    "Match",
    "Clause",   "TypeAlias"};

void dumpWord(std::string& out, std::string_view word)
{
    if (!word.empty())
        out += ' ';
    for (const char c : word) {
        if (c <= ' ' || c > '~' || c == '(' || c == ')' || c == '%')
            out += fmt::format("%{:02X}", static_cast<unsigned char>(c));
        else
            out += c;
    }
}

void dumpSpan(std::string& out, const SourceSpan& span, Spans spans)
{
    if (spans == Spans::Show)
        out += fmt::format("@{}:{}-{}:{}", span.line, span.column, span.endLine, span.endColumn);
}

void dumpExpr(std::string& out, const Expr& expr, Spans spans)
{
    if (expr.kind == Expr::Kind::Absent) {
        out += '_';
        return;
    }
    out += '(';
    out += kExprNames[static_cast<std::size_t>(expr.kind)];
    dumpSpan(out, expr.span, spans);
    dumpWord(out, expr.text);
    if (expr.kind == Expr::Kind::Float || expr.kind == Expr::Kind::Imaginary)
        out += spans != Spans::Omit ? fmt::format(" {:x}", std::bit_cast<std::uint64_t>(expr.number))
                                    : fmt::format(" {}", expr.number);
    if (expr.kind == Expr::Kind::Compare || spans == Spans::Omit) {
        for (const std::string& op : expr.operators)
            dumpWord(out, op);
    }
    // CPython has no nodes for a comprehension's tuples, and before 3.12 no true places inside an f-string.
    const bool placeless = expr.kind == Expr::Kind::FString || expr.kind == Expr::Kind::Comprehension;
    for (const Expr& item : expr.items) {
        out += ' ';
        dumpExpr(out, item, placeless && spans == Spans::Show ? Spans::Hide : spans);
    }
    out += ')';
}

void dumpBlock(std::string& out, const std::vector<Stmt>& body, Spans spans, std::size_t depth)
{
    for (const Stmt& stmt : body) {
        out.append(depth, ' ');
        out += kStmtNames[static_cast<std::size_t>(stmt.kind)];
        const bool isClause = stmt.kind == Stmt::Kind::Clause;
        const Spans own = isClause && spans == Spans::Show ? Spans::Hide : spans;
        dumpSpan(out, stmt.span, own);
        dumpWord(out, stmt.isAsync ? "async" : "");
        dumpWord(out, stmt.text);
        for (const syntax::ImportedName& name : stmt.names)
            dumpWord(out, name.alias.empty() ? name.name : name.name + "=" + name.alias);
        for (const Expr& decorator : stmt.decorators)
            dumpExpr(out += " @", decorator, own);
        for (const Expr& expr : stmt.exprs)
            dumpExpr(out += ' ', expr, own);
        out += '\n';
        dumpBlock(out, stmt.body, spans, depth + 1);
        if (!stmt.orElse.empty())
            dumpBlock(out.append(depth, ' ') += "else\n", stmt.orElse, spans, depth + 1);
    }
}
} // namespace

std::string dump(const Expr& expr, Spans spans)
{
    std::string out;
    dumpExpr(out, expr, spans);
    return out;
}

std::string dump(const std::vector<Stmt>& body, Spans spans)
{
    std::string out;
    dumpBlock(out, body, spans, 0);
    return out;
}
} // namespace ks::test
