#include "core/base/version.h"
#include "core/report/diagnosis_html.h"
#include "core/report/formats.h"
#include "core/report/run_facts.h"
#include "core/report/svg_charts.h"

#include <algorithm>
#include <filesystem>
#include <fmt/format.h>

namespace ks::report {
namespace {
constexpr std::string_view kReportStyle =
#include "embedded/report.css.inc"
    ;
/// Only the latest runs get a bar and a section; a browser could not hold those of thousands.
constexpr std::ptrdiff_t kDetailedRuns = 200;

std::string foldedHtml(std::string_view title, const std::string& html)
{
    return html.empty() ? "" : fmt::format("<details><summary>{}</summary><pre>{}</pre></details>\n", title, html);
}

std::string paragraphHtml(std::string_view text)
{
    return text.empty() ? "" : "<p>" + htmlText(text) + "</p>\n";
}

std::string diffHtml(const std::vector<DiffLine>& lines)
{
    std::string html;
    bool differs = false;
    for (const DiffLine& line : lines) {
        differs = differs || line.kind != DiffLine::Kind::Same;
        html += line.kind == DiffLine::Kind::Same    ? "  " + htmlText(line.text) + "\n"
                : line.kind == DiffLine::Kind::Added ? "<ins>+ " + htmlText(line.text) + "</ins>"
                                                     : "<del>- " + htmlText(line.text) + "</del>";
    }
    return differs ? html : "";
}

std::string runTableHtml(const std::vector<RunSummary>& runs, std::ptrdiff_t firstDetailed,
                         const std::optional<RunSummary>& baseline)
{
    std::string html = R"(<table><tr><th>Run<th>Device<th>Result<th class="number">Median<th class="number">Noise)"
                       R"(<th class="number">Samples<th>)";
    html += baseline ? "Against " + htmlText(runTitle(*baseline)) + "\n" : "\n";
    for (const RunSummary& run : runs) {
        const std::string title = htmlText(runTitle(run));
        const bool timed = run.correctness != Correctness::Failed;
        html += fmt::format(
            R"(<tr><td>{0}<td>{1}<td class="{2}">{2}<td class="number">{3}<td class="number">{4}<td class="number">{5}<td>{6})"
            "\n",
            &run - runs.data() < firstDetailed ? title : fmt::format(R"(<a href="#run{}">{}</a>)", run.id, title),
            run.simulated ? "simulator (wall time)" : htmlText(run.device), store::correctnessName(run.correctness),
            timed ? durationText(run.median) : "", run.samples > 1 ? fmt::format("{:.1f} %", 100 * run.noise) : "",
            run.samples,
            !baseline                ? ""
            : baseline->id == run.id ? "baseline"
                                     : compareTimings(*baseline, run).text);
    }
    return html + "</table>\n";
}

/// A chart never mixes the simulator's times with a GPU's.
std::string overviewHtml(const std::vector<RunSummary>& runs)
{
    std::map<std::pair<std::string, bool>, std::vector<RunSummary>> groups;
    for (const RunSummary& run : runs)
        groups[{run.sweep.empty() ? "" : run.kernel + " over " + run.sweep, run.simulated}].push_back(run);
    std::string html;
    for (auto& [group, members] : groups) {
        const auto& [sweep, simulated] = group;
        if (sweep.empty())
            members.erase(members.begin(), members.end() - std::min(std::ssize(members), kDetailedRuns));
        const std::string chart = sweep.empty() ? medianChart(members) : sweepChart(members);
        if (!chart.empty())
            html += fmt::format("<h2>{}{}</h2>\n{}\n", simulated ? "Simulator wall time (not GPU time)" : "Kernel time",
                                sweep.empty() ? "" : ": " + htmlText(sweep), chart);
    }
    return html;
}

std::string lineCostHtml(const CheckReport& check)
{
    std::string text;
    for (const LineCost& cost : check.costs)
        text += fmt::format("{:>5} {:>12} {:>12} {:>12} {:>15}  {}\n", cost.line, cost.executions, cost.sectors,
                            cost.idealSectors, cost.bankConflicts, htmlText(cost.advice));
    return text.empty() ? "" : " line   executions      sectors        ideal  bank conflicts\n" + text;
}

std::string runSectionHtml(const RunRecord& run, const std::optional<RunRecord>& baseline)
{
    const RunSummary& summary = run.summary;
    const RunReport& report = run.report;
    std::string html = fmt::format("<h2 id=\"run{}\">{}</h2>\n<p class=\"faint\">{}</p>\n", summary.id,
                                   htmlText(runTitle(summary)), timestampText(summary.time));
    html += paragraphHtml(summary.note);
    if (summary.correctness != Correctness::Failed)
        html += fmt::format("<p>{}: median <b>{}</b>, least {}.</p>\n",
                            summary.simulated ? "Simulator wall time" : "Kernel time", durationText(summary.median),
                            durationText(summary.min));
    html += paragraphHtml(run.correctnessDetail);
    html += run.diagnosis ? diagnosisHtml(run, baseline && baseline->summary.id != summary.id ? &*baseline : nullptr)
                          : paragraphHtml(run.verdict);
    for (const std::string& warning : report.timing.warnings)
        html += paragraphHtml(warning);
    html += sampleChart(report.timing) + timelineChart(report) + "\n<dl>";
    for (const auto& [what, value] : runFacts(run))
        html += fmt::format("<dt>{}<dd>{}", htmlText(what), htmlText(value));
    html += fmt::format("<dt>alloc / free<dd>{} / {}<dt>mi_alloc / mi_free<dd>{} / {}</dl>\n", report.memory.alloc,
                        report.memory.free, report.memory.miAlloc, report.memory.miFree);

    std::string problems;
    for (const Diagnostic& diagnostic : report.diagnostics)
        problems += htmlText(formatDiagnostic(diagnostic)) + "\n";
    html += foldedHtml("Problems", problems) + foldedHtml("Output", htmlText(report.output)) +
            foldedHtml("Counts by line", lineCostHtml(report.check));
    if (baseline)
        html += foldedHtml("Changes from the baseline", diffHtml(diffLines(baseline->source.text, run.source.text)));
    return html + foldedHtml("Source", htmlText(run.source.text)) + foldedHtml("CUDA C++", htmlText(run.cuda));
}
} // namespace

std::string htmlReport(const Session& session, const std::vector<RunSummary>& runs,
                       const std::optional<RunSummary>& baseline)
{
    const std::string file = std::filesystem::path(session.path()).stem();
    const std::ptrdiff_t firstDetailed = std::max<std::ptrdiff_t>(std::ssize(runs) - kDetailedRuns, 0);
    std::string html = fmt::format(
        R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>
{1}</style></head><body>
<h1>{0}</h1>
<p class="faint">{2} run{3}, reported by Kernelsmith {4}.{5}</p>
)",
        file.empty() ? "Profiling session" : htmlText(file), kReportStyle, runs.size(), runs.size() == 1 ? "" : "s",
        version(), firstDetailed > 0 ? fmt::format(" The last {} are shown in detail.", kDetailedRuns) : "");
    html += overviewHtml(runs) + "<h2>Runs</h2>\n" + runTableHtml(runs, firstDetailed, baseline);
    const std::optional<RunRecord> baselineRun = baseline ? std::optional(session.load(baseline->id)) : std::nullopt;
    for (auto run = runs.begin() + firstDetailed; run != runs.end(); ++run)
        html += runSectionHtml(session.load(run->id), baselineRun);
    return html + "</body></html>\n";
}
} // namespace ks::report
