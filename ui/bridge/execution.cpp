#include "ui/bridge/execution.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/file_io.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <numeric>

namespace ks::ui {
namespace {
constexpr std::int64_t kErrorMapSide = 256;
constexpr std::int64_t kSampledBlocks = 64;
constexpr int kInterleavedRounds = 5;

RunOptions optionsFor(const Task& task, const Setup& setup)
{
    return {.device = task.device, .timeoutSeconds = setup.timeoutSeconds};
}

[[noreturn]] void throwFirstError(const Diagnostics& diagnostics, const std::string& subject)
{
    const auto error = std::find_if(diagnostics.begin(), diagnostics.end(),
                                    [](const Diagnostic& each) { return each.severity == Severity::Error; });
    Diagnostic cause =
        error != diagnostics.end() ? *error : Diagnostic{.code = codes::kRunFailed, .message = "it gave no results"};
    cause.message = subject + ": " + cause.message;
    throw Error(Fault::Input, std::move(cause));
}

RunReport runOrThrow(const Task& task, const api::Translation& translation, const RunOptions& options,
                     const std::string& subject)
{
    if (translation.fault != Fault::None)
        throwFirstError(translation.diagnostics, subject);
    RunReport report = task.engine->run(translation, options, task.progress);
    if (!report.hasResults)
        throwFirstError(report.diagnostics, subject);
    return report;
}

/// The outputs of another kernel of the file, given the same inputs and under our names for them. A parameter takes
/// the argument of its name, or failing that of its position.
NamedArrays runReferenceKernel(const Task& task, const Analysis& ours, const RunRequest& request)
{
    const std::string subject = "the reference kernel '" + request.reference.kernel + "' did not run";
    const KernelInfo* kernel = ours.findKernel(request.reference.kernel);
    if (kernel == nullptr)
        throw Error(Fault::Input, codes::kUnknownKernel, subject + ": it is no longer in the file",
                    "choose another in the Compare panel");
    Setup setup = ours.setup;
    setup.kernel = kernel->name;
    setup.geometry = request.referenceGeometry;
    setup.steps.clear();
    std::map<std::string, std::string> ourName;
    const std::vector<ParameterInfo>& parameters = kernel->parameters;
    for (std::size_t index = 0; index < std::min(parameters.size(), setup.arguments.size()); ++index) {
        std::string& name = setup.arguments[index].name;
        if (std::none_of(parameters.begin(), parameters.end(),
                         [&name](const ParameterInfo& each) { return each.name == name; }))
            ourName[parameters[index].name] = std::exchange(name, parameters[index].name);
    }
    Analysis theirs = *analyse({ours.source, setup, {}, request.analysis.options});
    for (Buffer& buffer : theirs.translation.plan.buffers) {
        // Random contents depend on the argument's name, so a renamed one is handed ours.
        const int original = ourName.contains(buffer.name) ? ours.findBuffer(ourName[buffer.name]) : -1;
        if (original < 0 || (buffer.contents != Contents::Uniform && buffer.contents != Contents::Normal))
            continue;
        buffer.data = data::materialise(ours.translation.plan.buffers[original]);
        buffer.contents = Contents::File;
        buffer.dataHash =
            contentHash({reinterpret_cast<const char*>(buffer.data->data.data()), buffer.data->data.size()});
    }
    runOrThrow(task, theirs.translation, optionsFor(task, setup), subject);
    NamedArrays outputs;
    for (auto& [name, array] : fetchOutputs(*task.engine, theirs))
        outputs[ourName.contains(name) ? ourName[name] : name] = std::move(array);
    // A ufunc's "out" stands for a kernel's one output, whatever that is called.
    if (const std::vector<int> written = ours.outputs(); written.size() == 1 && outputs.size() == 1)
        return {{ours.translation.plan.buffers[written.front()].name, std::move(outputs.begin()->second)}};
    return outputs;
}

void mapErrors(const HostArray& got, const HostArray& expected, OutputCheck& check)
{
    const std::int64_t count = check.comparison.count;
    if (!check.comparison.incomparable.empty() || count == 0 || got.element.dtype == DType::Record)
        return;
    const auto rowMajor = [](const HostArray& array, HostArray& copy) -> const HostArray& {
        return array.order == Order::C ? array : copy = data::gather(array, denseLayout(array.shape, array.order));
    };
    HostArray gotCopy;
    HostArray expectedCopy;
    const HostArray& left = rowMajor(got, gotCopy);
    const HostArray& right = rowMajor(expected, expectedCopy);
    const std::int64_t columns = got.shape.empty() ? 1 : got.shape.back();
    const std::int64_t rows = count / columns;
    check.mapRows = static_cast<int>(std::min(rows, kErrorMapSide));
    check.mapColumns = static_cast<int>(std::min(columns, kErrorMapSide));
    check.errorMap.assign(static_cast<std::size_t>(check.mapRows) * check.mapColumns, 0);
    if (check.comparison.matches() && check.comparison.maxAbsoluteError == 0)
        return;
    for (std::int64_t position = 0; position < count; ++position) {
        const std::complex<double> a = data::elementAsComplex(left, position);
        const std::complex<double> b = data::elementAsComplex(right, position);
        const bool same = a == b || (std::isnan(a.real()) && std::isnan(b.real()));
        const double error = same ? 0 : std::abs(a - b);
        double& patch = check.errorMap[position / columns * check.mapRows / rows * check.mapColumns +
                                       position % columns * check.mapColumns / columns];
        if (!std::isnan(patch) && !(error <= patch))
            patch = error;
    }
}

OutputCheck checkOutput(const Task& task, const Analysis& analysis, const std::string& name, const std::string& against,
                        const std::function<const HostArray&(const Buffer&)>& expected)
{
    OutputCheck check{name, against};
    const int buffer = analysis.findBuffer(name);
    if (buffer < 0) {
        check.comparison.incomparable = "this kernel has no array named '" + name + "'";
        return check;
    }
    try {
        const HostArray& reference = expected(analysis.translation.plan.buffers[buffer]);
        const HostArray got = task.engine->fetch(buffer, Stage::After);
        check.comparison = data::compareArrays(got, reference, {analysis.setup.rtol, analysis.setup.atol, 50});
        mapErrors(got, reference, check);
    } catch (const Error& error) {
        check.comparison.incomparable = error.diagnostic().message;
    }
    return check;
}

std::vector<OutputCheck> checkOutputs(const Task& task, const Analysis& analysis, const Reference& reference)
{
    std::vector<OutputCheck> checks;
    if (reference.pinned) {
        for (const auto& pinned : *reference.pinned)
            checks.push_back(checkOutput(task, analysis, pinned.first, reference.label,
                                         [&](const Buffer&) -> const HostArray& { return pinned.second; }));
        return checks;
    }
    const std::string folder = std::filesystem::path(analysis.source.path).parent_path();
    for (const Expectation& expectation : analysis.setup.expectations) {
        HostArray loaded;
        const auto load = [&](const Buffer& buffer) -> const HostArray& {
            const data::ArrayPath file = data::splitArrayPath(expectation.path);
            const DType dtype = buffer.element.dtype;
            return loaded = data::loadArray(data::resolvePath(folder, file.path), file.key,
                                            isInteger(dtype) ? std::optional(dtype) : std::nullopt);
        };
        checks.push_back(
            checkOutput(task, analysis, expectation.name, std::filesystem::path(expectation.path).filename(), load));
    }
    return checks;
}

/// A GPU has no counters for us to read, so a sample of the blocks goes through the simulator as well.
CheckReport countCosts(const Task& task, AnalysisRequest request)
{
    request.options.checked = false;
    const SharedAnalysis plain = analyse(std::move(request));
    if (plain->program() == nullptr || !plain->program()->isTranslated())
        return {};
    const RunOptions options{.device = "sim",
                             .timeoutSeconds = plain->setup.timeoutSeconds,
                             .check = {.countCosts = true, .sampleBlocks = kSampledBlocks}};
    return task.simulator->run(plain->translation, options, task.progress).check;
}

void runTranslated(const Task& task, const RunRequest& request, RunResult& result)
{
    const Analysis& analysis = *result.analysis;
    Reference reference = request.reference;
    if (!reference.kernel.empty() && reference.kernel != analysis.setup.kernel)
        reference.pinned = std::make_shared<NamedArrays>(runReferenceKernel(task, analysis, request));
    RunOptions options = optionsFor(task, analysis.setup);
    if (request.kind == RunKind::Check)
        options.check = {.findFaults = true, .countCosts = !task.onGpu};
    if (request.kind == RunKind::Profile)
        options.profile = request.profile;
    result.report = task.engine->run(analysis.translation, options, task.progress);
    if (!result.report.hasResults || *task.stopped)
        return;
    result.checks = checkOutputs(task, analysis, reference);
    if (request.kind == RunKind::Check && task.onGpu)
        result.report.check = countCosts(task, request.analysis);
    if (request.kind == RunKind::Profile) {
        task.progress("Counting bytes and operations", -1);
        result.roofline = api::roofline(result.report, api::countWork(*task.simulator, analysis.translation));
    }
}

CheckReport inspect(const Task& task, const Analysis& analysis, const CheckOptions& check)
{
    const RunOptions options{.device = "sim", .timeoutSeconds = analysis.setup.timeoutSeconds, .check = check};
    RunReport report = task.simulator->run(analysis.translation, options, task.progress);
    // The way to a fault is worth reading, so a trace counts even if the run failed.
    if (report.check.trace.empty() && !report.check.writer && !report.hasResults)
        throwFirstError(report.diagnostics, "the simulator could not follow the kernel");
    return std::move(report.check);
}

api::RunSummary summaryOfSamples(std::vector<double> samples, const DeviceInfo& device)
{
    std::sort(samples.begin(), samples.end());
    const auto count = static_cast<double>(samples.size());
    const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
    double squares = 0;
    for (const double sample : samples)
        squares += (sample - mean) * (sample - mean);
    return {.device = device.name,
            .simulated = device.id == "sim",
            .median = (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2,
            .min = samples.front(),
            .noise = mean > 0 ? std::sqrt(squares / std::max(count - 1, 1.0)) / mean : 0,
            .samples = std::ssize(samples)};
}
} // namespace

bool RunResult::matches() const
{
    return std::all_of(checks.begin(), checks.end(),
                       [](const OutputCheck& check) { return check.comparison.matches(); });
}

std::int64_t RunResult::mismatches() const
{
    std::int64_t total = 0;
    for (const OutputCheck& check : checks)
        total += check.comparison.mismatches;
    return total;
}

RunResult execute(const Task& task, const RunRequest& request)
{
    const auto start = std::chrono::steady_clock::now();
    AnalysisRequest wanted = request.analysis;
    wanted.options.checked = request.kind == RunKind::Check && task.onGpu;
    RunResult result{request.kind, analyse(std::move(wanted))};
    if (result.analysis->kernel() == nullptr && !hasErrors(result.analysis->outline.diagnostics))
        result.report.diagnostics.push_back(
            {.code = codes::kNoKernel,
             .message = "this file has no kernel to run",
             .help = "write a function under @cuda.jit, @vectorize or @jit.rawkernel(), or start from File > New"});
    result.report.fault = result.analysis->translation.fault;
    try {
        if (result.report.fault == Fault::None)
            runTranslated(task, request, result);
    } catch (const Error& error) {
        result.report.fault = error.fault();
        result.report.diagnostics.push_back(error.diagnostic());
    }
    result.milliseconds = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return result;
}

api::RunRecord recordOf(const RunResult& run, const MachineInfo& machine)
{
    using api::Correctness;
    const bool faulty = run.report.fault != Fault::None;
    const Correctness verdict = faulty || !run.matches() ? Correctness::Wrong
                                : run.checks.empty()     ? Correctness::Unchecked
                                                         : Correctness::Correct;
    api::RunRecord record = api::makeRecord(run.analysis->source, run.analysis->setup, run.analysis->translation,
                                            run.report, verdict, machine);
    if (run.roofline)
        record.verdict = run.roofline->verdict;
    if (run.kind == RunKind::Check)
        record.summary.note = "Timed with checks on";
    for (const OutputCheck& check : run.checks)
        record.correctnessDetail +=
            (record.correctnessDetail.empty() ? "" : "; ") + check.name + ": " + data::describe(check.comparison);
    return record;
}

NamedArrays fetchOutputs(api::Engine& engine, const Analysis& analysis)
{
    NamedArrays outputs;
    for (const int buffer : analysis.outputs())
        outputs[analysis.translation.plan.buffers[buffer].name] = engine.fetch(buffer, Stage::After);
    return outputs;
}

ThreadTrace traceThread(const Task& task, const Analysis& analysis, const ThreadId& thread)
{
    CheckReport report = inspect(task, analysis, {.traceThread = thread});
    return {thread, std::move(report.trace), report.traceTruncated};
}

ThreadTrace traceWriter(const Task& task, const Analysis& analysis, const ElementId& element, const std::string& label)
{
    const std::optional<ElementWriter> writer = inspect(task, analysis, {.findWriter = element}).writer;
    if (!writer)
        throw Error(Fault::Input, codes::kNeverWritten, "no thread writes " + label,
                    "if one should, check the grid's size and the kernel's bounds test");
    ThreadTrace trace = traceThread(task, analysis, writer->thread);
    trace.note = label + " was last written by this thread, on line " + std::to_string(writer->line) + '.';
    bool exact = false;
    for (int index = 0; index < std::ssize(trace.steps); ++index) {
        const TraceStep& step = trace.steps[index];
        if (step.line == writer->line && (!exact || step.changes.contains(label))) {
            trace.firstStep = index;
            exact = step.changes.contains(label);
        }
    }
    return trace;
}

api::TimingComparison timeInterleaved(const Task& task, const api::RunRecord& baseline, const api::RunRecord& candidate)
{
    const std::array translations{api::translate(baseline.source, baseline.setup),
                                  api::translate(candidate.source, candidate.setup)};
    std::array<std::vector<double>, 2> samples;
    RunOptions options = optionsFor(task, candidate.setup);
    options.profile = ProfileOptions{.budgetSeconds = 0.2, .coldCache = candidate.report.timing.coldCache};
    DeviceInfo device;
    for (int turn = 0; turn < 2 * kInterleavedRounds; ++turn) {
        if (*task.stopped)
            throw Error(Fault::Input, codes::kStopped, "the comparison was stopped");
        const RunReport report = runOrThrow(task, translations[turn % 2], options, "the runs cannot be repeated here");
        samples[turn % 2].insert(samples[turn % 2].end(), report.timing.samples.begin(), report.timing.samples.end());
        device = report.device;
    }
    if (samples[0].empty() || samples[1].empty())
        return {.text = "one of the runs launches nothing"};
    return api::compareTimings(summaryOfSamples(samples[0], device), summaryOfSamples(samples[1], device));
}
} // namespace ks::ui
