// A kernel as a parallel loop nest: a box of points, and the work of one point. Its shapes and integer arguments are
// constants, and each buffer is one flat array, so that views and aliased arguments are only different addresses.
#pragma once
#include "core/ir/analysis/dataflow.h"
#include "core/model/launch_plan.h"
#include "core/model/schedule.h"
#include "core/passes/array/emitter.h"
#include "core/passes/nest/affine.h"

#include <utility>

namespace ks::passes::nest {
using ir::Block;
using ir::Op;
using ir::Stmt;
using Kind = Stmt::Kind;
using array::Emitter;
using array::Exprs;

/// A launch of one of a module's kernels.
struct Call {
    int function = 0;
    Dim3 grid;
    Dim3 block;
    std::int64_t sharedBytes = 0;
    std::vector<KernelArgument> arguments;
};

struct Axis {
    int variable = 0;
    Rounds points;
    std::string name; ///< Unique, and the user's own where the kernel has one.
};

struct Parameter {
    int variable = 0;
    KernelArgument argument;
};

struct Nest {
    ir::Module module;
    Call written;          ///< The launch that the nest stands for.
    ir::Function function; ///< Its body is the work of one point. `parameters` stands in for its parameterCount.
    std::vector<Parameter> parameters;
    std::map<int, std::int64_t> flat; ///< The number of elements of each flat array, by its variable.
    Symbols symbols;
    std::vector<Axis> axes;
    /// The kernel's threads work together, so a point is a whole block, whose threads stay as they are.
    bool blockwise = false;
    /// Why each thread must have exactly one point, and work on it alone.
    std::optional<Obstacle> solitary;
    bool forwardedTiles = false; ///< Reads of the kernel's own shared arrays go to where they were filled from.
    bool promoted = false;       ///< An element that a loop updates is kept in a register.

    // Only in a nest whose atomics are gathered.
    int threadLoop = -1; ///< The counter of the loop that stands for an axis, and so has independent rounds.
    std::map<int, ir::AtomicOp> privateArrays; ///< Flat arrays of which each block updates a copy.
    bool gathersFloats = false;

    [[nodiscard]] Expr variable(int index) const { return ir::variable(function, index); }
    /// A new symbol that takes the values in `points`.
    int addSymbol(const std::string& name, Rounds points, std::int64_t multiple = 1);
    /// A new one-dimensional array in shared memory, aligned for the widest accesses.
    [[nodiscard]] Expr addShared(const std::string& name, DType dtype, std::int64_t count);
    /// Sets the symbol's range to match.
    void resize(Axis& axis, Rounds points);
};

/// Thrown where a schedule, or any schedule, cannot be applied.
struct Refusal : std::runtime_error {
    explicit Refusal(Obstacle why) : std::runtime_error(why.text), obstacle(std::move(why)) {}
    Obstacle obstacle;
};

/// With `gather`, atomic updates become totals of a loop, or go to private arrays. Throws Refusal.
[[nodiscard]] Nest makeNest(const ir::Module& module, const Call& call, bool gather);

void append(Block& block, Block more);
/// The number of expression nodes, as a measure of code.
[[nodiscard]] int sizeOfCode(ir::Statements block);
/// Whether a break or continue in it acts on the loop around it.
[[nodiscard]] bool jumpsOut(ir::Statements block);
} // namespace ks::passes::nest
