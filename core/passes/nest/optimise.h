// The optimiser as the planners see it.
#pragma once
#include "core/passes/nest/apply.h"

namespace ks::passes::nest {
/// Applies a schedule that has axes, and says what it did. Throws Refusal.
[[nodiscard]] Scheduled applySchedule(const ir::Module& module, const Call& call, const Schedule& schedule,
                                      int firstScratch, ScheduleReport& report);

/// Fills in the report's candidates, with the options of `base`, and what stands in the way of others. If `base` has
/// axes, the candidates are its neighbours.
void surveySchedules(const ir::Module& module, const Call& call, const Schedule& base, ScheduleReport& report);
} // namespace ks::passes::nest
