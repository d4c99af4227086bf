// followViews: the user's function sees one item of each array, and the analyses need the whole.
#include "core/ir/analysis/array_usage.h"
#include "core/ir/analysis/def_use.h"
#include "core/passes/nest/fold.h"
#include "core/passes/nest/lift.h"
#include "core/passes/nest/touches.h"

#include <algorithm>

namespace ks::passes::nest {
namespace {
struct Window {
    int array = 0;
    Exprs indices;         ///< One for each of the array's axes, of which those in `axes` are still to be given.
    std::vector<int> axes; ///< The array's axis for each of the view's.
};

class ViewFollower {
public:
    explicit ViewFollower(Nest& nest) : m_nest(nest), m_facts(ir::variableFacts(nest.function))
    {
        for (const auto& [variable, array] : nest.arrays) {
            Window& whole = m_windows[variable] = {variable, Exprs(array.extents.size())};
            for (int axis = 0; axis < std::ssize(array.extents); ++axis)
                whole.axes.push_back(axis);
        }
    }

    void visit(Block& block)
    {
        Block result;
        for (Stmt& stmt : block) {
            visitOperands(stmt.args, stmt.kind == Kind::Store);
            const bool names = stmt.kind == Kind::Assign && m_facts[stmt.target].isFixed();
            if (std::optional<Window> window = names ? windowOf(stmt.args[0]) : std::nullopt) {
                // What the indices are made from may change before the view is used.
                for (Expr& index : window->indices) {
                    if (index.op == Op::Constant)
                        continue;
                    const int kept = ir::addVariable(m_nest.function, "place", index.type, true);
                    result.push_back(ir::assign(kept, std::exchange(index, m_nest.variable(kept))));
                    result.back().span = stmt.span;
                }
                m_windows[stmt.target] = std::move(*window);
            }
            visit(stmt.body);
            visit(stmt.orElse);
            result.push_back(std::move(stmt));
        }
        block = std::move(result);
    }

private:
    [[nodiscard]] std::optional<Window> windowOf(const Expr& expr) const
    {
        if (expr.op == Op::Variable)
            return m_windows.contains(expr.index) ? std::optional(m_windows.at(expr.index)) : std::nullopt;
        const bool followed =
            expr.op == Op::Subarray || expr.op == Op::Transpose || (expr.op == Op::Cast && expr.type.isArray());
        std::optional<Window> window = followed ? windowOf(expr.args[0]) : std::nullopt;
        if (window && expr.op == Op::Transpose)
            std::ranges::reverse(window->axes);
        if (window && expr.op == Op::Subarray) {
            window->indices[window->axes[expr.index]] = expr.args[1];
            window->axes.erase(window->axes.begin() + expr.index);
        }
        return window;
    }

    void visit(Expr& expr)
    {
        visitOperands(expr.args, expr.op == Op::Load || expr.op == Op::Atomic);
        if (const std::optional<Window> window = expr.op == Op::Extent ? windowOf(expr.args[0]) : std::nullopt) {
            const Affine& extent = m_nest.arrays.at(window->array).extents[window->axes[expr.index]];
            expr = ir::cast(m_nest.symbols.expr(extent), expr.type.dtype);
        }
    }

    /// With `indexes`, the operands start with an array and its indices.
    void visitOperands(Exprs& operands, bool indexes)
    {
        for (Expr& operand : operands)
            visit(operand);
        std::optional<Window> window = indexes ? windowOf(operands[0]) : std::nullopt;
        if (!window)
            return;
        for (std::size_t axis = 0; axis < window->axes.size(); ++axis)
            window->indices[window->axes[axis]] = std::move(operands[axis + 1]);
        operands.erase(operands.begin() + 1, operands.begin() + 1 + std::ssize(window->axes));
        operands.insert(operands.begin() + 1, window->indices.begin(), window->indices.end());
        operands[0] = m_nest.variable(window->array);
    }

    Nest& m_nest;
    std::vector<ir::VariableFacts> m_facts;
    std::map<int, Window> m_windows; ///< By variable.
};

/// The arrays that the body mentions other than as what a load, store or atomic indexes.
ir::Variables viewedArrays(const Nest& nest)
{
    std::map<int, int> mentions;
    ir::forEachExpr(nest.function.body, [&](const Expr& expr) {
        ++mentions[followedArray(nest, expr)];
        if (expr.op == Op::Load || expr.op == Op::Atomic)
            --mentions[followedArray(nest, expr.args[0])];
    });
    ir::forEachStmt(nest.function.body, [&](const Stmt& stmt) {
        if (stmt.kind == Kind::Store)
            --mentions[followedArray(nest, stmt.args[0])];
    });
    ir::Variables viewed;
    for (const auto& [array, count] : mentions) {
        if (array != kOtherMemory && count > 0)
            viewed.insert(array);
    }
    return viewed;
}
} // namespace

void followViews(Nest& nest)
{
    const ir::ArrayUsage usage = ir::findArrayUsage(nest.module);
    ViewFollower(nest).visit(nest.function.body);
    dropUnused(nest, nest.function.body);
    bool written = false;
    for (const int array : viewedArrays(nest)) {
        if (usage.variables[nest.written.function][array].written)
            written = nest.arrays.erase(array) > 0;
    }
    ir::forEachExpr(nest.function.body, [&](const Expr& expr) {
        written =
            written || (expr.op == Op::StaticArray && nest.module.arrays[expr.index].space != ir::Space::Constant);
    });
    nest.otherMemoryIsRead = !written;
}
} // namespace ks::passes::nest
