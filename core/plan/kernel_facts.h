// What the choice of a grid, and the advice about a launch, know of a kernel and its arguments.
#pragma once
#include "core/ir/analysis/launch_ranges.h"
#include "core/plan/planner.h"

namespace ks::planning {
struct KernelFacts {
    /// `launch` has its arguments. A CUDA C++ kernel's pointers have rank 1 whatever arrays they point to, so
    /// `pointerLengths` gives the number of items that each can reach.
    KernelFacts(const ir::Module& module, const ir::Function& kernel, const Launch& launch,
                const std::vector<std::optional<Shape>>& pointerLengths = {});

    const ir::Module& module;
    const ir::Function& kernel;
    ir::KernelIndices indices;
    ir::LaunchValues arguments; ///< Without a geometry.

    [[nodiscard]] ir::LaunchValues valuesFor(const Dim3& grid, const Dim3& block) const;
    /// How many of x, y and z the kernel looks at.
    [[nodiscard]] int axes() const;
    /// "'out'", or "an array".
    [[nodiscard]] std::string arrayName(int parameter) const;
};

[[nodiscard]] std::int64_t& along(Dim3& dim, int axis);
[[nodiscard]] std::int64_t along(const Dim3& dim, int axis);
/// As the command line spells it: "4" or "4,8".
[[nodiscard]] std::string geometryText(const Dim3& dim);
/// A warning at `span`, or at the kernel if that is not in the opened file.
Diagnostic& warnAt(const Request& request, Translation& translation, const char* code, const SourceSpan& span,
                   std::string message, std::string help);
} // namespace ks::planning
