#include "core/report/svg_charts.h"

#include "core/data/elements.h"
#include "core/data/text.h"
#include "core/report/run_facts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fmt/format.h>

namespace ks::report {
namespace {
constexpr double kChartWidth = 900;
constexpr double kPlotLeft = 190;
constexpr double kPlotWidth = 630;
constexpr double kChartRow = 24;

/// At most 26 characters, which is what fits left of the plot.
std::string chartLabel(std::string_view text)
{
    const std::string_view start = firstCharacters(text, 26);
    return std::string(start) + (start.size() < text.size() ? "…" : "");
}

class SvgCanvas {
public:
    struct Box {
        double x, y, width, height;
    };

    void box(const Box& box, std::string_view style, std::string_view tip, double opacity = 1)
    {
        m_body += fmt::format(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="2" )"
                              R"(fill-opacity="{:.2f}"><title>{}</title></rect>)",
                              style, box.x, box.y, std::fmax(box.width, 1), box.height, opacity, htmlText(tip));
    }
    /// `y` is the middle of the text.
    void text(double x, double y, std::string_view anchor, std::string_view text)
    {
        m_body +=
            fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y + 4, anchor, htmlText(text));
    }
    void rowLabel(double y, std::string_view label) { text(kPlotLeft - 8, y, "end", chartLabel(label)); }
    void path(std::string_view style, std::string_view commands)
    {
        m_body += fmt::format(R"(<path class="{}" d="{}"/>)", style, commands);
    }
    /// Grid lines down to `y`, with their times below.
    void timeAxis(double y, double from, double to)
    {
        for (int tick = 0; tick <= 4; ++tick) {
            const double x = kPlotLeft + kPlotWidth * tick / 4;
            path("grid", fmt::format("M{:.1f} 0V{:.1f}", x, y));
            text(x, y + 12, "middle", durationText(from + (to - from) * tick / 4));
        }
    }
    [[nodiscard]] std::string finish(double height, std::string_view description) const
    {
        return fmt::format(R"(<svg viewBox="0 0 {} {:.0f}" role="img" aria-label="{}">{}</svg>)", kChartWidth, height,
                           description, m_body);
    }

private:
    std::string m_body;
};

bool hasChartTime(const RunSummary& run)
{
    return run.correctness != Correctness::Failed && run.median > 0 && std::isfinite(run.median);
}

double slowestMedian(const std::vector<RunSummary>& runs)
{
    double slowest = 0;
    for (const RunSummary& run : runs)
        slowest = std::max(slowest, hasChartTime(run) ? run.median : 0);
    return slowest;
}

std::string chartTimeText(const RunSummary& run)
{
    return !hasChartTime(run) ? "failed"
                              : durationText(run.median) + (run.correctness == Correctness::Wrong ? " ✗" : "");
}

/// Adds `label` if it is new.
double placeAmong(std::vector<std::string>& labels, const std::string& label)
{
    const auto index = std::find(labels.begin(), labels.end(), label) - labels.begin();
    if (index == std::ssize(labels))
        labels.push_back(label);
    return static_cast<double>(index);
}

struct SweepGrid {
    struct Cell {
        double column, row;
        const RunSummary* run;
    };
    std::string axis;
    std::vector<std::string> columns;
    std::vector<std::string> rows;
    std::vector<Cell> cells; ///< By column; a point that ran twice has its later run.

    explicit SweepGrid(const std::vector<RunSummary>& runs)
    {
        std::map<std::pair<double, double>, const RunSummary*> latest;
        for (const RunSummary& run : runs) {
            if (run.sweepValues.empty())
                continue;
            RunSummary others{.sweepValues = run.sweepValues};
            const auto first = others.sweepValues.extract(others.sweepValues.begin());
            axis = first.key();
            latest[{placeAmong(columns, first.mapped()), placeAmong(rows, sweepPointText(others))}] = &run;
        }
        for (const auto& [place, run] : latest)
            cells.push_back({place.first, place.second, run});
    }
};
} // namespace

std::string htmlText(std::string_view text)
{
    std::string html;
    while (!text.empty()) {
        const std::size_t valid = validUtf8Length(text);
        for (const char c : text.substr(0, valid)) {
            if (std::string_view("&<>\"'").find(c) != std::string_view::npos)
                html += fmt::format("&#{};", int{c});
            else
                html += c == '\0' ? ' ' : c;
        }
        html += valid < text.size() ? "\uFFFD" : "";
        text.remove_prefix(std::min(valid + 1, text.size()));
    }
    return html;
}

std::string medianChart(const std::vector<RunSummary>& runs)
{
    const double slowest = slowestMedian(runs);
    if (slowest == 0)
        return {};
    SvgCanvas canvas;
    canvas.timeAxis(kChartRow * static_cast<double>(runs.size()), 0, slowest);
    double y = 0;
    for (const RunSummary& run : runs) {
        const double width = hasChartTime(run) ? kPlotWidth * run.median / slowest : 0;
        canvas.rowLabel(y + kChartRow / 2, runTitle(run));
        canvas.box({kPlotLeft, y + 3, width, kChartRow - 6}, run.correctness < Correctness::Wrong ? "bar" : "bad",
                   runTitle(run));
        canvas.text(kPlotLeft + width + 6, y + kChartRow / 2, "start", chartTimeText(run));
        y += kChartRow;
    }
    return canvas.finish(y + kChartRow, "Median time of each run");
}

std::string sweepChart(const std::vector<RunSummary>& runs)
{
    constexpr double kLineHeight = 180;
    const SweepGrid grid(runs);
    const double slowest = slowestMedian(runs);
    if (grid.cells.empty() || slowest == 0)
        return {};
    const double step = kPlotWidth / static_cast<double>(grid.columns.size());
    const bool roomy = step >= 56;
    const bool heatMap = grid.rows.size() > 1;
    const double bottom = heatMap ? kChartRow * static_cast<double>(grid.rows.size()) : kLineHeight + kChartRow;
    SvgCanvas canvas;
    std::string line;
    for (const auto& [column, row, run] : grid.cells) {
        const std::string tip = runTitle(*run) + ": " + chartTimeText(*run);
        const char* style = run->correctness < Correctness::Wrong ? "bar" : "bad";
        const double share = hasChartTime(*run) ? run->median / slowest : 0;
        const double x = kPlotLeft + step * (column + 0.5);
        const double y = heatMap ? kChartRow * (row + 0.5) : bottom - kLineHeight * share;
        if (heatMap)
            canvas.box({x - step / 2 + 1, y - kChartRow / 2 + 1, step - 2, kChartRow - 2}, style, tip,
                       0.08 + 0.62 * share);
        else
            canvas.box({x - 4, y - 4, 8, 8}, style, tip);
        if (roomy)
            canvas.text(x, heatMap ? y : y - 14, "middle", chartTimeText(*run));
        if (!heatMap && hasChartTime(*run))
            line += fmt::format("{}{:.1f} {:.1f}", line.empty() ? 'M' : 'L', x, y);
    }
    if (heatMap) {
        for (std::size_t row = 0; row < grid.rows.size(); ++row)
            canvas.rowLabel(kChartRow * (static_cast<double>(row) + 0.5), grid.rows[row]);
    } else {
        canvas.path("line", line);
        canvas.path("grid", fmt::format("M{0} {1}h{2}M{0} {3}h{2}", kPlotLeft, bottom, kPlotWidth, kChartRow));
        canvas.rowLabel(kChartRow, durationText(slowest));
        canvas.rowLabel(bottom - 4, "0");
    }
    const auto every = static_cast<std::size_t>(std::ceil(48 / step));
    for (std::size_t column = 0; column < grid.columns.size(); column += every)
        canvas.text(kPlotLeft + step * (static_cast<double>(column) + 0.5), bottom + 14, "middle",
                    grid.columns[column]);
    canvas.rowLabel(bottom + 14, grid.axis);
    return canvas.finish(bottom + 28, "Median time over the sweep");
}

std::string sampleChart(const KernelTiming& timing)
{
    constexpr int kBins = 48;
    constexpr double kHeight = 90;
    std::vector<double> samples = timing.samples;
    std::erase_if(samples, [](double sample) { return !std::isfinite(sample) || sample < 0; });
    if (samples.size() < 2)
        return {};
    std::sort(samples.begin(), samples.end());
    // A few outliers would squeeze the rest into one bin, so the last bin takes them.
    const double from = samples.front();
    const double to = std::max(samples[samples.size() * 99 / 100], from * 1.01 + 1e-9);
    std::array<int, kBins> counts{};
    for (const double sample : samples)
        ++counts.at(static_cast<std::size_t>(std::fmin((sample - from) / (to - from) * kBins, kBins - 1)));
    const int tallest = *std::max_element(counts.begin(), counts.end());
    SvgCanvas canvas;
    canvas.timeAxis(kHeight, from, to);
    canvas.rowLabel(kHeight / 2, fmt::format("{} samples", samples.size()));
    for (int bin = 0; bin < kBins; ++bin) {
        const double height = kHeight * counts.at(bin) / tallest;
        if (height > 0)
            canvas.box({kPlotLeft + kPlotWidth * bin / kBins, kHeight - height, kPlotWidth / kBins - 1, height}, "bar",
                       fmt::format("{} from {}", counts.at(bin), durationText(from + (to - from) * bin / kBins)));
    }
    return canvas.finish(kHeight + kChartRow, "Distribution of the samples");
}

std::string timelineChart(const RunReport& report)
{
    constexpr double kMemoryHeight = 44;
    std::map<std::pair<Phase, int>, std::vector<const TimelineEvent*>> lanes;
    const std::vector<MemoryLevel> levels = memoryLevels(report.memory);
    double end = levels.empty() ? 0 : levels.back().milliseconds;
    for (const TimelineEvent& event : report.timeline) {
        lanes[{event.phase, event.stream}].push_back(&event);
        end = std::fmax(end, event.end);
    }
    if (lanes.empty() || end <= 0)
        return {};
    const double scale = kPlotWidth / end;
    const double bottom = kChartRow * static_cast<double>(lanes.size()) + (levels.empty() ? 0 : kMemoryHeight + 8);
    SvgCanvas canvas;
    canvas.timeAxis(bottom, 0, end);
    double y = 0;
    for (const auto& [lane, events] : lanes) {
        canvas.rowLabel(y + kChartRow / 2, laneName(lane.first, lane.second));
        double busy = 0;
        for (const TimelineEvent* event : events) {
            const double length = event->end - event->start;
            busy += length;
            canvas.box({kPlotLeft + scale * event->start, y + 3, scale * length, kChartRow - 6},
                       fmt::format("phase{}", static_cast<int>(event->phase)),
                       event->label + " " + durationText(length));
        }
        canvas.text(kPlotLeft + kPlotWidth + 8, y + kChartRow / 2, "start", durationText(busy));
        y += kChartRow;
    }
    if (!levels.empty()) {
        std::int64_t peak = 1;
        for (const MemoryLevel& level : levels)
            peak = std::max(peak, level.bytes);
        std::string steps = fmt::format("M{} {}", kPlotLeft, bottom);
        for (const MemoryLevel& level : levels)
            steps += fmt::format("H{:.1f}V{:.1f}", kPlotLeft + scale * level.milliseconds,
                                 bottom - kMemoryHeight * static_cast<double>(level.bytes) / static_cast<double>(peak));
        canvas.path("area", steps + fmt::format("H{}V{}", kPlotLeft + kPlotWidth, bottom));
        canvas.rowLabel(bottom - kMemoryHeight / 2, "device memory");
        canvas.text(kPlotLeft + kPlotWidth + 8, bottom - kMemoryHeight / 2, "start", data::formatBytes(peak));
    }
    return canvas.finish(bottom + kChartRow, "Timeline of the run");
}
} // namespace ks::report
