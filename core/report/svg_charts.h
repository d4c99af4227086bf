// The report's charts, as inline SVG coloured by report.css. Each is empty if there is nothing to draw.
#pragma once
#include "core/report/runs.h"

namespace ks::report {
/// Any bytes as HTML text or as the inside of a quoted attribute.
[[nodiscard]] std::string htmlText(std::string_view text);

/// A bar for each run's median. The runs must share a clock.
[[nodiscard]] std::string medianChart(const std::vector<RunSummary>& runs);
/// A line over a sweep's one axis; with more, a heat map of the first axis against the rest.
[[nodiscard]] std::string sweepChart(const std::vector<RunSummary>& runs);
[[nodiscard]] std::string sampleChart(const KernelTiming& timing);
/// The lanes, with device memory below.
[[nodiscard]] std::string timelineChart(const RunReport& report);
} // namespace ks::report
