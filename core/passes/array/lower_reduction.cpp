#include "core/ir/analysis/effects.h"
#include "core/passes/array/fold_pass.h"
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

int rowFoldVector(const FoldPass& pass)
{
    const LoopNest& nest = pass.inputs;
    if (std::abs(largestInput(nest)->strides.back()) != 1)
        return 1;
    int vector = widestVector(nest);
    // With several folded axes a group must not straddle two of their rows.
    while (vector > pass.length() || (nest.rank() - pass.keptRank > 1 && nest.shape.back() % vector != 0))
        vector /= 2;
    return vector;
}

/// Lanes take neighbouring groups of a row's operands, and combine their totals in a shuffle tree.
FoldLayout layOutRows(const FoldPass& pass, int threads)
{
    const std::int64_t length = pass.length();
    const int vector = rowFoldVector(pass);
    const std::int64_t groups = divideUp(length, vector);
    FoldLayout layout{threads > 0 ? threads : tuning::kShortRowThreads, vector};
    layout.lanes = powerOfTwoFor(groups > 4 ? divideUp(groups, 2) : groups, kWarp);
    layout.unroll = powerOfTwoFor(divideUp(groups, layout.lanes), foldUnroll(vector));
    const std::int64_t round = std::int64_t{layout.lanes} * vector * layout.unroll;
    const std::int64_t rounds = divideUp(length, round);
    const bool rowsFillTheCard = pass.rows() * kWarp >= tuning::kBusyThreads;
    if (rounds <= (rowsFillTheCard ? 16 : 2))
        return layout;
    // A few short rows, such as the partial results of an earlier pass, finish soonest in one large block each.
    const bool oneLargeBlock = threads == 0 && pass.rows() < 64 && rounds > 8 && rounds <= 128;
    const int block = powerOfTwoFor(rounds * kWarp, oneLargeBlock ? 1024
                                                    : threads > 0 ? threads
                                                                  : tuning::kFoldThreads);
    const std::int64_t ofWarp = round * tuning::kFoldRounds * std::max(vector / 4, 1);
    const std::int64_t ofBlock = block / kWarp * ofWarp;
    const bool cuts = !oneLargeBlock && !rowsFillTheCard && length > 2 * ofBlock;
    // To keep the order, a block would have to meet after every round, so each warp gets a segment of its own.
    if (!cuts || !pass.ordered)
        layout.lanes = layout.threads = block;
    if (cuts) {
        layout.span = pass.ordered ? 2 * ofWarp : ofBlock;
        layout.segments = divideUp(length, layout.span);
    }
    return layout;
}

/// A segment has `leastSpan` operands or more.
FoldLayout layOutColumns(const FoldPass& pass, int threads, std::int64_t leastSpan)
{
    const std::int64_t mostSegments = std::max<std::int64_t>(pass.length() / leastSpan, 1);
    const LoopNest inputs = withKeptAxesLast(pass.inputs, pass.keptRank);
    const ArrayLayout input = layoutOf(inputs, *largestInput(inputs));
    int vector = widestVector(pass.inputs);
    while (vector > 1 && (input.shape.back() % vector != 0 || !allowsVectors(input, vector)))
        vector /= 2;
    const std::int64_t columns = std::max<std::int64_t>(pass.rows() / vector, 1);
    const std::int64_t wanted = std::clamp<std::int64_t>(tuning::kColumnThreads / columns, 1, mostSegments);
    const std::int64_t span = wanted > 1 ? divideUp(pass.length(), wanted) : 0;
    return {.threads = threads > 0 ? threads : tuning::kItemThreads,
            .vector = vector,
            .unroll = columns < tuning::kLeastTeams && wanted == 1 ? tuning::kLoneUnroll : tuning::kColumnUnroll,
            .segments = span > 0 ? divideUp(pass.length(), span) : 1,
            .span = span};
}

/// Dense partial results, laid out so that the next pass reads them as this one read its input.
Operand partialResults(const FoldPass& pass, std::int64_t segments, DType dtype, int buffer)
{
    Shape strides =
        denseLayout({pass.inputs.shape.begin(), pass.inputs.shape.begin() + pass.keptRank}, Order::C).strides;
    for (std::int64_t& stride : strides)
        stride *= pass.byColumns ? 1 : segments;
    strides.push_back(pass.byColumns ? pass.rows() : 1);
    return {.name = "partials", .role = Role::Output, .dtype = dtype, .buffer = buffer, .strides = std::move(strides)};
}

std::string describeFold(const FoldPass& pass, const FoldLayout& layout, bool sequential)
{
    if (sequential)
        return "Sequential: strict order is on, so one thread folds each result from left to right";
    const std::string access = describeAccess(pass.inputs, layout.vector);
    if (pass.byColumns)
        return fmt::format("By columns: each thread walks along the reduced axis, reading {} at a time beside its "
                           "neighbours'",
                           access);
    const std::string team = layout.lanes > kWarp    ? fmt::format("a block of {} threads", layout.lanes)
                             : layout.lanes == kWarp ? "a warp"
                                                     : fmt::format("a team of {} lanes", layout.lanes);
    return fmt::format("Shuffle tree: {} folds each run of {} operands, reading {} at a time", team,
                       layout.span > 0 ? layout.span : pass.length(), access);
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

bool isCommutativeFold(const ir::Module& module, const Fold& fold, const Options& options)
{
    return !isSequentialFold(module, fold, options) &&
           (fold.commutative || ir::isCommutative(module.functions[fold.combine]));
}

int foldUnroll(int vector)
{
    // Each operand takes a register, however narrow it is.
    return std::max(tuning::kFoldOperandsInFlight / vector, vector <= 8 ? 2 : 1);
}

bool reductionSuitsModel(const ir::Module& module, const Fold& fold, const LoopNest& nest, int foldedAxes,
                         const Options& options)
{
    // A few columns that interleave, such as the coordinates of points, leave the usual kernels with narrow loads.
    const Operand* input = largestInput(nest);
    const std::int64_t columns = elementCount(Shape(nest.shape.begin(), nest.shape.end() - foldedAxes));
    return input != nullptr && foldedAxes == 1 && columns > 1 && columns < tuning::kTileMinimumExtent &&
           input->strides.back() == columns && elementCount(nest.shape) >= tuning::kOptimisedElements &&
           isCommutativeFold(module, fold, options);
}

Lowered lowerReduction(ir::Module& module, const Fold& fold, LoopNest nest, int foldedAxes, const Options& options)
{
    const DType dtype = module.functions[fold.combine].result.dtype;
    const bool sequential = isSequentialFold(module, fold, options);
    const bool commutative = isCommutativeFold(module, fold, options);
    FoldPass pass{.keptRank = simplifyFold(nest, foldedAxes, commutative), .ordered = !commutative};
    pass.inputs = nest;
    pass.byColumns = sequential || pass.length() == 0 || rowsInterleave(pass);
    if (pass.byColumns && pass.keptRank == 0)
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
        const FoldLayout layout =
            pass.byColumns ? layOutColumns(pass, options.threads, leastSpan) : layOutRows(pass, options.threads);
        const KernelStyle style{number == 1 ? "" : fmt::format("_pass{}", number), wide, false, layout.vector};
        const bool last = layout.segments == 1;
        pass.fold = last ? fold : Fold{.combine = fold.combine, .sizes = fold.sizes};
        pass.fold.map = number == 1 ? fold.map : -1;
        pass.output.shape.assign(pass.inputs.shape.begin(), pass.inputs.shape.begin() + pass.keptRank);
        pass.output.shape.push_back(layout.segments);
        pass.output.operands = {last ? output
                                     : partialResults(pass, layout.segments, dtype, options.firstScratch + number - 1)};
        lowered.launches.push_back(writeFold(module, pass, layout, style, options));
        if (number == 1)
            lowered.strategy = describeFold(pass, layout, sequential);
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
