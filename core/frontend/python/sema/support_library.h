// Intrinsics that are best written as device functions. They are typed like the user's, as Numba code.
#pragma once
#include "core/frontend/python/sema/scope.h"

namespace ks::sema {
/// Reads the library into the world on first use.
[[nodiscard]] const FunctionDef& supportFunction(World& world, const std::string& name);
} // namespace ks::sema
