#pragma once
#include "core/ir/ir.h"

namespace ks::passes {
/// Does the module's float64 arithmetic in float32, if it works on float32 arrays and has none of float64, so that only
/// Python's numbers can have made it wider. A kernel's float64 parameters keep their type. Returns false, and changes
/// nothing, if there is no such arithmetic or some of it has no float32 form.
bool demoteFloats(ir::Module& module);
} // namespace ks::passes
