#include "core/ir/analysis/thread_mapping.h"

#include <algorithm>
#include <span>

namespace ks::ir {
namespace {
using Form = Dependence::Form;

Dependence eitherOf(const Dependence& a, const Dependence& b)
{
    if (a.form == Form::Unassigned || b.form == Form::Unassigned || a == b)
        return a.form == Form::Unassigned ? b : a;
    return {Form::Other, 0, a.threads | b.threads, a.blocks | b.blocks};
}

Dependence ofRegister(int index)
{
    const int axis = index % 3;
    switch (static_cast<Special>(index - axis)) {
    case Special::ThreadX: return {Form::Thread, axis, 1U << axis, 0};
    case Special::BlockX: return {Form::Block, axis, 0, 1U << axis};
    case Special::BlockDimX: return {Form::BlockSize, axis};
    default: return {Form::Other};
    }
}

class ThreadMapper {
public:
    ThreadMapper(const Module& module, const Function& kernel) : m_kernel(kernel), m_variables(kernel.variables.size())
    {
        m_mapping.parameters.resize(kernel.parameterCount);
        m_mapping.staticArrays.resize(module.arrays.size());
        std::fill_n(m_variables.begin(), kernel.parameterCount, Dependence{Form::Other});
        for (const Function& function : module.functions)
            forEachExpr(function.body, [this](const Expr& expr) { noteRegister(expr); });
    }

    ThreadMapping run()
    {
        // The second pass sees what loops carry round.
        for (int pass = 0; pass < 2; ++pass) {
            forEachStmt(m_kernel.body, [this](const Stmt& stmt) {
                if (stmt.kind != Stmt::Kind::Assign && stmt.kind != Stmt::Kind::For)
                    return;
                Dependence value = of(stmt.args[0]);
                value.form = stmt.kind == Stmt::Kind::For ? Form::Other : value.form;
                m_variables[stmt.target] = eitherOf(m_variables[stmt.target], value);
            });
        }
        forEachStmt(m_kernel.body, [this](const Stmt& stmt) {
            for (const Expr& arg : stmt.args)
                forEachNode(arg, [this](const Expr& expr) { noteAccess(expr); });
            if (ArrayAccess* access = stmt.kind == Stmt::Kind::Store ? noteIndices(stmt.args) : nullptr;
                access != nullptr && access->firstWrite.line == 0)
                access->firstWrite = stmt.span;
        });
        return std::move(m_mapping);
    }

private:
    void noteRegister(const Expr& expr)
    {
        if (expr.op != Op::Special || expr.index > static_cast<int>(Special::GridDimZ))
            return;
        if (expr.index <= static_cast<int>(Special::BlockZ))
            m_mapping.gridAxes = std::max(m_mapping.gridAxes, expr.index % 3 + 1);
        m_mapping.readsGridSize = m_mapping.readsGridSize || expr.index >= static_cast<int>(Special::GridDimX);
    }

    [[nodiscard]] Dependence of(const Expr& expr) const
    {
        switch (expr.op) {
        case Op::Special: return ofRegister(expr.index);
        case Op::Variable: return m_variables[expr.index];
        case Op::Cast:
        case Op::Wrap: return of(expr.args[0]);
        case Op::Load:
        case Op::Atomic:
        case Op::Extent: return {Form::Other};
        default: break;
        }
        Dependence parts[2];
        Dependence result{Form::Other};
        for (std::size_t i = 0; i < expr.args.size(); ++i) {
            const Dependence& part = parts[i % 2] = of(expr.args[i]);
            result.threads |= part.threads;
            result.blocks |= part.blocks;
        }
        const auto pairs = [&parts](Form a, Form b) {
            return parts[0].axis == parts[1].axis && std::minmax(parts[0].form, parts[1].form) == std::minmax(a, b);
        };
        if (expr.op == Op::Multiply && pairs(Form::Block, Form::BlockSize))
            return {Form::BlockStart, parts[0].axis, result.threads, result.blocks};
        if (expr.op == Op::Add && pairs(Form::BlockStart, Form::Thread))
            return {Form::Global, parts[0].axis, result.threads, result.blocks};
        return result;
    }

    /// `operands` are an array and its indices, perhaps with more after them.
    ArrayAccess* noteIndices(std::span<const Expr> operands, int firstAxis = 0, int count = -1)
    {
        const Expr* array = operands.data();
        count = count < 0 ? array->type.rank : count;
        for (; array->op == Op::Subarray && array->index == 0; array = array->args.data())
            ++firstAxis;
        const bool isParameter = array->op == Op::Variable && array->index < m_kernel.parameterCount;
        if (!isParameter && array->op != Op::StaticArray)
            return nullptr;
        ArrayAccess& access = (isParameter ? m_mapping.parameters : m_mapping.staticArrays)[array->index];
        access.axes.resize(array->type.rank);
        for (int i = 0; i < count; ++i)
            access.axes[firstAxis + i] = eitherOf(access.axes[firstAxis + i], of(operands[1 + i]));
        return &access;
    }

    void noteAccess(const Expr& expr)
    {
        if (expr.op == Op::Subarray)
            (void)noteIndices(expr.args, expr.index, 1);
        ArrayAccess* access = expr.op == Op::Load || expr.op == Op::Atomic ? noteIndices(expr.args) : nullptr;
        if (access == nullptr)
            return;
        if (access->firstRead.line == 0 && access->firstWrite.line == 0)
            access->firstRead = expr.span;
        if (expr.op == Op::Atomic && access->firstWrite.line == 0)
            access->firstWrite = expr.span;
    }

    const Function& m_kernel;
    std::vector<Dependence> m_variables;
    ThreadMapping m_mapping;
};
} // namespace

ThreadMapping mapThreads(const Module& module, const Function& kernel)
{
    return ThreadMapper(module, kernel).run();
}
} // namespace ks::ir
