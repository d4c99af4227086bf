// Conversions that Python's typing puts in and that a person would not write.
#pragma once
#include "core/ir/ir.h"

namespace ks::passes {
/// Turns `float32(c ? float64(x) : 0.0)` into `c ? x : 0.0f`, which the GPU's compiler does not always do.
void castInsideChoice(ir::Expr& cast);

/// Where a variable serves only to start a namesake of another type, as in `total = 0` before a loop that adds floats,
/// assigns the namesake at once.
void mergeRetypedVariables(ir::Function& function);
} // namespace ks::passes
