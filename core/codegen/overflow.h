#pragma once
#include "core/ir/ir.h"

#include <unordered_set>

namespace ks::codegen {
/// The signed 32- and 64-bit operations that must be spelled so that they wrap.
///
/// The GPU's arithmetic always wraps; what differs in C++ is that the compiler may reason as if it never did. That can
/// change a result only where the value goes on to something that looks at its sign or size: a comparison, a division,
/// a right shift or a conversion to a wider type. Sums that are only stored, and array indices, keep plain operators.
[[nodiscard]] std::unordered_set<const ir::Expr*> findWrappingArithmetic(const ir::Module& module);
} // namespace ks::codegen
