// Finding the loops of a gufunc's body that a team of threads can share, and rewriting the body so that it does.
//
// Every thread of the team runs the whole body. Outside the shared loops they all compute the same values, so they
// take the same branches, and only the first one stores.
#pragma once
#include "core/passes/array/accumulators.h"
#include "core/passes/array/loop_nest.h"

#include <map>

namespace ks::passes::array {
struct SharedLoop {
    std::vector<Accumulator> accumulators;
    std::int64_t rounds = 0; ///< For the arguments at hand; a guess if the bounds are not plain.
    bool nested = false;     ///< Its body has loops.
    /// It runs by ones from a constant to the end of the row. All such loops give an element to the same thread.
    bool alongRow = false;
};

/// A one-dimensional parameter whose elements each thread can hold in registers from one loop to the next.
struct HeldRow {
    int parameter = -1;
    /// Of an output: the top-level statement after which it is complete. Nothing reads it before it is written.
    std::optional<std::size_t> completeAfter;
};

struct BodyAnalysis {
    ir::Function function; ///< An equivalent of the body, into which `loops` points.
    std::string refusal;   ///< Why no loop can be shared; empty if some can.
    std::map<const ir::Stmt*, SharedLoop> loops;
    ir::Variables written; ///< The parameters that are stored to.
    std::vector<HeldRow> held;
    int rowParameter = -1; ///< One whose extent is the row's length, if any loop runs along it.
};

/// `nest` and `symbols` describe the parameters, as for lowerGufunc.
[[nodiscard]] BodyAnalysis analyseBody(const ir::Module& module, int body, const LoopNest& nest,
                                       const std::vector<std::vector<std::string>>& symbols, bool strictOrder);
/// Whether `index` is the loop's variable, and so differs in every round.
[[nodiscard]] bool isLoopIndex(const ir::Expr& index, const ir::Stmt& loop);
/// Whether the array parameter is reassigned, or used for anything but loads, stores and its shape.
[[nodiscard]] bool usesViewOf(const ir::Function& function, int array);
/// Helpers that loop over arrays are inlined, copies of the parameters and of loop variables give way to the
/// originals, and a scalar output that a loop accumulates into becomes a variable.
[[nodiscard]] ir::Function simplifiedBody(const ir::Module& module, int body, const ir::Variables& scalarOutputs);

struct TeamSchedule {
    int threads = 1;     ///< In a team: a power of two. A team of more than a warp is a block.
    int vector = 1;      ///< Neighbouring elements of a row that go to one thread.
    int heldGroups = 0;  ///< Of `vector` elements, that each thread keeps in registers.
    bool streams = true; ///< The row may be longer than what the team holds.
};
/// The body for a team. It may add static arrays to the module.
[[nodiscard]] ir::Function spreadBody(ir::Module& module, const BodyAnalysis& analysis, const TeamSchedule& team);
} // namespace ks::passes::array
