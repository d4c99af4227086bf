#include "ui/profile/sweep_plot.h"

#include "ui/bridge/wording.h"
#include "ui/profile/charts.h"
#include "ui/widgets/format.h"

#include <cmath>

namespace ks::ui {
SweepPlot::SweepPlot(std::function<void(int)> clicked)
{
    m_stack->addWidget(m_line);
    m_stack->addWidget(m_map);
    const auto pick = [this, clicked = std::move(clicked)](int row, int column) {
        if (const auto found = m_pointAt.find({row, column}); found != m_pointAt.end())
            clicked(found->second);
    };
    m_line->onPointClicked([pick](int /*series*/, QPointF point) { pick(0, qRound(point.x())); });
    m_map->onClicked(pick);
    m_map->setFormat([](double milliseconds) { return formatTime(milliseconds); });
}

void SweepPlot::setSweep(const std::vector<api::SweepAxis>& axes, const std::vector<PlottedPoint>& points,
                         bool simulated)
{
    const api::SweepAxis& last = axes.back();
    QStringList rows;
    QStringList columns;
    for (const std::string& value : last.values)
        columns << qs(value);
    m_pointAt.clear();
    for (int index = 0; index < std::ssize(points); ++index) {
        std::map<std::string, std::string> others = points[index].values;
        const auto column = static_cast<int>(columns.indexOf(qs(others[last.name])));
        others.erase(last.name);
        if (!rows.contains(assignmentsText(others)))
            rows << assignmentsText(others);
        m_pointAt[{static_cast<int>(rows.indexOf(assignmentsText(others))), std::max(column, 0)}] = index;
    }
    std::vector<double> times(rows.size() * columns.size(), std::nan(""));
    double longest = 0;
    for (const auto& [cell, index] : m_pointAt) {
        times[cell.first * columns.size() + cell.second] = points[index].milliseconds.value_or(std::nan(""));
        longest = std::max(longest, points[index].milliseconds.value_or(0));
    }
    m_stack->setCurrentIndex(rows.size() > 1 ? 1 : 0);
    if (rows.size() > 1) {
        m_map->setGrid(
            HeatGrid::paint(static_cast<int>(rows.size()), static_cast<int>(columns.size()), std::move(times)));
        for (QString& column : columns)
            column.prepend(columns.size() <= 5 ? qs(last.name) + '=' : QString());
        m_map->setLabels(rows, columns);
        return;
    }
    const auto [scale, unit] = timeUnitFor(longest);
    ChartSeries line;
    for (const double time : times)
        line.points << QPointF(static_cast<double>(line.points.size()), time * scale);
    std::vector<ChartSeries> series{{.kind = ChartSeries::Kind::Points, .points = line.points}};
    // Nothing lies between two dtypes or two shapes of block, so only numbers are joined.
    const auto isNumber = [](const QString& value) {
        bool read = false;
        (void)value.toDouble(&read);
        return read;
    };
    if (std::ranges::all_of(columns, isNumber))
        series.insert(series.begin(), line);
    m_line->setContents({{.title = qs(last.name), .labels = columns},
                         {.title = (simulated ? "Wall time, " : "Median, ") + unit, .fromZero = true},
                         series});
}
} // namespace ks::ui
