#pragma once
#include "core/api/sweep.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/heat_map.h"

#include <QStackedLayout>

namespace ks::ui {
struct PlottedPoint {
    std::map<std::string, std::string> values;
    std::optional<double> milliseconds; ///< Unset if it has not run, failed or was wrong.
};

/// A sweep's times against its last axis: a line, or with more axes a heat map with a row for each of their values.
class SweepPlot : public QWidget {
public:
    explicit SweepPlot(std::function<void(int point)> clicked);
    void setSweep(const std::vector<api::SweepAxis>& axes, const std::vector<PlottedPoint>& points, bool simulated);

private:
    std::map<std::pair<int, int>, int> m_pointAt; ///< By row and column.
    QStackedLayout* m_stack = new QStackedLayout(this);
    Chart* m_line = new Chart("Sweep chart");
    HeatMap* m_map = new HeatMap("Sweep heat map");
};
} // namespace ks::ui
