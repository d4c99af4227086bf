// Recording runs, comparing them and exporting them. The session itself is in core/store/session_file.h,
// and the comparisons and exports are described in core/report/runs.h.
#pragma once
#include "core/api/translate.h"
#include "core/report/pictures.h"
#include "core/report/runs.h"

namespace ks::api {
using report::compareRuns;
using report::compareTimings;
using report::DiffLine;
using report::diffLines;
using report::exportSession;
using report::isRegression;
using report::lineBars;
using report::MemoryStage;
using report::memoryStages;
using report::parseSessionFormat;
using report::RunComparison;
using report::RunDifference;
using report::SessionFormat;
using report::ShareBar;
using report::stallBars;
using report::TimingComparison;
using report::unitBars;
using store::Correctness;
using store::diagnosisJson;
using store::RunId;
using store::RunRecord;
using store::RunSummary;
using store::Session;

/// A record to pass to Session::add, once the caller has filled in any name, sweep point, verdict or detail.
/// A run that has no results is Failed whatever `correctness` says.
[[nodiscard]] RunRecord makeRecord(const SourceFile& source, const Setup& setup, const Translation& translation,
                                   const RunReport& report, Correctness correctness = Correctness::Unchecked,
                                   const MachineInfo& machine = {});

} // namespace ks::api
