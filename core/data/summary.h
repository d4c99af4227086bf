#pragma once
#include "core/model/run_report.h"

namespace ks::data {
/// With `bins` 0 there is no histogram. With no finite value, min, max and mean are NaN. For records, only the count is
/// filled in.
[[nodiscard]] ArraySummary summarise(const HostArray& array, int bins = 0);
/// `table` is a view of `array` with two axes. Patches come in row-major order. Throws Error if it reaches outside.
[[nodiscard]] ArraySketch sketch(const HostArray& array, const ArrayLayout& table, const SketchOptions& options);
} // namespace ks::data
