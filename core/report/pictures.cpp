#include "core/report/pictures.h"

#include "core/data/elements.h"
#include "core/report/runs.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace ks::report {
namespace {
constexpr std::size_t kMostBars = 7;

double largerShare(const ShareBar& bar)
{
    return std::max(bar.share, bar.before.value_or(0));
}

/// Keeps their order.
std::vector<ShareBar> keepLargest(std::vector<ShareBar> bars)
{
    std::erase_if(bars, [](const ShareBar& bar) { return !(largerShare(bar) >= 0.01); });
    while (bars.size() > kMostBars)
        bars.erase(std::ranges::min_element(bars, {}, largerShare));
    return bars;
}

/// A session can hold any number, so this keeps the conversion defined.
std::string trafficText(double bytes)
{
    return data::formatBytes(bytes > 0 ? std::llround(std::min(bytes, 1e18)) : 0);
}

std::string changeText(const std::string& now, const std::optional<std::string>& before)
{
    return before && *before != now ? *before + " → " + now : now;
}

std::string shareText(double share, std::optional<double> before)
{
    const auto number = [](double value) { return fmt::format("{:.0f}", 100 * value); };
    return changeText(number(share), before ? std::optional(number(*before)) : std::nullopt) + " %";
}

const LineTime* lineAt(const Usage* usage, int line)
{
    if (usage == nullptr)
        return nullptr;
    const auto found = std::ranges::find(usage->lines, line, &LineTime::line);
    return found != usage->lines.end() ? &*found : nullptr;
}
} // namespace

std::string ShareBar::text() const
{
    return shareText(share, before);
}

std::vector<ShareBar> unitBars(const Usage& usage, const Usage* baseline)
{
    std::vector<ShareBar> bars;
    for (const UnitName& unit : kUnits) {
        const ShareBar bar{unit.title, usage.units.*unit.share,
                           baseline != nullptr ? std::optional(baseline->units.*unit.share) : std::nullopt};
        if (largerShare(bar) >= 0.03 || bars.size() < 3)
            bars.push_back(bar);
    }
    return bars;
}

std::vector<ShareBar> stallBars(const Usage& usage, const Usage* baseline)
{
    const bool compares = baseline != nullptr && !baseline->stalls.empty();
    std::vector<ShareBar> bars;
    for (const auto& [title, share] : rankedStalls(usage))
        bars.push_back({title, share, compares ? std::optional(0.0) : std::nullopt});
    for (const auto& [title, share] : rankedStalls(compares && !bars.empty() ? *baseline : Usage())) {
        const auto same = std::ranges::find(bars, title, &ShareBar::label);
        (same != bars.end() ? *same : bars.emplace_back(ShareBar{title})).before = share;
    }
    return keepLargest(std::move(bars));
}

std::vector<ShareBar> lineBars(const Usage& usage, const std::string& source, const Usage* baseline,
                               const std::string& baselineSource)
{
    std::vector<ShareBar> bars;
    for (const DiffLine& line : diffLines(baseline != nullptr ? baselineSource : source, source)) {
        const LineTime* now = lineAt(&usage, line.rightLine);
        const LineTime* before = lineAt(baseline, line.leftLine);
        if (now == nullptr && before == nullptr)
            continue;
        const std::string code = line.text.substr(std::min(line.text.find_first_not_of(" \t"), line.text.size()));
        bars.push_back({fmt::format("{}  {}", line.rightLine > 0 ? std::to_string(line.rightLine) : "gone", code),
                        now != nullptr ? now->share : 0,
                        baseline != nullptr ? std::optional(before != nullptr ? before->share : 0) : std::nullopt,
                        now != nullptr && !now->stall.empty() ? stallTitle(now->stall) : ""});
    }
    std::ranges::stable_sort(bars, std::greater(), largerShare);
    return keepLargest(std::move(bars));
}

std::vector<MemoryStage> memoryStages(const Usage& usage, const Usage* baseline)
{
    const Traffic& now = usage.traffic;
    const Traffic& before = (baseline != nullptr ? *baseline : usage).traffic;
    double most = 1;
    for (const Flow& flow : {now.l1, now.l2, now.memory})
        most = std::max({most, flow.read, flow.written});
    const auto stage = [&](const char* name, std::string note, double busy, Flow Traffic::*flow) {
        const auto text = [&](double Flow::*side) {
            return changeText(trafficText(now.*flow.*side), trafficText(before.*flow.*side));
        };
        return MemoryStage{name,
                           std::move(note),
                           busy,
                           text(&Flow::read),
                           text(&Flow::written),
                           (now.*flow).read / most,
                           (now.*flow).written / most};
    };
    // Even a kernel with no shared arrays makes a pass or two for each warp.
    const bool shares = std::max(usage.units.shared, baseline != nullptr ? baseline->units.shared : 0) >= 0.08;
    return {
        {"Threads",
         shareText(usage.occupancy, baseline != nullptr ? std::optional(baseline->occupancy) : std::nullopt) +
             " occupancy",
         usage.occupancy},
        stage("L1",
              shareText(now.l1HitRate, before.l1HitRate) + " hits" +
                  (shares ? ", " + trafficText(now.sharedBytes) + " shared" : ""),
              usage.units.l1, &Traffic::l1),
        stage("L2", shareText(now.l2HitRate, before.l2HitRate) + " hits", usage.units.l2, &Traffic::l2),
        stage("Device memory",
              usage.milliseconds > 0 ? fmt::format("{:.0f} GB/s", now.memory.total() / usage.milliseconds / 1e6) : "",
              usage.units.memory, &Traffic::memory)};
}
} // namespace ks::report
