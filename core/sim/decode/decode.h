#pragma once
#include "core/model/launch_plan.h"
#include "core/sim/ops/handlers.h"

namespace ks::sim {
struct DecodeOptions {
    Target target;
    bool fuse = true; ///< Contract a * b + c, as the GPU's compiler does.
    bool checking = false;
    bool counting = false;
    bool tracing = false;
};

/// The launch's arguments and geometry become constants of the code.
[[nodiscard]] Kernel decodeKernel(const ir::Module& module, const LaunchPlan& plan, const Launch& launch,
                                  const DecodeOptions& options);
} // namespace ks::sim
