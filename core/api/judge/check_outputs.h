// Whether a run's outputs are those of its reference.
#pragma once
#include "core/api/execute.h"

namespace ks::api::judging {
/// Compares the engine's last run with the reference's pinned arrays or, if it has none, with the set-up's
/// expectations.
[[nodiscard]] std::vector<OutputCheck> checkOutputs(Engine& engine, const Analysis& analysis,
                                                    const Reference& reference, bool mapErrors);
} // namespace ks::api::judging
