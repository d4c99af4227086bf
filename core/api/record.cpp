#include "core/api/roofline.h"
#include "core/api/session.h"
#include "core/base/version.h"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::api {
namespace {
RunSummary summariseRun(const Setup& setup, const Translation& translation, const RunReport& report,
                        Correctness correctness)
{
    RunSummary summary{.time = std::time(nullptr),
                       .kernel = translation.kernel.name.empty() ? setup.kernel : translation.kernel.name,
                       .signature = translation.signature,
                       .device = report.device.name,
                       .simulated = report.device.id == "sim",
                       .correctness = report.hasResults ? correctness : Correctness::Failed,
                       .median = report.timing.median,
                       .min = report.timing.min,
                       .noise = report.timing.noise,
                       .samples = std::ssize(report.timing.samples)};
    for (const CompileReport& compile : report.compiles) {
        for (const KernelResources& resources : compile.resources)
            summary.registers = std::max(summary.registers, resources.registers);
    }
    return summary;
}

void recordPlan(const LaunchPlan& plan, RunRecord& run)
{
    for (const Buffer& buffer : plan.buffers) {
        if (!buffer.dataHash.empty())
            run.inputHashes[buffer.name] = buffer.dataHash;
    }
    // The programs of a chain follow one another.
    for (const Program& program : plan.programs) {
        if (!run.cuda.empty()) {
            run.cuda += run.cuda.ends_with('\n') ? "\n" : "\n\n";
            run.sourceLines.resize(static_cast<std::size_t>(std::count(run.cuda.begin(), run.cuda.end(), '\n')));
        }
        run.cuda += program.cuda;
        run.sourceLines.insert(run.sourceLines.end(), program.sourceLines.begin(), program.sourceLines.end());
    }
    if (!plan.programs.empty())
        run.options = plan.programs[0].options;
    if (!plan.launches.empty()) {
        run.grid = plan.launches[0].grid;
        run.block = plan.launches[0].block;
    }
}

RunReport reportToKeep(RunReport report, const Diagnostics& translated)
{
    Diagnostics all = translated;
    for (const Diagnostic& diagnostic : report.diagnostics) {
        if (std::find(translated.begin(), translated.end(), diagnostic) == translated.end())
            all.push_back(diagnostic);
    }
    for (Diagnostic& diagnostic : all)
        diagnostic.fixes.clear();
    report.diagnostics = std::move(all);
    for (CompileReport& compile : report.compiles) {
        compile.ptx = compile.sass = {};
        compile.cubin.clear();
    }
    report.check.trace.clear();
    report.counters.reset();
    return report;
}
} // namespace

RunRecord makeRecord(const SourceFile& source, const Setup& setup, const Translation& translation,
                     const RunReport& report, Correctness correctness, const MachineInfo& machine)
{
    RunRecord run{.summary = summariseRun(setup, translation, report, correctness),
                  .source = source,
                  .setup = setup,
                  .options = setup.options,
                  .strategy = translation.strategy,
                  .versions = {{"kernelsmith", std::string(version())},
                               {"driver", machine.driverVersion},
                               {"runtime", machine.runtimeVersion},
                               {"nvrtc", machine.nvrtcVersion}},
                  .report = reportToKeep(report, translation.diagnostics)};
    std::erase_if(run.versions, [](const auto& entry) { return entry.second.empty(); });
    recordPlan(translation.plan, run);
    run.summary.overview.file = std::filesystem::path(source.path).filename();
    const auto size = [](const Buffer& buffer) { return buffer.scratch ? 0 : elementCount(buffer.shape); };
    if (const std::vector<Buffer>& buffers = translation.plan.buffers; !buffers.empty())
        run.summary.overview.shape =
            fmt::format("{}", fmt::join(std::ranges::max_element(buffers, {}, size)->shape, "×"));
    if (!run.summary.simulated && report.timing.median > 0)
        run.summary.overview.bytesPerSecond =
            static_cast<double>(simulatedCounts(translation, report.check).bytes) / report.timing.median * 1e3;
    if (run.options.arch.empty() && !report.compiles.empty())
        run.options.arch = report.compiles[0].arch;
    return run;
}
} // namespace ks::api
