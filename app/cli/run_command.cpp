#include "app/cli/commands.h"
#include "app/cli/inspect_flags.h"
#include "app/cli/launch.h"
#include "app/cli/progress_line.h"
#include "app/cli/tuning.h"
#include "core/base/codes.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/source_file.h"
#include "core/store/setups.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::cli {
namespace {
constexpr std::int64_t kShownValues = 8;
constexpr std::int64_t kSampledBlocks = 64;

int requireBuffer(const LaunchPlan& plan, const std::string& name)
{
    std::vector<std::string> names;
    for (int index = 0; index < std::ssize(plan.buffers); ++index) {
        if (plan.buffers[index].scratch)
            continue;
        if (plan.buffers[index].name == name)
            return index;
        names.push_back(plan.buffers[index].name);
    }
    throw Error(Fault::Usage, codes::kNoSuchArray, fmt::format("the launch has no array named '{}'", name),
                fmt::format("its arrays are: {}", fmt::join(names, ", ")));
}

ArrayResult describeResult(api::Engine& engine, const LaunchPlan& plan, int index)
{
    const Buffer& buffer = plan.buffers[index];
    ArrayResult result{buffer.name,
                       fmt::format("{}[{}]", dtypeName(buffer.element.dtype), fmt::join(buffer.shape, ",")),
                       engine.summarise(index, Stage::After, 0)};
    // The smallest corner of the array that holds its first values in row-major order.
    ArrayLayout corner = denseLayout(buffer.shape, buffer.order);
    std::int64_t wanted = kShownValues;
    for (auto extent = corner.shape.rbegin(); extent != corner.shape.rend(); ++extent) {
        *extent = std::min(*extent, wanted);
        wanted = *extent > 0 ? (wanted + *extent - 1) / *extent : 1;
    }
    const HostArray first = engine.fetch(index, Stage::After, corner);
    for (std::int64_t offset = 0; offset < std::min(elementCount(first.shape), kShownValues); ++offset)
        result.firstValues.push_back(data::elementText(first, offset));
    return result;
}

void reportCheck(const api::OutputCheck& check, Outcome& outcome)
{
    if (check.failure) {
        outcome.absorb(check.failure->fault(), {check.failure->diagnostic()});
        return;
    }
    const data::Comparison& comparison = outcome.comparisons[check.name] = check.comparison;
    if (comparison.matches())
        return;
    outcome.absorb(
        Fault::Input,
        {{.code = codes::kMismatch,
          .file = check.file.empty() ? outcome.source.path : check.file,
          .message = fmt::format("'{}' is not as expected{}: {}", check.name,
                                 check.file.empty() ? " from " + check.against : "", data::describe(comparison)),
          .help = comparison.incomparable.empty() ? "if the difference is only rounding, allow it with --rtol or --atol"
                                                  : ""}});
}

/// As in the window, a reference kernel is launched as its own saved set-up says, if it has one.
void chooseReferenceKernel(const std::string& kernel, api::RunRequest& request)
{
    const store::SetupFile saved = store::loadSetups(request.analysis.source.path);
    const Setup* own = saved.choose(kernel);
    request.reference = {.kernel = kernel, .label = "the kernel " + kernel};
    request.referenceGeometry = (own != nullptr && own->kernel == kernel ? *own : request.analysis.setup).geometry;
}
} // namespace

api::RunResult launchAndCollect(const CommandLine& line, api::Task task, api::RunRequest request, Outcome& outcome)
{
    const Setup& setup = request.analysis.setup;
    request.analysis.options.multiprocessors = task.engine->device(task.device).multiprocessors;
    request.analysis.completion = api::Completion::None;
    if (!line.reference.empty())
        chooseReferenceKernel(line.reference, request);
    std::vector<std::pair<int, std::string>> saves;
    // A mistake in these flags should be reported before a long run, not after it.
    request.beforeRun = [&](const api::Analysis& analysis, RunOptions& options) {
        const LaunchPlan& plan = analysis.translation.plan;
        for (const std::string& text : line.saves) {
            const auto [name, path] = splitAssignment(text, "--save");
            saves.emplace_back(requireBuffer(plan, name), path);
        }
        for (const Expectation& expectation : setup.expectations)
            requireBuffer(plan, expectation.name);
        if (!line.trace.empty())
            options.check.traceThread = parseThread(line.trace, plan);
        if (!line.writer.empty())
            options.check.findWriter = parseElement(line.writer, plan);
        options.check.countCosts = line.check || line.costs;
        const bool needsOutputs =
            !saves.empty() || !setup.expectations.empty() || !line.reference.empty() || request.reference.pinned;
        if (line.costs && !line.check && !needsOutputs)
            options.check.sampleBlocks = kSampledBlocks;
        outcome.asked = options.check;
    };
    ProgressLine progress;
    task.progress = [&progress](const std::string& activity, double fraction) { progress.show(activity, fraction); };
    api::RunResult result = api::execute(task, request);

    const api::Translation& translation = outcome.translation.emplace(result.analysis->translation);
    outcome.absorb(translation.fault, translation.diagnostics);
    outcome.absorb(result.report.fault, result.report.diagnostics);
    if (result.launched)
        outcome.run = result.report;
    if (!result.report.compiles.empty())
        outcome.compile = result.report.compiles[0];
    outcome.roofline = result.roofline;
    outcome.diagnosis = result.diagnosis;
    if (!result.hasOutputs())
        return result;
    for (const auto& [buffer, path] : saves) {
        data::saveArray(path, task.engine->fetch(buffer, Stage::After));
        outcome.files.push_back(path);
    }
    const std::vector<int> outputs = result.analysis->outputs();
    for (int index = 0; index < std::ssize(translation.plan.buffers); ++index) {
        const Buffer& buffer = translation.plan.buffers[index];
        if (std::ranges::binary_search(outputs, index) || (buffer.intent == Intent::Out && !buffer.scratch))
            outcome.arrays.push_back(describeResult(*task.engine, translation.plan, index));
    }
    for (const api::OutputCheck& check : result.checks)
        reportCheck(check, outcome);
    return result;
}

void runKernel(const CommandLine& line, Outcome& outcome)
{
    std::string device = onlyDevice(line);
    const bool simulates = line.costs || !line.trace.empty() || !line.writer.empty();
    if (simulates && device != "auto" && device != "sim")
        throw Error(Fault::Usage, codes::kUsage, "--costs, --trace and --writer need the simulator",
                    "leave out --device");
    if (simulates)
        device = "sim";
    const auto engine = std::make_shared<api::Engine>(onlyWorker(line));
    engine->prepare(device);
    outcome.source = data::loadSource(line.file).source;
    api::RunRequest request = requestToRun(line, outcome);
    request.kind = line.check ? api::RunKind::Check : api::RunKind::Run;
    tuneIfAsked(line, engine, request.analysis.setup, outcome);
    launchAndCollect(line, taskOn(engine, device), request, outcome);
}
} // namespace ks::cli
