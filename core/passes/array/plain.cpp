// Ufuncs and reductions with a thread for each result, which is the form that the optimiser starts from.
#include "core/passes/array/fold_strategies.h"
#include "core/passes/array/tuning.h"

namespace ks::passes::array {
namespace {
/// Declares the ports, and returns the thread's index along each of the first `rank` axes.
Exprs beginPlain(KernelBuilder& kernel, const Port& output, int rank)
{
    Emitter& code = kernel.code();
    const Unraveller axes = KernelBuilder::unraveller(output, 0, rank);
    const Expr item = code.let("item", kernel.blockIndex() * tuning::kItemThreads + threadIndex());
    code.when(atMost(kernel.product(axes.extents), item), [&] { code.emit(ir::statement(ir::Stmt::Kind::Return)); });
    return kernel.unravel(axes, item);
}

std::vector<Port> portsOf(KernelBuilder& kernel, const LoopNest& nest)
{
    std::vector<Port> ports;
    ports.reserve(nest.operands.size());
    for (const Operand& operand : nest.operands)
        ports.push_back(kernel.port(nest, operand));
    return ports;
}
} // namespace

Lowered plainUfunc(ir::Module& module, int body, LoopNest nest, const Options& options)
{
    if (collapseAxes(nest, 0, nest.rank()) == 0)
        insertUnitAxis(nest, 0);
    KernelBuilder kernel(module, options, {.threads = tuning::kItemThreads, .wide = isWide(nest)});
    const std::vector<Port> ports = portsOf(kernel, nest);
    const Exprs index = beginPlain(kernel, ports.back(), nest.rank());
    std::vector<Exprs> inputs;
    for (const Port& port : ports) {
        if (port.role != Role::Output)
            inputs.push_back({kernel.element(port, index)});
    }
    kernel.apply(body, inputs, ports, index);
    return {.launches = {kernel.finish(divideUp(elementCount(nest.shape), tuning::kItemThreads))}};
}

std::optional<Lowered> plainReduction(ir::Module& module, const Fold& fold, LoopNest nest, int foldedAxes,
                                      const Options& options)
{
    int kept = nest.rank() - foldedAxes;
    if (collapseAxes(nest, kept, nest.rank()) != 1 || elementCount(nest.shape) == 0)
        return std::nullopt;
    if (kept == 0)
        insertUnitAxis(nest, kept++);
    KernelBuilder kernel(module, options, {.threads = tuning::kItemThreads, .wide = isWide(nest)});
    const std::vector<Port> ports = portsOf(kernel, nest);
    FoldCalls calls(kernel, module, fold);
    Emitter& code = kernel.code();
    Exprs index = beginPlain(kernel, ports.back(), kept);
    index.push_back(kernel.index(0));
    const auto operandAt = [&](const Expr& position) {
        Exprs place = index;
        place.back() = position;
        Exprs items;
        for (std::size_t i = 0; i + 1 < ports.size(); ++i)
            items.push_back(kernel.element(ports[i], place));
        return calls.operand(std::move(items));
    };
    const std::optional<Expr> leftmost = calls.leftmost();
    const Expr total = code.let("total", leftmost ? *leftmost : operandAt(kernel.index(0)));
    code.loop("k", kernel.index(leftmost ? 0 : 1), kernel.index(nest.shape.back()), 1,
              [&](const Expr& k) { code.set(total, calls.combine(total, operandAt(k))); });
    kernel.write(ports.back(), index, {calls.finish(total)});
    const std::int64_t rows = elementCount(nest.shape) / nest.shape.back();
    return Lowered{.launches = {kernel.finish(divideUp(rows, tuning::kItemThreads))}};
}
} // namespace ks::passes::array
