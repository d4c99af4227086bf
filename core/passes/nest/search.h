// Finding the schedules that the cost model likes.
#pragma once
#include "core/passes/nest/work.h"

namespace ks::passes::nest {
struct Ranked {
    Schedule schedule;
    double cycles = 0;
};

/// One list for each way of laying out the work, with its best schedule first. They have the options of `base`.
[[nodiscard]] std::vector<std::vector<Ranked>> searchSchedules(const Work& work, const Schedule& base);
/// Those that differ from it by one doubling or halving, or by one of each, with the best first.
[[nodiscard]] std::vector<Ranked> neighboursOf(const Work& work, const Schedule& schedule);
} // namespace ks::passes::nest
