// A run's verdict and its pictures, for the HTML report.
#pragma once
#include "core/store/run_record.h"

namespace ks::report {
/// Empty for a run with no diagnosis. If the baseline has one, each picture shows the change from it.
[[nodiscard]] std::string diagnosisHtml(const store::RunRecord& run, const store::RunRecord* baseline);
} // namespace ks::report
