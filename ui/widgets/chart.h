#pragma once
#include <QPointF>
#include <QWidget>
#include <functional>
#include <optional>
#include <vector>

class QChartView;

namespace ks::ui {
/// Points this far from 0 are left out, since the length of their axis could overflow.
inline constexpr double kChartLimit = 1e300;

struct ChartSeries {
    enum class Kind : std::uint8_t { Line, Dashed, Area, Points, LinePoints };
    Kind kind = Kind::Line;
    QString name; ///< Named series appear in the legend.
    QList<QPointF> points;
    int colour = 0; ///< Index into Theme::series.
};

struct ChartAxis {
    QString title;
    bool logarithmic = false;
    bool fromZero = false;
    bool whole = false; ///< Ticks fall on whole numbers.
    QStringList labels; ///< If given, the axis has these at 0, 1, 2...
    std::optional<double> most;
};

struct ChartContents {
    ChartAxis x;
    ChartAxis y;
    std::vector<ChartSeries> series;
};

/// The outline of equal bins from `least` to `most`, for an Area.
[[nodiscard]] QList<QPointF> histogramOutline(const std::vector<std::int64_t>& counts, double least, double most);

/// A themed Qt Charts plot of finished values.
class Chart : public QWidget {
public:
    explicit Chart(const QString& name);

    void setContents(ChartContents contents);
    [[nodiscard]] const ChartContents& contents() const { return m_contents; }

    void onPointClicked(std::function<void(int series, QPointF point)> clicked) { m_clicked = std::move(clicked); }
    /// The wheel or +/- asks for `factor` times the range around `x`; a double click or 0 asks for an infinite one.
    void onZoom(std::function<void(double x, double factor)> zoom);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void rebuild();

    ChartContents m_contents;
    QChartView* m_view = nullptr; ///< Made on first use, which keeps start-up short.
    std::function<void(int, QPointF)> m_clicked;
    std::function<void(double, double)> m_zoom;
};

/// A step of 1, 2 or 5 times a power of ten that cuts `range` into at most about `ticks` parts.
[[nodiscard]] double tickStep(double range, int ticks);
} // namespace ks::ui
