#include "core/passes/integers/dead_assignments.h"

#include "core/ir/analysis/array_usage.h"

namespace ks::passes {
namespace {
bool mustBeEvaluated(const ir::Stmt& assignment, const ir::Function& function)
{
    const ir::Variable& target = function.variables[assignment.target];
    const bool named = !target.temporary && target.name != "_";
    bool needed = ir::mayHaveEffect(assignment.args[0].op);
    ir::forEachNode(assignment.args[0], [&](const ir::Expr& expr) { needed |= named && expr.op == ir::Op::Load; });
    return needed;
}

std::vector<bool> findLiveVariables(const ir::Function& function)
{
    std::vector<bool> live(function.variables.size());
    std::vector<std::vector<const ir::Stmt*>> assignments(function.variables.size());
    std::vector<const ir::Stmt*> pending;
    ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
        const bool optional = stmt.kind == ir::Stmt::Kind::Assign && !mustBeEvaluated(stmt, function);
        (optional ? assignments[stmt.target] : pending).push_back(&stmt);
    });
    while (!pending.empty()) {
        const ir::Stmt* stmt = pending.back();
        pending.pop_back();
        for (const ir::Expr& arg : stmt->args) {
            ir::forEachNode(arg, [&](const ir::Expr& expr) {
                if (expr.op != ir::Op::Variable || live[expr.index])
                    return;
                live[expr.index] = true;
                pending.insert(pending.end(), assignments[expr.index].begin(), assignments[expr.index].end());
            });
        }
    }
    return live;
}

void dropFrom(ir::Block& block, const ir::Function& function, const std::vector<bool>& live)
{
    const auto isDead = [&live](const ir::Stmt& stmt) {
        return stmt.kind == ir::Stmt::Kind::Assign && !live[stmt.target];
    };
    for (ir::Stmt& stmt : block) {
        dropFrom(stmt.body, function, live);
        dropFrom(stmt.orElse, function, live);
        if (isDead(stmt) && mustBeEvaluated(stmt, function)) {
            stmt.kind = ir::Stmt::Kind::Evaluate;
            stmt.target = -1;
        }
    }
    std::erase_if(block, isDead);
}
} // namespace

void dropDeadAssignments(ir::Function& function)
{
    dropFrom(function.body, function, findLiveVariables(function));
}
} // namespace ks::passes
