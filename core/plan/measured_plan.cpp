#include "core/plan/measured_plan.h"

#include <cstring>

namespace ks::planning {
namespace array = passes::array;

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
} // namespace

MeasuredPlan measuredPlan(const ir::Module& module, const array::Lowered& lowered,
                          const std::vector<std::pair<ArrayLayout, int>>& views)
{
    MeasuredPlan measured;
    SlotWriter writer{.operandCount = static_cast<int>(views.size())};
    for (const auto& [view, size] : views) {
        const std::int64_t start = view.offset * size;
        measured.operands.push_back({view.shape, view.strides, static_cast<int>(start % 16)});
        writer.origins.push_back(-start);
    }
    for (const array::Scratch& scratch : lowered.scratch) {
        writer.origins.push_back(measured.scratchBytes);
        measured.scratchBytes += passes::divideUp(scratch.count * sizeOf(scratch.dtype), 256) * 256;
    }
    for (const array::KernelLaunch& launch : lowered.launches) {
        if (launch.blocks > INT32_MAX)
            return {};
        if (launch.blocks == 0)
            continue;
        MeasuredPlan::Pass pass{launch.function, launch.blocks, launch.threads, {}};
        for (std::size_t k = 0; k < launch.arguments.size(); ++k)
            writer.append(module.functions[launch.function].variables[k].type, launch.arguments[k], pass.arguments);
        measured.passes.push_back(std::move(pass));
    }
    return measured;
}
} // namespace ks::planning
