#include "core/ir/analysis/effects.h"
#include "core/passes/array/fold_strategies.h"
#include "core/passes/array/tuning.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::passes::array {
namespace {
/// Whether neighbouring rows lie closer together than a row's neighbouring operands, in runs long enough to coalesce.
bool rowsInterleave(const FoldPass& pass)
{
    if (pass.keptRank == 0)
        return false;
    const Operand& input = *largestInput(pass.inputs);
    const std::int64_t betweenRows = std::abs(input.strides[pass.keptRank - 1]);
    const std::int64_t withinRow = std::abs(input.strides.back());
    return pass.inputs.shape[pass.keptRank - 1] * sizeOf(input.dtype) >= 32 && betweenRows != 0 &&
           betweenRows < withinRow;
}

/// Dense partial results, laid out so that the next pass reads them as this one read its input.
Operand partialResults(const FoldPass& pass, std::int64_t segments, bool byColumns, DType dtype, int buffer)
{
    Shape strides =
        denseLayout({pass.inputs.shape.begin(), pass.inputs.shape.begin() + pass.keptRank}, Order::C).strides;
    for (std::int64_t& stride : strides)
        stride *= byColumns ? 1 : segments;
    strides.push_back(byColumns ? pass.rows() : 1);
    return {.name = "partials", .role = Role::Output, .dtype = dtype, .buffer = buffer, .strides = std::move(strides)};
}

std::string describeFold(const FoldPass& pass, const FoldSchedule& schedule, bool byColumns, bool sequential)
{
    if (sequential)
        return "Sequential: strict order is on, so one thread folds each result from left to right";
    const std::string access = describeAccess(pass.inputs, schedule.style.vector);
    if (byColumns)
        return fmt::format("By columns: each thread walks along the reduced axis, reading {} at a time beside its "
                           "neighbours'",
                           access);
    const std::string team = schedule.warps > 1 ? fmt::format("a block of {} threads", schedule.style.threads)
                             : schedule.lanes == tuning::kWarp ? "a warp"
                                                               : fmt::format("a team of {} lanes", schedule.lanes);
    return fmt::format("Shuffle tree: {} folds each run of {} operands, reading {} at a time", team,
                       std::min(pass.length(), schedule.span * schedule.warps), access);
}

/// Sorts and collapses the kept and the folded axes, leaving at least one of the latter. Returns how many are kept.
int simplifyFold(LoopNest& nest, int foldedAxes, bool reorder)
{
    int kept = nest.rank() - foldedAxes;
    sortAxes(nest, 0, kept, *largestInput(nest));
    if (reorder)
        sortAxes(nest, kept, nest.rank(), *largestInput(nest));
    if (collapseAxes(nest, kept, nest.rank()) == 0)
        insertUnitAxis(nest, kept);
    return collapseAxes(nest, 0, kept);
}
} // namespace

std::int64_t FoldPass::rows() const
{
    return elementCount({inputs.shape.begin(), inputs.shape.begin() + keptRank});
}

std::int64_t FoldPass::length() const
{
    return elementCount({inputs.shape.begin() + keptRank, inputs.shape.end()});
}

bool isSequentialFold(const ir::Module& module, const Fold& fold, const Options& options)
{
    return options.strictOrder && (!fold.associative || isFloat(partType(module.functions[fold.combine].result.dtype)));
}

bool reductionSuitsOptimiser(const ir::Module& module, const Fold& fold, const LoopNest& nest, int foldedAxes,
                             const Options& options)
{
    // A few columns that interleave, such as the coordinates of points, leave the usual kernels with narrow loads.
    const Operand* input = largestInput(nest);
    const std::int64_t columns = elementCount(Shape(nest.shape.begin(), nest.shape.end() - foldedAxes));
    return input != nullptr && foldedAxes == 1 && columns > 1 && columns < tuning::kTileMinimumExtent &&
           input->strides.back() == columns && elementCount(nest.shape) >= tuning::kOptimisedElements &&
           !isSequentialFold(module, fold, options) && ir::isCommutative(module.functions[fold.combine]);
}

Lowered lowerReduction(ir::Module& module, const Fold& fold, LoopNest nest, int foldedAxes, const Options& options)
{
    const DType dtype = module.functions[fold.combine].result.dtype;
    const bool sequential = isSequentialFold(module, fold, options);
    const bool commutative = !sequential && (fold.commutative || ir::isCommutative(module.functions[fold.combine]));
    FoldPass pass{.keptRank = simplifyFold(nest, foldedAxes, commutative)};
    pass.inputs = nest;
    const bool byColumns = sequential || pass.length() == 0 || rowsInterleave(pass);
    if (byColumns && pass.keptRank == 0)
        insertUnitAxis(nest, pass.keptRank++);
    Operand output = nest.operands.back();
    output.strides.resize(pass.keptRank);
    output.strides.push_back(1);
    const bool wide = isWide(nest) || pass.rows() > kNarrowLimit;
    nest.operands.pop_back();
    pass.inputs = std::move(nest);

    // The first pass leaves under one partial result in 128 input elements, which keeps scratch memory below 1 %.
    std::int64_t leastSpan =
        sequential ? INT64_MAX : 128 * divideUp(sizeOf(dtype), sizeOf(largestInput(pass.inputs)->dtype));
    Lowered lowered;
    for (int number = 1;; ++number, leastSpan = 16) {
        FoldSchedule schedule =
            byColumns ? scheduleColumnFold(pass, options.threads, leastSpan) : scheduleRowFold(pass, options.threads);
        schedule.style.wide = wide;
        schedule.style.suffix = number == 1 ? "" : fmt::format("_pass{}", number);
        const bool last = schedule.segments == 1;
        pass.fold = last ? fold : Fold{.combine = fold.combine, .sizes = fold.sizes};
        pass.fold.map = number == 1 ? fold.map : -1;
        pass.output.shape.assign(pass.inputs.shape.begin(), pass.inputs.shape.begin() + pass.keptRank);
        pass.output.shape.push_back(schedule.segments);
        pass.output.operands = {
            last ? output
                 : partialResults(pass, schedule.segments, byColumns, dtype, options.firstScratch + number - 1)};
        lowered.launches.push_back((byColumns ? writeColumnFold : writeRowFold)(module, pass, schedule, options));
        if (number == 1)
            lowered.strategy = describeFold(pass, schedule, byColumns, sequential);
        if (last)
            break;
        lowered.scratch.push_back({dtype, elementCount(pass.output.shape)});
        pass.inputs = pass.output;
        pass.inputs.operands[0].role = Role::Input;
    }
    if (lowered.launches.size() > 1)
        lowered.strategy += fmt::format(", in {} passes", lowered.launches.size());
    lowered.strategy += commutative ? "; the function is commutative, so operands are taken in the order of memory."
                                    : "; operands keep their order.";
    return lowered;
}
} // namespace ks::passes::array
