#include "ui/widgets/chart.h"

#include "ui/widgets/controls.h"

#include <QAreaSeries>
#include <QCategoryAxis>
#include <QChartView>
#include <QGraphicsLayout>
#include <QLegendMarker>
#include <QLineSeries>
#include <QLogValueAxis>
#include <QScatterSeries>
#include <QWheelEvent>
#include <cmath>
#include <limits>

namespace ks::ui {
namespace {
constexpr double kEndless = std::numeric_limits<double>::infinity();

std::pair<double, double> extentOf(const ChartContents& contents, bool vertical)
{
    double least = kEndless;
    double most = -kEndless;
    for (const ChartSeries& series : contents.series) {
        for (const QPointF& point : series.points) {
            least = std::min(least, vertical ? point.y() : point.x());
            most = std::max(most, vertical ? point.y() : point.x());
        }
    }
    return least <= most ? std::pair(least, most) : std::pair(1.0, 1.0);
}

QAbstractAxis* labelledAxis(const QStringList& labels)
{
    auto* axis = new QCategoryAxis;
    axis->setLabelsPosition(QCategoryAxis::AxisLabelsPositionOnValue);
    axis->setStartValue(-0.5);
    for (int index = 0; index < labels.size(); ++index)
        axis->append(labels[index].toHtmlEscaped(), index);
    axis->setRange(-0.5, static_cast<double>(labels.size()) - 0.5);
    return axis;
}

QAbstractAxis* linearAxis(const ChartAxis& wanted, double least, double most, bool vertical)
{
    if (wanted.fromZero)
        least = std::min(least, 0.0);
    if (most - least <= 1e-12 * std::abs(most)) {
        const double room = most == 0 ? 1 : std::abs(most) / 10;
        least -= wanted.fromZero ? 0 : room;
        most += room;
    }
    const double step = std::max(tickStep(most - least, vertical ? 4 : 6), wanted.whole ? 1.0 : 0.0);
    const double headroom = vertical ? (most - least) * 0.06 : 0;
    auto* axis = new QValueAxis;
    axis->setRange(wanted.fromZero ? least : least - headroom, most + headroom);
    axis->setTickType(QValueAxis::TicksDynamic);
    axis->setTickAnchor(std::ceil(least / step) * step);
    axis->setTickInterval(step);
    const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step))));
    axis->setLabelFormat(decimals > 6 || step > 1e9 ? "%.4g" : QString("%.") + QString::number(decimals) + 'f');
    return axis;
}

QAbstractAxis* makeAxis(const ChartContents& contents, bool vertical)
{
    const ChartAxis& wanted = vertical ? contents.y : contents.x;
    const auto [least, most] = extentOf(contents, vertical);
    QAbstractAxis* axis = nullptr;
    if (!wanted.labels.isEmpty()) {
        axis = labelledAxis(wanted.labels);
    } else if (wanted.logarithmic && least > 0) {
        auto* logarithmic = new QLogValueAxis;
        logarithmic->setLabelFormat("%g");
        logarithmic->setRange(least / (vertical ? 2 : 1), most * (vertical ? 2 : 1));
        axis = logarithmic;
    } else {
        axis = linearAxis(wanted, least, wanted.most.value_or(most), vertical);
    }
    axis->setTitleText(wanted.title.toHtmlEscaped());
    axis->setTitleFont(QFont());
    axis->setTitleBrush(theme().muted);
    axis->setLabelsFont(QFont());
    axis->setLabelsColor(theme().muted);
    axis->setTruncateLabels(false);
    axis->setLinePenColor(theme().border);
    axis->setGridLineColor(theme().wash(theme().border, 0.5));
    return axis;
}

QAbstractSeries* makeSeries(const ChartSeries& wanted)
{
    const QColor colour = theme().series[wanted.colour % theme().series.size()];
    if (wanted.kind == ChartSeries::Kind::Points) {
        auto* points = new QScatterSeries;
        points->replace(wanted.points);
        points->setColor(colour);
        points->setBorderColor(theme().base);
        points->setMarkerSize(12);
        return points;
    }
    auto* line = new QLineSeries;
    line->replace(wanted.points);
    // Wide anti-aliased lines through many points take Qt far too long.
    line->setPen(QPen(colour, wanted.points.size() > 200 ? 1 : 2,
                      wanted.kind == ChartSeries::Kind::Dashed ? Qt::DashLine : Qt::SolidLine));
    line->setPointsVisible(wanted.kind == ChartSeries::Kind::LinePoints);
    if (wanted.kind != ChartSeries::Kind::Area)
        return line;
    auto* area = new QAreaSeries(line);
    line->setParent(area);
    area->setPen(QPen(colour, 1));
    area->setBrush(QColor(colour.red(), colour.green(), colour.blue(), 90));
    return area;
}
} // namespace

double tickStep(double range, int ticks)
{
    const double rough = range / std::max(ticks, 1);
    const double power = std::pow(10.0, std::floor(std::log10(rough)));
    const double leading = rough / power;
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

QList<QPointF> histogramOutline(const std::vector<std::int64_t>& counts, double least, double most)
{
    if (most <= least)
        most = least + std::max(std::abs(least) / 10, 1e-9);
    const double width = (most - least) / static_cast<double>(counts.size());
    QList<QPointF> outline;
    double left = least;
    for (const std::int64_t count : counts) {
        outline << QPointF(left, static_cast<double>(count)) << QPointF(left + width, static_cast<double>(count));
        left += width;
    }
    return outline;
}

Chart::Chart(const QString& name)
{
    setAccessibleName(name);
    setLayout(column({}));
    setMinimumSize(160, 90);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    followTheme(this, [this] {
        if (m_view != nullptr)
            rebuild();
    });
}

void Chart::onZoom(std::function<void(double, double)> zoom)
{
    m_zoom = std::move(zoom);
    setFocusPolicy(Qt::StrongFocus);
}

void Chart::setContents(ChartContents contents)
{
    m_contents = std::move(contents);
    for (ChartSeries& series : m_contents.series)
        series.points.removeIf([](const QPointF& point) {
            return !(std::abs(point.x()) < kChartLimit && std::abs(point.y()) < kChartLimit);
        });
    if (m_view == nullptr) {
        m_view = new QChartView;
        m_view->setRenderHint(QPainter::Antialiasing);
        m_view->setFrameShape(QFrame::NoFrame);
        m_view->setFocusPolicy(Qt::NoFocus);
        m_view->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
        m_view->viewport()->installEventFilter(this);
        layout()->addWidget(m_view);
    }
    rebuild();
}

void Chart::rebuild()
{
    auto* chart = new QChart;
    chart->setBackgroundRoundness(0);
    chart->setBackgroundBrush(theme().base);
    chart->setBackgroundPen(Qt::NoPen);
    chart->layout()->setContentsMargins(0, 0, 0, 0);
    chart->setMargins({4, 6, 10, 2});
    QAbstractAxis* x = makeAxis(m_contents, false);
    QAbstractAxis* y = makeAxis(m_contents, true);
    chart->addAxis(x, Qt::AlignBottom);
    chart->addAxis(y, Qt::AlignLeft);
    bool anyNamed = false;
    for (int index = 0; index < std::ssize(m_contents.series); ++index) {
        const ChartSeries& wanted = m_contents.series[index];
        QAbstractSeries* series = makeSeries(wanted);
        series->setName(wanted.name.toHtmlEscaped());
        chart->addSeries(series);
        series->attachAxis(x);
        series->attachAxis(y);
        chart->legend()->markers(series).front()->setVisible(!wanted.name.isEmpty());
        anyNamed = anyNamed || !wanted.name.isEmpty();
        if (auto* points = qobject_cast<QXYSeries*>(series); points != nullptr && m_clicked)
            connect(
                points, &QXYSeries::clicked, this, [this, index](QPointF point) { m_clicked(index, point); },
                Qt::QueuedConnection);
    }
    chart->legend()->setVisible(anyNamed);
    chart->legend()->setAlignment(Qt::AlignRight);
    chart->legend()->setLabelColor(theme().text);
    chart->legend()->setFont(font());
    const std::unique_ptr<QChart> previous(m_view->chart());
    m_view->setChart(chart);
    m_view->setBackgroundBrush(theme().base);
}

bool Chart::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (m_zoom && event->type() == QEvent::Wheel) {
        const auto* wheel = static_cast<QWheelEvent*>(event);
        m_zoom(m_view->chart()->mapToValue(wheel->position()).x(), std::pow(0.6, wheel->angleDelta().y() / 120.0));
        return true;
    }
    if (m_zoom && event->type() == QEvent::MouseButtonDblClick)
        m_zoom(0, kEndless);
    return false;
}

void Chart::keyPressEvent(QKeyEvent* event)
{
    const auto [least, most] = extentOf(m_contents, false);
    const double factor = event->key() == Qt::Key_Plus    ? 0.5
                          : event->key() == Qt::Key_Minus ? 2
                          : event->key() == Qt::Key_0     ? kEndless
                                                          : 0;
    if (m_zoom && factor > 0)
        m_zoom((least + most) / 2, factor);
    else
        QWidget::keyPressEvent(event);
}
} // namespace ks::ui
