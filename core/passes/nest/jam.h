// Several points in one thread, with their statements interleaved, so that they can share loads and loops.
#pragma once
#include "core/ir/rewrite.h"
#include "core/passes/nest/nest.h"

namespace ks::passes::nest {
/// For each of a thread's points along one axis, the values of the variables that stand for that axis.
using Copies = std::vector<ir::Substitution>;

/// A statement, a variable or a static array is copied only along the axes on which it depends. The static arrays in
/// `common` serve all the points. Copies along the first axis stand next to each other.
[[nodiscard]] Block jam(Nest& nest, const Block& body, const std::vector<Copies>& axes, const std::set<int>& common);
} // namespace ks::passes::nest
