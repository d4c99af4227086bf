#include "core/passes/array/fold_strategies.h"
#include "core/passes/array/tuning.h"

#include <algorithm>
#include <numeric>

namespace ks::passes::array {
namespace {
/// Vectors lie along the last axis, so the kept axes go last.
LoopNest withKeptAxesLast(LoopNest nest, int keptRank)
{
    std::vector<int> order(nest.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin(), order.begin() + keptRank, order.end());
    permuteAxes(nest, order);
    return nest;
}
} // namespace

FoldSchedule scheduleColumnFold(const FoldPass& pass, int threads, std::int64_t leastSpan)
{
    const LoopNest nest = withKeptAxesLast(pass.inputs, pass.keptRank);
    const std::int64_t mostSegments = std::max<std::int64_t>(pass.length() / leastSpan, 1);
    const ArrayLayout layout = layoutOf(nest, *largestInput(nest));
    int vector = widestVector(nest);
    while (vector > 1 && (nest.shape.back() % vector != 0 || !allowsVectors(layout, vector)))
        vector /= 2;
    const std::int64_t columns = std::max<std::int64_t>(pass.rows() / vector, 1);
    const std::int64_t segments = std::clamp<std::int64_t>(tuning::kColumnThreads / columns, 1, mostSegments);
    const std::int64_t span = std::max<std::int64_t>(divideUp(pass.length(), segments), 1);
    return {.style = {.threads = threads > 0 ? threads : tuning::kItemThreads, .wide = isWide(nest), .vector = vector},
            .segments = std::max<std::int64_t>(divideUp(pass.length(), span), 1),
            .span = span,
            .unroll = tuning::kColumnUnroll};
}

KernelLaunch writeColumnFold(ir::Module& module, const FoldPass& pass, const FoldSchedule& schedule,
                             const Options& options)
{
    const LoopNest nest = withKeptAxesLast(pass.inputs, pass.keptRank);
    const LoopNest results = withKeptAxesLast(pass.output, pass.keptRank);
    const int vector = schedule.style.vector;
    KernelBuilder kernel(module, options, schedule.style);
    Emitter& code = kernel.code();
    FoldCalls calls(kernel, module, pass.fold);
    const FoldInputs inputs(kernel, nest, pass);
    const Port output = kernel.port(results, results.operands[0]);
    const Port result = pass.result ? kernel.port(results, *pass.result) : output;
    const Unraveller folded = kernel.fastUnraveller(inputs.shaped(), nest.shape, 0, nest.rank() - pass.keptRank);
    const Expr span = kernel.scalar("span", kernel.indexType(), schedule.span);

    const Unraveller axes = KernelBuilder::unraveller(output, 0, results.rank());
    const Expr first = code.let("first", (kernel.blockIndex() * schedule.style.threads + threadIndex()) * vector);
    code.when(atMost(kernel.product(axes.extents), first), [&] { code.emit(ir::statement(ir::Stmt::Kind::Return)); });
    const Exprs place = kernel.unravel(axes, first);
    const Expr begin = code.let("begin", place[0] * span);
    const Expr end = code.let("end", ir::binary(ir::Op::Minimum, begin + span, kernel.product(folded.extents)));
    const auto readAt = [&](const Expr& position) {
        Exprs index = kernel.unravel(folded, position, "k");
        index.insert(index.end(), place.begin() + 1, place.end());
        return inputs.read(index, vector, position, 0);
    };

    const std::optional<Expr> leftmost = calls.leftmost();
    const std::vector<Exprs> firstItems = leftmost ? std::vector<Exprs>{} : readAt(begin);
    Exprs totals;
    for (int k = 0; k < vector; ++k)
        totals.push_back(code.let("total", leftmost ? *leftmost : calls.operand(column(firstItems, k))));
    const Expr isWhole = atMost(axes.extents[0], kernel.index(1));
    if (leftmost && pass.result) {
        code.comment("A partial result starts from its first operand.");
        code.when(less(kernel.index(1), axes.extents[0]), [&] {
            const std::vector<Exprs> items = readAt(begin);
            for (int k = 0; k < vector; ++k)
                code.set(totals[k], calls.operand(column(items, k)));
            code.set(begin, begin + 1);
        });
    }
    const auto append = [&](const Expr& position) {
        const std::vector<Exprs> items = readAt(position);
        for (int k = 0; k < vector; ++k)
            code.set(totals[k], calls.combine(totals[k], calls.operand(column(items, k))));
    };
    code.loop("k", begin + (leftmost ? 0 : 1), end, 1, append, "unroll " + std::to_string(schedule.unroll));
    const auto finish = [&] {
        Exprs finished;
        for (const Expr& total : totals)
            finished.push_back(calls.finish(total));
        kernel.write(result, place, std::move(finished));
    };
    if (pass.result)
        code.when(isWhole, finish, [&] { kernel.write(output, place, totals); });
    else
        finish();
    return kernel.finish(divideUp(pass.rows() * schedule.segments / vector, schedule.style.threads));
}
} // namespace ks::passes::array
