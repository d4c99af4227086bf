#include "core/passes/nest/optimise.h"

#include "core/passes/nest/describe.h"
#include "core/passes/nest/search.h"

#include <algorithm>
#include <cmath>

namespace ks::passes::nest {
namespace {
/// A way of laying out the work is not worth timing if the model thinks it this much slower than the best.
constexpr double kHopelessRatio = 4;

void note(ScheduleReport& report, const Obstacle& obstacle)
{
    if (std::ranges::none_of(report.obstacles,
                             [&](const Obstacle& other) { return other.span.line == obstacle.span.line; }))
        report.obstacles.push_back(obstacle);
}

bool hasAtomics(const ir::Module& module)
{
    bool found = false;
    for (const ir::Function& function : module.functions)
        ir::forEachExpr(function.body, [&found](const Expr& expr) { found = found || expr.op == Op::Atomic; });
    return found;
}

std::vector<std::vector<Ranked>> familiesOf(const ir::Module& module, const Call& call, Schedule base,
                                            ScheduleReport& report)
{
    const Nest nest = makeNest(module, call, base.gather);
    if (nest.gathersFloats && !base.regroup)
        throw Refusal(
            {"combining the atomic sums would round them differently, which this level forbids", nest.function.span});
    const Sharing sharing = findSharing(nest, base.regroup);
    report.longestSum = std::max(report.longestSum, sharing.longestSum);
    if (nest.solitary)
        note(report, *nest.solitary);
    for (const Obstacle& obstacle : sharing.obstacles)
        note(report, obstacle);
    const Work work = measureWork(nest, sharing);
    if (!base.axes.empty())
        return {neighboursOf(work, base)};
    base.regroup =
        sharing.longestSum > 0 || nest.gathersFloats || (base.regroup && nest.blockwise && hasAtomics(module));
    return searchSchedules(work, base);
}
} // namespace

Scheduled applySchedule(const ir::Module& module, const Call& call, const Schedule& schedule, int firstScratch,
                        ScheduleReport& report)
{
    const Nest nest = makeNest(module, call, schedule.gather);
    Scheduled scheduled = apply(nest, schedule, firstScratch);
    report.steps = describeMapping(nest, schedule);
    return scheduled;
}

void surveySchedules(const ir::Module& module, const Call& call, const Schedule& base, ScheduleReport& report)
{
    std::vector<std::vector<Ranked>> families;
    for (const bool gather : {false, true}) {
        if (base.axes.empty() ? gather && (!hasAtomics(module) || families.empty()) : gather != base.gather)
            continue;
        Schedule options = base;
        options.gather = gather;
        try {
            std::ranges::move(familiesOf(module, call, options, report), std::back_inserter(families));
        } catch (const Refusal& refusal) {
            note(report, refusal.obstacle);
        }
    }
    // The model is rough, so the best of each family comes before the lesser members of the best family.
    std::vector<Ranked> all;
    double least = HUGE_VAL;
    for (const std::vector<Ranked>& family : families) {
        for (std::size_t place = 0; place < family.size(); ++place) {
            least = std::min(least, family[place].cycles);
            all.push_back({family[place].schedule, family[place].cycles * (1 + 0.12 * static_cast<double>(place))});
        }
    }
    std::ranges::stable_sort(all, {}, &Ranked::cycles);
    for (Ranked& each : all) {
        if (each.cycles <= kHopelessRatio * least || !base.axes.empty())
            report.candidates.push_back(std::move(each.schedule));
    }
}
} // namespace ks::passes::nest
