#pragma once
#include "core/model/check_report.h"

namespace ks::sim {
/// Gives one sentence to each line of a run that wastes something: its worst waste, and the usual cure.
void addAdvice(std::vector<LineCost>& lines);
} // namespace ks::sim
