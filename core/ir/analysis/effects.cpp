#include "core/ir/analysis/effects.h"

#include "core/ir/analysis/expressions.h"

#include <algorithm>

namespace ks::ir {
namespace {
template <class Test>
bool anyReachableStmt(const Module& module, int function, const Test& test)
{
    std::vector<int> reached{function};
    bool found = false;
    for (std::size_t next = 0; next < reached.size() && !found; ++next) {
        const Block& body = module.functions[reached[next]].body;
        forEachStmt(body, [&](const Stmt& stmt) { found = found || test(stmt); });
        forEachExpr(body, [&](const Expr& expr) {
            if (expr.op == Op::Call && std::find(reached.begin(), reached.end(), expr.index) == reached.end())
                reached.push_back(expr.index);
        });
    }
    return found;
}

const Expr& beneathCasts(const Expr& expr)
{
    return expr.op == Op::Cast ? beneathCasts(expr.args[0]) : expr;
}
} // namespace

bool hasEffects(const Module& module, int function)
{
    return anyReachableStmt(module, function, [](const Stmt& stmt) {
        return stmt.kind == Stmt::Kind::Store || stmt.kind == Stmt::Kind::Fail ||
               (!stmt.args.empty() && isEffect(stmt.args[0].op));
    });
}

bool hasEffectsOrCalls(const Function& function)
{
    bool found = false;
    forEachStmt(function.body, [&found](const Stmt& stmt) {
        found |= stmt.kind == Stmt::Kind::Store || stmt.kind == Stmt::Kind::Fail;
    });
    forEachExpr(function.body, [&found](const Expr& expr) { found |= mayHaveEffect(expr.op); });
    return found;
}

bool hasLoops(const Module& module, int function)
{
    return anyReachableStmt(module, function, [](const Stmt& stmt) {
        return stmt.kind == Stmt::Kind::For || stmt.kind == Stmt::Kind::While;
    });
}

bool isCommutative(const Function& function)
{
    const auto first = std::find_if(function.body.begin(), function.body.end(),
                                    [](const Stmt& stmt) { return stmt.kind != Stmt::Kind::Comment; });
    if (first == function.body.end() || first->kind != Stmt::Kind::Return || first->args.empty())
        return false;
    const Expr& result = beneathCasts(first->args[0]);
    if (!isCalculation(result.op) || !traitsOf(result.op).commutative)
        return false;
    Expr swapped = result.args[1];
    forEachNode(swapped, [](Expr& expr) {
        if (expr.op == Op::Variable && expr.index < 2)
            expr.index = 1 - expr.index;
    });
    return sameExpr(result.args[0], swapped);
}
} // namespace ks::ir
