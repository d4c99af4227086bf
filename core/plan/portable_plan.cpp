// Array functions as they are exported: kernels for any shape, and the set-up's own launches for its arrays.
#include "core/plan/array_plan.h"
#include "core/plan/measured_plan.h"

#include <algorithm>

namespace ks::planning {
namespace {
std::vector<PortableOperand> portableOperands(const std::vector<array::Operand*>& operands)
{
    std::vector<PortableOperand> result;
    result.reserve(operands.size());
    for (const array::Operand* operand : operands)
        result.push_back(portableOperand(*operand));
    return result;
}
} // namespace

PortableOperand portableOperand(const array::Operand& operand)
{
    return {.name = operand.name,
            .dtype = operand.dtype,
            .byValue = operand.role == array::Role::Scalar,
            .output = operand.role == array::Role::Output,
            .value = operand.value};
}

std::vector<array::Operand*> passedOperands(array::LoopNest& nest)
{
    std::vector<array::Operand*> operands;
    for (array::Operand& operand : nest.operands) {
        if (operand.role != array::Role::Position)
            operands.push_back(&operand);
    }
    return operands;
}

MeasuredPlan ArrayPlan::measure(const std::vector<array::Operand*>& operands, const Lowerings& lowerings)
{
    std::vector<std::pair<ArrayLayout, int>> views;
    for (array::Operand* operand : operands) {
        views.emplace_back(operand->inMemory() ? m_views.at(operand->buffer) : ArrayLayout{}, sizeOf(operand->dtype));
        operand->buffer = static_cast<int>(views.size()) - 1;
    }
    array::Options own = options();
    own.name += "_measured";
    own.firstScratch = static_cast<int>(views.size());
    const array::Lowered lowered = lower(lowerings, own);
    return measuredPlan(m_module, lowered, views);
}

void finishPortableUfunc(ArrayPlan& plan, int body, array::LoopNest nest)
{
    const std::vector<array::Operand*> operands = passedOperands(nest);
    PortableFunction function{.operands = portableOperands(operands),
                              .kernels = array::portableUfunc(plan.module(), body, nest, plan.options())};
    if (plan.request().options.measured && elementCount(nest.shape) > 0 &&
        (!array::isFlatUfunc(nest) || !plan.request().schedule.axes.empty()))
        function.measured = plan.measure(operands, ufuncLowerings(body, nest));
    plan.finishPortable(std::move(function));
}

void finishPortableFold(ArrayPlan& plan, array::Fold fold, array::LoopNest nest, int foldedAxes)
{
    const Setup& setup = plan.request().setup;
    std::vector<array::Operand*> operands = passedOperands(nest);
    if (fold.initial)
        operands.insert(operands.end() - 1, &*fold.initial);
    PortableFunction function{.operands = portableOperands(operands)};
    if (setup.axis || fold.initial || fold.map >= 0)
        function.fold = array::portableFold(plan.module(), fold, nest, setup.axis, plan.options());
    else
        function.kernels = array::portableReduction(plan.module(), fold.combine, nest, plan.options());
    if (plan.request().options.measured && elementCount(nest.shape) > 0)
        function.measured = plan.measure(operands, foldLowerings(plan, fold, nest, foldedAxes));
    plan.finishPortable(std::move(function));
}
} // namespace ks::planning
