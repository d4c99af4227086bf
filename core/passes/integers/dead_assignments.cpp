#include "core/passes/integers/dead_assignments.h"

#include "core/ir/analysis/def_use.h"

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
    const auto isNeeded = [&function](const ir::Stmt& assignment) { return mustBeEvaluated(assignment, function); };
    dropFrom(function.body, function, ir::liveVariables(function, isNeeded));
}
} // namespace ks::passes
