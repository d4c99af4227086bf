// Drives an export: it translates each set-up, and hands the results to the target's writer in core/export.
#pragma once
#include "core/export_driver/request.h"
#include "core/model/run_report.h"
#include "core/model/translation.h"

#include <functional>

namespace ks::exporting {
/// The little that some targets need of a worker. api::Engine describes each call.
struct Services {
    std::function<MachineInfo()> machine;
    std::function<CompileReport(const Translation&, const std::string& arch, bool cubin)> compile;
    std::function<RunReport(const Translation&, const RunOptions&)> run;
    std::function<HostArray(int buffer)> fetchResult;
};

/// Writes nothing and throws nothing.
[[nodiscard]] Export makeExport(const ExportRequest& request, const Services& services);
} // namespace ks::exporting
