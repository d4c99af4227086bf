#include "core/passes/nest/search.h"

#include "core/passes/nest/placement.h"

#include <algorithm>
#include <cmath>

namespace ks::passes::nest {
namespace {
constexpr int kUsualThreads = 256;
constexpr int kLongestRun = 16;
constexpr int kMostGroups = 8;
constexpr int kMostSteps = 40;
constexpr std::size_t kKeptOfEach = 12;

/// The smallest step that any access takes along the axis.
std::int64_t leastStride(const Work& work, std::size_t axis)
{
    std::int64_t least = INT64_MAX;
    for (const Stretch& stretch : work.stretches) {
        for (const Stream& stream : stretch.streams)
            least = stream.strides[axis] == 0 ? least : std::min(least, stream.strides[axis]);
    }
    return least;
}

std::int64_t extentOf(const Work& work, const std::string& name)
{
    const auto axis = std::ranges::find(work.axes, name, &Axis::name);
    if (axis != work.axes.end())
        return axis->points.count();
    std::int64_t longest = 1;
    for (const Stretch& stretch : work.stretches)
        longest = std::max(longest, stretch.rounds.count());
    return longest;
}

/// Where no access can be wide, a run of a loop's rounds only spreads those of a warp, unless it shortens a scan.
bool runsPay(const Work& work)
{
    return std::ranges::any_of(work.stretches, [](const Stretch& stretch) {
        return stretch.scans > 0 ||
               std::ranges::any_of(stretch.streams, [](const Stream& stream) { return stream.widest > stream.bytes; });
    });
}

struct Knob {
    int* value = nullptr;
    int least = 1;
    std::int64_t most = 1;
};

std::vector<Knob> knobsOf(const Work& work, Schedule& schedule)
{
    std::vector<Knob> knobs;
    const bool shares = schedule.along(kLoopsAxis).threads > 1;
    for (AxisSchedule& axis : schedule.axes) {
        const std::int64_t extent = extentOf(work, axis.name);
        const bool isLoop = axis.name == kLoopsAxis;
        if (!isLoop || shares)
            knobs.push_back({&axis.threads, isLoop ? 2 : 1, powerOfTwoFor(extent, 1024)});
        knobs.push_back({&axis.run, 1, isLoop && !runsPay(work) ? 1 : std::min<std::int64_t>(extent, kLongestRun)});
        knobs.push_back({&axis.groups, 1, work.blockThreads > 0 ? 1 : kMostGroups});
    }
    if (shares && work.splits)
        knobs.push_back({&schedule.split, 1, 8192});
    if (schedule.tile > 1)
        knobs.push_back({&schedule.tile, 4, 256});
    return knobs;
}

Schedule startingPoint(const Work& work, Schedule schedule, const std::vector<std::string>& order, bool shares)
{
    // The descent would not find these runs by itself: three colours or coordinates whole, and wide loads in a long
    // loop.
    for (const std::string& name : order) {
        const std::int64_t extent = extentOf(work, name);
        const bool isLongLoop = name == kLoopsAxis && shares && extent >= 1024 && runsPay(work);
        schedule.axes.push_back({.name = name, .run = extent == 3 ? 3 : isLongLoop ? 4 : 1});
    }
    // The first two axes start with a fair share, and any of them may then take the threads that are left.
    for (const int most : {order.size() > 1 && (schedule.tile > 0 || shares) ? 16 : kWarp, kUsualThreads}) {
        for (AxisSchedule& axis : schedule.axes) {
            if (work.blockThreads > 0 || axis.run == 3 || (axis.name == kLoopsAxis && !shares))
                continue;
            const int room = std::min(kUsualThreads * axis.threads / schedule.threads(), most);
            axis.threads = std::max(powerOfTwoFor(extentOf(work, axis.name), room), axis.name == kLoopsAxis ? 2 : 1);
        }
    }
    return schedule;
}

std::vector<Ranked> descend(const Work& work, const Schedule& start)
{
    std::vector<Ranked> seen;
    if (const std::optional<double> cycles = estimateCycles(work, start))
        seen.push_back({start, *cycles});
    Ranked best = seen.empty() ? Ranked{start, HUGE_VAL} : seen[0];
    for (int step = 0; step < kMostSteps; ++step) {
        std::vector<Ranked> near = neighboursOf(work, best.schedule);
        near.resize(std::min(near.size(), kKeptOfEach));
        for (const Ranked& each : near) {
            if (std::ranges::count(seen, each.schedule, &Ranked::schedule) == 0)
                seen.push_back(each);
        }
        if (near.empty() || near[0].cycles >= best.cycles * 0.999)
            break;
        best = near[0];
    }
    std::ranges::stable_sort(seen, {}, &Ranked::cycles);
    seen.resize(std::min(seen.size(), kKeptOfEach));
    return seen;
}
} // namespace

std::vector<Ranked> neighboursOf(const Work& work, const Schedule& schedule)
{
    std::vector<Ranked> found;
    Schedule next = schedule;
    const auto consider = [&] {
        if (const std::optional<double> cycles = estimateCycles(work, next))
            found.push_back({next, *cycles});
    };
    const auto turn = [](const Knob& knob, std::int64_t value, const auto& then) {
        if (value < knob.least || value > knob.most || value == *knob.value)
            return;
        const int before = std::exchange(*knob.value, static_cast<int>(value));
        then();
        *knob.value = before;
    };
    const std::vector<Knob> knobs = knobsOf(work, next);
    for (const Knob& knob : knobs) {
        turn(knob, *knob.value / 2, consider);
        turn(knob, std::int64_t{*knob.value} * 4, consider);
        turn(knob, std::int64_t{*knob.value} * 2, [&] {
            consider();
            for (const Knob& other : knobs) {
                if (&other != &knob)
                    turn(other, *other.value / 2, consider);
            }
        });
    }
    // A short axis, such as the three colours of a pixel, may go whole to one thread or to one block.
    for (AxisSchedule& axis : next.axes) {
        const AxisSchedule before = axis;
        const std::int64_t extent = extentOf(work, axis.name);
        if (axis.name == kLoopsAxis || extent > kUsualThreads)
            continue;
        const auto whole = static_cast<int>(extent);
        for (const AxisSchedule& share : {AxisSchedule{axis.name, 1, whole},
                                          AxisSchedule{axis.name, (whole + axis.run - 1) / axis.run, axis.run}}) {
            axis = share;
            if (share != before && share.run <= kLongestRun)
                consider();
        }
        axis = before;
    }
    std::ranges::stable_sort(found, {}, &Ranked::cycles);
    return found;
}

std::vector<std::vector<Ranked>> searchSchedules(const Work& work, const Schedule& base)
{
    std::vector<std::pair<std::int64_t, std::string>> byStride;
    byStride.reserve(work.axes.size());
    for (std::size_t i = 0; i < work.axes.size(); ++i)
        byStride.emplace_back(leastStride(work, i), work.axes[i].name);
    std::ranges::stable_sort(byStride, {}, [](const auto& axis) { return axis.first; });
    const auto any = [&work](bool Stretch::*quality) { return std::ranges::any_of(work.stretches, quality); };
    const bool tilesLoop = any(&Stretch::tiled) && !work.stretches.back().tiled;
    const std::string loops(kLoopsAxis);

    std::vector<std::vector<Ranked>> families;
    const auto explore = [&](const std::vector<std::string>& order, int tile, bool shares) {
        Schedule options = base;
        options.tile = tile;
        options.regroup = base.regroup && (shares || work.blockThreads > 0);
        if (std::vector<Ranked> family = descend(work, startingPoint(work, options, order, shares)); !family.empty())
            families.push_back(std::move(family));
    };
    for (std::size_t first = 0; first < std::min<std::size_t>(byStride.size(), 2); ++first) {
        std::vector<std::string> order{byStride[first].second};
        for (const auto& [stride, name] : byStride) {
            if (name != order[0])
                order.push_back(name);
        }
        const auto withLoops = [&](std::ptrdiff_t position) {
            std::vector<std::string> longer = order;
            longer.insert(longer.begin() + position, loops);
            return longer;
        };
        if (!work.gathered) {
            explore(any(&Stretch::unrolls) && work.blockThreads == 0 ? withLoops(std::ssize(order)) : order, 0, false);
            if (any(&Stretch::tiled) && !work.solitary && work.blockThreads == 0)
                explore(order, tilesLoop ? 8 : 1, false);
        }
        if (any(&Stretch::shared) && first == 0)
            explore(withLoops(0), 0, true);
        if (any(&Stretch::shared) && extentOf(work, order[0]) > 1)
            explore(withLoops(1), 0, true);
    }
    return families;
}
} // namespace ks::passes::nest
