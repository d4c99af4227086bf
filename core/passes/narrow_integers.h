#pragma once
#include "core/ir/ir.h"

namespace ks::passes {
/// Uses the ranges that integers provably keep to: drops needless index wraps, turns floor division into C's, marks
/// arithmetic that cannot overflow as exact, and computes in 32 bits what fits in them. No result changes.
void narrowIntegers(ir::Module& module);
} // namespace ks::passes
