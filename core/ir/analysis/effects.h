// Questions about what IR does.
#pragma once
#include "core/ir/ir.h"

namespace ks::ir {
/// Whether the function, or one that it calls, stores, fails, allocates or uses another operation with effects.
[[nodiscard]] bool hasEffects(const Module& module, int function);
/// Whether the function, or one that it calls, has a loop.
[[nodiscard]] bool hasLoops(const Module& module, int function);
/// As hasEffects, without looking into other functions: any call counts as an effect.
[[nodiscard]] bool hasEffectsOrCalls(const Function& function);
/// Whether a function of two scalars is plainly commutative: one sum, product, extreme or bit operation of them.
[[nodiscard]] bool isCommutative(const Function& function);
} // namespace ks::ir
