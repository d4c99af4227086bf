#include "app/cli/launch.h"

#include "core/api/remote.h"
#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "core/store/setups.h"

#include <algorithm>
#include <filesystem>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::cli {
namespace {
/// A path that was typed starts at the working folder, and one in a set-up at the kernel's.
std::string pathFromKernel(const SourceFile& source, const std::string& typed)
{
    const std::filesystem::path folder = std::filesystem::path(source.path).parent_path();
    if (folder.empty() || std::filesystem::path(typed).is_absolute())
        return typed;
    return std::filesystem::proximate(std::filesystem::absolute(typed), folder);
}

Setup savedSetup(const SourceFile& source, const LaunchFlags& flags)
{
    const store::SetupFile file = store::loadSetups(source.path);
    if (const Setup* setup = flags.setup.empty() ? file.choose(flags.kernel) : file.find(flags.setup))
        return *setup;
    if (flags.setup.empty())
        return {};
    std::vector<std::string> names;
    names.reserve(file.setups.size());
    for (const Setup& setup : file.setups)
        names.push_back(setup.name);
    throw Error(Fault::Usage, codes::kNoSuchSetup, fmt::format("there is no set-up named '{}'", flags.setup),
                names.empty() ? "save one with --save-setup" : fmt::format("choose one of: {}", fmt::join(names, ", ")),
                store::setupPath(source.path));
}

template <class Item>
Item* findNamed(std::vector<Item>& items, const std::string& name)
{
    const auto found = std::find_if(items.begin(), items.end(), [&](const Item& item) { return item.name == name; });
    return found != items.end() ? &*found : nullptr;
}

void applyArguments(const SourceFile& source, const LaunchFlags& flags, Setup& setup)
{
    const auto agreeToTyped = [&](const std::string& expression) {
        if (!expression.empty())
            api::agreeToExpression(source, expression, !flags.saveSetup.empty());
    };
    // A reduction takes one array under any name, so a saved one cannot stay beside it.
    if ((flags.reduce || setup.reduce) && !flags.arguments.empty())
        setup.arguments.clear();
    if (flags.recorded && !flags.arguments.empty())
        setup.expectations.clear();
    for (const std::string& text : flags.arguments) {
        const auto [name, value] = splitAssignment(text, "--arg");
        Argument argument = data::parseArgument(name, value);
        agreeToTyped(argument.expression);
        if (!argument.path.empty())
            argument.path = pathFromKernel(source, argument.path);
        if (Argument* saved = findNamed(setup.arguments, name)) {
            argument.intent = saved->intent;
            *saved = std::move(argument);
        } else {
            setup.arguments.push_back(std::move(argument));
        }
    }
    for (const std::string& text : flags.hints) {
        const auto [name, value] = splitAssignment(text, "--hint");
        const std::optional<Intent> intent = parseIntent(value);
        if (!intent)
            throw Error(Fault::Usage, codes::kUsage, fmt::format("'{}' is not a hint", value), "use in, out or inout");
        Argument* argument = findNamed(setup.arguments, name);
        if (argument == nullptr)
            throw Error(Fault::Usage, codes::kUsage,
                        fmt::format("there is a hint for '{}', but no such argument", name),
                        fmt::format("check the name, or add --arg {}=VALUE", name));
        argument->intent = *intent;
    }
    for (const std::string& text : flags.expectations) {
        const auto [name, path] = splitAssignment(text, "--expect");
        std::erase_if(setup.expectations, [&name = name](const Expectation& saved) { return saved.name == name; });
        const std::optional<std::string> expression = data::numpyExpression(path);
        agreeToTyped(expression.value_or(""));
        setup.expectations.push_back({name, expression ? "" : pathFromKernel(source, path), expression.value_or("")});
    }
    for (const std::string& expression :
         flags.trust ? api::unagreedExpressions(source, setup) : std::vector<std::string>())
        api::agreeToExpression(source, expression, true);
}

void overrideText(std::string& setting, const std::string& flag)
{
    if (!flag.empty())
        setting = flag;
}

template <class Setting, class T>
void overrideValue(Setting& setting, const std::optional<T>& flag)
{
    if (flag)
        setting = *flag;
}
} // namespace

std::pair<std::string, std::string> splitAssignment(const std::string& text, const char* flag)
{
    const std::size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == text.size())
        throw Error(Fault::Usage, codes::kUsage, fmt::format("{} takes NAME=VALUE, not '{}'", flag, text));
    return {text.substr(0, equals), text.substr(equals + 1)};
}

Setup makeSetup(const SourceFile& source, const LaunchFlags& flags)
{
    Setup setup = savedSetup(source, flags);
    applyArguments(source, flags, setup);
    for (const std::string& text : flags.defines) {
        const bool isFlag = text.find('=') == std::string::npos && !source.path.ends_with(".py");
        const auto [name, value] = splitAssignment(isFlag ? text + "=1" : text, "--define");
        setup.defines[name] = value;
    }
    for (const std::string& folder : flags.includeFolders) {
        if (const std::string path = pathFromKernel(source, folder);
            std::ranges::count(setup.includeFolders, path) == 0)
            setup.includeFolders.push_back(path);
    }
    overrideText(setup.kernel, flags.kernel);
    overrideText(setup.geometry.grid, flags.grid);
    overrideText(setup.geometry.block, flags.block);
    for (std::string* extents : {&setup.geometry.grid, &setup.geometry.block}) {
        if (*extents == "auto")
            extents->clear();
    }
    overrideText(setup.initial, flags.initial);
    if (!flags.schedule.empty())
        setup.schedule = formatSchedule(parseSchedule(flags.schedule));
    overrideText(setup.options.arch, flags.arch);
    overrideValue(setup.geometry.sharedBytes, flags.sharedBytes);
    overrideValue(setup.axis, flags.axis);
    overrideValue(setup.options.fastMath, flags.fastMath);
    overrideValue(setup.options.fusedMultiplyAdd, flags.fusedMultiplyAdd);
    overrideValue(setup.options.flushToZero, flags.flushToZero);
    overrideValue(setup.options.debug, flags.debug);
    overrideValue(setup.options.maxRegisters, flags.maxRegisters);
    overrideValue(setup.rtol, flags.rtol);
    overrideValue(setup.atol, flags.atol);
    overrideValue(setup.timeoutSeconds, flags.timeout);
    setup.reduce = setup.reduce || flags.reduce;
    setup.strictOrder = setup.strictOrder || flags.strictOrder;
    setup.pinnedMemory = setup.pinnedMemory || flags.pinned;
    if (!flags.saveSetup.empty()) {
        setup.name = flags.saveSetup;
        store::saveSetupChanges(source.path, {}, {{setup}, setup.name});
    }
    return setup;
}

api::SharedAnalysis analyseGuessing(const SourceFile& source, Setup setup, Diagnostics& notes, bool willRun)
{
    api::SharedAnalysis analysis =
        api::analyse({.source = source, .setup = std::move(setup), .completion = api::Completion::IfEmpty});
    if (analysis->guessed.empty() || (analysis->kernel()->dialect == Dialect::CudaCpp && !willRun))
        return analysis;
    std::string guesses;
    for (const Argument& argument : analysis->setup.arguments)
        guesses += fmt::format(" --arg '{}={}'", argument.name, data::formatArgument(argument));
    notes.push_back({.severity = Severity::Note,
                     .code = codes::kGuessedArguments,
                     .file = source.path,
                     .message = "no arguments were given, so these were assumed:" + guesses});
    return analysis;
}

api::RunRequest requestToRun(const CommandLine& line, Outcome& outcome)
{
    api::RunRequest request{.analysis = {outcome.source, makeSetup(outcome.source, line.launch)}};
    if (request.analysis.setup.arguments.empty()) {
        const api::SharedAnalysis analysis =
            analyseGuessing(outcome.source, request.analysis.setup, outcome.diagnostics, true);
        request.analysis.setup = analysis->setup;
        request.guessed = analysis->guessed;
    }
    return request;
}

api::Task taskOn(std::shared_ptr<api::Engine> engine, const std::string& device)
{
    const bool onGpu = engine->device(device).id != "sim";
    return {.engine = std::move(engine), .device = device, .onGpu = onGpu};
}

std::vector<api::EngineOptions> workerOptions(const CommandLine& line)
{
    std::vector<std::string> commands = line.vias;
    for (const std::string& host : line.hosts)
        commands.push_back(api::sshWorkerCommand(host));
    if (commands.empty())
        commands.emplace_back();
    const auto announceQueue = [](const std::string& activity, double) {
        if (activity.starts_with("waiting"))
            fmt::print(stderr, "{}\n", activity);
    };
    std::vector<api::EngineOptions> workers;
    workers.reserve(commands.size());
    for (const std::string& command : commands)
        workers.push_back({command, announceQueue, line.profile.sweeps.empty()});
    return workers;
}

api::EngineOptions onlyWorker(const CommandLine& line)
{
    const std::vector<api::EngineOptions> workers = workerOptions(line);
    if (workers.size() > 1)
        throw Error(Fault::Usage, codes::kUsage, "only a sweep can use several workers", "give one --via or --host");
    return workers[0];
}

std::string onlyDevice(const CommandLine& line)
{
    return line.devices.empty() ? "auto" : line.devices.back();
}
} // namespace ks::cli
