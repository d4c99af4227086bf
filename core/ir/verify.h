// Checks a module against the rules that core/ir/ir.h and core/ir/op.h state.
#pragma once
#include "core/ir/ir.h"

namespace ks::ir {
/// One sentence for each breach, with its function and line; none if the module is well formed. It is safe on any
/// module.
[[nodiscard]] std::vector<std::string> verify(const Module& module);
} // namespace ks::ir
