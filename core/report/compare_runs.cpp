#include "core/report/run_facts.h"
#include "core/report/runs.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace ks::report {
namespace {
/// The relative change that this run's measurement could show by chance. Clocks drift between two profiles by more
/// than the spread inside either, and a handful of samples says little about the spread at all.
double chanceVariation(const RunSummary& run)
{
    constexpr std::int64_t kEnoughSamples = 5;
    const double least = run.simulated || run.samples < kEnoughSamples ? 0.1 : 0.005;
    // A few outliers swell the deviation but hardly move a median of many samples, and must not hide a regression.
    const double medianError = 4 * run.noise / std::sqrt(static_cast<double>(run.samples));
    return std::fmax(std::fmin(run.noise, std::fmax(medianError, 0.05)), least);
}

const char* whyIncomparable(const RunSummary& baseline, const RunSummary& candidate)
{
    const auto timed = [](const RunSummary& run) { return run.median > 0 && std::isfinite(run.median); };
    if (baseline.correctness == Correctness::Failed || candidate.correctness == Correctness::Failed)
        return "not comparable: a run failed";
    if (baseline.simulated != candidate.simulated)
        return "not comparable: the simulator's time is not a GPU's";
    return timed(baseline) && timed(candidate) ? nullptr : "not comparable: a run has no time";
}

std::vector<RunDifference> differingFacts(const RunRecord& baseline, const RunRecord& candidate)
{
    constexpr const char* kAbsent = "none";
    std::vector<RunDifference> rows;
    std::map<std::string, std::size_t> rowOf;
    for (const auto& [what, value] : runFacts(baseline)) {
        rowOf[what] = rows.size();
        rows.push_back({what, value, kAbsent});
    }
    for (const auto& [what, value] : runFacts(candidate)) {
        if (const auto row = rowOf.find(what); row != rowOf.end())
            rows[row->second].candidate = value;
        else
            rows.push_back({what, kAbsent, value});
    }
    std::erase_if(rows, [](const RunDifference& row) { return row.baseline == row.candidate; });
    return rows;
}
} // namespace

TimingComparison compareTimings(const RunSummary& baseline, const RunSummary& candidate)
{
    using Outcome = TimingComparison::Outcome;
    if (const char* reason = whyIncomparable(baseline, candidate))
        return {.text = reason};
    TimingComparison result{.speedup = baseline.median / candidate.median,
                            .threshold = std::hypot(chanceVariation(baseline), chanceVariation(candidate))};
    const double ratio = std::max(result.speedup, 1 / result.speedup);
    if (ratio - 1 <= result.threshold) {
        result.outcome = Outcome::NoDifference;
        result.text = fmt::format("no difference (within {:.1f} %)", 100 * result.threshold);
    } else {
        result.outcome = result.speedup > 1 ? Outcome::Faster : Outcome::Slower;
        result.text = fmt::format("{:.2f}× {}", ratio, result.speedup > 1 ? "faster" : "slower");
    }
    if (baseline.simulated)
        result.text += " on the simulator";
    else if (baseline.device != candidate.device)
        result.text += ", on a different card";
    if (candidate.correctness == Correctness::Wrong)
        result.text += ", with wrong output";
    return result;
}

bool isRegression(const TimingComparison& comparison, double maxSlowdown)
{
    return comparison.outcome == TimingComparison::Outcome::Slower && 1 / comparison.speedup > 1 + maxSlowdown;
}

RunComparison compareRuns(const RunRecord& baseline, const RunRecord& candidate)
{
    return {.timing = compareTimings(baseline.summary, candidate.summary),
            .differences = differingFacts(baseline, candidate),
            .sourceDiff = diffLines(baseline.source.text, candidate.source.text),
            .cudaDiff = diffLines(baseline.cuda, candidate.cuda)};
}
} // namespace ks::report
