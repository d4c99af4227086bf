#pragma once
#include "core/model/launch_plan.h"

namespace ks::cuda {
/// The findings in a log of compute-sanitizer's memcheck, racecheck or synccheck, on the user's lines. Repeats on a
/// line are grouped.
[[nodiscard]] Diagnostics readSanitizerLog(std::string_view log, const LaunchPlan& plan);
} // namespace ks::cuda
