// The last steps from a scheduled body to a kernel.
#pragma once
#include "core/passes/nest/placement.h"

namespace ks::passes::nest {
/// Has the body update the block's own copy of each of Nest::privateArrays, and passes the copies on at its end.
[[nodiscard]] Block withPrivateArrays(Nest& nest, const Placement& place, Block body);
/// Simplifies the body, puts it in the nest's module, and gives the call its arguments. With a suffix it is a new
/// function, and otherwise it replaces the one that was written. Throws Refusal.
void finishKernel(Nest& nest, Block body, const std::string& suffix, Call& call);
} // namespace ks::passes::nest
