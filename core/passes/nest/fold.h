// Simplifying a nest's code from the ranges of its symbols.
#pragma once
#include "core/passes/nest/nest.h"

namespace ks::passes::nest {
/// Writes each integer that is a sum of symbols as that sum, wherever it is read, and drops the comparisons, wraps,
/// clamps and remainders that the ranges decide. Floating-point arithmetic is left as it is.
void fold(Nest& nest, Block& block);
/// Likewise, and gives each loop a counter of its own, which runs by ones over a constant range if it can. A symbol
/// that has no name takes that of the first variable to follow it.
void foldAndCount(Nest& nest, Block& block);
/// Drops what has no effect and does not go into the values that `live` have at the end.
void dropUnused(const Nest& nest, Block& block, const ir::Variables& live = {});
/// Folds the nest's body, and drops what is then unused.
void tidy(Nest& nest);

/// For each decision in the block, the sum whose sign settles it.
[[nodiscard]] std::vector<Affine> decisionsIn(const Nest& nest, const Block& block);
} // namespace ks::passes::nest
