#include "app/cli/check_text.h"
#include "app/cli/outcome.h"
#include "core/base/utf8.h"
#include "core/data/elements.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::cli {
namespace {
using Table = std::vector<std::vector<std::string>>;

void write(std::FILE* stream, std::string_view text)
{
    std::fwrite(text.data(), 1, text.size(), stream);
}

std::string tableText(const Table& table)
{
    std::vector<std::size_t> widths;
    for (const std::vector<std::string>& row : table) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column + 1 < row.size(); ++column)
            widths[column] = std::max(widths[column], characterCount(row[column]) + 2);
    }
    std::string text;
    for (const std::vector<std::string>& row : table) {
        for (std::size_t column = 0; column < row.size(); ++column)
            text += row[column] +
                    std::string(column + 1 < row.size() ? widths[column] - characterCount(row[column]) : 0, ' ');
        text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
    }
    return text;
}

std::string durationText(double milliseconds)
{
    if (milliseconds >= 1000)
        return fmt::format("{:.2f} s", milliseconds / 1000);
    return milliseconds >= 1 ? fmt::format("{:.4g} ms", milliseconds) : fmt::format("{:.4g} µs", milliseconds * 1000);
}

/// The diagnostic, with its line of the source below the first line.
std::string diagnosticText(const Diagnostic& diagnostic, const SourceFile& source)
{
    std::string text = formatDiagnostic(diagnostic) + "\n";
    std::size_t start = 0;
    for (int line = 1; line < diagnostic.span.line && start < source.text.size(); ++line)
        start = std::min(source.text.find('\n', start), source.text.size()) + 1;
    if (diagnostic.span.line == 0 || diagnostic.file != source.path || start >= source.text.size())
        return text;
    std::string line = source.text.substr(start, source.text.find('\n', start) - start);
    std::replace_if(
        line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, ' ');
    const SourceSpan& span = diagnostic.span;
    std::string excerpt = fmt::format("{:5} | {}\n", span.line, line);
    if (span.column > 0)
        excerpt +=
            fmt::format("      | {}{}\n", std::string(span.column - 1, ' '),
                        std::string(span.endLine == span.line ? std::max(span.endColumn - span.column, 1) : 1, '^'));
    return line.size() > 200 ? text : text.insert(text.find('\n') + 1, excerpt);
}

std::string resourcesText(const CompileReport& compile)
{
    KernelResources most;
    for (const KernelResources& used : compile.resources)
        most = used.registers > most.registers ? used : most;
    std::string text =
        fmt::format("{}, cache {}, {} registers, {} shared, {} spilled", compile.arch,
                    compile.cacheHit            ? "hit"
                    : compile.missCause.empty() ? "miss"
                                                : "miss (" + compile.missCause + ")",
                    most.registers, data::formatBytes(most.sharedBytes), data::formatBytes(most.spillStoreBytes));
    if (compile.occupancy)
        text += fmt::format(", occupancy {} %",
                            100 * compile.occupancy->activeWarps / std::max(compile.occupancy->maxWarps, 1));
    return text;
}

std::string phasesText(const RunReport& run)
{
    constexpr std::array kNames{"translate", "compile", "allocate", "copy in", "kernel", "copy out"};
    std::map<Phase, double> totals;
    for (const TimelineEvent& event : run.timeline)
        totals[event.phase] += event.end - event.start;
    totals.erase(Phase::Kernel);
    std::vector<std::string> parts;
    parts.reserve(totals.size());
    for (const auto& [phase, total] : totals)
        parts.push_back(fmt::format("{} {}", kNames.at(static_cast<std::size_t>(phase)), durationText(total)));
    return fmt::format("{}", fmt::join(parts, ", "));
}

std::string timingText(const RunReport& run, bool profiled)
{
    const KernelTiming& timing = run.timing;
    const bool simulated = run.device.id == "sim";
    std::string text = durationText(timing.median) + (simulated ? " of simulator wall time, not a GPU time" : "");
    if (!profiled)
        return text;
    text += fmt::format(" (median of {}; min {}, noise {:.2f} %", timing.samples.size(), durationText(timing.min),
                        100 * timing.noise);
    if (!simulated)
        text += timing.coldCache ? ", cold L2" : ", warm L2";
    return text + (timing.batch > 1 ? fmt::format(", in batches of {})", timing.batch) : ")");
}

std::string tuneText(const api::TuneResult& tuned)
{
    Table rows{{"tuned", tuned.summary + (tuned.remembered ? " This was remembered." : "")},
               {"schedule", tuned.schedule}};
    if (tuned.before && tuned.after && tuned.after != tuned.before)
        rows.push_back({"time", durationText(*tuned.before) + " before, " + durationText(*tuned.after) + " after"});
    for (const api::TuneStep& step : tuned.steps)
        rows.push_back({step.gain ? fmt::format("  {:.3g} x", *step.gain) : "  step", step.text});
    for (const Obstacle& obstacle : tuned.obstacles)
        rows.push_back({fmt::format("  line {}", obstacle.span.line), "Left as it is: " + obstacle.text + "."});
    return tableText(rows) + "\n";
}

void addRunRows(const Outcome& outcome, const api::Translation& translation, const RunReport& run, Table& rows)
{
    rows.push_back({"kernel", translation.kernel.name + (translation.signature.starts_with('(') ? "" : " ") +
                                  translation.signature});
    rows.push_back({"device", fmt::format("{}: {}", run.device.id, run.device.name)});
    if (!translation.strategy.empty()) {
        rows.push_back({"strategy", translation.strategy});
    } else if (!translation.plan.launches.empty()) {
        const Launch& launch = translation.plan.launches[0];
        rows.push_back({"launch", fmt::format("grid {},{},{}, block {},{},{}", launch.grid.x, launch.grid.y,
                                              launch.grid.z, launch.block.x, launch.block.y, launch.block.z)});
    }
    if (outcome.compile && outcome.compile->fault == Fault::None)
        rows.push_back({"binary", resourcesText(*outcome.compile)});
    rows.push_back({"time", timingText(run, outcome.profiled)});
    for (const std::string& warning : run.timing.warnings)
        rows.push_back({"", warning});
    rows.push_back({"around it", phasesText(run)});
    Transfer total;
    for (const Transfer& transfer : run.transfers) {
        total.toDeviceBytes += transfer.toDeviceBytes;
        total.toHostBytes += transfer.toHostBytes;
    }
    rows.push_back({"copies", fmt::format("{} in, {} out", data::formatBytes(total.toDeviceBytes),
                                          data::formatBytes(total.toHostBytes))});
    for (const api::HintSuggestion& hint : translation.hints)
        rows.push_back({"", fmt::format("--hint {}={} would save {}", hint.argument, intentName(hint.intent),
                                        data::formatBytes(hint.savedBytes))});
    const MemoryStats& memory = run.memory;
    rows.push_back({"memory", fmt::format("peak {}; alloc {}, free {}, mi_alloc {}, mi_free {}",
                                          data::formatBytes(memory.peakBytes), memory.alloc, memory.free,
                                          memory.miAlloc, memory.miFree)});
}

void addDiagnosisRows(const Diagnosis& diagnosis, Table& rows)
{
    const Limiter& limiter = diagnosis.limiter;
    const Usage& usage = diagnosis.usage;
    rows.push_back(
        {"limit", fmt::format("{}, on line {} [{}]", limiter.headline, limiter.line, limitCode(limiter.limit))});
    for (const std::string& sentence : {limiter.evidence, limiter.advice})
        rows.push_back({"", sentence});
    rows.push_back(
        {"", limiter.gainText() +
                 (limiter.tuneLevel ? fmt::format(" Try --tune {}.", tuneLevelName(*limiter.tuneLevel)) : "")});
    const auto addShares = [&rows](const char* title, std::vector<std::pair<std::string, double>> shares) {
        std::ranges::sort(shares, [](const auto& a, const auto& b) { return a.second > b.second; });
        std::vector<std::string> parts;
        for (const auto& [name, share] : shares) {
            if (share >= 0.05 && parts.size() < 4)
                parts.push_back(fmt::format("{} {:.0f} %", name, 100 * share));
        }
        if (!parts.empty())
            rows.push_back({title, fmt::format("{}", fmt::join(parts, "; "))});
    };
    std::vector<std::pair<std::string, double>> units(kUnits.size());
    std::ranges::transform(kUnits, units.begin(),
                           [&usage](const UnitName& unit) { return std::pair(unit.title, usage.units.*unit.share); });
    addShares("units", units);
    std::vector<std::pair<std::string, double>> lines(usage.lines.size());
    std::ranges::transform(usage.lines, lines.begin(), [](const LineTime& line) {
        return std::pair(fmt::format("line {}:", line.line), line.share);
    });
    addShares("time by line", lines);
    addShares("warps", rankedStalls(usage));
    rows.push_back({"source", diagnosis.origin});
    if (!diagnosis.copies.empty())
        rows.push_back({"host", diagnosis.copies});
}

void addArrayRows(const Outcome& outcome, Table& rows)
{
    for (const ArrayResult& array : outcome.arrays) {
        const ArraySummary& summary = array.summary;
        const bool more = summary.count > std::ssize(array.firstValues);
        rows.push_back({"result", fmt::format("{} {} = {}{}", array.name, array.type,
                                              fmt::join(array.firstValues, ", "), more ? ", ..." : "")});
        if (!more || array.type.starts_with("record"))
            continue;
        const std::string range = fmt::format("min {:g}, max {:g}, mean {:g}", summary.min, summary.max, summary.mean);
        const std::int64_t others = summary.nans + summary.infinities;
        rows.push_back({"", others == 0
                                ? range
                                : fmt::format("{}; {} NaN, {} infinite",
                                              others == summary.count ? "no finite values" : "finite values: " + range,
                                              summary.nans, summary.infinities)});
    }
    for (const auto& [name, comparison] : outcome.comparisons) {
        if (comparison.matches())
            rows.push_back({"correct", fmt::format("{}: {}", name, data::describe(comparison))});
    }
}

void addCheckRows(const Outcome& outcome, const RunReport& run, Table& rows)
{
    if (outcome.asked.findFaults && !hasErrors(run.diagnostics) && outcome.translation->plan.programs[0].isTranslated())
        rows.push_back(
            {"check", run.device.id == "sim"
                          ? "no fault in indices, races, barriers, masks, unset memory, leaks or asserts"
                          : "no fault in indices or asserts; --device sim also finds races and unset memory"});
    if (const std::optional<ElementWriter>& writer = run.check.writer)
        rows.push_back({"writer", fmt::format("line {}; follow that thread with --trace {}", writer->line,
                                              threadText(writer->thread))});
    else if (outcome.asked.findWriter)
        rows.push_back({"writer", "no thread writes that element"});
}

std::string comparisonText(const api::RunComparison& comparison)
{
    Table table;
    for (const api::RunDifference& difference : comparison.differences)
        table.push_back({"  " + difference.what, difference.baseline, "->", difference.candidate});
    std::string text = "Against the baseline: " + comparison.timing.text + "\n" + tableText(table);
    for (const api::DiffLine& line : comparison.sourceDiff) {
        if (line.kind != api::DiffLine::Kind::Same)
            text += fmt::format("{}{:4} {}\n", line.kind == api::DiffLine::Kind::Added ? '+' : '-',
                                std::max(line.leftLine, line.rightLine), line.text);
    }
    return text;
}

std::string valuesText(const std::map<std::string, std::string>& values)
{
    std::string text;
    for (const auto& [name, value] : values)
        text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
    return text;
}

std::string medianText(const api::RunSummary& run)
{
    return run.samples == 0 ? "-" : durationText(run.median) + (run.simulated ? " (simulator)" : "");
}

std::string sweepText(const api::Sweep& sweep)
{
    Table table{{"point", "median", "noise", "output", ""}};
    const std::vector<std::string> standings = api::pointStandings(sweep);
    for (int index = 0; index < std::ssize(sweep.points); ++index) {
        const api::SweepPoint& point = sweep.points[index];
        if (!point.record) {
            table.push_back({valuesText(point.values), "-", "-", "not run", ""});
            continue;
        }
        const api::RunSummary& run = point.record->summary;
        table.push_back({valuesText(point.values), medianText(run), fmt::format("{:.2f} %", 100 * run.noise),
                         std::string(store::correctnessName(run.correctness)),
                         point.ok() ? standings[index] : point.record->correctnessDetail});
    }
    return tableText(table);
}

std::string runsText(const std::vector<api::RunSummary>& runs, std::optional<api::RunId> pinned)
{
    Table table{{"run", "name", "kernel", "device", "median", "output", ""}};
    for (const api::RunSummary& run : runs)
        table.push_back({std::to_string(run.id), run.name.empty() ? valuesText(run.sweepValues) : run.name, run.kernel,
                         run.device, medianText(run), std::string(store::correctnessName(run.correctness)),
                         run.id == pinned ? "baseline" : ""});
    return tableText(table);
}

std::string recordingText(const api::Recording& recording, const Table& more = {})
{
    const api::RecordedProgram& program = recording.program;
    if (recording.kernels.empty() && recording.peakBytes == 0)
        return tableText(more);
    Table kernels{{"kernel", "launches", "total", "defined at", "types"}};
    for (const api::KernelTotal& kernel : recording.kernels) {
        const std::filesystem::path near = std::filesystem::path(kernel.file).lexically_relative(program.folder);
        const std::string file = near.empty() || *near.begin() == ".." ? kernel.file : near.string();
        for (const api::SpecialisationTotal& each : kernel.specialisations) {
            constexpr std::size_t kLongestTypes = 60;
            const api::RecordedSpecialisation& details = recording.specialisations[each.index];
            const std::string& types = details.signature;
            kernels.push_back({each.selector, std::to_string(each.launches),
                               kernel.estimated && each.milliseconds == 0
                                   ? "not timed"
                                   : (kernel.estimated ? "~" : "") + durationText(each.milliseconds),
                               fmt::format("{}:{}", file, kernel.line),
                               !details.problem.empty()       ? "not translated"
                               : types.size() > kLongestTypes ? types.substr(0, kLongestTypes) + "..."
                                                              : types});
        }
    }
    const auto copies = [](const api::CopyTotal& total) {
        return fmt::format("{} in {} cop{}", data::formatBytes(total.bytes), total.count,
                           total.count == 1 ? "y" : "ies");
    };
    Table rows{{"to device", copies(recording.toDevice)},
               {"to host", copies(recording.toHost)},
               {"memory", data::formatBytes(recording.peakBytes) + " at most"}};
    if (!program.device.empty())
        rows.insert(rows.begin(),
                    {"device", program.device + (program.simulated ? ", whose times are not a GPU's" : "")});
    rows.insert(rows.end(), more.begin(), more.end());
    return (recording.kernels.empty() ? "" : tableText(kernels) + "\n") + tableText(rows);
}

std::string recordingsText(const std::vector<api::Recording>& recordings)
{
    std::string text;
    for (const api::Recording& recording : recordings) {
        const std::optional<int> status = recording.program.exitStatus;
        text += fmt::format("{}recording {}: {} ({})\n{}", text.empty() ? "" : "\n", recording.id,
                            fmt::join(recording.program.command, " "),
                            status ? fmt::format("exit status {}", *status) : "unfinished", recordingText(recording));
    }
    return text;
}

std::string machineText(const MachineInfo& machine)
{
    Table table;
    for (const DeviceInfo& device : machine.devices)
        table.push_back({device.id, device.name, device.arch, data::formatBytes(device.totalMemory),
                         device.supported ? "supported" : "not supported: " + device.advice});
    const auto version = [](const std::string& text) { return text.empty() ? "not found" : text; };
    return tableText(table) + fmt::format("\nCUDA versions: driver {}, runtime {}, NVRTC {}\n",
                                          version(machine.driverVersion), version(machine.runtimeVersion),
                                          version(machine.nvrtcVersion));
}

std::string cacheText(const CacheContents& cache, bool listEntries)
{
    if (!listEntries)
        return tableText(
            {{"path", cache.path},
             {"entries", std::to_string(cache.entries.size())},
             {"size", fmt::format("{} of {}", data::formatBytes(cache.bytes), data::formatBytes(cache.capacity))}});
    Table table{{"key", "kernel", "arch", "size", "hits", "options"}};
    for (const CacheEntry& entry : cache.entries)
        table.push_back({entry.key, entry.kernel, entry.arch, data::formatBytes(entry.bytes),
                         std::to_string(entry.hits), entry.options});
    return tableText(table);
}
} // namespace

void printText(const Outcome& outcome)
{
    std::string text = outcome.run ? outcome.run->output : "";
    if (!text.empty() && !text.ends_with('\n'))
        text += '\n';
    // Printed code has the standard output to itself.
    if (outcome.tuned)
        write(outcome.text ? stderr : stdout, tuneText(*outcome.tuned));
    Table rows;
    if (outcome.translation && outcome.run && outcome.run->hasResults)
        addRunRows(outcome, *outcome.translation, *outcome.run, rows);
    if (outcome.diagnosis)
        addDiagnosisRows(*outcome.diagnosis, rows);
    addArrayRows(outcome, rows);
    if (outcome.translation && outcome.run && outcome.run->hasResults)
        addCheckRows(outcome, *outcome.run, rows);
    for (const std::string& file : outcome.files)
        rows.push_back({"wrote", file});
    if (outcome.recordedAs)
        rows.push_back({"recorded", fmt::format("as run {}", *outcome.recordedAs)});
    text += (outcome.recorded ? "\n" + recordingText(*outcome.recorded, rows) : tableText(rows)) +
            outcome.text.value_or("");
    if (outcome.run && !outcome.run->check.costs.empty() && outcome.fault == Fault::None)
        text += costsText(outcome.run->check, outcome.source);
    if (outcome.run && !outcome.run->check.trace.empty())
        text += traceText(outcome.run->check, outcome.source);
    if (outcome.baseline)
        text += comparisonText(*outcome.baseline);
    if (outcome.sweep)
        text += sweepText(*outcome.sweep);
    if (outcome.runs && (!outcome.runs->empty() || outcome.recordings.empty()))
        text += runsText(*outcome.runs, outcome.pinned) + (outcome.recordings.empty() ? "" : "\n");
    text += recordingsText(outcome.recordings);
    if (outcome.machine)
        text += machineText(*outcome.machine);
    if (outcome.cache)
        text += cacheText(*outcome.cache, outcome.listEntries);
    // A recorded program has the standard output to itself.
    write(outcome.recorded ? stderr : stdout, text);
    std::fflush(stdout);

    if (outcome.compile && !outcome.run)
        write(stderr, resourcesText(*outcome.compile) + "\n");
    for (const Diagnostic& diagnostic : outcome.diagnostics)
        write(stderr, diagnosticText(diagnostic, outcome.source));
}
} // namespace ks::cli
