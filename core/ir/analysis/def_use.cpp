#include "core/ir/analysis/def_use.h"

namespace ks::ir {
namespace {
/// `isSet` marks the variables that every path so far has assigned. After a jump no path goes on, so all count as set.
void followAssignments(const Block& block, std::vector<bool>& isSet, std::vector<VariableFacts>& facts)
{
    using Kind = Stmt::Kind;
    for (const Stmt& stmt : block) {
        for (const Expr& arg : stmt.args) {
            forEachNode(arg, [&](const Expr& node) {
                if (node.op == Op::Variable && !isSet[node.index])
                    facts[node.index].readUnset = true;
            });
        }
        if (stmt.kind == Kind::Assign) {
            ++facts[stmt.target].assignments;
            isSet[stmt.target] = true;
        } else if (stmt.kind == Kind::If) {
            std::vector<bool> otherwise = isSet;
            followAssignments(stmt.body, isSet, facts);
            followAssignments(stmt.orElse, otherwise, facts);
            for (std::size_t index = 0; index < isSet.size(); ++index)
                isSet[index] = isSet[index] && otherwise[index];
        } else if (stmt.kind == Kind::While || stmt.kind == Kind::For) {
            std::vector<bool> inside = isSet;
            if (stmt.kind == Kind::For) {
                facts[stmt.target].assignments += 2;
                inside[stmt.target] = true;
            }
            followAssignments(stmt.body, inside, facts);
        } else if (stmt.kind == Kind::Break || stmt.kind == Kind::Continue || stmt.kind == Kind::Return ||
                   stmt.kind == Kind::Fail) {
            isSet.assign(isSet.size(), true);
        }
    }
}
} // namespace

std::vector<VariableFacts> variableFacts(const Function& function)
{
    std::vector<VariableFacts> facts(function.variables.size());
    std::vector<bool> isSet(facts.size());
    for (int index = 0; index < function.parameterCount; ++index) {
        facts[index].assignments = 1;
        isSet[index] = true;
    }
    followAssignments(function.body, isSet, facts);
    return facts;
}

std::vector<bool> liveVariables(const Function& function, const std::function<bool(const Stmt&)>& isNeeded)
{
    std::vector<bool> live(function.variables.size());
    std::vector<std::vector<const Stmt*>> assignments(function.variables.size());
    std::vector<const Stmt*> pending;
    forEachStmt(function.body, [&](const Stmt& stmt) {
        const bool optional = stmt.kind == Stmt::Kind::Assign && !isNeeded(stmt);
        (optional ? assignments[stmt.target] : pending).push_back(&stmt);
    });
    while (!pending.empty()) {
        const Stmt* stmt = pending.back();
        pending.pop_back();
        for (const Expr& arg : stmt->args) {
            forEachNode(arg, [&](const Expr& expr) {
                if (expr.op != Op::Variable || live[expr.index])
                    return;
                live[expr.index] = true;
                pending.insert(pending.end(), assignments[expr.index].begin(), assignments[expr.index].end());
            });
        }
    }
    return live;
}
} // namespace ks::ir
