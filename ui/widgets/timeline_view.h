#pragma once
#include <QWidget>
#include <cstdint>
#include <functional>
#include <vector>

namespace ks::ui {
/// Times are in milliseconds.
struct Timeline {
    struct Bar {
        double start = 0;
        double end = 0;
        int label = 0; ///< Index into `labels`, since a program's many bars share a few.
    };
    struct Lane {
        QString title;
        int colour = 0; ///< Index into Theme::series.
        std::vector<Bar> bars;
    };

    std::vector<Lane> lanes;
    QStringList labels;
    std::vector<std::pair<double, std::int64_t>> memory; ///< The bytes in use from each time on.
    /// The range that is shown at first; everything if it is empty.
    double openFrom = 0;
    double openTo = 0;
};

/// Lanes of bars, over the device memory in use. The wheel or +/- zooms, a drag or an arrow key pans, a double click
/// fits a bar, and 0 fits everything.
class TimelineView : public QWidget {
public:
    explicit TimelineView(const QString& name = "Timeline");
    void setTimeline(Timeline timeline);
    void onBarClicked(std::function<void(int label)> clicked) { m_clicked = std::move(clicked); }

protected:
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] QString memoryTitle() const;
    [[nodiscard]] QRectF plot() const;
    [[nodiscard]] double laneHeight() const;
    [[nodiscard]] double xOf(double time, const QRectF& area) const;
    [[nodiscard]] double timeAt(double x) const;
    [[nodiscard]] const Timeline::Bar* barAt(const QPointF& point) const;
    [[nodiscard]] QString describe(const Timeline::Bar& bar) const;
    void showRange(double start, double length);
    void zoom(double around, double factor);
    void paintAxis(QPainter& painter) const;
    void paintLane(QPainter& painter, const Timeline::Lane& lane, const QRectF& area) const;
    void paintMemory(QPainter& painter) const;

    Timeline m_timeline;
    std::function<void(int)> m_clicked;
    std::int64_t m_peakBytes = 0;
    double m_first = 0;
    double m_last = 1;
    double m_start = 0; ///< Of what is shown.
    double m_length = 1;
    double m_grabbed = 0;
};
} // namespace ks::ui
