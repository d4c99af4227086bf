#include "app/cli/commands.h"
#include "app/cli/launch.h"
#include "app/cli/tuning.h"
#include "core/base/codes.h"
#include "core/data/file_io.h"
#include "core/data/source_file.h"

#include <algorithm>
#include <unistd.h>

namespace ks::cli {
void deliverText(const CommandLine& line, std::string text, Outcome& outcome)
{
    if (line.output.empty() || line.output == "-") {
        outcome.text = std::move(text);
        return;
    }
    data::writeFileAtomically(line.output, text);
    outcome.files.push_back(line.output);
}

void compileKernel(const CommandLine& line, Outcome& outcome)
{
    if (line.emit == "cubin" && line.output.empty() && (line.json || ::isatty(STDOUT_FILENO) != 0))
        throw Error(Fault::Usage, codes::kUsage, "a CUBIN is not text", "write it to a file with -o");
    const auto engine = std::make_shared<api::Engine>(onlyWorker(line));
    engine->prepare("sim");
    outcome.source = data::loadSource(line.file).source;
    api::SharedAnalysis analysis =
        analyseGuessing(outcome.source, makeSetup(outcome.source, line.launch), outcome.diagnostics);
    Setup setup = analysis->setup;
    tuneIfAsked(line, engine, setup, outcome);
    if (outcome.tuned)
        analysis = analyseGuessing(outcome.source, setup, outcome.diagnostics);
    api::CompileRequest request{.sass = line.emit == "sass", .cubin = line.emit == "cubin"};
    if (analysis->setup.options.arch.empty() && !line.devices.empty())
        request.arch = engine->device(onlyDevice(line)).arch;

    const api::Translation& translation = outcome.translation.emplace(analysis->translation);
    if (!outcome.absorb(translation.fault, translation.diagnostics))
        return;
    if (line.emit == "ir")
        return deliverText(line, api::irText(translation.plan.programs[0]), outcome);
    CompileReport report = engine->compile(translation, request);
    // Translating is enough for the CUDA C++, so it is printed even with no compiler to check it.
    if (line.emit == "cuda" && report.fault == Fault::Environment && report.diagnostics.at(0).code == codes::kNoNvrtc) {
        report.diagnostics[0].severity = Severity::Warning;
        outcome.absorb(Fault::None, report.diagnostics);
    } else if (outcome.absorb(report.fault, report.diagnostics)) {
        outcome.compile = report;
    } else {
        return;
    }
    deliverText(line,
                line.emit == "cuda"  ? translation.plan.programs[0].cuda
                : line.emit == "ptx" ? report.ptx.text
                : request.sass       ? report.sass.text
                                     : report.cubin,
                outcome);
}
} // namespace ks::cli
