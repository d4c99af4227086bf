#pragma once
#include "core/model/run_report.h"

namespace ks::data {
/// With `bins` 0 there is no histogram. For records, only the count is filled in.
[[nodiscard]] ArraySummary summarise(const HostArray& array, int bins = 0);
} // namespace ks::data
