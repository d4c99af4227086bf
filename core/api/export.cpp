#include "core/api/export.h"

#include "core/export_driver/make_export.h"
#include "core/record/expressions.h"

namespace ks::api {
Export makeExport(const ExportRequest& request, Engine& engine)
{
    const exporting::Services services{
        .machine = [&] { return engine.machine(); },
        .compile = [&](const Translation& translation, const std::string& arch,
                       bool cubin) { return engine.compile(translation, {.arch = arch, .cubin = cubin}); },
        .run = [&](const Translation& translation,
                   const RunOptions& options) { return engine.run(translation, options); },
        .fetchResult = [&](int buffer) { return engine.fetch(buffer, Stage::After); }};
    ExportRequest computed = request;
    try {
        for (Setup& setup : computed.setups)
            setup = record::withComputedArguments(request.source, std::move(setup));
    } catch (const Error& error) {
        return {.fault = error.fault(), .diagnostics = {error.diagnostic()}};
    }
    return exporting::makeExport(computed, services);
}
} // namespace ks::api
