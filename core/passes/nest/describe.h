#pragma once
#include "core/passes/nest/sharing.h"

namespace ks::passes::nest {
/// The steps that lead to the schedule's mapping, in the user's terms. Their schedules have no compile options.
[[nodiscard]] std::vector<ScheduleStep> describeMapping(const Nest& nest, const Schedule& schedule);
/// Appends the steps for the schedule's arithmetic and compile options.
void describeOptions(const Schedule& schedule, std::vector<ScheduleStep>& steps);
} // namespace ks::passes::nest
