// What the counters would show, from the simulator's counts, the launch and the card's rates.
#pragma once
#include "core/cost/subject.h"

namespace ks::cost {
[[nodiscard]] Usage estimateUsage(const Subject& subject);
} // namespace ks::cost
