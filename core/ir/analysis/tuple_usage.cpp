#include "core/ir/analysis/tuple_usage.h"

#include <algorithm>

namespace ks::ir {
std::vector<int> findTables(const Function& function)
{
    const std::vector<Variable>& variables = function.variables;
    std::vector<int> assignments(variables.size());
    if (std::ranges::none_of(variables, [](const Variable& variable) { return variable.type.isTuple(); }))
        return assignments;
    std::vector<int> otherUses(variables.size());
    forEachStmt(function.body, [&](const Stmt& stmt) {
        if (stmt.kind == Stmt::Kind::Assign)
            ++(stmt.args[0].op == Op::MakeTuple ? assignments : otherUses)[stmt.target];
    });
    forEachExpr(function.body, [&otherUses](const Expr& expr) {
        if (expr.op == Op::Variable)
            ++otherUses[expr.index];
        else if ((expr.op == Op::TupleItem || expr.op == Op::TupleAt) && expr.args[0].op == Op::Variable)
            --otherUses[expr.args[0].index];
    });
    for (int i = 0; i < std::ssize(variables); ++i) {
        const std::vector<Type>& items = variables[i].type.items;
        const auto likeFirst = [&items](const Type& item) { return item.isScalar() && item == items[0]; };
        if (i < function.parameterCount || otherUses[i] != 0 || items.empty() || !std::ranges::all_of(items, likeFirst))
            assignments[i] = 0;
    }
    return assignments;
}
} // namespace ks::ir
