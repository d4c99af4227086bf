// Lists the repairs that the window offers as one click, and applies one of them.
#include "app/cli/commands.h"
#include "app/cli/launch.h"
#include "core/api/fix.h"
#include "core/base/codes.h"
#include "core/data/source_file.h"
#include "core/store/setups.h"

#include <fmt/format.h>

namespace ks::cli {
namespace {
struct OfferedFix {
    int line = 0;
    Fix fix;
};

std::vector<OfferedFix> offeredFixes(const Diagnostics& diagnostics)
{
    std::vector<OfferedFix> offered;
    for (const Diagnostic& diagnostic : diagnostics) {
        for (const Fix& fix : diagnostic.fixes)
            offered.push_back({diagnostic.span.line, fix});
    }
    return offered;
}

std::string describeFix(const OfferedFix& offered, const std::string& source)
{
    std::string text =
        offered.line > 0 ? fmt::format("{} (line {})\n", offered.fix.title, offered.line) : offered.fix.title + "\n";
    for (const api::DiffLine& row : api::diffLines(source, api::withEdits(source, offered.fix.edits))) {
        if (row.kind != api::DiffLine::Kind::Same)
            text += fmt::format("   {} {}\n", row.kind == api::DiffLine::Kind::Added ? '+' : '-', row.text);
    }
    for (const SetupEdit& edit : offered.fix.setupEdits)
        text += fmt::format("   set-up: {} = {}\n", edit.key, edit.value);
    return text;
}

void saveFix(const Fix& fix, const data::DecodedSource& file, const Setup& setup, Outcome& outcome)
{
    const SourceFile& source = file.source;
    if (!fix.edits.empty()) {
        data::saveSource({source.path, api::withEdits(source.text, fix.edits)}, file.format);
        outcome.files.push_back(source.path);
    }
    if (fix.setupEdits.empty())
        return;
    if (setup.name.empty())
        throw Error(Fault::Usage, codes::kUsage, "this fix changes the set-up, which has not been saved",
                    "add --save-setup NAME, or give the change as a flag", source.path);
    store::saveSetupChanges(source.path, {}, {{api::withEdits(setup, fix.setupEdits)}, setup.name});
    outcome.files.push_back(store::setupPath(source.path));
}
} // namespace

void fixKernel(const CommandLine& line, Outcome& outcome)
{
    const data::DecodedSource file = data::loadSource(line.file);
    outcome.source = file.source;
    Diagnostics found;
    const api::SharedAnalysis analysis = analyseGuessing(file.source, makeSetup(file.source, line.launch), found);
    const api::Translation& translation = analysis->translation;
    found.insert(found.end(), translation.diagnostics.begin(), translation.diagnostics.end());
    Fault fault = translation.fault;
    if (line.check && fault == Fault::None) {
        const RunReport report =
            api::execute(
                taskOn(std::make_shared<api::Engine>(onlyWorker(line)), onlyDevice(line)),
                {.kind = api::RunKind::Check,
                 .analysis = {.source = file.source, .setup = analysis->setup, .completion = api::Completion::None}})
                .report;
        found.insert(found.end(), report.diagnostics.begin(), report.diagnostics.end());
        fault = report.fault;
    }
    const std::vector<OfferedFix> offered = offeredFixes(found);
    if (line.apply == 0) {
        outcome.absorb(fault, found);
        std::string text = offered.empty() ? "There is no fix to offer.\n" : "";
        for (std::size_t index = 0; index < offered.size(); ++index)
            text += fmt::format("{}. {}", index + 1, describeFix(offered[index], file.source.text));
        outcome.text = std::move(text);
        return;
    }
    if (line.apply > std::ssize(offered))
        throw Error(Fault::Usage, codes::kUsage, fmt::format("there is no fix number {}", line.apply),
                    "leave out --apply to list the fixes", file.source.path);
    saveFix(offered[line.apply - 1].fix, file, analysis->setup, outcome);
    outcome.text = describeFix(offered[line.apply - 1], file.source.text);
}
} // namespace ks::cli
