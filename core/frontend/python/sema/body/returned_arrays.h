// A local array ends with the call that declares it. One that a function returns is therefore declared by each caller
// instead, and passed in as a further parameter.
#pragma once
#include "core/ir/ir.h"

namespace ks::sema {
/// Rewrites what `root` calls. Gives the declarations of the arrays for which a place for each call is not enough,
/// because a loop or a recursion keeps one result while it makes the next.
[[nodiscard]] std::vector<SourceSpan> moveReturnedArraysToCallers(ir::Module& module, int root);
} // namespace ks::sema
