#include "core/passes/nest/jam.h"

#include "core/passes/nest/touches.h"

#include <algorithm>

namespace ks::passes::nest {
namespace {
/// One bit for each axis that has several copies.
using AxisMask = unsigned;

class Jammer {
public:
    Jammer(Nest& nest, const std::vector<Copies>& axes, const std::set<int>& common)
        : m_nest(nest), m_common(common), m_variables(nest.function.variables.size()),
          m_arrays(nest.module.arrays.size())
    {
        for (const Copies& copies : axes) {
            if (copies.size() == 1) {
                m_fixed.insert(copies[0].begin(), copies[0].end());
                continue;
            }
            for (const auto& [variable, value] : copies[0])
                m_variables[variable] = 1U << m_axes.size();
            m_axes.push_back(&copies);
        }
        m_all = (1U << m_axes.size()) - 1;
    }

    Block run(Block body)
    {
        ir::substitute(body, m_fixed);
        for (const auto& [array, touches] : touchesIn(m_nest, body)) {
            if (anyWrites(touches) && array != kOtherMemory)
                m_variables[array] = m_all;
        }
        for (const Parameter& parameter : m_nest.parameters) {
            m_parameters.insert(parameter.variable);
            if (m_nest.variable(parameter.variable).type.isArray() && !m_nest.arrays.contains(parameter.variable))
                m_variables[parameter.variable] = m_all;
        }
        do {
            m_changed = false;
            spread(body);
        } while (m_changed);
        return expand(body);
    }

private:
    void widen(AxisMask& mask, AxisMask more)
    {
        m_changed = m_changed || (mask | more) != mask;
        mask |= more;
    }

    [[nodiscard]] bool isCopied(const Expr& expr) const
    {
        return expr.op == Op::StaticArray && m_nest.module.arrays[expr.index].space != ir::Space::Constant &&
               !m_common.contains(expr.index);
    }

    /// `indexed` is set for the array of a plain load or store. What is done with any other is not followed.
    AxisMask maskOf(const Expr& expr, bool indexed = false)
    {
        if (isCopied(expr)) {
            widen(m_arrays[expr.index], indexed ? 0 : m_all);
            return m_arrays[expr.index];
        }
        if ((expr.op == Op::Extent || expr.op == Op::Stride) && followedArray(m_nest, expr.args[0]) != kOtherMemory)
            return 0;
        AxisMask mask = expr.op == Op::Variable ? m_variables[expr.index] : expr.op == Op::Atomic ? m_all : 0;
        for (const Expr& operand : expr.args)
            mask |= maskOf(operand, expr.op == Op::Load);
        return mask;
    }

    AxisMask ownMask(const Stmt& stmt)
    {
        AxisMask mask = stmt.kind == Kind::Assign || stmt.kind == Kind::For ? m_variables[stmt.target] : 0;
        for (const Expr& operand : stmt.args)
            mask |= maskOf(operand, stmt.kind == Kind::Store);
        return mask;
    }

    bool jumpsUnevenly(const Block& block)
    {
        return std::ranges::any_of(block, [this](const Stmt& stmt) {
            return stmt.kind == Kind::If &&
                   (ownMask(stmt) != 0 ? jumpsOut(ir::only(stmt))
                                       : jumpsUnevenly(stmt.body) || jumpsUnevenly(stmt.orElse));
        });
    }

    /// The axes along which the whole statement is copied. With none, the copies go into its blocks.
    AxisMask copiedAlong(const Stmt& stmt)
    {
        AxisMask mask = ownMask(stmt);
        if (mask != 0 || (stmt.kind != Kind::If && jumpsUnevenly(stmt.body))) {
            const ir::Statements whole = ir::only(stmt);
            ir::forEachStmt(whole, [&](const Stmt& inner) { mask |= ownMask(inner); });
        }
        return mask;
    }

    void spread(const Block& block)
    {
        for (const Stmt& stmt : block) {
            const AxisMask mask = copiedAlong(stmt);
            if (mask == 0) {
                spread(stmt.body);
                spread(stmt.orElse);
                continue;
            }
            const ir::Statements whole = ir::only(stmt);
            ir::forEachStmt(whole, [&](const Stmt& inner) {
                if (inner.kind == Kind::Assign || inner.kind == Kind::For)
                    widen(m_variables[inner.target], mask);
                else if (inner.kind == Kind::Store && isCopied(inner.args[0]))
                    widen(m_arrays[inner.args[0].index], mask);
            });
        }
    }

    /// The number of the copy among those that differ along `mask`.
    [[nodiscard]] int numberOf(AxisMask mask) const
    {
        int number = 0;
        for (std::size_t axis = m_axes.size(); axis-- > 0;) {
            if ((mask >> axis & 1U) != 0)
                number = number * static_cast<int>(m_axes[axis]->size()) + m_point[axis];
        }
        return number;
    }

    int copyOfVariable(int variable)
    {
        if (m_variables[variable] == 0 || m_parameters.contains(variable))
            return variable;
        const int number = numberOf(m_variables[variable]);
        const auto [found, isNew] = m_variableCopies.emplace(std::pair(variable, number), 0);
        if (isNew) {
            const ir::Variable original = m_nest.function.variables[variable];
            found->second = ir::addVariable(m_nest.function, original.name + "_" + std::to_string(number),
                                            original.type, original.temporary);
            if (m_nest.symbols.has(variable)) {
                const Symbol symbol = m_nest.symbols[variable];
                m_nest.symbols.define(found->second, {symbol.range, symbol.dtype, symbol.multiple});
            }
        }
        return found->second;
    }

    int copyOfArray(int array)
    {
        const int number = numberOf(m_arrays[array]);
        std::vector<ir::StaticArray>& arrays = m_nest.module.arrays;
        const auto [found, isNew] = m_arrayCopies.emplace(std::pair(array, number), array);
        if (isNew && number > 0) {
            found->second = static_cast<int>(arrays.size());
            arrays.push_back(arrays[array]);
            arrays.back().name += "_" + std::to_string(number);
        }
        return found->second;
    }

    void rename(Expr& expr)
    {
        for (std::size_t axis = 0; axis < m_axes.size() && expr.op == Op::Variable; ++axis) {
            const ir::Substitution& values = (*m_axes[axis])[m_point[axis]];
            if (const auto found = values.find(expr.index); found != values.end()) {
                expr = found->second;
                return;
            }
        }
        if (expr.op == Op::Variable)
            expr.index = copyOfVariable(expr.index);
        else if (isCopied(expr))
            expr.index = copyOfArray(expr.index);
        for (Expr& operand : expr.args)
            rename(operand);
    }

    bool nextPoint(AxisMask mask)
    {
        for (std::size_t axis = 0; axis < m_axes.size(); ++axis) {
            if ((mask >> axis & 1U) != 0 && ++m_point[axis] < std::ssize(*m_axes[axis]))
                return true;
            m_point[axis] = 0;
        }
        return false;
    }

    Block expand(const Block& block)
    {
        Block result;
        for (const Stmt& stmt : block) {
            const AxisMask mask = copiedAlong(stmt);
            if (mask == 0) {
                Stmt& kept = result.emplace_back(stmt);
                kept.body = expand(stmt.body);
                kept.orElse = expand(stmt.orElse);
                continue;
            }
            m_point.assign(m_axes.size(), 0);
            do {
                std::span<Stmt> copy(&result.emplace_back(stmt), 1);
                ir::forEachStmt(copy, [this](Stmt& inner) {
                    if (inner.kind == Kind::Assign || inner.kind == Kind::For)
                        inner.target = copyOfVariable(inner.target);
                    for (Expr& operand : inner.args)
                        rename(operand);
                });
            } while (nextPoint(mask));
        }
        return result;
    }

    Nest& m_nest;
    const std::set<int>& m_common;
    std::vector<const Copies*> m_axes;
    ir::Substitution m_fixed;
    ir::Variables m_parameters;
    std::vector<AxisMask> m_variables;
    std::vector<AxisMask> m_arrays;
    AxisMask m_all = 0;
    bool m_changed = false;
    std::vector<int> m_point; ///< The copy being written, along each axis.
    std::map<std::pair<int, int>, int> m_variableCopies;
    std::map<std::pair<int, int>, int> m_arrayCopies;
};
} // namespace

Block jam(Nest& nest, const Block& body, const std::vector<Copies>& axes, const std::set<int>& common)
{
    return Jammer(nest, axes, common).run(body);
}
} // namespace ks::passes::nest
