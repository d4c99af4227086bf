#pragma once
#include "core/ir/ir.h"

namespace ks::sema {
/// Typing a loop again leaves behind functions, arrays and variables that nothing uses. This removes those from
/// `firstFunction` and `firstArray` on, and returns the new index of `root`. A root of -1 keeps none of them.
[[nodiscard]] int prune(ir::Module& module, int root, std::size_t firstFunction, std::size_t firstArray);
} // namespace ks::sema
