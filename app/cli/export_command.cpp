#include "app/cli/commands.h"
#include "app/cli/launch.h"
#include "app/cli/tuning.h"
#include "core/api/export.h"
#include "core/data/file_io.h"
#include "core/data/source_file.h"

namespace ks::cli {
void exportKernel(const CommandLine& line, Outcome& outcome)
{
    outcome.source = data::loadSource(line.file).source;
    api::ExportRequest request{.source = outcome.source,
                               .target = api::parseExportTarget(line.target).value_or(api::ExportTarget::Cuda),
                               .name = line.exportName,
                               .architectures = line.architectures,
                               .device = onlyDevice(line)};
    const auto engine = std::make_shared<api::Engine>(onlyWorker(line));
    for (const std::string& name : line.exportSetups.empty() ? std::vector<std::string>(1) : line.exportSetups) {
        LaunchFlags flags = line.launch;
        flags.setup = name;
        request.setups.push_back(
            analyseGuessing(outcome.source, makeSetup(outcome.source, flags), outcome.diagnostics)->setup);
        tuneIfAsked(line, engine, request.setups.back(), outcome);
    }
    const api::Export result = api::makeExport(request, *engine);
    if (!outcome.absorb(result.fault, result.diagnostics))
        return;
    api::writeExport(result.files, line.output, line.force);
    for (const api::ExportedFile& file : result.files)
        outcome.files.push_back(data::resolvePath(line.output, file.name));
}
} // namespace ks::cli
