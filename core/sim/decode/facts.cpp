#include "core/sim/decode/facts.h"

#include <algorithm>
#include <set>

namespace ks::sim {
namespace {
/// `isSet` has the variables that every path has assigned; where no path leads, that is all of them.
void followAssignments(const ir::Block& block, std::vector<bool>& isSet, std::vector<VariableFacts>& facts)
{
    using Kind = ir::Stmt::Kind;
    for (const ir::Stmt& stmt : block) {
        for (const ir::Expr& arg : stmt.args) {
            ir::forEachNode(arg, [&](const ir::Expr& node) {
                if (node.op == ir::Op::Variable && !isSet[node.index])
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
        } else if (stmt.kind >= Kind::Break && stmt.kind <= Kind::Fail) {
            isSet.assign(isSet.size(), true);
        }
    }
}

void noteMemoryUse(const ir::Module& module, const ir::Expr& node, std::set<int>& visited, LoopFacts& facts)
{
    facts.readsMemory |= node.op == ir::Op::Load || node.op == ir::Op::LoadVector;
    facts.hasAtomics |= node.op == ir::Op::Atomic;
    if (node.op == ir::Op::Call && visited.insert(node.index).second) {
        ir::forEachExpr(module.functions[node.index].body,
                        [&](const ir::Expr& inner) { noteMemoryUse(module, inner, visited, facts); });
    }
}

bool alwaysReads(const ir::Expr& expr, int variable)
{
    if (expr.op == ir::Op::Select || expr.op == ir::Op::And || expr.op == ir::Op::Or)
        return alwaysReads(expr.args.front(), variable);
    return (expr.op == ir::Op::Variable && expr.index == variable) ||
           std::any_of(expr.args.begin(), expr.args.end(),
                       [variable](const ir::Expr& arg) { return alwaysReads(arg, variable); });
}
} // namespace

std::vector<VariableFacts> variableFacts(const ir::Function& function)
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

LoopFacts loopFacts(const ir::Module& module, const ir::Stmt& loop)
{
    LoopFacts facts;
    std::set<int> visited;
    const auto note = [&](const ir::Expr& node) { noteMemoryUse(module, node, visited, facts); };
    ir::forEachNode(loop.args.front(), note);
    ir::forEachExpr(loop.body, note);
    std::set<int> assigned;
    ir::forEachStmt(loop.body, [&assigned](const ir::Stmt& stmt) {
        if (stmt.kind == ir::Stmt::Kind::Assign)
            assigned.insert(stmt.target);
    });
    facts.assigned.assign(assigned.begin(), assigned.end());
    return facts;
}

bool alwaysUses(std::span<const ir::Stmt> statements, int variable)
{
    for (const ir::Stmt& stmt : statements) {
        const bool assigns = stmt.kind == ir::Stmt::Kind::Assign;
        const auto reads = [variable](const ir::Expr& arg) { return alwaysReads(arg, variable); };
        if (std::any_of(stmt.args.begin(), stmt.args.end(), reads)) {
            const ir::Op op = stmt.args.front().op;
            if (!assigns || (op != ir::Op::Variable && op != ir::Op::Cast))
                return true;
            variable = stmt.target;
        } else if (!stmt.body.empty() || (assigns && stmt.target == variable)) {
            return false;
        }
    }
    return false;
}

bool isCheap(const ir::Expr& expr)
{
    const bool plain = ir::isOperator(expr.op) || ir::groupOf(expr.op) == ir::OpGroup::Leaf ||
                       ir::groupOf(expr.op) == ir::OpGroup::Conversion || expr.op == ir::Op::Extent ||
                       expr.op == ir::Op::Wrap || expr.op == ir::Op::MakeTuple || expr.op == ir::Op::TupleItem;
    return plain && expr.op != ir::Op::IntegerPower && std::all_of(expr.args.begin(), expr.args.end(), isCheap);
}

int elementBytes(const ir::Module& module, const ir::Type& array)
{
    return array.dtype == DType::Record ? module.records.at(array.record).size() : sizeOf(array.dtype);
}

int smallestReinterpretation(const ir::Module& module)
{
    int smallest = 0;
    for (const ir::Function& function : module.functions) {
        ir::forEachExpr(function.body, [&smallest](const ir::Expr& node) {
            if (node.op != ir::Op::Reinterpret || node.type.dtype == node.args.front().type.dtype)
                return;
            const int bytes = std::max(sizeOf(node.type.dtype), 1);
            smallest = smallest == 0 ? bytes : std::min(smallest, bytes);
        });
    }
    return smallest;
}
} // namespace ks::sim
