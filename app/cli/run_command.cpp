#include "app/cli/commands.h"
#include "app/cli/inspect_flags.h"
#include "app/cli/launch.h"
#include "core/base/codes.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/file_io.h"
#include "core/data/source_file.h"

#include <filesystem>
#include <fmt/format.h>
#include <unistd.h>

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

/// Those that a launch may write and that come back to the host.
bool isResult(const LaunchPlan& plan, int buffer)
{
    if (plan.buffers[buffer].scratch || plan.buffers[buffer].intent == Intent::In)
        return false;
    for (const Launch& launch : plan.launches) {
        const Entry& entry = plan.programs[launch.program].entries[launch.entry];
        for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
            if (launch.arguments[index].buffer == buffer && entry.parameters[index].written)
                return true;
        }
    }
    return plan.buffers[buffer].intent == Intent::Out;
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

RunReport runShowingProgress(api::Engine& engine, const api::Translation& translation, const RunOptions& options)
{
    bool shown = false;
    RunReport report = engine.run(translation, options, [&shown](const std::string& activity, double fraction) {
        if (fraction >= 0 && isatty(STDERR_FILENO) != 0) {
            std::fputs(fmt::format("\r{}: {:.0f} %\033[K", activity, 100 * fraction).c_str(), stderr);
            shown = true;
        }
    });
    if (shown)
        std::fputs("\r\033[K", stderr);
    return report;
}

void compareWithExpectations(const Setup& setup, api::Engine& engine, const LaunchPlan& plan, Outcome& outcome)
{
    const std::string folder = std::filesystem::path(outcome.source.path).parent_path();
    for (const Expectation& expectation : setup.expectations) {
        const data::ArrayPath file = data::splitArrayPath(expectation.path);
        const std::string path = data::resolvePath(folder, file.path);
        const data::Comparison& comparison = outcome.comparisons[expectation.name] =
            data::compareArrays(engine.fetch(requireBuffer(plan, expectation.name), Stage::After),
                                data::loadArray(path, file.key), {setup.rtol, setup.atol});
        if (!comparison.matches())
            outcome.absorb(
                Fault::Input,
                {{.code = codes::kMismatch,
                  .file = path,
                  .message = fmt::format("'{}' is not as expected: {}", expectation.name, data::describe(comparison)),
                  .help = comparison.incomparable.empty()
                              ? "if the difference is only rounding, allow it with --rtol or --atol"
                              : ""}});
    }
}
} // namespace

void launchAndCollect(const CommandLine& line, const Setup& setup, api::Engine& engine, RunOptions options,
                      Outcome& outcome)
{
    const DeviceInfo device = engine.device(options.device);
    const api::Translation& translation = outcome.translation.emplace(
        api::translate(outcome.source, setup, {.checked = line.check, .multiprocessors = device.multiprocessors}));
    if (!outcome.absorb(translation.fault, translation.diagnostics))
        return;
    const LaunchPlan& plan = translation.plan;
    std::vector<std::pair<int, std::string>> saves;
    for (const std::string& text : line.saves) {
        const auto [name, path] = splitAssignment(text, "--save");
        saves.emplace_back(requireBuffer(plan, name), path);
    }
    for (const Expectation& expectation : setup.expectations)
        requireBuffer(plan, expectation.name);

    options.timeoutSeconds = setup.timeoutSeconds;
    if (!line.trace.empty())
        options.check.traceThread = parseThread(line.trace, plan);
    if (!line.writer.empty())
        options.check.findWriter = parseElement(line.writer, plan);
    outcome.asked = options.check;
    const RunReport& report = outcome.run.emplace(runShowingProgress(engine, translation, options));
    outcome.absorb(report.fault, report.diagnostics);
    if (!report.compiles.empty())
        outcome.compile = report.compiles[0];
    // After a sample of the blocks, the arrays are only partly computed.
    if (!report.hasResults || report.check.blocksRun < report.check.blocksTotal)
        return;
    for (const auto& [buffer, path] : saves) {
        data::saveArray(path, engine.fetch(buffer, Stage::After));
        outcome.files.push_back(path);
    }
    for (int buffer = 0; buffer < std::ssize(plan.buffers); ++buffer) {
        if (isResult(plan, buffer))
            outcome.arrays.push_back(describeResult(engine, plan, buffer));
    }
    compareWithExpectations(setup, engine, plan, outcome);
}

void runKernel(const CommandLine& line, Outcome& outcome)
{
    RunOptions options{.device = onlyDevice(line),
                       .check = {.findFaults = line.check, .countCosts = line.check || line.costs}};
    const bool simulates = line.costs || !line.trace.empty() || !line.writer.empty();
    if (simulates && options.device != "auto" && options.device != "sim")
        throw Error(Fault::Usage, codes::kUsage, "--costs, --trace and --writer need the simulator",
                    "leave out --device");
    if (simulates)
        options.device = "sim";
    api::Engine engine(onlyWorker(line));
    engine.prepare(options.device);
    outcome.source = data::loadSource(line.file).source;
    const Setup setup = makeSetup(outcome.source, line.launch);
    if (line.costs && !line.check && line.saves.empty() && setup.expectations.empty())
        options.check.sampleBlocks = kSampledBlocks;
    launchAndCollect(line, setup, engine, options, outcome);
}
} // namespace ks::cli
