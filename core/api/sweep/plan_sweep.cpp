#include "core/api/sweep/axes.h"
#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "core/data/text.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <set>

namespace ks::api {
namespace {
using sweeping::AxisKind;

constexpr std::size_t kMostSweepPoints = 10'000;

[[noreturn]] void refuseSweep(std::string message, std::string help)
{
    throw Error(Fault::Usage, codes::kBadSweep, std::move(message), std::move(help));
}

std::optional<std::int64_t> wholeNumber(std::string_view text)
{
    std::int64_t value = 0;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
    return parsed.ec == std::errc() && parsed.ptr == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// "16x16" as a Geometry spells it. An x in a constant's name stays.
std::string geometryText(std::string value)
{
    for (std::size_t at = value.find("×"); at != std::string::npos; at = value.find("×"))
        value.replace(at, std::string_view("×").size(), ",");
    if (value.find_first_not_of("0123456789x, ") == std::string::npos)
        std::replace(value.begin(), value.end(), 'x', ',');
    return value.starts_with('(') && value.ends_with(')') ? value.substr(1, value.size() - 2) : value;
}

const Argument& firstGeneratedArray(const Setup& setup, std::string_view axis)
{
    const auto found = std::find_if(setup.arguments.begin(), setup.arguments.end(), [](const Argument& argument) {
        return argument.isArray && argument.contents != Contents::File && argument.contents != Contents::RandomStates &&
               !argument.shape.empty() && argument.namedShape.empty() && argument.contents != Contents::List;
    });
    if (found == setup.arguments.end())
        refuseSweep(fmt::format("there is no generated array whose {} could vary", axis),
                    "give an array as a recipe such as float32[1024]:uniform, or sweep an argument over several files");
    return *found;
}

void changeDType(Setup& setup, const std::string& value)
{
    const std::optional<DType> dtype = parseDType(value);
    if (!dtype)
        refuseSweep(fmt::format("'{}' is not a dtype", data::excerpt(value)), "use names such as float32 or int64");
    const std::optional<ElementType> old = firstGeneratedArray(setup, "dtype").element;
    for (Argument& argument : setup.arguments) {
        if (argument.element && argument.element == old)
            argument.element = ElementType{*dtype};
    }
}

void changeSize(Setup& setup, const std::string& value)
{
    const std::int64_t size = wholeNumber(value).value_or(-1);
    if (size < 0)
        refuseSweep(fmt::format("'{}' is not a size", data::excerpt(value)), "use whole numbers such as 1024");
    const std::int64_t old = firstGeneratedArray(setup, "size").shape[0];
    for (Argument& argument : setup.arguments) {
        if (argument.isArray && argument.contents != Contents::File)
            std::replace(argument.shape.begin(), argument.shape.end(), old, size);
        else if (!argument.isArray && wholeNumber(argument.value) == old &&
                 (!argument.element || isInteger(argument.element->dtype)))
            argument.value = value;
    }
}

void changeArgument(Setup& setup, const std::string& name, const std::string& value)
{
    Argument& old = *std::find_if(setup.arguments.begin(), setup.arguments.end(),
                                  [&](const Argument& argument) { return argument.name == name; });
    Argument next = data::parseArgument(name, value);
    next.intent = old.intent;
    if (!next.isArray && !old.isArray && !next.element)
        next.element = old.element;
    old = std::move(next);
}

void checkConstant(const SourceFile& source, const Setup& setup, const std::string& name)
{
    const Outline found = outline(source, setup.defines, setup.includeFolders);
    const auto isCpp = [](const KernelInfo& kernel) { return kernel.dialect == Dialect::CudaCpp; };
    if (setup.defines.contains(name) || hasErrors(found.diagnostics) ||
        (std::any_of(found.kernels.begin(), found.kernels.end(), isCpp) &&
         (source.text.find(name) != std::string::npos || source.text.find("#include \"") != std::string::npos)))
        return;
    std::string known;
    for (const Definition& definition : found.definitions) {
        if (definition.name == name && definition.detail.empty())
            return;
        known += definition.value.empty() ? "" : definition.name + ", ";
    }
    refuseSweep(fmt::format("'{}' is neither a constant of the file nor an argument", data::excerpt(name)),
                fmt::format("sweep {}block, grid, dtype, size or an argument", known));
}

void checkAxes(const SourceFile& source, const Setup& setup, const std::vector<SweepAxis>& axes)
{
    if (axes.empty())
        refuseSweep("the sweep has nothing to vary", "add an axis such as block=64,128,256");
    std::set<std::string> names;
    std::size_t points = 1;
    for (const SweepAxis& axis : axes) {
        if (axis.values.empty() || !names.insert(axis.name).second)
            refuseSweep(
                fmt::format("the axis '{}' {}", axis.name, axis.values.empty() ? "has no values" : "comes twice"),
                "list each axis once, with all its values");
        if (sweeping::axisKind(axis.name, setup) == AxisKind::Constant)
            checkConstant(source, setup, axis.name);
        points *= axis.values.size();
        if (points > kMostSweepPoints)
            refuseSweep(fmt::format("the sweep has over {} configurations", kMostSweepPoints), "use fewer values");
    }
}
} // namespace

AxisKind sweeping::axisKind(const std::string& name, const Setup& setup)
{
    const auto named = [&](const Argument& argument) { return argument.name == name; };
    if (name == "block" || name == "grid")
        return name == "block" ? AxisKind::Block : AxisKind::Grid;
    if (name == "dtype" || name == "size")
        return name == "dtype" ? AxisKind::DType : AxisKind::Size;
    return std::any_of(setup.arguments.begin(), setup.arguments.end(), named) ? AxisKind::Argument : AxisKind::Constant;
}

Setup sweeping::withValues(Setup setup, const std::map<std::string, std::string>& values)
{
    const std::vector<Argument> before = setup.arguments;
    // Arguments come first, so that "dtype" and "size" also reach an array that an axis has replaced.
    for (const auto& [name, value] : values) {
        if (axisKind(name, setup) == AxisKind::Argument)
            changeArgument(setup, name, value);
    }
    for (const auto& [name, value] : values) {
        const AxisKind kind = axisKind(name, setup);
        if (kind == AxisKind::Block || kind == AxisKind::Grid) {
            const auto member = kind == AxisKind::Block ? &Geometry::block : &Geometry::grid;
            setup.geometry.*member = geometryText(value);
            for (Step& step : setup.steps)
                step.geometry.*member = geometryText(value);
        } else if (kind == AxisKind::DType) {
            changeDType(setup, value);
        } else if (kind == AxisKind::Size) {
            changeSize(setup, value);
        } else if (kind == AxisKind::Constant) {
            setup.defines[name] = value;
        }
    }
    // Expected files belong to other inputs, whereas an expression follows them.
    if (setup.arguments != before)
        std::erase_if(setup.expectations, [](const Expectation& each) { return each.expression.empty(); });
    return setup;
}

SweepAxis parseSweepAxis(std::string_view text)
{
    const std::size_t equals = text.find('=');
    SweepAxis axis{std::string(data::trim(text.substr(0, equals)))};
    if (equals != std::string_view::npos) {
        for (const std::string_view value : data::splitAtCommas(text.substr(equals + 1)))
            axis.values.emplace_back(value);
    }
    if (axis.name.empty() || axis.values.empty() || std::count(axis.values.begin(), axis.values.end(), "") > 0)
        refuseSweep(fmt::format("'{}' is not a sweep's axis", data::excerpt(text)),
                    "write a name and its values, as in TILE=8,16,32");
    return axis;
}

bool SweepPoint::ok() const
{
    return record && (record->summary.correctness == Correctness::Unchecked ||
                      record->summary.correctness == Correctness::Correct);
}

Sweep planSweep(const SourceFile& source, const Setup& setup, std::vector<SweepAxis> axes)
{
    checkAxes(source, setup, axes);
    Sweep sweep{.source = source, .points = {{}}};
    for (const SweepAxis& axis : axes) {
        sweep.name += (sweep.name.empty() ? "" : " × ") + axis.name;
        std::vector<SweepPoint> product;
        for (const SweepPoint& point : sweep.points) {
            for (const std::string& value : axis.values)
                product.emplace_back(point).values[axis.name] = value;
        }
        sweep.points = std::move(product);
    }
    std::map<std::vector<std::string>, int> problems;
    for (SweepPoint& point : sweep.points) {
        point.setup = sweeping::withValues(setup, point.values);
        std::vector<std::string> inputs;
        for (const Argument& argument : point.setup.arguments)
            inputs.push_back(data::formatArgument(argument));
        point.problem = problems.try_emplace(std::move(inputs), static_cast<int>(problems.size())).first->second;
    }
    sweep.axes = std::move(axes);
    return sweep;
}

std::optional<int> bestPoint(const Sweep& sweep, std::optional<int> problem)
{
    std::optional<int> best;
    const auto rank = [&](int index) {
        return std::pair(-sweep.points[index].problem, sweep.points[index].record->summary.median);
    };
    for (int index = 0; index < std::ssize(sweep.points); ++index) {
        const SweepPoint& point = sweep.points[index];
        if (point.ok() && point.problem == problem.value_or(point.problem) && (!best || rank(index) < rank(*best)))
            best = index;
    }
    return best;
}

std::vector<int> pointsTiedWith(const Sweep& sweep, int best)
{
    const auto beats = [](const RunSummary& winner, const RunSummary& other) {
        const TimingComparison timing = compareTimings(other, winner);
        if (timing.outcome != TimingComparison::Outcome::Faster || !winner.simulated)
            return timing.outcome == TimingComparison::Outcome::Faster;
        // Whatever else the machine does slows the simulator for whole points at a time, which no spread of samples
        // shows. So the other's very best time must be well behind.
        constexpr std::int64_t kEnoughSamples = 5;
        constexpr double kLongestStallMs = 100;
        const bool fewSamples = std::min(winner.samples, other.samples) < kEnoughSamples;
        return other.min > 2 * winner.median + (fewSamples ? kLongestStallMs : 0);
    };
    const SweepPoint& leader = sweep.points[best];
    std::vector<int> tied;
    for (int index = 0; index < std::ssize(sweep.points) && leader.record; ++index) {
        const SweepPoint& point = sweep.points[index];
        if (index != best && point.record && point.ok() && point.problem == leader.problem &&
            !beats(leader.record->summary, point.record->summary))
            tied.push_back(index);
    }
    return tied;
}

std::vector<std::string> pointStandings(const Sweep& sweep)
{
    std::vector<std::string> standings(sweep.points.size());
    std::set<int> problems;
    for (const SweepPoint& point : sweep.points) {
        const std::optional<int> best =
            problems.insert(point.problem).second ? bestPoint(sweep, point.problem) : std::nullopt;
        if (!best)
            continue;
        const std::vector<int> tied = pointsTiedWith(sweep, *best);
        standings[*best] = tied.empty() ? "fastest" : "no clear difference";
        for (const int index : tied)
            standings[index] = standings[*best];
    }
    return standings;
}
} // namespace ks::api
