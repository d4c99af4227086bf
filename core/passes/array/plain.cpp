// Ufuncs and reductions with a thread for each result, which is the form that the cost model and Tune start from.
#include "core/passes/array/fold_pass.h"
#include "core/passes/array/tuning.h"

namespace ks::passes::array {
Lowered plainUfunc(ir::Module& module, int body, LoopNest nest, const Options& options)
{
    nest = collapsedItems(std::move(nest));
    KernelBuilder kernel(module, options, {.wide = isWide(nest)});
    const std::vector<Port> ports = kernel.ports(nest);
    const Exprs index =
        kernel.beginPlain(KernelBuilder::unraveller(ports.back(), 0, nest.rank()), tuning::kItemThreads);
    kernel.apply(body, kernel.inputs(ports, index), ports, index);
    return {.launches = {kernel.finishPlain(module, elementCount(nest.shape))}};
}

std::optional<Lowered> plainReduction(ir::Module& module, const Fold& fold, LoopNest nest, int foldedAxes,
                                      const Options& options)
{
    int kept = nest.rank() - foldedAxes;
    if (collapseAxes(nest, kept, nest.rank()) != 1 || elementCount(nest.shape) == 0)
        return std::nullopt;
    if (kept == 0)
        insertUnitAxis(nest, kept++);
    KernelBuilder kernel(module, options, {.wide = isWide(nest)});
    const std::vector<Port> ports = kernel.ports(nest);
    FoldCalls calls(kernel, module, fold);
    Emitter& code = kernel.code();
    Exprs index = kernel.beginPlain(KernelBuilder::unraveller(ports.back(), 0, kept), tuning::kItemThreads);
    index.push_back(kernel.index(0));
    const auto operandAt = [&](const Expr& position) {
        Exprs place = index;
        place.back() = position;
        return calls.operand(kernel.inputs(ports, place));
    };
    const std::optional<Expr> leftmost = calls.leftmost();
    const Expr total = code.let("total", leftmost ? *leftmost : operandAt(kernel.index(0)));
    code.loop("k", kernel.index(leftmost ? 0 : 1), kernel.index(nest.shape.back()), 1,
              [&](const Expr& k) { code.set(total, calls.combine(total, operandAt(k))); });
    kernel.write(ports.back(), index, calls.finish(total));
    const std::int64_t rows = elementCount(nest.shape) / nest.shape.back();
    return Lowered{.launches = {kernel.finishPlain(module, rows)}};
}
} // namespace ks::passes::array
