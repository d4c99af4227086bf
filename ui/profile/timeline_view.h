#pragma once
#include "core/model/run_report.h"

#include <QWidget>

namespace ks::ui {
[[nodiscard]] QString phaseTitle(Phase phase);

/// A lane for each phase and stream, over the device memory in use. The wheel or +/- zooms, a drag or an arrow key
/// pans, a double click fits a bar, and 0 fits the run.
class TimelineView : public QWidget {
public:
    TimelineView();
    void setRun(std::vector<TimelineEvent> events, const std::vector<Allocation>& allocations);

protected:
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    using Lane = std::pair<Phase, int>;

    [[nodiscard]] QString laneTitle(const Lane& lane) const;
    [[nodiscard]] QRectF plot() const;
    [[nodiscard]] double laneHeight() const;
    [[nodiscard]] double xOf(double time, const QRectF& area) const;
    [[nodiscard]] double timeAt(double x) const;
    [[nodiscard]] QRectF barOf(const TimelineEvent& event, const QRectF& area) const;
    [[nodiscard]] const TimelineEvent* eventAt(const QPointF& point) const;
    void showRange(double start, double length);
    void zoom(double around, double factor);
    void paintAxis(QPainter& painter) const;
    void paintBars(QPainter& painter) const;
    void paintMemory(QPainter& painter) const;

    std::vector<TimelineEvent> m_events;
    std::vector<Lane> m_lanes;
    std::vector<std::pair<double, std::int64_t>> m_levels; ///< The bytes in use from each time on.
    double m_first = 0;
    double m_last = 1;
    double m_start = 0; ///< Of what is shown, in milliseconds.
    double m_length = 1;
    double m_grabbed = 0;
};
} // namespace ks::ui
