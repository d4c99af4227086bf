// The steps from a kernel to a nest, in the order in which makeNest takes them.
#pragma once
#include "core/passes/nest/nest.h"

namespace ks::passes::nest {
/// Inlines what it can. Unless `keepExits`, a return or continue gives way to a branch around what follows it.
void structure(Nest& nest, bool keepExits);
/// Fills in the parameters, with flat arrays and constants in place of those that allow it.
void flatten(Nest& nest);
/// For an open nest: writes the accesses through rows and transposes of its arrays as accesses to those arrays. A
/// written array that is also reached in another way is no longer followed.
void followViews(Nest& nest);
/// Turns `while i < n: ...; i += step` into a counted loop.
void countWhileLoops(Nest& nest);
/// Replaces each read of a shared array by the load that filled that element, and drops the barriers. Returns false,
/// with the nest spoilt, if the block's threads pass each other anything else. `threads` are the symbols of a thread's
/// place in its block.
[[nodiscard]] bool forwardTiles(Nest& nest, const ir::Variables& threads);
/// Keeps in registers the elements that loops update or that a round leaves for the next, and makes one store of those
/// that both sides of a branch make.
void promoteElements(Nest& nest);
/// Trims, merges and splits the axes, and makes axes of parallel loops, until nothing changes.
void settleAxes(Nest& nest, bool regroup);
void unrollShortLoops(Nest& nest, int mostRounds);
/// Replaces a thread's own total, which it adds to an array atomically at its end, by an atomic for each term.
void spreadOwnTotals(Nest& nest);
/// Throws Refusal if there is nothing to gather.
void gatherAtomics(Nest& nest);
/// What changes nothing when it is the operand of that update.
[[nodiscard]] Expr neutralOf(ir::AtomicOp op, DType dtype);

/// For each axis, the points at which no test for an edge can fire.
[[nodiscard]] std::vector<Rounds> interiorOf(const Nest& nest);
} // namespace ks::passes::nest
