// Reductions for shapes that are not known yet.
#include "core/passes/array/fold_pass.h"
#include "core/passes/array/tuning.h"

#include <algorithm>

namespace ks::passes::array {
namespace {
struct FoldForm {
    const char* suffix;
    bool byColumns;
    int keptRank;
    int foldedRank;
    bool vectors = false;
};

/// `pass` has the fold, the inputs' operands and the result.
FoldKernel writeFoldKernel(ir::Module& module, FoldPass pass, const FoldForm& form, const Options& options)
{
    const int vector = form.vectors ? widestVector(pass.inputs) : 1;
    pass.keptRank = form.keptRank;
    pass.byColumns = form.byColumns;
    pass.inputs = portableNest(pass.inputs, form.keptRank + form.foldedRank);
    // The inputs' made-up strides are those that allow vectors; the outputs' are those that do not.
    std::ranges::fill(pass.inputs.shape, 16);
    for (Operand& operand : pass.inputs.operands) {
        std::ranges::fill(operand.strides, 16);
        operand.strides[form.byColumns ? form.keptRank - 1 : pass.inputs.rank() - 1] = 1;
    }
    const Shape shape(form.keptRank + 1, 2);
    const DType partial = module.functions[pass.fold.combine].result.dtype;
    pass.output = {shape, {{.name = "partials", .role = Role::Output, .dtype = partial, .strides = shape}}};
    if (pass.result)
        pass.result->strides = shape;

    const int usual = form.byColumns ? tuning::kItemThreads : tuning::kShortRowThreads;
    const FoldLayout layout{.threads = options.threads > 0 ? options.threads : usual,
                            .vector = vector,
                            .lanes = form.byColumns ? 1 : kWarp,
                            .unroll = form.foldedRank > 1 ? 1
                                      : form.byColumns    ? tuning::kColumnUnroll
                                                          : foldUnroll(vector),
                            .span = std::int64_t{kWarp} * (form.byColumns ? 1 : vector * foldUnroll(vector))};
    return {.entry = writeFold(module, pass, layout, {form.suffix, true, true, vector}, options).function,
            .keptRank = form.keptRank,
            .foldedRank = form.foldedRank,
            .lanes = layout.lanes,
            .vector = vector,
            .threads = layout.threads,
            .step = layout.span};
}

std::vector<FoldForm> firstFoldForms(bool hasAxis, bool sequential)
{
    constexpr int kAny = tuning::kPortableRank;
    if (!hasAxis && sequential)
        return {{"_flat", true, 1, 1}, {"_general", true, 1, kAny}};
    if (!hasAxis)
        return {{"_flat", false, 1, 1, true},
                {"_strided", false, 1, 1},
                {"_short", true, 1, 1},
                {"_general", false, 1, kAny}};
    std::vector<FoldForm> forms{
        {"_columns", true, 2, 1, true}, {"_strided_columns", true, 2, 1}, {"_general", true, kAny - 1, 1}};
    if (!sequential)
        forms.insert(forms.begin(), {{"_rows", false, 1, 1, true}, {"_strided_rows", false, 2, 1}});
    return forms;
}
} // namespace

std::vector<PortableKernel> portableReduction(ir::Module& module, int combine, const LoopNest& nest,
                                              const Options& options)
{
    std::vector<PortableKernel> kernels;
    for (const int rank : {1, tuning::kPortableRank}) {
        const LoopNest general = portableNest(nest, rank);
        const FoldPass pass{.fold = {.combine = combine},
                            .inputs = {general.shape, {general.operands.front()}},
                            .ordered = !isCommutativeFold(module, {.combine = combine}, options),
                            .output = portableNest({{}, {general.operands.back()}}, 1)};
        const char* suffix = rank == 1 ? "_flat" : "_general";
        if (isSequentialFold(module, pass.fold, options)) {
            constexpr std::int64_t kAllItems = std::int64_t{1} << 53;
            kernels.push_back({writeFold(module, pass, {.threads = 1, .unroll = rank == 1 ? tuning::kLoneUnroll : 1},
                                         {suffix, true, true, 1}, options)
                                   .function,
                               rank, 1, true, 1, kAllItems});
            continue;
        }
        const int vector = rank == 1 ? widestVector(general) : 1;
        // To keep the order, a block meets after every round, which costs a small one less.
        const int usual = pass.ordered ? tuning::kItemThreads : tuning::kFoldThreads;
        const int threads = std::max(options.threads > 0 ? options.threads : usual, 2 * kWarp);
        const FoldLayout layout{.threads = threads,
                                .vector = vector,
                                .lanes = threads,
                                .unroll = rank == 1 ? foldUnroll(vector) : 1,
                                .span = std::int64_t{threads} * vector * foldUnroll(vector) * tuning::kFoldRounds};
        kernels.push_back({writeFold(module, pass, layout, {suffix, true, true, vector}, options).function, rank,
                           vector, true, threads, layout.span});
    }
    return kernels;
}

PortableFold portableFold(ir::Module& module, const Fold& fold, const LoopNest& nest, std::optional<int> axis,
                          const Options& options)
{
    const DType partial = module.functions[fold.combine].result.dtype;
    const bool sequential = isSequentialFold(module, fold, options);
    const bool numbered = std::ranges::find(nest.operands, Role::Position, &Operand::role) != nest.operands.end();
    PortableFold result{.axis = axis,
                        .hasInitial = fold.initial.has_value(),
                        .takesEmpty = fold.initial || fold.identity >= 0,
                        .takesSizes = !fold.sizes.empty(),
                        .commutative = !numbered && isCommutativeFold(module, fold, options),
                        .partial = partial};
    FoldPass pass{.fold = fold,
                  .inputs = nest,
                  .ordered = !isCommutativeFold(module, fold, options),
                  .result = nest.operands.back()};
    pass.inputs.operands.pop_back();
    for (const FoldForm& form : firstFoldForms(axis.has_value(), sequential)) {
        if (form.vectors && widestVector(pass.inputs) == 1)
            continue;
        result.first.push_back(writeFoldKernel(module, pass, form, options));
        if (sequential)
            result.first.back().step = 0;
    }
    if (fold.map < 0 || sequential)
        return result;
    pass.fold.map = -1;
    pass.inputs.operands = {{.name = "totals", .dtype = partial}};
    const int keptRank = axis ? tuning::kPortableRank - 1 : 1;
    if (axis)
        result.later.push_back(writeFoldKernel(module, pass, {"_later_columns", true, keptRank, 1}, options));
    result.later.push_back(writeFoldKernel(module, pass, {"_later", false, keptRank, 1}, options));
    return result;
}
} // namespace ks::passes::array
