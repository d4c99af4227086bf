#pragma once
#include "core/api/roofline.h"
#include "ui/widgets/chart.h"

namespace ks::ui {
struct NamedSamples {
    QString name;
    std::vector<double> milliseconds;
};
/// Histograms of one or more runs' times, over the same bins.
[[nodiscard]] ChartContents distributionChart(const std::vector<NamedSamples>& runs);
[[nodiscard]] ChartContents rooflineChart(const api::Roofline& roofline);
/// What to multiply milliseconds of about this size by, and the unit that gives.
[[nodiscard]] std::pair<double, QString> timeUnitFor(double milliseconds);
} // namespace ks::ui
