#pragma once
#include "core/ir/ir.h"
#include "core/model/launch_plan.h"

namespace ks::codegen {
struct PrintOptions {
    bool reportFailures = false; ///< Stmt::Kind::Fail fills in ks_status before it ends the thread.
    bool checkBounds = false;    ///< So does an index out of bounds.
};

/// Fills in a Program's `cuda`, `sourceLines`, `entries` (one for each kernel, in the module's order, with each
/// parameter's `read` and `written`) and `failureSites`.
[[nodiscard]] Program printCuda(const ir::Module& module, const PrintOptions& options);
} // namespace ks::codegen
