#include "core/api/execute.h"

#include "core/api/judge/check_outputs.h"
#include "core/api/judge/diagnose.h"
#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/data/arguments.h"
#include "core/frontend/frontend.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <numeric>
#include <utility>

namespace ks::api {
namespace {
constexpr std::int64_t kBlocksForCosts = 64;
constexpr std::int64_t kBlocksForProfile = 16;
constexpr double kSecondsForProfile = 5;
constexpr int kInterleavedRounds = 5;

RunOptions optionsFor(const Task& task, const Setup& setup)
{
    return {.device = task.device, .timeoutSeconds = setup.timeoutSeconds};
}

RunReport runOrThrow(const Task& task, const Translation& translation, const RunOptions& options,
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
    const Outline kernels = outline(ours.source, ours.setup.defines, ours.setup.includeFolders);
    const KernelInfo* kernel = frontend::lookUpKernel(kernels, request.reference.kernel);
    if (kernel == nullptr)
        throw Error(Fault::Usage, codes::kUnknownKernel, subject + ": the file has no kernel of that name",
                    "choose another reference", ours.source.path);
    Setup setup = ours.setup;
    setup.kernel = request.reference.kernel;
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

/// A sample of the blocks goes through the simulator, which counts what each line costs.
CheckReport countCosts(const Task& task, const Analysis& analysis, std::int64_t blocks, double seconds)
{
    if (!task.simulator || analysis.program() == nullptr || !analysis.program()->isTranslated())
        return {};
    const RunOptions options{.device = "sim",
                             .timeoutSeconds = seconds,
                             .check = {.countCosts = true, .sampleBlocks = blocks, .sampleSeconds = seconds / 10}};
    RunReport report = task.simulator->run(analysis.translation, options, task.progress);
    return report.hasResults ? std::move(report.check) : CheckReport();
}

void explainTime(const Task& task, const RunRequest& request, RunResult& result)
{
    const Analysis& analysis = *result.analysis;
    CheckReport& counts = result.report.check;
    if (request.kind == RunKind::Check && task.onGpu) {
        AnalysisRequest unchecked = request.analysis;
        unchecked.options.checked = false;
        counts = countCosts(task, *analyse(std::move(unchecked)), kBlocksForCosts, analysis.setup.timeoutSeconds);
        return;
    }
    const bool profiled = request.kind == RunKind::Profile && (task.simulator || request.profile.counters);
    if (profiled) {
        if (task.progress)
            task.progress("Counting bytes and operations", -1);
        if (counts.costs.empty())
            counts = countCosts(task, analysis, kBlocksForProfile, kSecondsForProfile);
        result.roofline = roofline(result.report, simulatedCounts(analysis.translation, counts));
    }
    // A check keeps an array function close to its text, so its counts are not those of the code that would run.
    const bool standsIn = request.kind == RunKind::Check && analysis.translation.kernel.kind != KernelKind::Kernel;
    if (profiled || (!counts.costs.empty() && !standsIn))
        result.diagnosis = judging::diagnose(analysis, result.report, counts, request.analysis.options);
    if (result.diagnosis && result.roofline && result.roofline->bound != Bound::Unknown)
        result.roofline->verdict = result.diagnosis->limiter.text();
}

void runTranslated(const Task& task, const RunRequest& request, RunResult& result)
{
    const Analysis& analysis = *result.analysis;
    RunOptions options = optionsFor(task, analysis.setup);
    if (request.kind == RunKind::Check)
        options.check = {.findFaults = true, .countCosts = !task.onGpu};
    if (request.kind == RunKind::Profile)
        options.profile = request.profile;
    if (request.beforeRun)
        request.beforeRun(analysis, options);
    Reference reference = request.reference;
    if (!reference.kernel.empty() && reference.kernel != analysis.setup.kernel)
        reference.pinned = std::make_shared<NamedArrays>(runReferenceKernel(task, analysis, request));
    result.launched = true;
    result.report = task.engine->run(analysis.translation, options, task.progress);
    result.sampled = result.report.check.blocksRun < result.report.check.blocksTotal;
    if (!result.report.hasResults || task.isStopped())
        return;
    if (result.hasOutputs())
        result.checks = judging::checkOutputs(*task.engine, analysis, reference, request.mapErrors);
    explainTime(task, request, result);
}

RunSummary summaryOfSamples(std::vector<double> samples, const DeviceInfo& device)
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

void throwFirstError(const Diagnostics& diagnostics, const std::string& subject)
{
    const auto error = std::find_if(diagnostics.begin(), diagnostics.end(),
                                    [](const Diagnostic& each) { return each.severity == Severity::Error; });
    Diagnostic cause =
        error != diagnostics.end() ? *error : Diagnostic{.code = codes::kRunFailed, .message = "it gave no results"};
    cause.message = subject + ": " + cause.message;
    throw Error(Fault::Input, std::move(cause));
}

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

Correctness RunResult::correctness() const
{
    if (!report.hasResults)
        return Correctness::Failed;
    if (report.fault != Fault::None || !matches())
        return Correctness::Wrong;
    return checks.empty() ? Correctness::Unchecked : Correctness::Correct;
}

namespace {
/// A fault on arguments that the user never chose more likely comes from them than from the kernel.
void blameGuesses(const std::vector<std::string>& guessed, RunResult& result)
{
    Diagnostics& found = result.report.diagnostics;
    if (guessed.empty() || result.report.fault != Fault::Input || !result.launched ||
        std::ranges::any_of(found, [](const Diagnostic& each) {
            return each.code == codes::kCompileError || each.code == codes::kStopped;
        }))
        return;
    found.insert(found.begin(),
                 {.code = codes::kGuessFaulted,
                  .file = result.analysis->source.path,
                  .span = result.analysis->translation.kernel.span,
                  .message = fmt::format("the kernel failed on guessed arguments, which may not suit it: {}",
                                         fmt::join(guessed, ", ")),
                  .help = "give them the shapes and values that your program uses, and run it again"});
}
} // namespace

RunResult execute(const Task& task, const RunRequest& request)
{
    const auto start = std::chrono::steady_clock::now();
    AnalysisRequest wanted = request.analysis;
    wanted.options.checked = request.kind == RunKind::Check && task.onGpu;
    wanted.options.chooseSchedule = request.kind != RunKind::Check;
    RunResult result{request.kind, analyse(std::move(wanted))};
    if (request.analysis.completion == Completion::Always && result.analysis->kernel() == nullptr &&
        !hasErrors(result.analysis->outline.diagnostics))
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
    blameGuesses(request.guessed.empty() ? result.analysis->guessed : request.guessed, result);
    result.milliseconds = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return result;
}

RunRecord recordOf(const RunResult& run, const MachineInfo& machine)
{
    RunRecord record = makeRecord(run.analysis->source, run.analysis->setup, run.analysis->translation, run.report,
                                  run.correctness(), machine);
    record.diagnosis = run.diagnosis;
    if (run.diagnosis) {
        record.verdict = run.diagnosis->limiter.text();
        record.summary.overview.limiter = limitCode(run.diagnosis->limiter.limit);
    }
    if (run.kind == RunKind::Check)
        record.summary.note = "Timed with checks on";
    for (const OutputCheck& check : run.checks)
        record.correctnessDetail +=
            (record.correctnessDetail.empty() ? "" : "; ") + check.name + ": " + data::describe(check.comparison);
    return record;
}

NamedArrays fetchOutputs(Engine& engine, const Analysis& analysis)
{
    NamedArrays outputs;
    for (const int buffer : analysis.outputs())
        outputs[analysis.translation.plan.buffers[buffer].name] = engine.fetch(buffer, Stage::After);
    return outputs;
}

TimingComparison timeInterleaved(const Task& task, const RunRecord& baseline, const RunRecord& candidate)
{
    const std::array translations{translate(baseline.source, baseline.setup),
                                  translate(candidate.source, candidate.setup)};
    std::array<std::vector<double>, 2> samples;
    RunOptions options = optionsFor(task, candidate.setup);
    options.profile = ProfileOptions{.budgetSeconds = 0.2, .coldCache = candidate.report.timing.coldCache};
    DeviceInfo device;
    for (int turn = 0; turn < 2 * kInterleavedRounds; ++turn) {
        if (task.isStopped())
            throw Error(Fault::Input, codes::kStopped, "the comparison was stopped");
        const RunReport report = runOrThrow(task, translations[turn % 2], options, "the runs cannot be repeated here");
        samples[turn % 2].insert(samples[turn % 2].end(), report.timing.samples.begin(), report.timing.samples.end());
        device = report.device;
    }
    if (samples[0].empty() || samples[1].empty())
        return {.text = "one of the runs launches nothing"};
    return compareTimings(summaryOfSamples(samples[0], device), summaryOfSamples(samples[1], device));
}
} // namespace ks::api
