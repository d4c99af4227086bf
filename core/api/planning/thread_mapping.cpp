#include "core/api/planning/thread_mapping.h"

#include <algorithm>
#include <span>

namespace ks::api::planning {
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
    switch (static_cast<ir::Special>(index - axis)) {
    case ir::Special::ThreadX: return {Form::Thread, axis, 1U << axis, 0};
    case ir::Special::BlockX: return {Form::Block, axis, 0, 1U << axis};
    case ir::Special::BlockDimX: return {Form::BlockSize, axis};
    default: return {Form::Other};
    }
}

class ThreadMapper {
public:
    ThreadMapper(const ir::Module& module, const ir::Function& kernel)
        : m_kernel(kernel), m_variables(kernel.variables.size())
    {
        m_mapping.parameters.resize(kernel.parameterCount);
        m_mapping.staticArrays.resize(module.arrays.size());
        std::fill_n(m_variables.begin(), kernel.parameterCount, Dependence{Form::Other});
        for (const ir::Function& function : module.functions)
            ir::forEachExpr(function.body, [this](const ir::Expr& expr) { noteRegister(expr); });
    }

    ThreadMapping run()
    {
        // The second pass sees what loops carry round.
        for (int pass = 0; pass < 2; ++pass) {
            ir::forEachStmt(m_kernel.body, [this](const ir::Stmt& stmt) {
                if (stmt.kind != ir::Stmt::Kind::Assign && stmt.kind != ir::Stmt::Kind::For)
                    return;
                Dependence value = of(stmt.args[0]);
                value.form = stmt.kind == ir::Stmt::Kind::For ? Form::Other : value.form;
                m_variables[stmt.target] = eitherOf(m_variables[stmt.target], value);
            });
        }
        ir::forEachStmt(m_kernel.body, [this](const ir::Stmt& stmt) {
            for (const ir::Expr& arg : stmt.args)
                ir::forEachNode(arg, [this](const ir::Expr& expr) { noteAccess(expr); });
            if (ArrayAccess* access = stmt.kind == ir::Stmt::Kind::Store ? noteIndices(stmt.args) : nullptr;
                access != nullptr && access->firstWrite.line == 0)
                access->firstWrite = stmt.span;
        });
        return std::move(m_mapping);
    }

private:
    void noteRegister(const ir::Expr& expr)
    {
        if (expr.op != ir::Op::Special || expr.index > static_cast<int>(ir::Special::GridDimZ))
            return;
        if (expr.index <= static_cast<int>(ir::Special::BlockZ))
            m_mapping.gridAxes = std::max(m_mapping.gridAxes, expr.index % 3 + 1);
        m_mapping.readsGridSize = m_mapping.readsGridSize || expr.index >= static_cast<int>(ir::Special::GridDimX);
    }

    [[nodiscard]] Dependence of(const ir::Expr& expr) const
    {
        switch (expr.op) {
        case ir::Op::Special: return ofRegister(expr.index);
        case ir::Op::Variable: return m_variables[expr.index];
        case ir::Op::Cast:
        case ir::Op::Wrap: return of(expr.args[0]);
        case ir::Op::Load:
        case ir::Op::Atomic:
        case ir::Op::Extent: return {Form::Other};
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
        if (expr.op == ir::Op::Multiply && pairs(Form::Block, Form::BlockSize))
            return {Form::BlockStart, parts[0].axis, result.threads, result.blocks};
        if (expr.op == ir::Op::Add && pairs(Form::BlockStart, Form::Thread))
            return {Form::Global, parts[0].axis, result.threads, result.blocks};
        return result;
    }

    /// `operands` are an array and its indices, perhaps with more after them.
    ArrayAccess* noteIndices(std::span<const ir::Expr> operands, int firstAxis = 0, int count = -1)
    {
        const ir::Expr* array = operands.data();
        count = count < 0 ? array->type.rank : count;
        for (; array->op == ir::Op::Subarray && array->index == 0; array = array->args.data())
            ++firstAxis;
        const bool isParameter = array->op == ir::Op::Variable && array->index < m_kernel.parameterCount;
        if (!isParameter && array->op != ir::Op::StaticArray)
            return nullptr;
        ArrayAccess& access = (isParameter ? m_mapping.parameters : m_mapping.staticArrays)[array->index];
        access.axes.resize(array->type.rank);
        for (int i = 0; i < count; ++i)
            access.axes[firstAxis + i] = eitherOf(access.axes[firstAxis + i], of(operands[1 + i]));
        return &access;
    }

    void noteAccess(const ir::Expr& expr)
    {
        if (expr.op == ir::Op::Subarray)
            (void)noteIndices(expr.args, expr.index, 1);
        ArrayAccess* access = expr.op == ir::Op::Load || expr.op == ir::Op::Atomic ? noteIndices(expr.args) : nullptr;
        if (access == nullptr)
            return;
        if (access->firstRead.line == 0 && access->firstWrite.line == 0)
            access->firstRead = expr.span;
        if (expr.op == ir::Op::Atomic && access->firstWrite.line == 0)
            access->firstWrite = expr.span;
    }

    const ir::Function& m_kernel;
    std::vector<Dependence> m_variables;
    ThreadMapping m_mapping;
};
} // namespace

ThreadMapping mapThreads(const ir::Module& module, const ir::Function& kernel)
{
    return ThreadMapper(module, kernel).run();
}
} // namespace ks::api::planning
