// What a function does with a value that depends on the timing of other threads. The race checker needs to know.
#pragma once
#include "core/ir/ir.h"

namespace ks::sim {
/// Whether the result of `atomic`, a node of the function's body, can reach anything but a print.
[[nodiscard]] bool heedsResult(const ir::Module& module, const ir::Function& function, const ir::Expr& atomic);

/// Whether `load` only helps to decide on `atomic`, which may change the same element, so that the results are the same
/// if its value is out of date.
[[nodiscard]] bool onlyGuards(const ir::Module& module, const ir::Function& function, const ir::Expr& load,
                              const ir::Expr& atomic);
} // namespace ks::sim
