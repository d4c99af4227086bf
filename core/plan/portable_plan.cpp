// Array functions as they are exported: kernels for any shape, and the set-up's own launches for its arrays.
#include "core/plan/array_plan.h"

#include <algorithm>
#include <cstring>

namespace ks::planning {
namespace {
using MeasuredSlot = MeasuredPlan::Slot;

/// Turns launches whose buffers are a function's operands, then its scratch arrays, into slots.
struct SlotWriter {
    std::vector<std::int64_t> origins; ///< Of each buffer, in bytes: what to add to an offset within it.
    int operandCount = 0;

    void append(const ir::Type& type, const KernelArgument& argument, std::vector<MeasuredSlot>& slots) const
    {
        const int size = sizeOf(type.dtype);
        if (argument.buffer < 0) {
            std::int64_t number = 0;
            std::memcpy(&number, argument.value.data(), argument.value.size());
            const bool negative = type.dtype == DType::I32 && number > INT32_MAX;
            return slots.push_back({.number = negative ? number - (std::int64_t{1} << 32) : number, .size = size});
        }
        if (!type.isArray())
            return slots.push_back({MeasuredSlot::Kind::Operand, argument.buffer, 0, size});
        const bool scratch = argument.buffer >= operandCount;
        slots.push_back({scratch ? MeasuredSlot::Kind::Scratch : MeasuredSlot::Kind::Operand,
                         scratch ? 0 : argument.buffer, origins.at(argument.buffer) + argument.layout.offset * size,
                         8});
        const ParameterAbi abi{.passBy = PassBy::Array, .rank = type.rank, .layout = type.layout, .wide = type.wide};
        for (const AbiSlot& slot : abiSlots(abi)) {
            const Shape& numbers = slot.kind == AbiSlot::Kind::Extent ? argument.layout.shape : argument.layout.strides;
            if (slot.kind != AbiSlot::Kind::Pointer)
                slots.push_back({.number = numbers.at(slot.axis), .size = slot.size});
        }
    }
};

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

MeasuredPlan ArrayPlan::measure(const std::vector<array::Operand*>& operands,
                                const std::function<array::Lowered(const array::Options&)>& lower)
{
    MeasuredPlan measured;
    SlotWriter writer{.operandCount = static_cast<int>(operands.size())};
    for (array::Operand* operand : operands) {
        const ArrayLayout view = operand->inMemory() ? m_views.at(operand->buffer) : ArrayLayout{};
        const std::int64_t start = view.offset * sizeOf(operand->dtype);
        operand->buffer = static_cast<int>(measured.operands.size());
        measured.operands.push_back({view.shape, view.strides, static_cast<int>(start % 16)});
        writer.origins.push_back(-start);
    }
    array::Options own = options();
    own.name += "_measured";
    own.firstScratch = writer.operandCount;
    const array::Lowered lowered = lower(own);
    for (const array::Scratch& scratch : lowered.scratch) {
        writer.origins.push_back(measured.scratchBytes);
        measured.scratchBytes += array::divideUp(scratch.count * sizeOf(scratch.dtype), 256) * 256;
    }
    for (const array::KernelLaunch& launch : lowered.launches) {
        if (launch.blocks > INT32_MAX)
            return {};
        if (launch.blocks == 0)
            continue;
        MeasuredPlan::Pass pass{launch.function, launch.blocks, launch.threads, {}};
        for (std::size_t k = 0; k < launch.arguments.size(); ++k)
            writer.append(m_module.functions[launch.function].variables[k].type, launch.arguments[k], pass.arguments);
        measured.passes.push_back(std::move(pass));
    }
    return measured;
}

void finishPortableUfunc(ArrayPlan& plan, int body, array::LoopNest nest)
{
    const std::vector<array::Operand*> operands = passedOperands(nest);
    PortableFunction function{.operands = portableOperands(operands),
                              .kernels = array::portableUfunc(plan.module(), body, nest, plan.options())};
    if (elementCount(nest.shape) > 0 && !array::isFlatUfunc(nest)) {
        function.measured = plan.measure(operands, [&](const array::Options& options) {
            return array::lowerUfunc(plan.module(), body, nest, options);
        });
    }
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
    if (elementCount(nest.shape) > 0) {
        function.measured = plan.measure(operands, [&](const array::Options& options) {
            return array::lowerReduction(plan.module(), fold, nest, foldedAxes, options);
        });
    }
    plan.finishPortable(std::move(function));
}
} // namespace ks::planning
