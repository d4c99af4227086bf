// The words that findings have in common.
#pragma once
#include "core/sim/checks/findings.h"
#include "core/sim/run/region.h"

namespace ks::sim {
struct Block;
struct LaunchState;

/// Counts a finding at `site`. If it is the first of its group, returns it, with its code and place filled in.
[[nodiscard]] Finding* addFinding(Block& block, const Problem& problem, const Site& site, int count = 1,
                                  const Site* other = nullptr);
[[nodiscard]] DiagnosticNote noteAt(const LaunchState& launch, const Site& site, std::string message);

/// "thread 5 of block (1, 0)": with as many axes as the launch uses.
[[nodiscard]] std::string threadName(const LaunchState& launch, std::int64_t block, int thread);
[[nodiscard]] std::string threadName(const Warp& warp, int lane);

/// "a", "rows[3]" or "particles[7].pos".
[[nodiscard]] std::string arrayName(const Warp& warp, const Access& site, int lane);
/// "a[3, 4]"; `item` counts along a vector.
[[nodiscard]] std::string elementName(const Warp& warp, const Access& site, int lane, int item = 0);
/// "shape (4, 4)", and which argument or array it is a view of when its name does not say.
[[nodiscard]] std::string arrayFacts(const Warp& warp, const Access& site, int lane);
/// "reads", "writes"...
[[nodiscard]] const char* accessVerb(AccessKind kind);
} // namespace ks::sim
