// Questions about a single expression.
#pragma once
#include "core/ir/ir.h"

namespace ks::ir {
[[nodiscard]] bool isVariable(const Expr& expr, int variable);
[[nodiscard]] bool mentions(const Expr& expr, int variable);
/// Whether the two are equal but for their spans.
[[nodiscard]] bool sameExpr(const Expr& a, const Expr& b);
/// Whether it is built from constants and operators alone, so that a C++ compiler works it out while compiling.
[[nodiscard]] bool isConstantTree(const Expr& expr);
} // namespace ks::ir
