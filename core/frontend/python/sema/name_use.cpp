#include "core/frontend/python/sema/name_use.h"

#include <algorithm>
#include <limits>

namespace ks::sema {
namespace {
using syntax::Expr;
using syntax::Stmt;

struct MentionFinder {
    std::map<std::string, int> last;
    BindingCounts bound;

    void visit(const Expr& expr, bool nested)
    {
        if (expr.kind == Expr::Kind::Name && (nested || bound[expr.text] == 0)) {
            int& line = last[expr.text];
            line = std::max(line, nested ? std::numeric_limits<int>::max() : expr.span.line);
        }
        for (const Expr& item : expr.items)
            visit(item, nested || expr.kind == Expr::Kind::Lambda);
    }

    void visitLoop(const Stmt& loop, bool nested)
    {
        visit(loop.exprs[1], nested);
        BindingCounts targets;
        countTargets(loop.exprs[0], targets);
        for (const auto& target : targets) {
            // An inner loop over the same name leaves its last value to the outer loop's body.
            if (bound[target.first]++ > 0)
                last[target.first] = std::numeric_limits<int>::max();
        }
        visit(loop.body, nested);
        for (const auto& target : targets)
            --bound[target.first];
    }

    void visit(std::span<const Stmt> block, bool nested)
    {
        for (const Stmt& stmt : block) {
            if (stmt.kind == Stmt::Kind::For) {
                visitLoop(stmt, nested);
            } else {
                for (const Expr& expr : stmt.exprs)
                    visit(expr, nested);
                visit(stmt.body, nested || stmt.kind == Stmt::Kind::Function);
            }
            visit(stmt.orElse, nested);
        }
    }
};

bool anyPart(const Expr& expr, const std::function<bool(const Expr&)>& test)
{
    return test(expr) || std::ranges::any_of(expr.items, [&test](const Expr& item) { return anyPart(item, test); });
}

/// "a.b.c", or nothing for any other expression.
std::string dottedName(const Expr& expr)
{
    const std::string base = expr.kind == Expr::Kind::Attribute ? dottedName(expr.items[0]) : "";
    return expr.kind == Expr::Kind::Name ? expr.text : base.empty() ? "" : base + "." + expr.text;
}
} // namespace

void countTargets(const Expr& target, BindingCounts& counts)
{
    if (target.kind == Expr::Kind::Name)
        ++counts[target.text];
    if (target.kind == Expr::Kind::Tuple || target.kind == Expr::Kind::List || target.kind == Expr::Kind::Starred) {
        for (const Expr& item : target.items)
            countTargets(item, counts);
    }
}

void countWalruses(const Expr& expr, BindingCounts& counts)
{
    if (expr.kind == Expr::Kind::Walrus)
        countTargets(expr.items[0], counts);
    for (const Expr& item : expr.items)
        countWalruses(item, counts);
}

void countBindings(std::span<const Stmt> block, BindingCounts& counts)
{
    for (const Stmt& stmt : block) {
        switch (stmt.kind) {
        case Stmt::Kind::Function:
        case Stmt::Kind::Class: ++counts[stmt.text]; continue;
        case Stmt::Kind::Assign:
            for (std::size_t i = 0; i + 1 < stmt.exprs.size(); ++i)
                countTargets(stmt.exprs[i], counts);
            break;
        case Stmt::Kind::AugmentedAssign:
        case Stmt::Kind::AnnotatedAssign:
        case Stmt::Kind::For: countTargets(stmt.exprs[0], counts); break;
        case Stmt::Kind::With:
            for (std::size_t i = 1; i < stmt.exprs.size(); i += 2)
                countTargets(stmt.exprs[i], counts);
            break;
        default: break;
        }
        for (const Expr& expr : stmt.exprs)
            countWalruses(expr, counts);
        countBindings(stmt.body, counts);
        countBindings(stmt.orElse, counts);
    }
}

void countUpdates(std::span<const Stmt> block, BindingCounts& counts)
{
    for (const Stmt& stmt : block) {
        if (stmt.kind == Stmt::Kind::AugmentedAssign)
            countTargets(stmt.exprs[0], counts);
        if (stmt.kind != Stmt::Kind::Function && stmt.kind != Stmt::Kind::Class) {
            countUpdates(stmt.body, counts);
            countUpdates(stmt.orElse, counts);
        }
    }
}

void collectNames(const Expr& expr, std::set<std::string>& names)
{
    if (expr.kind == Expr::Kind::Name)
        names.insert(expr.text);
    for (const Expr& item : expr.items)
        collectNames(item, names);
}

void collectNames(std::span<const Stmt> block, std::set<std::string>& names)
{
    for (const Stmt& stmt : block) {
        for (const Expr& expr : stmt.exprs)
            collectNames(expr, names);
        collectNames(stmt.body, names);
        collectNames(stmt.orElse, names);
    }
}

std::map<std::string, int> lastLooseMentions(std::span<const Stmt> block)
{
    MentionFinder finder;
    finder.visit(block, false);
    return std::move(finder.last);
}

std::vector<const Expr*> outerNames(std::span<const Expr> parameters, std::span<const Stmt> body,
                                    const Expr* lambdaBody)
{
    BindingCounts own;
    countBindings(body, own);
    for (const Expr& parameter : parameters)
        ++own[parameterName(parameter)];
    std::vector<const Expr*> names;
    std::set<std::string> seen{""};
    const auto collect = [&](const Expr& expr) {
        if (seen.insert(dottedName(expr)).second && !own.contains(rootName(expr)->text))
            names.push_back(&expr);
        return false;
    };
    (void)(lambdaBody != nullptr ? anyPart(*lambdaBody, collect) : anyExpression(body, true, collect));
    return names;
}

bool anyExpression(std::span<const Stmt> block, bool nested, const std::function<bool(const Expr&)>& test)
{
    return std::ranges::any_of(block, [&](const Stmt& stmt) {
        return (nested || stmt.kind != Stmt::Kind::Function) &&
               (std::ranges::any_of(stmt.exprs, [&test](const Expr& expr) { return anyPart(expr, test); }) ||
                anyExpression(stmt.body, nested, test) || anyExpression(stmt.orElse, nested, test));
    });
}

std::string parameterName(const Expr& parameter)
{
    return parameter.text.substr(std::min(parameter.text.find_first_not_of('*'), parameter.text.size()));
}

bool returnsValue(std::span<const Stmt> block)
{
    return std::any_of(block.begin(), block.end(), [](const Stmt& stmt) {
        if (stmt.kind == Stmt::Kind::Return)
            return !stmt.exprs.empty() && stmt.exprs[0].kind != Expr::Kind::Absent &&
                   stmt.exprs[0].kind != Expr::Kind::None;
        return stmt.kind != Stmt::Kind::Function && (returnsValue(stmt.body) || returnsValue(stmt.orElse));
    });
}

const Expr* rootName(const Expr& expr)
{
    const Expr* root = &expr;
    while (root->kind == Expr::Kind::Attribute || root->kind == Expr::Kind::Subscript)
        root = root->items.data();
    return root->kind == Expr::Kind::Name ? root : nullptr;
}
} // namespace ks::sema
