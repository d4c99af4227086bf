#pragma once
#include "core/ir/ir.h"

namespace ks::passes {
/// Moves the arithmetic on bfloat16 and the floats of 8 bits to float32, so that what comes later only has to load,
/// store and convert them. One operation in float32, rounded afterwards, is what their own hardware would give.
void widenStorageFloats(ir::Module& module);
} // namespace ks::passes
