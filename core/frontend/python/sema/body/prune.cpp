#include "core/frontend/python/sema/body/prune.h"

#include <algorithm>

namespace ks::sema {
namespace {
/// Removes the unused items, and gives the new index of each that stays.
template <class T>
std::vector<int> compact(std::vector<T>& items, const std::vector<bool>& used)
{
    std::vector<int> indices(items.size(), -1);
    std::vector<T> kept;
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (used[i]) {
            indices[i] = static_cast<int>(kept.size());
            kept.push_back(std::move(items[i]));
        }
    }
    items = std::move(kept);
    return indices;
}

std::vector<bool> firstOf(std::size_t count, std::size_t size)
{
    std::vector<bool> used(size);
    std::fill_n(used.begin(), count, true);
    return used;
}

template <class F>
void forEachReference(ir::Function& function, F&& visit)
{
    ir::forEachStmt(function.body, [&visit](ir::Stmt& stmt) {
        if (stmt.kind == ir::Stmt::Kind::Assign || stmt.kind == ir::Stmt::Kind::For)
            visit(ir::Op::Variable, stmt.target);
        for (ir::Expr& arg : stmt.args)
            ir::forEachNode(arg, [&visit](ir::Expr& expr) { visit(expr.op, expr.index); });
    });
}
} // namespace

int prune(ir::Module& module, int root, std::size_t firstFunction, std::size_t firstArray)
{
    std::vector<bool> usedFunctions = firstOf(firstFunction, module.functions.size());
    std::vector<bool> usedArrays = firstOf(firstArray, module.arrays.size());
    std::vector<std::vector<int>> variables(module.functions.size());
    std::vector<int> reached;
    if (root >= 0) {
        reached.push_back(root);
        usedFunctions[root] = true;
    }
    for (std::size_t next = 0; next < reached.size(); ++next) {
        ir::Function& function = module.functions[reached[next]];
        std::vector<bool> usedVariables = firstOf(function.parameterCount, function.variables.size());
        forEachReference(function, [&](ir::Op op, int index) {
            if (op == ir::Op::Variable) {
                usedVariables[index] = true;
            } else if (op == ir::Op::StaticArray) {
                usedArrays[index] = true;
            } else if (op == ir::Op::Call && !usedFunctions[index]) {
                usedFunctions[index] = true;
                reached.push_back(index);
            }
        });
        variables[reached[next]] = compact(function.variables, usedVariables);
    }
    const std::vector<int> functions = compact(module.functions, usedFunctions);
    const std::vector<int> arrays = compact(module.arrays, usedArrays);
    for (const int old : reached) {
        forEachReference(module.functions[functions[old]], [&](ir::Op op, int& index) {
            if (op == ir::Op::Variable)
                index = variables[old][index];
            else if (op == ir::Op::StaticArray)
                index = arrays[index];
            else if (op == ir::Op::Call)
                index = functions[index];
        });
    }
    for (ir::StaticArray& array : module.arrays) {
        if (array.name.empty())
            array.name = array.space == ir::Space::Local      ? "local"
                         : array.space == ir::Space::Constant ? "table"
                                                              : "shared";
    }
    return root < 0 ? -1 : functions[root];
}
} // namespace ks::sema
