// Choosing a Python kernel's grid, and warning about a grid or hints that do not suit it.
#pragma once
#include "core/ir/analysis/array_usage.h"
#include "core/ir/analysis/thread_mapping.h"
#include "core/plan/planner.h"

namespace ks::planning {
struct KernelFacts {
    const ir::Function& kernel;
    const std::vector<ir::StaticArray>& staticArrays;
    ir::ThreadMapping mapping;
    std::vector<ir::ArrayUse> uses; ///< By parameter.
};

/// Sets the geometry of a launch that has its arguments.
void chooseGeometry(const Request& request, const KernelFacts& facts, Launch& launch);
void adviseOnGrid(const Request& request, const KernelFacts& facts, const Launch& launch, Translation& translation);
void adviseOnHints(const Request& request, const KernelFacts& facts, const Launch& launch, Translation& translation);
} // namespace ks::planning
