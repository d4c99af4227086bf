#include "ui/profile/charts.h"

#include <algorithm>
#include <cmath>

namespace ks::ui {
std::pair<double, QString> timeUnitFor(double milliseconds)
{
    return milliseconds < 1 ? std::pair(1e3, "µs") : std::pair(1.0, "ms");
}

ChartContents distributionChart(const std::vector<NamedSamples>& runs)
{
    std::vector<double> all;
    for (const NamedSamples& run : runs)
        all.insert(all.end(), run.milliseconds.begin(), run.milliseconds.end());
    if (all.empty())
        return {};
    // A few interrupted samples would squeeze all the others into one bin.
    double fence = 0;
    for (NamedSamples run : runs) {
        std::sort(run.milliseconds.begin(), run.milliseconds.end());
        const std::vector<double>& sorted = run.milliseconds;
        if (const std::size_t count = sorted.size(); count > 0)
            fence = std::max({fence, sorted[count * 3 / 4] + 10 * (sorted[count * 3 / 4] - sorted[count / 4]),
                              sorted[count / 2] * 1.05});
    }
    const std::size_t beyond = std::erase_if(all, [fence](double sample) { return sample > fence; });
    const auto [shortest, longest] = std::minmax_element(all.begin(), all.end());
    const double room = std::max((*longest - *shortest) / 20, *longest / 200 + 1e-9);
    const double least = std::max(0.0, *shortest - room);
    const double most = *longest + room;
    const int bins = runs.size() > 1 ? 60 : std::clamp(static_cast<int>(3 * std::sqrt(all.size())), 12, 48);
    const auto [scale, unit] = timeUnitFor(most);
    ChartContents contents{
        {.title = "Time, " + unit + (beyond > 0 ? QString(" (%1 slower, not shown)").arg(beyond) : "")},
        {.title = "Samples", .fromZero = true, .whole = true}};
    for (const NamedSamples& run : runs) {
        std::vector<std::int64_t> counts(bins);
        for (const double sample : run.milliseconds)
            counts[std::clamp(static_cast<int>((std::min(sample, most) - least) / (most - least) * bins), 0,
                              bins - 1)] += sample <= fence ? 1 : 0;
        contents.series.push_back({ChartSeries::Kind::Area, run.name,
                                   histogramOutline(counts, least * scale, most * scale),
                                   static_cast<int>(contents.series.size())});
    }
    return contents;
}

ChartContents rooflineChart(const api::Roofline& roofline, const api::Roofline& baseline)
{
    constexpr double giga = 1e9;
    const double bandwidth = roofline.ceilings.bytesPerSecond / giga;
    const double peak =
        (roofline.peakFlopsPerSecond > 0 ? roofline.peakFlopsPerSecond : roofline.ceilings.flops32PerSecond) / giga;
    const double ridge = peak / bandwidth;
    const double left = std::min(0.1, roofline.intensity > 0 ? roofline.intensity / 3 : 1);
    const double right = std::max(ridge * 10, roofline.intensity * 3);
    ChartContents contents{{.title = "FLOP per byte", .logarithmic = true},
                           {.title = "GFLOP/s", .logarithmic = true},
                           {{.points = {{left, left * bandwidth}, {ridge, peak}, {right, peak}}}}};
    for (const api::Roofline* run : {&roofline, &baseline}) {
        if (run->intensity > 0 && run->flopsPerSecond > 0)
            contents.series.push_back({.kind = ChartSeries::Kind::Points,
                                       .name = run == &baseline ? "before" : "",
                                       .points = {{run->intensity, run->flopsPerSecond / giga}},
                                       .colour = run == &baseline ? 4 : 1});
    }
    return contents;
}

QString phaseTitle(Phase phase)
{
    static constexpr std::array titles{"Translate", "Compile", "Allocate", "Copy in", "Kernel", "Copy out"};
    return titles.at(static_cast<std::size_t>(phase));
}

Timeline timelineOf(const RunReport& report)
{
    static constexpr std::array colours{3, 5, 4, 1, 0, 2};
    Timeline timeline{.openFrom = std::numeric_limits<double>::infinity()};
    std::map<Phase, std::map<int, std::vector<Timeline::Bar>>> phases;
    for (const TimelineEvent& event : report.timeline) {
        phases[event.phase][event.stream].push_back({event.start, event.end, static_cast<int>(timeline.labels.size())});
        timeline.labels << QString::fromStdString(event.label);
        if (event.phase >= Phase::CopyIn) {
            timeline.openFrom = std::min(timeline.openFrom, event.start);
            timeline.openTo = std::max(timeline.openTo, event.end);
        }
    }
    for (auto& [phase, streams] : phases) {
        for (auto& [stream, bars] : streams)
            timeline.lanes.push_back(
                {phaseTitle(phase) + (streams.size() > 1 ? QString(", stream %1").arg(stream) : ""),
                 colours.at(static_cast<std::size_t>(phase)), std::move(bars)});
    }
    std::map<double, std::int64_t> changes;
    for (const Allocation& allocation : report.memory.allocations) {
        changes[allocation.start] += allocation.bytes;
        changes[allocation.end] -= allocation.bytes;
    }
    std::int64_t inUse = 0;
    for (const auto& [time, change] : changes)
        timeline.memory.emplace_back(time, inUse += change);
    return timeline;
}
} // namespace ks::ui
