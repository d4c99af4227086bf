// What both ways to fold do with a reduction's inputs and functions.
#include "core/passes/array/fold_strategies.h"

#include <algorithm>

namespace ks::passes::array {
FoldCalls::FoldCalls(KernelBuilder& kernel, const ir::Module& module, const Fold& fold)
    : m_kernel(kernel), m_fold(fold), m_type(module.functions[fold.combine].result)
{
    if (fold.initial)
        m_initial = ir::cast(kernel.port({}, *fold.initial).value, m_type.dtype);
    for (const Operand& size : fold.sizes)
        m_sizes.push_back(kernel.port({}, size).value);
}

Expr FoldCalls::operand(Exprs items)
{
    items.insert(items.end(), m_sizes.begin(), m_sizes.end());
    return ir::cast(m_fold.map < 0 ? std::move(items[0]) : m_kernel.call(m_fold.map, std::move(items)), m_type.dtype);
}

Expr FoldCalls::combine(Expr left, Expr right)
{
    return m_kernel.call(m_fold.combine, ir::operands(std::move(left), std::move(right)));
}

std::optional<Expr> FoldCalls::leftmost()
{
    return m_initial || m_fold.identity < 0 ? m_initial : m_kernel.call(m_fold.identity, {});
}

Expr FoldCalls::finish(Expr total)
{
    if (m_fold.finish < 0)
        return total;
    Exprs arguments = m_sizes;
    arguments.insert(arguments.begin(), std::move(total));
    return m_kernel.call(m_fold.finish, std::move(arguments));
}

FoldInputs::FoldInputs(KernelBuilder& kernel, const LoopNest& nest, const FoldPass& pass)
    : m_kernel(kernel), m_placeInRow(pass.result.has_value())
{
    for (const Operand& operand : nest.operands) {
        const bool implied = m_placeInRow && operand.role == Role::Position;
        m_ports.push_back(implied ? Port{.role = Role::Position} : kernel.port(nest, operand));
    }
}

const Port& FoldInputs::shaped() const
{
    return *std::ranges::find(m_ports, Role::Input, &Port::role);
}

std::vector<Exprs> FoldInputs::read(const Exprs& index, int count, const Expr& position, int step) const
{
    std::vector<Exprs> items;
    for (const Port& port : m_ports) {
        const bool implied = m_placeInRow && port.role == Role::Position;
        items.push_back(implied ? Exprs{} : m_kernel.read(port, index, count));
        for (std::int64_t k = 0; implied && k < count; ++k)
            items.back().push_back(position + k * step);
    }
    return items;
}
} // namespace ks::passes::array
