#pragma once
#include "core/api/roofline.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/timeline_view.h"

namespace ks::ui {
struct NamedSamples {
    QString name;
    std::vector<double> milliseconds;
};
/// Histograms of one or more runs' times, over the same bins.
[[nodiscard]] ChartContents distributionChart(const std::vector<NamedSamples>& runs);
[[nodiscard]] ChartContents rooflineChart(const api::Roofline& roofline, const api::Roofline& baseline);
[[nodiscard]] QString phaseTitle(Phase phase);
/// A lane for each phase and stream. It opens on the kernel and the copies, which a compile would dwarf.
[[nodiscard]] Timeline timelineOf(const RunReport& report);
/// What to multiply milliseconds of about this size by, and the unit that gives.
[[nodiscard]] std::pair<double, QString> timeUnitFor(double milliseconds);
} // namespace ks::ui
