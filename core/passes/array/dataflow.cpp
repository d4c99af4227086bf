#include "core/passes/array/dataflow.h"

#include "core/ir/build.h"

#include <algorithm>
#include <iterator>

namespace ks::passes::array {
namespace {
void collectExposed(Statements block, Variables& assigned, Variables& exposed)
{
    for (const ir::Stmt& stmt : block) {
        for (const ir::Expr& arg : stmt.args) {
            ir::forEachNode(arg, [&](const ir::Expr& expr) {
                if (expr.op == ir::Op::Variable && !assigned.contains(expr.index))
                    exposed.insert(expr.index);
            });
        }
        if (stmt.kind == ir::Stmt::Kind::Assign)
            assigned.insert(stmt.target);
        if (stmt.body.empty() && stmt.orElse.empty())
            continue;
        Variables inBody = assigned;
        Variables inElse = assigned;
        if (stmt.kind == ir::Stmt::Kind::For)
            inBody.insert(stmt.target);
        collectExposed(stmt.body, inBody, exposed);
        collectExposed(stmt.orElse, inElse, exposed);
        std::set_intersection(inBody.begin(), inBody.end(), inElse.begin(), inElse.end(),
                              std::inserter(assigned, assigned.end()));
    }
}

bool loadsFrom(const ir::Expr& root, int array)
{
    bool found = false;
    ir::forEachNode(root, [&](const ir::Expr& expr) {
        found = found || (expr.op == ir::Op::Load && isVariable(expr.args[0], array));
    });
    return found;
}

enum class FirstUse : std::uint8_t { None, Store, Uncertain };

FirstUse firstUse(Statements block, int array)
{
    for (const ir::Stmt& stmt : block) {
        if (std::any_of(stmt.args.begin(), stmt.args.end(), [&](const ir::Expr& arg) { return loadsFrom(arg, array); }))
            return FirstUse::Uncertain;
        if (stmt.kind == ir::Stmt::Kind::Store && isVariable(stmt.args[0], array))
            return FirstUse::Store;
        if (stmt.kind == ir::Stmt::Kind::If && firstUse(stmt.body, array) == FirstUse::Store &&
            firstUse(stmt.orElse, array) == FirstUse::Store)
            return FirstUse::Store;
        if (touches(only(stmt), array) || contains(only(stmt), ir::Stmt::Kind::Continue) ||
            contains(only(stmt), ir::Stmt::Kind::Return))
            return FirstUse::Uncertain;
    }
    return FirstUse::None;
}
} // namespace

bool isVariable(const ir::Expr& expr, int variable)
{
    return expr.op == ir::Op::Variable && expr.index == variable;
}

bool mentions(const ir::Expr& expr, int variable)
{
    return isVariable(expr, variable) || std::any_of(expr.args.begin(), expr.args.end(),
                                                     [&](const ir::Expr& arg) { return mentions(arg, variable); });
}

bool contains(Statements block, ir::Stmt::Kind kind)
{
    bool found = false;
    ir::forEachStmt(block, [&](const ir::Stmt& stmt) { found = found || stmt.kind == kind; });
    return found;
}

bool mayLeave(Statements block)
{
    return contains(block, ir::Stmt::Kind::Return) || contains(block, ir::Stmt::Kind::Fail);
}

bool containsLoop(Statements block)
{
    return contains(block, ir::Stmt::Kind::For) || contains(block, ir::Stmt::Kind::While);
}

Variables assignedIn(Statements block)
{
    Variables assigned;
    ir::forEachStmt(block, [&](const ir::Stmt& stmt) {
        if (stmt.kind == ir::Stmt::Kind::Assign || stmt.kind == ir::Stmt::Kind::For)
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

std::vector<ElementAccess> accessesIn(Statements block)
{
    std::vector<ElementAccess> accesses;
    ir::forEachStmt(block, [&](const ir::Stmt& stmt) {
        if (stmt.kind == ir::Stmt::Kind::Store && stmt.args[0].op == ir::Op::Variable)
            accesses.push_back({stmt.args[0].index, std::span(stmt.args).subspan(1, stmt.args.size() - 2), true});
    });
    ir::forEachExpr(block, [&](const ir::Expr& expr) {
        if (expr.op == ir::Op::Load && expr.args[0].op == ir::Op::Variable)
            accesses.push_back({expr.args[0].index, std::span(expr.args).subspan(1), false});
    });
    return accesses;
}

bool touches(Statements block, int array)
{
    const std::vector<ElementAccess> accesses = accessesIn(block);
    return std::any_of(accesses.begin(), accesses.end(), [&](const auto& access) { return access.array == array; });
}

bool storesTo(Statements block, int array)
{
    const std::vector<ElementAccess> accesses = accessesIn(block);
    return std::any_of(accesses.begin(), accesses.end(),
                       [&](const auto& access) { return access.array == array && access.store; });
}

bool overwrites(Statements block, int array)
{
    return firstUse(block, array) == FirstUse::Store;
}

void redirectAccesses(ir::Block& block, int array,
                      const std::function<std::optional<ir::Expr>(const ir::Expr& index)>& place)
{
    ir::forEachExpr(block, [&](ir::Expr& expr) {
        if (expr.op != ir::Op::Load || !isVariable(expr.args[0], array))
            return;
        if (std::optional<ir::Expr> target = place(expr.args[1])) {
            target->span = expr.span;
            expr = std::move(*target);
        }
    });
    ir::forEachStmt(block, [&](ir::Stmt& stmt) {
        if (stmt.kind != ir::Stmt::Kind::Store || !isVariable(stmt.args[0], array))
            return;
        std::optional<ir::Expr> target = place(stmt.args[1]);
        if (!target)
            return;
        const SourceSpan span = stmt.span;
        ir::Expr value = std::move(stmt.args.back());
        stmt = target->op == ir::Op::Variable ? ir::assign(target->index, std::move(value))
                                              : ir::store(target->args[0], {target->args[1]}, std::move(value));
        stmt.span = span;
    });
}
} // namespace ks::passes::array
