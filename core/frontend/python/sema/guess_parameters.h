#pragma once
#include "core/frontend/python/sema/scope.h"

namespace ks::sema {
/// From the function's first signature if it has one, and otherwise from how its body uses each parameter.
[[nodiscard]] std::vector<ParameterInfo> guessParameters(const FunctionDef& function);
} // namespace ks::sema
