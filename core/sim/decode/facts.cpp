#include "core/sim/decode/facts.h"

#include <algorithm>
#include <set>

namespace ks::sim {
namespace {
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

bool usesAtomics(const ir::Module& module)
{
    bool found = false;
    for (const ir::Function& function : module.functions)
        ir::forEachExpr(function.body, [&found](const ir::Expr& node) { found |= node.op == ir::Op::Atomic; });
    return found;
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
