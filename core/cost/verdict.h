// Naming what limits a kernel. One set of rules judges counters and estimates alike; docs/profiling.md lists them.
#pragma once
#include "core/cost/subject.h"

namespace ks::cost {
[[nodiscard]] Limit limitOf(const Subject& subject, const Usage& usage);
/// The limit in words, with its line and the most that could be gained. It leaves Limiter::tuneLevel unset.
[[nodiscard]] Limiter describeLimit(const Subject& subject, const Usage& usage, Limit limit);
} // namespace ks::cost
