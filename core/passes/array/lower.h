// Wraps the body of a ufunc, gufunc or reduction, which is a device function of the module, in kernels. Each lowering
// writes the work of one point, and picks a schedule by rule. The optimiser in core/passes/nest does the rest.
#pragma once
#include "core/ir/ir.h"
#include "core/model/portable_kernel.h"
#include "core/passes/array/loop_nest.h"
#include "core/passes/nest/apply.h"

namespace ks::passes::array {
struct Options {
    std::string name; ///< Of the kernel; later ones get a suffix.
    SourceSpan span;
    int threads = 0;          ///< In a block: a power of two from 32 to 1024, or 0 to choose.
    bool strictOrder = false; ///< Floating-point sums and products stay sequential.
    int firstScratch = 0;     ///< The index that the first scratch buffer will have.
    bool ownIndices = false;  ///< The kernels are for Check, whose findings name indices.
};

/// A one-dimensional launch.
struct KernelLaunch {
    int function = -1;
    std::int64_t blocks = 0;
    int threads = 0;
    std::vector<KernelArgument> arguments;
};

struct Scratch {
    DType dtype = DType::F32;
    std::int64_t count = 0;
};

struct Lowered {
    std::vector<KernelLaunch> launches;
    std::vector<Scratch> scratch;
    std::string strategy; ///< What was chosen and why, for the user.
};
[[nodiscard]] Lowered loweredOf(const nest::Scheduled& scheduled);

/// `body` takes the nest's operands but for the outputs, and returns the output, or a tuple of several. Elements are
/// converted on the way in and out. No operand has core axes.
[[nodiscard]] Lowered lowerUfunc(ir::Module& module, int body, LoopNest nest, const Options& options);

/// The functions of a reduction, by index into the module; -1 for none.
struct Fold {
    int combine = -1;               ///< Associative. Its parameters and result have one type.
    int map = -1;                   ///< From the inputs to that type; without it there is one input.
    int finish = -1;                ///< From that type to the output.
    int identity = -1;              ///< Gives the leftmost operand, unless `initial` does.
    std::optional<Operand> initial; ///< The leftmost operand, a Role::Scalar.
    std::vector<Operand> sizes;     ///< Scalars that `map` and `finish` take after their other parameters.
    bool commutative = false;       ///< Known to be so; otherwise `combine` is examined.
    bool associative = true;        ///< If not, strict order keeps a fold of integers sequential too.
};
/// Folds the last `foldedAxes` axes of the nest in row-major order, into its one output, whose strides along them
/// are 0. If they are empty, there must be an identity or an initial value.
[[nodiscard]] Lowered lowerReduction(ir::Module& module, const Fold& fold, LoopNest nest, int foldedAxes,
                                     const Options& options);

/// The type in which a gufunc's body must take each operand. An output has at least one core axis.
[[nodiscard]] std::vector<ir::Type> gufuncParameters(const LoopNest& nest, bool portable);
/// `symbols` names each operand's core axes.
[[nodiscard]] Lowered lowerGufunc(ir::Module& module, int body, LoopNest nest,
                                  const std::vector<std::vector<std::string>>& symbols, const Options& options);

/// A thread for each item, whatever the body does. Its parameters are as for a gufunc.
[[nodiscard]] Lowered lowerPerItem(ir::Module& module, int body, LoopNest nest, const Options& options);

// The kernels that the cost model and Tune start from, as they want every size a constant: lowerPerItem's, and these,
// which have a thread for each result.

[[nodiscard]] Lowered plainUfunc(ir::Module& module, int body, LoopNest nest, const Options& options);
/// Nothing unless the folded axes walk as one.
[[nodiscard]] std::optional<Lowered> plainReduction(ir::Module& module, const Fold& fold, LoopNest nest, int foldedAxes,
                                                    const Options& options);
/// Whether the call is large, and not of the kind for which the rules of lowerGufunc or lowerReduction reach the card's
/// limit. Their kernels serve other sizes too, so they are used wherever they are as fast.
[[nodiscard]] bool gufuncSuitsModel(const ir::Module& module, int body, const LoopNest& nest,
                                    const std::vector<std::vector<std::string>>& symbols, const Options& options);
[[nodiscard]] bool reductionSuitsModel(const ir::Module& module, const Fold& fold, const LoopNest& nest, int foldedAxes,
                                       const Options& options);

// Kernels for any shape, as core/model/portable_kernel.h describes them. Only the names, roles, dtypes and core shapes
// of the nest's operands matter. PortableKernel::entry is an index into the module's functions.

[[nodiscard]] std::vector<PortableKernel> portableUfunc(ir::Module& module, int body, const LoopNest& nest,
                                                        const Options& options);
[[nodiscard]] std::vector<PortableKernel> portableReduction(ir::Module& module, int combine, const LoopNest& nest,
                                                            const Options& options);
/// `axis` is the set-up's, and `nest` is as for lowerReduction.
[[nodiscard]] PortableFold portableFold(ir::Module& module, const Fold& fold, const LoopNest& nest,
                                        std::optional<int> axis, const Options& options);
[[nodiscard]] std::vector<PortableKernel> portableGufunc(ir::Module& module, int body, const LoopNest& nest,
                                                         const std::vector<std::vector<std::string>>& symbols,
                                                         const Options& options);
/// Whether the first of portableUfunc's kernels takes this nest, and is then what lowerUfunc would write.
[[nodiscard]] bool isFlatUfunc(LoopNest nest);
/// Whether lowerGufunc's kernel for this nest would serve any number of items that lie as these do.
[[nodiscard]] bool hasTunedGufunc(const LoopNest& nest);
/// That kernel. The body is typed as for lowerGufunc.
[[nodiscard]] PortableKernel tunedGufunc(ir::Module& module, int body, LoopNest nest,
                                         const std::vector<std::vector<std::string>>& symbols, const Options& options);
} // namespace ks::passes::array
