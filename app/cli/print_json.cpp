// Scripts rely on these keys: add to them, but rename and remove none.
#include "app/cli/outcome.h"

#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>

namespace ks::cli {
namespace {
using Json = nlohmann::ordered_json;

template <class Item, class Convert>
Json jsonList(const std::vector<Item>& items, const Convert& convert)
{
    Json list = Json::array();
    for (const Item& item : items)
        list.push_back(convert(item));
    return list;
}

Json diagnosticJson(const Diagnostic& diagnostic)
{
    const auto note = [](const DiagnosticNote& item) -> Json {
        return {{"file", item.file}, {"line", item.span.line}, {"column", item.span.column}, {"message", item.message}};
    };
    const auto edit = [](const TextEdit& item) -> Json {
        return {{"line", item.span.line},
                {"column", item.span.column},
                {"end_line", item.span.endLine},
                {"end_column", item.span.endColumn},
                {"text", item.text}};
    };
    const auto fix = [&](const Fix& item) -> Json {
        Json setup = Json::object();
        for (const SetupEdit& change : item.setupEdits)
            setup[change.key] = change.value;
        return {{"title", item.title}, {"edits", jsonList(item.edits, edit)}, {"setup", setup}};
    };
    return {{"severity", severityName(diagnostic.severity)},
            {"code", diagnostic.code},
            {"file", diagnostic.file},
            {"line", diagnostic.span.line},
            {"column", diagnostic.span.column},
            {"message", diagnostic.message},
            {"help", diagnostic.help},
            {"notes", jsonList(diagnostic.notes, note)},
            {"fixes", jsonList(diagnostic.fixes, fix)}};
}

Json timingJson(const KernelTiming& timing)
{
    return {{"median", timing.median},          {"min", timing.min},     {"noise", timing.noise},
            {"samples", timing.samples.size()}, {"batch", timing.batch}, {"cold_l2", timing.coldCache},
            {"warnings", timing.warnings}};
}

/// Values that are JSON numbers become numbers.
Json sweepValuesJson(const std::map<std::string, std::string>& values)
{
    Json object = Json::object();
    for (const auto& [name, text] : values) {
        const Json number = Json::parse(text, nullptr, false);
        object[name] = number.is_number() ? number : Json(text);
    }
    return object;
}

void addTranslation(const api::Translation& translation, Json& json)
{
    json["kernel"] = translation.kernel.name;
    json["signature"] = translation.signature;
    if (!translation.strategy.empty())
        json["strategy"] = translation.strategy;
    if (!translation.plan.launches.empty()) {
        const Launch& launch = translation.plan.launches[0];
        json["grid"] = {launch.grid.x, launch.grid.y, launch.grid.z};
        json["block"] = {launch.block.x, launch.block.y, launch.block.z};
    }
    json["hint_suggestions"] = jsonList(translation.hints, [](const api::HintSuggestion& hint) -> Json {
        return {{"name", hint.argument}, {"hint", intentName(hint.intent)}, {"saved_bytes", hint.savedBytes}};
    });
}

void addCompile(const CompileReport& compile, Json& json)
{
    json["cache"] = compile.cacheHit ? "hit" : "miss";
    if (!compile.missCause.empty())
        json["cache_miss_cause"] = compile.missCause;
    json["arch"] = compile.arch;
    json["resources"] = jsonList(compile.resources, [](const KernelResources& used) -> Json {
        return {{"kernel", used.entry},
                {"registers", used.registers},
                {"shared_bytes", used.sharedBytes},
                {"stack_bytes", used.stackBytes},
                {"spill_store_bytes", used.spillStoreBytes},
                {"spill_load_bytes", used.spillLoadBytes}};
    });
    if (const std::optional<Occupancy>& occupancy = compile.occupancy)
        json["occupancy"] = {{"active_warps", occupancy->activeWarps},
                             {"max_warps", occupancy->maxWarps},
                             {"limiter", occupancy->limiter},
                             {"largest_block", occupancy->largestBlock}};
}

Json pictureJson(const WarpPicture& picture)
{
    return {{"array", picture.array},
            {"shared", picture.shared},
            {"store", picture.store},
            {"bytes", picture.accessBytes},
            {"lane_offsets", picture.laneOffsets}};
}

Json costJson(const LineCost& cost)
{
    return {{"line", cost.line},
            {"executions", cost.executions},
            {"active_lanes", cost.activeLanes},
            {"sectors", cost.sectors},
            {"ideal_sectors", cost.idealSectors},
            {"shared_accesses", cost.sharedAccesses},
            {"bank_conflicts", cost.bankConflicts},
            {"atomic_collisions", cost.atomicCollisions},
            {"flops16", cost.flops16},
            {"flops32", cost.flops32},
            {"flops64", cost.flops64},
            {"bytes_read", cost.bytesRead},
            {"bytes_written", cost.bytesWritten},
            {"advice", cost.advice},
            {"worst_access", cost.worstAccess ? pictureJson(*cost.worstAccess) : Json()}};
}

Json stepJson(const TraceStep& step)
{
    return {{"line", step.line},
            {"function", step.function},
            {"depth", step.depth},
            {"changes", step.changes},
            {"reads", step.reads}};
}

Json writerJson(const ElementWriter& writer)
{
    const auto axes = [](const Dim3& at) { return Json::array({at.x, at.y, at.z}); };
    return {{"line", writer.line},
            {"launch", writer.thread.launch + 1},
            {"block", axes(writer.thread.block)},
            {"thread", axes(writer.thread.thread)}};
}

void addDevice(const DeviceInfo& device, Json& json)
{
    json["device"] = device.id;
    json["device_name"] = device.name;
    json["simulated"] = device.id == "sim";
}

void addRun(const RunReport& run, Json& json)
{
    addDevice(run.device, json);
    json["output"] = run.output;
    Transfer total;
    const Json arrays = jsonList(run.transfers, [&](const Transfer& transfer) -> Json {
        total.toDeviceBytes += transfer.toDeviceBytes;
        total.toHostBytes += transfer.toHostBytes;
        return {{"name", transfer.name},
                {"to_device_bytes", transfer.toDeviceBytes},
                {"to_host_bytes", transfer.toHostBytes}};
    });
    json["transfers"] = {
        {"to_device_bytes", total.toDeviceBytes}, {"to_host_bytes", total.toHostBytes}, {"arrays", arrays}};
    const MemoryStats& memory = run.memory;
    json["memory"] = {{"alloc", memory.alloc},
                      {"free", memory.free},
                      {"mi_alloc", memory.miAlloc},
                      {"mi_free", memory.miFree},
                      {"peak_bytes", memory.peakBytes},
                      {"live_bytes", memory.liveBytes},
                      {"free_device_bytes", memory.freeDeviceBytes}};
    if (!run.timing.samples.empty())
        json["kernel_ms"] = timingJson(run.timing);
    if (run.counters)
        json["counters_ms"] = run.countersMilliseconds;
    json["timeline"] = jsonList(run.timeline, [](const TimelineEvent& event) -> Json {
        constexpr std::array kPhases{"translate", "compile", "allocate", "copy_in", "kernel", "copy_out"};
        return {{"phase", kPhases.at(static_cast<std::size_t>(event.phase))},
                {"label", event.label},
                {"stream", event.stream},
                {"start_ms", event.start},
                {"end_ms", event.end}};
    });
    if (!run.check.costs.empty())
        json["costs"] = {{"blocks_run", run.check.blocksRun},
                         {"blocks_total", run.check.blocksTotal},
                         {"lines", jsonList(run.check.costs, costJson)}};
    if (!run.check.trace.empty())
        json["trace"] = {{"truncated", run.check.traceTruncated}, {"steps", jsonList(run.check.trace, stepJson)}};
    if (run.check.writer)
        json["writer"] = writerJson(*run.check.writer);
}

void addResults(const Outcome& outcome, Json& json)
{
    for (const ArrayResult& array : outcome.arrays)
        json["arrays"][array.name] = {{"type", array.type},
                                      {"min", array.summary.min},
                                      {"max", array.summary.max},
                                      {"mean", array.summary.mean},
                                      {"nans", array.summary.nans},
                                      {"infinities", array.summary.infinities},
                                      {"first_values", array.firstValues}};
    for (const auto& [name, comparison] : outcome.comparisons)
        json["expect"][name] = {{"ok", comparison.matches()},
                                {"mismatches", comparison.mismatches},
                                {"max_abs_error", comparison.maxAbsoluteError},
                                {"max_rel_error", comparison.maxRelativeError},
                                {"max_ulp_error", comparison.maxUlpError}};
    if (const std::optional<api::Roofline>& roof = outcome.roofline)
        json["roofline"] = {{"bound", api::boundName(roof->bound)},
                            {"verdict", roof->verdict},
                            {"bytes_per_second", roof->bytesPerSecond},
                            {"flops_per_second", roof->flopsPerSecond},
                            {"ceilings",
                             {{"bytes_per_second", roof->ceilings.bytesPerSecond},
                              {"flops32_per_second", roof->ceilings.flops32PerSecond},
                              {"flops64_per_second", roof->ceilings.flops64PerSecond},
                              {"launch_ms", roof->ceilings.launchMilliseconds}}}};
    if (outcome.diagnosis)
        json.update(Json::parse(api::diagnosisJson(*outcome.diagnosis)));
    if (const std::optional<api::RunComparison>& baseline = outcome.baseline)
        json["baseline"] = {
            {"speedup", baseline->timing.speedup},
            {"text", baseline->timing.text},
            {"differences", jsonList(baseline->differences, [](const api::RunDifference& item) -> Json {
                 return {{"what", item.what}, {"baseline", item.baseline}, {"candidate", item.candidate}};
             })}};
    if (outcome.recordedAs)
        json["run"] = *outcome.recordedAs;
}

void addSweep(const api::Sweep& sweep, Json& json)
{
    json["sweep"] = jsonList(sweep.points, [](const api::SweepPoint& point) {
        Json item = {{"values", sweepValuesJson(point.values)}, {"ok", point.ok()}};
        if (!point.record)
            return item;
        item["correctness"] = store::correctnessName(point.record->summary.correctness);
        item["detail"] = point.record->correctnessDetail;
        item["diagnostics"] = jsonList(point.record->report.diagnostics, diagnosticJson);
        if (!point.record->report.timing.samples.empty())
            item["kernel_ms"] = timingJson(point.record->report.timing);
        return item;
    });
    if (const std::optional<int> best = api::bestPoint(sweep)) {
        const api::SweepPoint& point = sweep.points[*best];
        const RunReport report = point.record.value_or(api::RunRecord()).report;
        addDevice(report.device, json);
        json["best"] = sweepValuesJson(point.values);
        json["tied_with_best"] = jsonList(api::pointsTiedWith(sweep, *best),
                                          [&sweep](int index) { return sweepValuesJson(sweep.points[index].values); });
        json["kernel_ms"] = timingJson(report.timing);
    }
}

void addMachine(const MachineInfo& machine, Json& json)
{
    const auto version = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
    json["devices"] = jsonList(machine.devices, [](const DeviceInfo& device) -> Json {
        return {{"id", device.id},
                {"name", device.name},
                {"arch", device.arch},
                {"memory_bytes", device.totalMemory},
                {"multiprocessors", device.multiprocessors},
                {"supported", device.supported},
                {"advice", device.advice}};
    });
    json["versions"] = {{"driver", version(machine.driverVersion)},
                        {"runtime", version(machine.runtimeVersion)},
                        {"nvrtc", version(machine.nvrtcVersion)}};
    json["architectures"] = machine.architectures;
}

void addCache(const CacheContents& cache, bool listEntries, Json& json)
{
    json["path"] = cache.path;
    json["count"] = cache.entries.size();
    json["bytes"] = cache.bytes;
    json["capacity_bytes"] = cache.capacity;
    if (listEntries)
        json["entries"] = jsonList(cache.entries, [](const CacheEntry& entry) -> Json {
            return {{"key", entry.key},           {"kernel", entry.kernel}, {"arch", entry.arch},
                    {"options", entry.options},   {"bytes", entry.bytes},   {"hits", entry.hits},
                    {"last_used", entry.lastUsed}};
        });
}

Json runSummaryJson(const api::RunSummary& run, bool pinned)
{
    return {{"run", run.id},
            {"name", run.name},
            {"note", run.note},
            {"time", run.time},
            {"kernel", run.kernel},
            {"device_name", run.device},
            {"simulated", run.simulated},
            {"correctness", store::correctnessName(run.correctness)},
            {"kernel_ms", {{"median", run.median}, {"min", run.min}, {"noise", run.noise}, {"samples", run.samples}}},
            {"values", sweepValuesJson(run.sweepValues)},
            {"baseline", pinned}};
}

Json recordedKernelJson(const api::KernelTotal& kernel, const api::Recording& recording)
{
    const auto specialisation = [&recording](const api::SpecialisationTotal& total) -> Json {
        const api::RecordedSpecialisation& each = recording.specialisations[total.index];
        return {{"selector", total.selector},
                {"signature", each.signature},
                {"launches", total.launches},
                {"total_ms", total.milliseconds},
                {"mode", each.served ? "serve" : "watch"},
                {"arrays_kept", each.arraysKept},
                {"diagnostics", jsonList(each.advice, diagnosticJson)}};
    };
    return {{"name", kernel.name},
            {"file", kernel.file},
            {"line", kernel.line},
            {"launches", kernel.launches},
            {"total_ms", kernel.milliseconds},
            {"estimated", kernel.estimated},
            {"problem", kernel.problem.empty() ? Json() : Json(kernel.problem)},
            {"specialisations", jsonList(kernel.specialisations, specialisation)}};
}

Json recordingJson(const api::Recording& recording)
{
    const auto copies = [](const api::CopyTotal& total) -> Json {
        return {{"count", total.count}, {"bytes", total.bytes}, {"ms", total.milliseconds}};
    };
    const api::RecordedProgram& program = recording.program;
    return {
        {"recording", recording.id != 0 ? Json(recording.id) : Json()},
        {"command", program.command},
        {"exit_status", program.exitStatus ? Json(*program.exitStatus) : Json()},
        {"output", recording.output},
        {"device_name", program.device},
        {"simulated", program.simulated},
        {"wall_ms", program.milliseconds},
        {"kernels", jsonList(recording.kernels,
                             [&](const api::KernelTotal& kernel) { return recordedKernelJson(kernel, recording); })},
        {"copies", {{"to_device", copies(recording.toDevice)}, {"to_host", copies(recording.toHost)}}},
        {"peak_device_bytes", recording.peakBytes}};
}

Json numberOrNull(const std::optional<double>& number)
{
    return number ? Json(*number) : Json();
}

Json tuneJson(const api::TuneResult& tuned)
{
    const auto step = [](const api::TuneStep& each) {
        return Json{{"text", each.text}, {"gain", numberOrNull(each.gain)}};
    };
    const auto obstacle = [](const Obstacle& each) { return Json{{"line", each.span.line}, {"text", each.text}}; };
    const auto candidate = [](const api::TuneCandidate& each) {
        return Json{{"schedule", each.schedule},
                    {"ms", numberOrNull(each.milliseconds)},
                    {"error", each.error},
                    {"rejection", each.rejection}};
    };
    return {{"level", tuneLevelName(tuned.level)},
            {"schedule", tuned.schedule},
            {"speedup", numberOrNull(tuned.speedup())},
            {"source", tuned.before ? "measured" : "model"},
            {"remembered", tuned.remembered},
            {"text", tuned.summary},
            {"before_ms", numberOrNull(tuned.before)},
            {"after_ms", numberOrNull(tuned.after)},
            {"error", tuned.before ? Json(tuned.error) : Json()},
            {"steps", jsonList(tuned.steps, step)},
            {"obstacles", jsonList(tuned.obstacles, obstacle)},
            {"candidates", jsonList(tuned.candidates, candidate)}};
}
} // namespace

void printJson(const Outcome& outcome)
{
    Json json = {{"ok", outcome.fault == Fault::None}, {"diagnostics", jsonList(outcome.diagnostics, diagnosticJson)}};
    if (outcome.translation && outcome.translation->fault == Fault::None)
        addTranslation(*outcome.translation, json);
    if (outcome.compile && outcome.compile->fault == Fault::None)
        addCompile(*outcome.compile, json);
    if (outcome.run)
        addRun(*outcome.run, json);
    addResults(outcome, json);
    if (outcome.tuned)
        json["tune"] = tuneJson(*outcome.tuned);
    if (outcome.sweep)
        addSweep(*outcome.sweep, json);
    if (outcome.machine)
        addMachine(*outcome.machine, json);
    if (outcome.cache)
        addCache(*outcome.cache, outcome.listEntries, json);
    if (outcome.runs)
        json["runs"] = jsonList(
            *outcome.runs, [&](const api::RunSummary& run) { return runSummaryJson(run, run.id == outcome.pinned); });
    if (outcome.runs)
        json["recordings"] = jsonList(outcome.recordings, recordingJson);
    if (outcome.recorded)
        json.update(recordingJson(*outcome.recorded));
    if (outcome.text)
        json["text"] = *outcome.text;
    if (!outcome.files.empty())
        json["files"] = outcome.files;
    std::puts(json.dump(2, ' ', false, Json::error_handler_t::replace).c_str());
}
} // namespace ks::cli
