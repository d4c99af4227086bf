#include "core/passes/array/tuning.h"
#include "core/passes/array/ufunc_strategies.h"

#include <algorithm>

namespace ks::passes::array {
namespace {
std::vector<Exprs> readInputs(KernelBuilder& kernel, const std::vector<Port>& ports, const Exprs& index, int count)
{
    std::vector<Exprs> inputs;
    for (const Port& port : ports) {
        if (port.role != Role::Output)
            inputs.push_back(kernel.read(port, index, count));
    }
    return inputs;
}

/// The bytes of one position that come from device memory rather than, being broadcast, from a cache.
int streamedBytes(const LoopNest& nest)
{
    int bytes = 0;
    for (const Operand& operand : nest.operands) {
        if (operand.role == Role::Input && std::count(operand.strides.begin(), operand.strides.end(), 0) == 0)
            bytes += sizeOf(operand.dtype);
    }
    return bytes > 0 ? bytes : sizeOf(nest.operands.back().dtype);
}
} // namespace

FlatSchedule scheduleFlat(const LoopNest& nest, int threads)
{
    // Only a nest of one axis can end in part of a group: elsewhere a group would straddle two rows.
    const auto fits = [&](int vector) {
        return (nest.rank() == 1 || nest.shape.back() % vector == 0) &&
               allowsVectors(layoutOf(nest, nest.operands.back()), vector);
    };
    int vector = widestVector(nest);
    while (vector > 1 && !fits(vector))
        vector /= 2;
    const bool small = elementCount(nest.shape) / vector < tuning::kBusyThreads;
    const int unroll = powerOfTwoFor(tuning::kFlatBytesInFlight / (vector * streamedBytes(nest)), 8);
    return {{.threads = threads > 0 ? threads : tuning::kFlatThreads, .wide = isWide(nest), .vector = vector},
            small ? std::min(unroll, 2) : unroll};
}

KernelLaunch writeFlatKernel(ir::Module& module, int body, const LoopNest& nest, const FlatSchedule& schedule,
                             const Options& options)
{
    const int threads = schedule.style.threads;
    const int vector = schedule.style.vector;
    KernelBuilder kernel(module, options, schedule.style);
    Emitter& code = kernel.code();
    std::vector<Port> ports;
    for (const Operand& operand : nest.operands)
        ports.push_back(kernel.port(nest, operand));
    const Unraveller axes = kernel.fastUnraveller(ports.back(), nest.shape, 0, nest.rank());

    const Expr count = code.let("count", kernel.product(axes.extents));
    const Expr first = code.let("first", kernel.blockIndex() * schedule.itemsPerBlock());
    const auto fullBlock = [&] {
        if (schedule.unroll > 1)
            code.comment("All loads come first, so that they are in flight together.");
        std::vector<Exprs> indices;
        std::vector<std::vector<Exprs>> inputs;
        for (std::int64_t group = 0; group < schedule.unroll; ++group) {
            indices.push_back(kernel.unravel(axes, first + threadIndex() * vector + group * threads * vector));
            inputs.push_back(readInputs(kernel, ports, indices.back(), vector));
        }
        for (int group = 0; group < schedule.unroll; ++group)
            kernel.apply(body, inputs[group], ports, indices[group]);
    };
    const auto lastBlock = [&] {
        code.comment("The last block takes what is left, an element at a time.");
        const auto oneElement = [&](const Expr& position) {
            const Exprs index = kernel.unravel(axes, position);
            kernel.apply(body, readInputs(kernel, ports, index, 1), ports, index);
        };
        code.loop("rest", first + threadIndex(), count, threads, oneElement, "unroll 1");
    };
    code.when(atMost(first + schedule.itemsPerBlock(), count), fullBlock, lastBlock);
    return kernel.finish(divideUp(elementCount(nest.shape), schedule.itemsPerBlock()));
}
} // namespace ks::passes::array
