#include "core/api/export.h"

#include "core/export_driver/make_export.h"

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
    return exporting::makeExport(request, services);
}
} // namespace ks::api
