// Settling a kernel's geometry, and warning about a launch or hints that do not suit it.
#pragma once
#include "core/ir/analysis/array_usage.h"
#include "core/plan/automatic_grid.h"

namespace ks::planning {
/// Sets the geometry of a launch that has its arguments, and warns if it is a guess, leaves work undone or makes a
/// 32-bit index wrap. `guess` is the threads along each axis to fall back on where the kernel does not tell.
void chooseGeometry(const Request& request, const KernelFacts& facts, const Shape& guess, Launch& launch,
                    Translation& translation);
void warnOfGuess(const Request& request, const Launch& launch, const Doubt& doubt, Translation& translation);
/// The threads that a Python kernel's first written array suggests.
[[nodiscard]] Shape guessThreads(const KernelFacts& facts, const std::vector<ir::ArrayUse>& uses);
/// `uses` is by parameter.
void adviseOnHints(const Request& request, const KernelFacts& facts, const std::vector<ir::ArrayUse>& uses,
                   const Launch& launch, Translation& translation);
} // namespace ks::planning
