// Why a run took as long as it did.
#pragma once
#include "core/api/execute.h"

namespace ks::api::judging {
/// From the run's counters, or else from `counts`, which are the simulator's and may be empty. Nothing if the plan
/// launches nothing.
[[nodiscard]] std::optional<Diagnosis> diagnose(const Analysis& analysis, const RunReport& report, CheckReport counts,
                                                const TranslateOptions& options);
} // namespace ks::api::judging
