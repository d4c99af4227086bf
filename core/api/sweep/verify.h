// Whether one configuration's outputs are those of the reference.
#pragma once
#include "core/api/sweep.h"

namespace ks::api::sweeping {
using Outputs = std::map<std::string, HostArray>;

/// The host's copies of the arrays that the engine's last run, which was of `plan`, may have written. Throws Error.
[[nodiscard]] Outputs fetchOutputs(Engine& engine, const LaunchPlan& plan);
/// Reads the set-up's expectations. Throws Error.
[[nodiscard]] Outputs loadExpectations(const SourceFile& source, const Setup& setup);
/// How the engine's last run differs from `expected`, within the set-up's tolerance; empty if it does not. Throws
/// Error.
[[nodiscard]] std::string findDifference(Engine& engine, const LaunchPlan& plan, const Setup& setup,
                                         const Outputs& expected);
} // namespace ks::api::sweeping
