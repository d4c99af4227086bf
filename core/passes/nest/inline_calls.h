#pragma once
#include "core/ir/ir.h"

namespace ks::passes::nest {
/// Replaces calls by the bodies of their functions, so that the analyses see their loops and accesses. A function that
/// returns before its end, unless the kernel ends with it, or a call that is evaluated under a condition, stays as it
/// is.
void inlineCalls(const ir::Module& module, ir::Function& function);
} // namespace ks::passes::nest
