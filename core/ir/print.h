// The IR as text, for people who work on the compiler. Nothing reads it back.
#pragma once
#include "core/ir/ir.h"

namespace ks::ir {
/// Variables appear as name.index, since names are not unique. A "!" after an operation means that it is exact.
[[nodiscard]] std::string print(const Module& module);
[[nodiscard]] std::string print(const Module& module, const Function& function, const Expr& expr);
} // namespace ks::ir
