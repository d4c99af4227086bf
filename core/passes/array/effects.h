// Questions about what IR does.
#pragma once
#include "core/ir/ir.h"

namespace ks::passes::array {
/// Whether the function, or one that it calls, stores, fails, allocates or uses another operation with effects.
[[nodiscard]] bool hasEffects(const ir::Module& module, int function);
/// Whether the function, or one that it calls, has a loop.
[[nodiscard]] bool hasLoops(const ir::Module& module, int function);
/// Whether the operation is one with effects in itself.
[[nodiscard]] bool isEffect(ir::Op op);
/// Equal but for their spans.
[[nodiscard]] bool sameExpr(const ir::Expr& a, const ir::Expr& b);
/// Whether a function of two scalars is plainly commutative: one sum, product, extreme or bit operation of them.
[[nodiscard]] bool isCommutative(const ir::Function& function);
} // namespace ks::passes::array
