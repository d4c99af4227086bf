// About how many of a GPU's instructions an operation becomes.
#pragma once
#include "core/ir/ir.h"
#include "core/model/check_report.h"

namespace ks::sim {
/// For the operation alone, without its operands. Memory accesses are counted as they run.
[[nodiscard]] LineDemand instructionsOf(const ir::Expr& expr);
} // namespace ks::sim
