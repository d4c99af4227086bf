#include "core/passes/nest/describe.h"

#include "core/passes/nest/sharing.h"
#include "core/passes/nest/tiles.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::passes::nest {
namespace {
std::string quoted(const Nest& nest, int variable)
{
    return "'" + nest.function.variables[variable].name + "'";
}

std::string listed(const std::set<std::string>& items)
{
    std::string text;
    for (const std::string& item : items)
        text += (text.empty() ? "" : item == *items.rbegin() ? " and " : ", ") + item;
    return text;
}

std::string describeTeam(const Nest& nest, const Schedule& schedule)
{
    const int threads = schedule.along(kLoopsAxis).threads;
    if (schedule.gather)
        return nest.privateArrays.empty()
                   ? fmt::format("{} threads combine their atomic updates, and then make one.", threads)
                   : fmt::format("Each block updates its own copy of {} in shared memory, and passes it on at its end.",
                                 quoted(nest, nest.privateArrays.begin()->first));
    std::set<std::string> lines;
    std::set<std::string> totals;
    std::set<std::string> scans;
    for (const SharedLoop& loop : findSharing(nest, schedule.regroup).loops) {
        lines.insert(std::to_string(loop.span.line));
        for (const Accumulator& total : loop.totals)
            totals.insert(quoted(nest, total.variable));
        for (const Accumulator& scan : loop.scans)
            scans.insert(quoted(nest, scan.variable));
    }
    return fmt::format("{} threads share the {} {}{}{}.", threads, lines.size() > 1 ? "loops on lines" : "loop on line",
                       listed(lines), totals.empty() ? "" : ", and combine " + listed(totals),
                       scans.empty() ? "" : ", with a parallel scan for " + listed(scans));
}

std::string describePoints(const Nest& nest, const Schedule& schedule)
{
    std::vector<std::string> shares;
    for (const AxisSchedule& axis : schedule.axes) {
        if (axis.name != kLoopsAxis && axis.perThread() > 1)
            shares.push_back(fmt::format("{} along '{}'", axis.perThread(), axis.name));
    }
    if (nest.blockwise)
        return fmt::format("Each block does the work of {} ({}), and shares what they have in common.",
                           schedule.points(), fmt::join(shares, ", "));
    return fmt::format("Each thread does the work of {} ({}), with shared and wider loads where they lie side by side.",
                       schedule.points(), fmt::join(shares, ", "));
}
} // namespace

std::vector<ScheduleStep> describeMapping(const Nest& nest, const Schedule& schedule)
{
    std::vector<ScheduleStep> steps;
    const AxisSchedule team = schedule.along(kLoopsAxis);
    Schedule sofar{.axes = schedule.axes, .gather = schedule.gather, .regroup = schedule.regroup};
    for (AxisSchedule& axis : sofar.axes)
        axis = {axis.name, axis.threads};
    const auto first = std::ranges::find_if(schedule.axes, [](const AxisSchedule& axis) { return axis.threads > 1; });
    std::string text = "Shapes and integer arguments become constants";
    if (nest.promoted)
        text += ", an element that a loop updates stays in a register";
    if (nest.forwardedTiles)
        text += ", the kernel's own tiles give way to plain loads";
    if (first != schedule.axes.end() && first->name != kLoopsAxis)
        text +=
            fmt::format(", and neighbouring threads run along '{}' in blocks of {}", first->name, schedule.threads());
    text += team.threads > 1 || schedule.gather ? ". " + describeTeam(nest, schedule) : ".";
    if (schedule.gather && schedule.split > 1)
        sofar.split = schedule.split;
    steps.push_back({text, sofar});
    if (sofar.split != schedule.split) {
        sofar.split = schedule.split;
        steps.push_back(
            {fmt::format("{} blocks share each loop, and a later launch joins their parts.", schedule.split), sofar});
    }
    if (team.perThread() > 1) {
        *std::ranges::find(sofar.axes, kLoopsAxis, &AxisSchedule::name) = team;
        steps.push_back(
            {fmt::format("Each thread takes {} rounds at a time, so that their loads overlap.", team.perThread()),
             sofar});
    }
    sofar.axes = schedule.axes;
    if (schedule.points() > 1)
        steps.push_back({describePoints(nest, schedule), sofar});
    sofar.tile = schedule.tile;
    if (schedule.tile > 0) {
        const auto axis = std::ranges::find(nest.axes, schedule.axes[0].name, &Axis::name);
        const Tiling tiling = findTiling(nest, axis == nest.axes.end() ? -1 : axis->variable);
        std::set<std::string> names;
        for (const TiledOperand& operand : tiling.operands)
            names.insert(quoted(nest, operand.array));
        steps.push_back(
            {fmt::format("The block loads tiles of {} into shared memory{}.", listed(names),
                         tiling.loop ? fmt::format(", for {} rounds of the loop on line {} at a time", schedule.tile,
                                                   nest.function.body[*tiling.loop].span.line)
                                     : ", in the order of memory"),
             sofar});
    }
    return steps;
}

void describeOptions(const Schedule& schedule, std::vector<ScheduleStep>& steps)
{
    Schedule sofar = steps.empty() ? Schedule() : steps.back().schedule;
    sofar.float32 = schedule.float32;
    if (schedule.float32)
        steps.push_back({"Arithmetic that only Python's numbers made float64 is done in float32.", sofar});
    sofar.fastMath = schedule.fastMath;
    if (schedule.fastMath)
        steps.push_back({"Division, roots and functions such as exp use the card's fast approximations.", sofar});
    sofar.maxRegisters = schedule.maxRegisters;
    if (schedule.maxRegisters > 0)
        steps.push_back(
            {fmt::format("Each thread has at most {} registers, so that more threads fit.", schedule.maxRegisters),
             sofar});
}
} // namespace ks::passes::nest
