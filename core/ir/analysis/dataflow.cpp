#include "core/ir/analysis/dataflow.h"

#include "core/ir/build.h"

#include <algorithm>
#include <iterator>

namespace ks::ir {
namespace {
void collectExposed(Statements block, Variables& assigned, Variables& exposed)
{
    for (const Stmt& stmt : block) {
        for (const Expr& arg : stmt.args) {
            forEachNode(arg, [&](const Expr& expr) {
                if (expr.op == Op::Variable && !assigned.contains(expr.index))
                    exposed.insert(expr.index);
            });
        }
        if (stmt.kind == Stmt::Kind::Assign)
            assigned.insert(stmt.target);
        if (stmt.body.empty() && stmt.orElse.empty())
            continue;
        Variables inBody = assigned;
        Variables inElse = assigned;
        if (stmt.kind == Stmt::Kind::For)
            inBody.insert(stmt.target);
        collectExposed(stmt.body, inBody, exposed);
        collectExposed(stmt.orElse, inElse, exposed);
        std::set_intersection(inBody.begin(), inBody.end(), inElse.begin(), inElse.end(),
                              std::inserter(assigned, assigned.end()));
    }
}

bool loadsFrom(const Expr& root, int array)
{
    bool found = false;
    forEachNode(root,
                [&](const Expr& expr) { found = found || (expr.op == Op::Load && isVariable(expr.args[0], array)); });
    return found;
}

bool touches(Statements block, int array)
{
    bool found = false;
    forEachStmt(block, [&](const Stmt& stmt) {
        found = found || (stmt.kind == Stmt::Kind::Store && isVariable(stmt.args[0], array));
    });
    forEachExpr(block,
                [&](const Expr& expr) { found = found || (expr.op == Op::Load && isVariable(expr.args[0], array)); });
    return found;
}

enum class FirstUse : std::uint8_t { None, Store, Uncertain };

FirstUse firstUse(Statements block, int array)
{
    for (const Stmt& stmt : block) {
        if (std::any_of(stmt.args.begin(), stmt.args.end(), [&](const Expr& arg) { return loadsFrom(arg, array); }))
            return FirstUse::Uncertain;
        if (stmt.kind == Stmt::Kind::Store && isVariable(stmt.args[0], array))
            return FirstUse::Store;
        if (stmt.kind == Stmt::Kind::If && firstUse(stmt.body, array) == FirstUse::Store &&
            firstUse(stmt.orElse, array) == FirstUse::Store)
            return FirstUse::Store;
        if (touches(only(stmt), array) || contains(only(stmt), Stmt::Kind::Continue) ||
            contains(only(stmt), Stmt::Kind::Return))
            return FirstUse::Uncertain;
    }
    return FirstUse::None;
}
} // namespace

bool contains(Statements block, Stmt::Kind kind)
{
    bool found = false;
    forEachStmt(block, [&](const Stmt& stmt) { found = found || stmt.kind == kind; });
    return found;
}

bool mayLeave(Statements block)
{
    return contains(block, Stmt::Kind::Return) || contains(block, Stmt::Kind::Fail);
}

bool containsLoop(Statements block)
{
    return contains(block, Stmt::Kind::For) || contains(block, Stmt::Kind::While);
}

Variables assignedIn(Statements block)
{
    Variables assigned;
    forEachStmt(block, [&](const Stmt& stmt) {
        if (stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::For)
            assigned.insert(stmt.target);
    });
    return assigned;
}

Variables exposedIn(Statements block)
{
    Variables assigned;
    Variables exposed;
    collectExposed(block, assigned, exposed);
    return exposed;
}

bool overwrites(Statements block, int array)
{
    return firstUse(block, array) == FirstUse::Store;
}
} // namespace ks::ir
