#pragma once
#include "core/ir/ir.h"

namespace ks::passes::array {
/// Replaces calls to helpers that take an array and loop by their bodies, so that those loops can be shared.
/// A helper that returns before its end, or a call that is evaluated under a condition, stays as it is.
void inlineArrayLoops(const ir::Module& module, ir::Function& function);
/// Likewise, for all calls.
void inlineCalls(const ir::Module& module, ir::Function& function);
} // namespace ks::passes::array
