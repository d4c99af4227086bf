#include "core/record/expressions.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/base/wire.h"
#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/file_io.h"
#include "core/device/process.h"
#include "core/device/scratch_folder.h"
#include "core/frontend/frontend.h"
#include "core/record/python_link.h"
#include "core/store/agreements.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fmt/format.h>
#include <list>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

namespace ks::record {
namespace {
constexpr std::size_t kRememberedBytes = std::size_t{2} << 30;
constexpr std::size_t kRememberedResults = 64;
constexpr int kLongestSeconds = 24 * 3600;

/// The window translates after each keystroke, and must not start Python each time.
struct RememberedResult {
    std::string question; ///< The expression and all that it sees.
    std::vector<std::pair<std::string, std::filesystem::file_time_type>> filesRead;
    ComputedArray result;
};

struct ExpressionState {
    std::mutex mutex;
    std::string python;
    std::list<RememberedResult> results; ///< The latest first.
};

ExpressionState& expressionState()
{
    static ExpressionState state;
    return state;
}

std::filesystem::file_time_type changedAt(const std::string& path)
{
    std::error_code ignored;
    return std::filesystem::last_write_time(path, ignored);
}

std::optional<ComputedArray> recall(const std::string& question)
{
    ExpressionState& state = expressionState();
    const std::lock_guard lock(state.mutex);
    const auto found = std::ranges::find(state.results, question, &RememberedResult::question);
    if (found == state.results.end() ||
        std::ranges::any_of(found->filesRead, [](const auto& file) { return changedAt(file.first) != file.second; }))
        return std::nullopt;
    state.results.splice(state.results.begin(), state.results, found);
    return found->result;
}

void remember(RememberedResult result)
{
    ExpressionState& state = expressionState();
    const std::lock_guard lock(state.mutex);
    state.results.push_front(std::move(result));
    std::size_t bytes = 0;
    std::size_t count = 0;
    state.results.remove_if([&](const RememberedResult& each) {
        bytes += each.result.array->data.size();
        return ++count > 1 && (bytes > kRememberedBytes || count > kRememberedResults);
    });
}

std::string folderOf(const SourceFile& source)
{
    return std::filesystem::path(source.path).parent_path();
}

store::Runnable runnableOf(const SourceFile& source, const std::string& expression)
{
    return {"numpy", folderOf(source), expression};
}

/// The words that may be variables. Attributes are left out, so that `a.x` does not wait for an argument `x`.
std::set<std::string> wordsOf(std::string_view expression)
{
    const auto inWord = [](unsigned char letter) {
        return letter >= 0x80 || letter == '_' || std::isalnum(letter) != 0;
    };
    std::set<std::string> words;
    for (const auto* next = expression.begin(); next != expression.end();) {
        const auto* start = std::find_if(next, expression.end(), inWord);
        next = std::find_if_not(start, expression.end(), inWord);
        if (start != next && (start == expression.begin() || start[-1] != '.'))
            words.emplace(start, next);
    }
    return words;
}

/// What tells one value from another, without making an array.
std::string identityOf(const BoundArgument& value)
{
    Buffer recipe = value.buffer;
    recipe.data.reset();
    recipe.intent = Intent::InOut;
    std::string identity = wire::encode(recipe) + wire::encode(value.layout) + wire::encode(value.scalar);
    for (const BoundArgument& item : value.items)
        identity += identityOf(item);
    return identity + (value.bare ? "bare" : "");
}

/// Writes a value for app/python/evaluate_expression.py, and returns how that finds it.
nlohmann::json handOver(const BoundArgument& value, const std::string& stem)
{
    if (value.kind == BoundArgument::Kind::Tuple) {
        nlohmann::json items = nlohmann::json::array();
        for (const BoundArgument& item : value.items)
            items.push_back(handOver(item, fmt::format("{}.{}", stem, items.size())));
        return {{"items", items}};
    }
    const std::string path = stem + ".npy";
    if (value.kind == BoundArgument::Kind::Scalar) {
        data::saveArray(path, value.scalar);
        return {{value.bare ? "bare" : "scalar", path}};
    }
    const std::shared_ptr<const HostArray> whole = data::materialise(value.buffer);
    if (value.layout == denseLayout(whole->shape, whole->order))
        data::saveArray(path, *whole);
    else
        data::saveArray(path, data::gather(*whole, value.layout));
    return {{"array", path}};
}

class ExpressionSolver {
public:
    ExpressionSolver(const SourceFile& source, Setup setup) : m_source(source), m_setup(std::move(setup)) {}

    Setup withArguments() &&
    {
        for (Argument& argument : m_setup.arguments)
            settle(argument);
        return std::move(m_setup);
    }

    /// `own` is the argument that the expression fills, if any. It cannot see that one.
    ComputedArray evaluate(const std::string& name, const std::string& expression, const Argument* own)
    {
        const std::string subject = fmt::format("the expression for '{}'", name);
        if (!store::isAgreed(runnableOf(m_source, expression)))
            throw Error(Fault::Usage, codes::kNotAgreed,
                        fmt::format("{} came from a file, and would run this Python code: {}", subject, expression),
                        "if you trust it, run again with --trust");
        nlohmann::json job{{"expression", expression},
                           {"name", name},
                           {"seed", own != nullptr ? own->seed : 0},
                           {"folder", folderOf(m_source)},
                           {"constants", nlohmann::json::object()}};
        std::vector<BoundArgument> inputs;
        std::string identities = userPython();
        for (const std::string& word : wordsOf(expression)) {
            const auto argument = std::ranges::find(m_setup.arguments, word, &Argument::name);
            if (argument != m_setup.arguments.end() && &*argument != own) {
                settle(*argument);
                inputs.push_back(data::bindArgument(*argument, folderOf(m_source)));
                identities += word + identityOf(inputs.back());
            } else if (const std::optional<std::string> text = file().constantText(word)) {
                job["constants"][word] = *text;
            }
        }
        RememberedResult entry{textOf(job) + identities};
        if (const std::optional<ComputedArray> known = recall(entry.question))
            return *known;
        ask(subject, std::move(job), inputs, entry);
        remember(entry);
        return entry.result;
    }

private:
    static std::string textOf(const nlohmann::json& json)
    {
        return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }

    frontend::Frontend& file()
    {
        if (!m_file)
            m_file = frontend::open(m_source, m_setup.defines);
        return *m_file;
    }

    void settle(Argument& argument)
    {
        if (argument.expression.empty() || argument.computed.array)
            return;
        if (!m_underWay.insert(argument.name).second)
            throw Error(Fault::Usage, codes::kBadExpression,
                        fmt::format("the expression for '{}' needs an argument that in turn needs '{}'", argument.name,
                                    argument.name),
                        "give one of them a value of its own");
        argument.computed = evaluate(argument.name, argument.expression, &argument);
        const HostArray& array = *argument.computed.array;
        if (argument.computed.isNumber) {
            argument.isArray = false;
            argument.value = data::elementText(array, 0);
            argument.element = argument.element.value_or(array.element);
        } else if (argument.element && argument.element->dtype != array.element.dtype) {
            argument.computed = computedFrom(data::convertArray(array, argument.element->dtype), false);
        }
    }

    static ComputedArray computedFrom(HostArray array, bool isNumber)
    {
        std::string hash = contentHash({reinterpret_cast<const char*>(array.data.data()), array.data.size()});
        return {std::make_shared<const HostArray>(std::move(array)), std::move(hash), isNumber};
    }

    void ask(const std::string& subject, nlohmann::json job, const std::vector<BoundArgument>& inputs,
             RememberedResult& entry) const
    {
        const device::ScratchFolder scratch;
        job["arguments"] = nlohmann::json::object();
        for (const BoundArgument& input : inputs)
            job["arguments"][input.name] =
                handOver(input, fmt::format("{}/{}", scratch.path(), job["arguments"].size()));
        job["result"] = scratch.path() + "/result.npy";
        const std::string jobPath = scratch.path() + "/job.json";
        data::writeFileAtomically(jobPath, textOf(job));

        const std::string python = userPython();
        const std::string otherPython = "name a Python that has NumPy in KSMITH_PYTHON";
        if (python.find('/') == std::string::npos ? device::findProgram(python).empty()
                                                  : !std::filesystem::exists(python))
            throw Error(Fault::Environment, codes::kNoPython,
                        fmt::format("{} needs Python, and there is no {}", subject, python), otherPython);
        const int seconds =
            m_setup.timeoutSeconds > 0
                ? static_cast<int>(std::ceil(std::clamp<double>(m_setup.timeoutSeconds, 5, kLongestSeconds)))
                : kLongestSeconds;
        const device::CommandResult ended =
            device::runCommand({python, pythonPackageFolder() + "/evaluate_expression.py", jobPath}, seconds);
        const nlohmann::json answer =
            ended.status == 0 ? nlohmann::json::parse(ended.output, nullptr, false) : nlohmann::json();
        if (!answer.is_object())
            throw Error(
                Fault::Environment, codes::kNoPython,
                fmt::format("{} {} while it worked out {}", python, device::describeExit(ended.status), subject),
                ended.errors.empty() ? otherPython : ended.errors);
        if (answer.contains("no_numpy"))
            throw Error(Fault::Environment, codes::kNoPython,
                        fmt::format("{} needs NumPy, which {} does not have", subject, python), otherPython);
        if (answer.contains("error"))
            throw Error(Fault::Input, codes::kBadExpression,
                        fmt::format("{} failed: {}", subject, answer.value("error", "")),
                        "it sees np, math, rng, the other arguments and the file's constants");
        for (const std::string& path : answer.value("read", std::vector<std::string>()))
            entry.filesRead.emplace_back(path, changedAt(path));
        entry.result = computedFrom(data::loadArray(job["result"]), answer.value("number", false));
    }

    const SourceFile& m_source;
    Setup m_setup;
    std::unique_ptr<frontend::Frontend> m_file;
    std::set<std::string> m_underWay;
};
} // namespace

std::string userPython()
{
    const std::lock_guard lock(expressionState().mutex);
    const char* named = std::getenv("KSMITH_PYTHON");
    return !expressionState().python.empty() ? expressionState().python
           : named != nullptr && *named != 0 ? named
                                             : "python3";
}

void chooseUserPython(const std::string& python)
{
    const std::lock_guard lock(expressionState().mutex);
    expressionState().python = python;
}

std::vector<std::string> unagreedExpressions(const SourceFile& source, const Setup& setup)
{
    std::vector<std::string> expressions;
    const auto collect = [&](const auto& items) {
        for (const auto& item : items) {
            if (!item.expression.empty() && !store::isAgreed(runnableOf(source, item.expression)))
                expressions.push_back(item.expression);
        }
    };
    collect(setup.arguments);
    collect(setup.expectations);
    return expressions;
}

void agreeToExpression(const SourceFile& source, const std::string& expression, bool lasting)
{
    (lasting ? store::agree : store::agreeForNow)(runnableOf(source, expression));
}

Setup withComputedArguments(const SourceFile& source, Setup setup)
{
    return ExpressionSolver(source, std::move(setup)).withArguments();
}

ComputedArray computeExpected(const SourceFile& source, const Setup& setup, const Expectation& expectation)
{
    return ExpressionSolver(source, setup).evaluate(expectation.name, expectation.expression, nullptr);
}
} // namespace ks::record
