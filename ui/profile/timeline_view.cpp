#include "ui/profile/timeline_view.h"

#include "ui/widgets/chart.h"
#include "ui/widgets/format.h"
#include "ui/widgets/theme.h"

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>
#include <set>

namespace ks::ui {
namespace {
constexpr double kMemoryLanes = 1.5;
constexpr double kShortestRange = 1e-3;

QColor phaseColour(Phase phase)
{
    static constexpr std::array order{3, 5, 4, 1, 0, 2};
    return theme().series[order[static_cast<int>(phase)]];
}
} // namespace

QString phaseTitle(Phase phase)
{
    static constexpr std::array titles{"Translate", "Compile", "Allocate", "Copy in", "Kernel", "Copy out"};
    return titles[static_cast<int>(phase)];
}

TimelineView::TimelineView()
{
    setAccessibleName("Timeline");
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(300, 110);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void TimelineView::setRun(std::vector<TimelineEvent> events, const std::vector<Allocation>& allocations)
{
    m_events = std::move(events);
    std::set<Lane> lanes;
    m_first = m_last = 0;
    for (const TimelineEvent& event : m_events) {
        lanes.emplace(event.phase, event.stream);
        m_first = std::min(m_first, event.start);
        m_last = std::max(m_last, event.end);
    }
    m_lanes.assign(lanes.begin(), lanes.end());
    std::map<double, std::int64_t> changes;
    for (const Allocation& allocation : allocations) {
        changes[allocation.start] += allocation.bytes;
        changes[allocation.end] -= allocation.bytes;
        m_last = std::max(m_last, allocation.end);
    }
    m_levels.clear();
    for (const auto& [time, change] : changes)
        m_levels.emplace_back(time, change + (m_levels.empty() ? 0 : m_levels.back().second));
    m_last = std::max(m_last, m_first + kShortestRange);
    showRange(m_first, m_last - m_first);
}

void TimelineView::showRange(double start, double length)
{
    m_length = std::min(std::max(length, kShortestRange), m_last - m_first);
    m_start = std::max(m_first, std::min(start, m_last - m_length));
    QStringList titles;
    for (const Lane& lane : m_lanes)
        titles << laneTitle(lane);
    setAccessibleDescription(formatTime(m_length) + " of " + titles.join(", "));
    update();
}

void TimelineView::zoom(double around, double factor)
{
    showRange(around - (around - m_start) * factor, m_length * factor);
}

QString TimelineView::laneTitle(const Lane& lane) const
{
    const bool several = std::count_if(m_lanes.begin(), m_lanes.end(),
                                       [&lane](const Lane& other) { return other.first == lane.first; }) > 1;
    return phaseTitle(lane.first) + (several ? QString(", stream %1").arg(lane.second) : "");
}

QRectF TimelineView::plot() const
{
    int widest = fontMetrics().horizontalAdvance("Memory");
    for (const Lane& lane : m_lanes)
        widest = std::max(widest, fontMetrics().horizontalAdvance(laneTitle(lane)));
    return QRectF(rect()).adjusted(widest + 20, 4, -14, -fontMetrics().height() - 6);
}

double TimelineView::laneHeight() const
{
    return std::min(34.0,
                    (height() - fontMetrics().height() - 10) / (static_cast<double>(m_lanes.size()) + kMemoryLanes));
}

double TimelineView::xOf(double time, const QRectF& area) const
{
    return area.left() + std::clamp((time - m_start) / m_length, -0.1, 1.1) * area.width();
}

double TimelineView::timeAt(double x) const
{
    return m_start + (x - plot().left()) / plot().width() * m_length;
}

QRectF TimelineView::barOf(const TimelineEvent& event, const QRectF& area) const
{
    const auto lane = static_cast<double>(std::find(m_lanes.begin(), m_lanes.end(), Lane(event.phase, event.stream)) -
                                          m_lanes.begin());
    const double left = xOf(event.start, area);
    return {left, area.top() + lane * laneHeight() + 1.5, std::max(xOf(event.end, area) - left - 0.5, 1.5),
            laneHeight() - 3};
}

const TimelineEvent* TimelineView::eventAt(const QPointF& point) const
{
    const QRectF area = plot();
    const auto found = std::find_if(m_events.begin(), m_events.end(), [&](const TimelineEvent& event) {
        return barOf(event, area).adjusted(-2, 0, 2, 0).contains(point);
    });
    return found == m_events.end() ? nullptr : &*found;
}

void TimelineView::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    paintAxis(painter);
    const QRectF area = plot();
    painter.setPen(theme().muted);
    double top = area.top();
    for (const Lane& lane : m_lanes) {
        painter.drawText(QRectF(10, top, area.left(), laneHeight()), Qt::AlignVCenter | Qt::TextDontClip,
                         laneTitle(lane));
        top += laneHeight();
    }
    painter.drawText(QRectF(10, top, area.left(), area.bottom() - top), Qt::AlignVCenter, "Memory");
    painter.setClipRect(area.adjusted(0, 0, 2, 1));
    painter.setRenderHint(QPainter::Antialiasing);
    paintBars(painter);
    paintMemory(painter);
}

void TimelineView::paintAxis(QPainter& painter) const
{
    const QRectF area = plot();
    const double step = tickStep(m_length, std::max(2, static_cast<int>(area.width() / 110)));
    const int decimals = std::max(0, -static_cast<int>(std::floor(std::log10(step))));
    for (auto tick = static_cast<std::int64_t>(std::ceil(m_start / step));
         static_cast<double>(tick) * step <= m_start + m_length; ++tick) {
        const double time = static_cast<double>(tick) * step;
        const double x = xOf(time, area);
        painter.setPen(theme().wash(theme().border, 0.6));
        painter.drawLine(QLineF(x, area.top(), x, area.bottom()));
        painter.setPen(theme().muted);
        const QString label = QString::number(time, 'f', decimals) + " ms";
        const double half = fontMetrics().horizontalAdvance(label) / 2.0;
        painter.drawText(
            QPointF(std::min(x - half, width() - 2 * half - 2), area.bottom() + fontMetrics().ascent() + 3), label);
    }
}

void TimelineView::paintBars(QPainter& painter) const
{
    const QRectF area = plot();
    QRectF previous;
    for (const TimelineEvent& event : m_events) {
        const QRectF bar = barOf(event, area);
        // Thousands of launches may share a pixel.
        if (!bar.intersects(area) || previous.adjusted(0, 0, 0.5, 0).contains(bar))
            continue;
        previous = bar;
        painter.fillRect(bar, theme().wash(phaseColour(event.phase), bar.width() > 6 ? 0.55 : 1));
        const QRectF room = bar.intersected(area).adjusted(5, -2, -3, 2);
        if (room.width() > 24 && room.height() >= fontMetrics().height()) {
            painter.setPen(theme().text);
            painter.drawText(
                room, Qt::AlignVCenter,
                fontMetrics().elidedText((qs(event.label) + "  " + formatTime(event.end - event.start)).trimmed(),
                                         Qt::ElideRight, static_cast<int>(room.width())));
        }
    }
}

void TimelineView::paintMemory(QPainter& painter) const
{
    QRectF area = plot();
    area.setTop(area.top() + laneHeight() * static_cast<double>(m_lanes.size()) + 3);
    std::int64_t peak = 0;
    for (const auto& level : m_levels)
        peak = std::max(peak, level.second);
    if (peak == 0)
        return;
    QPolygonF outline{{area.left(), area.bottom()}};
    for (const auto& [time, bytes] : m_levels) {
        const double x = xOf(time, area);
        outline << QPointF(x, outline.back().y())
                << QPointF(x, area.bottom() - area.height() * static_cast<double>(bytes) / static_cast<double>(peak));
    }
    painter.setPen(theme().muted);
    painter.setBrush(theme().wash(theme().muted, 0.18));
    painter.drawPolygon(outline);
    const QString label = "peak " + formatBytes(peak);
    const auto top =
        std::find_if(m_levels.begin(), m_levels.end(), [peak](const auto& level) { return level.second == peak; });
    const double rise = std::max(xOf(top->first, area), area.left());
    const double room = fontMetrics().horizontalAdvance(label) + 12;
    area.setLeft(rise + room < area.right() ? rise + 6 : std::min(rise, area.right()) - room);
    painter.drawText(area, Qt::AlignVCenter, label);
}

void TimelineView::wheelEvent(QWheelEvent* event)
{
    zoom(timeAt(event->position().x()), std::pow(0.7, event->angleDelta().y() / 120.0));
}

void TimelineView::mousePressEvent(QMouseEvent* event)
{
    m_grabbed = timeAt(event->position().x());
}

void TimelineView::mouseMoveEvent(QMouseEvent* event)
{
    if (event->buttons().testFlag(Qt::LeftButton)) {
        showRange(m_start + m_grabbed - timeAt(event->position().x()), m_length);
        return;
    }
    const TimelineEvent* under = eventAt(event->position());
    const QString tip = under == nullptr ? QString()
                                         : phaseTitle(under->phase) + ' ' + qs(under->label) + ": " +
                                               formatTime(under->end - under->start) + "\nDouble-click to zoom to it";
    QToolTip::showText(event->globalPosition().toPoint(), plainTip(tip), this);
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (const TimelineEvent* under = eventAt(event->position()))
        showRange(under->start - (under->end - under->start), 3 * (under->end - under->start));
    else
        showRange(m_first, m_last - m_first);
    m_grabbed = timeAt(event->position().x());
}

void TimelineView::keyPressEvent(QKeyEvent* event)
{
    switch (event->key()) {
    case Qt::Key_Plus: zoom(m_start + m_length / 2, 0.5); break;
    case Qt::Key_Minus: zoom(m_start + m_length / 2, 2); break;
    case Qt::Key_0: showRange(m_first, m_last - m_first); break;
    case Qt::Key_Left: showRange(m_start - m_length / 4, m_length); break;
    case Qt::Key_Right: showRange(m_start + m_length / 4, m_length); break;
    default: QWidget::keyPressEvent(event);
    }
}
} // namespace ks::ui
