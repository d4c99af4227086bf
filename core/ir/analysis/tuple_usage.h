#pragma once
#include "core/ir/ir.h"

namespace ks::ir {
/// A table is a local tuple of scalars of one type that is only ever built in place and subscripted, so that nothing
/// depends on how it is stored. Gives, by variable, how often a table is assigned; 0 for any other variable.
[[nodiscard]] std::vector<int> findTables(const Function& function);
} // namespace ks::ir
