// The exports that need a file of their own. `runs` is the chosen part of the session's list.
#pragma once
#include "core/report/runs.h"

namespace ks::report {
/// The Trace Event format: a process for each run and a thread for each lane.
[[nodiscard]] std::string chromeTrace(const Session& session, const std::vector<RunSummary>& runs);
/// One page with no script and nothing to fetch. `baseline` need not be among `runs`.
[[nodiscard]] std::string htmlReport(const Session& session, const std::vector<RunSummary>& runs,
                                     const std::optional<RunSummary>& baseline);
} // namespace ks::report
