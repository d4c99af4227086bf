// Small kernels of the kinds that people write, with random shapes, views and launches.
#pragma once
#include "core/model/schedule.h"
#include "tests/arrays/harness.h"

namespace ks::test {
/// Its values are small whole numbers, so that its results are the same in any order. Its outputs are `out` and `y`.
[[nodiscard]] Call randomNest(Dice& dice);
/// One with the same axes, which may well be illegal.
[[nodiscard]] Schedule randomSchedule(Dice& dice, Schedule like);
} // namespace ks::test
