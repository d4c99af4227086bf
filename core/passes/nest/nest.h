// A kernel as a parallel loop nest: a box of points, and the work of one point.
//
// A nest that is lifted from a launch is closed. Its shapes and integer arguments are constants, and each buffer is one
// flat array, so that views and aliased arguments are only different addresses. An array function builds an open nest,
// whose arrays keep their axes and whose sizes may be symbols, so that its kernels serve other calls too.
#pragma once
#include "core/ir/analysis/dataflow.h"
#include "core/model/launch_plan.h"
#include "core/model/schedule.h"
#include "core/passes/nest/accumulators.h"
#include "core/passes/nest/affine.h"

#include <utility>

namespace ks::passes::nest {
using ir::Block;
using ir::Op;
using ir::Stmt;
using Kind = Stmt::Kind;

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
    std::string name;  ///< Unique, and the user's own where the kernel has one.
    bool owns = false; ///< It is given, not found by analysis, that its points write different elements.
};

/// A parameter whose accesses the analyses follow.
struct Array {
    std::vector<Affine> extents;
    Shape strides;   ///< The usual ones. They guide choices, and nothing legal or illegal follows from them.
    int vector = 1;  ///< From a last index that is a multiple of this, so many elements are one aligned access.
    int ownAxes = 0; ///< The first so many indices are the point's own, and so within bounds.
    /// For a tile whose last two axes may lie either way: whether the second last is the one to follow.
    std::optional<Expr> crosswise;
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
    std::map<int, Array> arrays; ///< By variable.
    Symbols symbols;
    std::vector<Axis> axes;
    /// The kernel's threads work together, so a point is a whole block, whose threads stay as they are.
    bool blockwise = false;
    /// Why each thread must have exactly one point, and work on it alone.
    std::optional<Obstacle> solitary;
    bool onlyExits = false;      ///< That is only because it may end early, which a whole team could do together.
    bool forwardedTiles = false; ///< Reads of the kernel's own shared arrays go to where they were filled from.
    bool promoted = false;       ///< An element that a loop updates is kept in a register.

    // Only in an open nest.
    bool open = false;
    Block sizes;                     ///< Works out the sizes that are the same for every point.
    Block head;                      ///< Works out a point's other symbols from its axes, before the body.
    bool otherMemoryIsRead = false;  ///< Nothing writes the memory that is reached other than through `arrays`.
    std::optional<Accumulator> fold; ///< A reduction's total, which its function alone would not show to be one.

    // Only in a nest whose atomics are gathered.
    int threadLoop = -1; ///< The counter of the loop that stands for an axis, and so has independent rounds.
    std::map<int, ir::AtomicOp> privateArrays; ///< Flat arrays of which each block updates a copy.
    bool gathersFloats = false;

    [[nodiscard]] bool allowsTeams() const { return !blockwise && (!solitary || onlyExits); }
    [[nodiscard]] Expr variable(int index) const { return ir::variable(function, index); }
    /// A new symbol that takes the values in `points`.
    int addSymbol(const std::string& name, const Rounds& points, std::int64_t multiple = 1);
    /// A new size, which is worked out in `sizes`.
    Affine addSize(const std::string& name, Expr value, const Symbol& known);
    /// The usual number of elements.
    [[nodiscard]] std::int64_t lengthOf(int array) const;
    [[nodiscard]] bool isInside(int array, const Address& address) const;
    /// The element's distance from the first, by the usual strides.
    [[nodiscard]] Affine offsetOf(int array, const Address& address) const;
    /// An index for each axis.
    [[nodiscard]] Exprs indices(const Address& address) const;
    /// A new one-dimensional array in shared memory, aligned for the widest accesses.
    [[nodiscard]] Expr addShared(const std::string& name, DType dtype, std::int64_t count);
    /// Sets the symbol's range to match.
    void resize(Axis& axis, const Rounds& points);
};

/// Thrown where a schedule, or any schedule, cannot be applied.
struct Refusal : std::runtime_error {
    explicit Refusal(Obstacle why) : std::runtime_error(why.text), obstacle(std::move(why)) {}
    Obstacle obstacle;
};

/// With `gather`, atomic updates become totals of a loop, or go to private arrays. Throws Refusal.
[[nodiscard]] Nest makeNest(const ir::Module& module, const Call& call, bool gather);
/// Readies an open nest whose body is a call of the user's function on views of its arrays. With `lifts`, loops with
/// independent rounds become axes.
void openUp(Nest& nest, bool lifts);

void append(Block& block, Block more);
/// The number of expression nodes, as a measure of code.
[[nodiscard]] int sizeOfCode(ir::Statements block);
/// Whether a break or continue in it acts on the loop around it.
[[nodiscard]] bool jumpsOut(ir::Statements block);
} // namespace ks::passes::nest
