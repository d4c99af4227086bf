#include "ui/widgets/timeline_view.h"

#include "ui/widgets/chart.h"
#include "ui/widgets/format.h"
#include "ui/widgets/theme.h"

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>

namespace ks::ui {
namespace {
constexpr double kMemoryLanes = 1.5;
constexpr double kShortestRange = 1e-3;
} // namespace

TimelineView::TimelineView(const QString& name)
{
    setAccessibleName(name);
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(300, 110);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void TimelineView::setTimeline(Timeline timeline)
{
    m_timeline = std::move(timeline);
    m_peakBytes = 0;
    for (const auto& level : m_timeline.memory)
        m_peakBytes = std::max(m_peakBytes, level.second);
    m_first = 0;
    m_last = m_timeline.memory.empty() ? 0 : m_timeline.memory.back().first;
    for (const Timeline::Lane& lane : m_timeline.lanes) {
        for (const Timeline::Bar& bar : lane.bars) {
            m_first = std::min(m_first, bar.start);
            m_last = std::max(m_last, bar.end);
        }
    }
    m_last = std::max(m_last, m_first + kShortestRange);
    const double opened = m_timeline.openTo - m_timeline.openFrom;
    if (opened > 0)
        showRange(m_timeline.openFrom - 0.02 * opened, 1.04 * opened);
    else
        showRange(m_first, m_last - m_first);
}

void TimelineView::showRange(double start, double length)
{
    m_length = std::min(std::max(length, kShortestRange), m_last - m_first);
    m_start = std::max(m_first, std::min(start, m_last - m_length));
    QStringList titles;
    for (const Timeline::Lane& lane : m_timeline.lanes)
        titles << lane.title;
    setAccessibleDescription(formatTime(m_length) + " of " + titles.join(", "));
    update();
}

void TimelineView::zoom(double around, double factor)
{
    showRange(around - (around - m_start) * factor, m_length * factor);
}

QString TimelineView::memoryTitle() const
{
    return "Memory, to " + formatBytes(m_peakBytes);
}

QRectF TimelineView::plot() const
{
    int widest = fontMetrics().horizontalAdvance(memoryTitle());
    for (const Timeline::Lane& lane : m_timeline.lanes)
        widest = std::max(widest, fontMetrics().horizontalAdvance(lane.title));
    return QRectF(rect()).adjusted(widest + 20, 4, -14, -fontMetrics().height() - 6);
}

double TimelineView::laneHeight() const
{
    return std::min(34.0, (height() - fontMetrics().height() - 10) /
                              (static_cast<double>(m_timeline.lanes.size()) + kMemoryLanes));
}

double TimelineView::xOf(double time, const QRectF& area) const
{
    return area.left() + std::clamp((time - m_start) / m_length, -0.1, 1.1) * area.width();
}

double TimelineView::timeAt(double x) const
{
    return m_start + (x - plot().left()) / plot().width() * m_length;
}

const Timeline::Bar* TimelineView::barAt(const QPointF& point) const
{
    const double lane = std::floor((point.y() - plot().top()) / laneHeight());
    if (lane < 0 || lane >= static_cast<double>(m_timeline.lanes.size()))
        return nullptr;
    const std::vector<Timeline::Bar>& bars = m_timeline.lanes[static_cast<std::size_t>(lane)].bars;
    const double time = timeAt(point.x());
    const auto distance = [time](const Timeline::Bar& bar) {
        return std::max({bar.start - time, time - bar.end, 0.0});
    };
    const auto nearest = std::ranges::min_element(bars, {}, distance);
    return nearest != bars.end() && distance(*nearest) <= timeAt(point.x() + 3) - time ? &*nearest : nullptr;
}

QString TimelineView::describe(const Timeline::Bar& bar) const
{
    return (m_timeline.labels.value(bar.label) + "  " + formatTime(bar.end - bar.start)).trimmed();
}

void TimelineView::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    paintAxis(painter);
    const QRectF area = plot();
    painter.setPen(theme().muted);
    double top = area.top();
    for (const Timeline::Lane& lane : m_timeline.lanes) {
        painter.drawText(QRectF(10, top, area.left(), laneHeight()), Qt::AlignVCenter | Qt::TextDontClip, lane.title);
        top += laneHeight();
    }
    painter.drawText(QRectF(10, top, area.left(), area.bottom() - top), Qt::AlignVCenter | Qt::TextDontClip,
                     memoryTitle());
    painter.setClipRect(area.adjusted(0, 0, 2, 1));
    painter.setRenderHint(QPainter::Antialiasing);
    QRectF strip(area.left(), area.top() + 1.5, area.width(), laneHeight() - 3);
    for (const Timeline::Lane& lane : m_timeline.lanes) {
        paintLane(painter, lane, strip);
        strip.translate(0, laneHeight());
    }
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

void TimelineView::paintLane(QPainter& painter, const Timeline::Lane& lane, const QRectF& area) const
{
    QRectF previous;
    for (const Timeline::Bar& bar : lane.bars) {
        if (bar.end < m_start || bar.start > m_start + m_length)
            continue;
        const double left = xOf(bar.start, area);
        const QRectF box(left, area.top(), std::max(xOf(bar.end, area) - left - 0.5, 1.5), area.height());
        // Thousands of launches may share a pixel.
        if (box.left() >= previous.left() && box.right() <= previous.right() + 0.5)
            continue;
        previous = box;
        painter.fillRect(box, theme().wash(theme().series.at(lane.colour), box.width() > 6 ? 0.55 : 1));
        const QRectF room = box.intersected(area).adjusted(5, -2, -3, 2);
        if (room.width() > 24 && room.height() >= fontMetrics().height()) {
            painter.setPen(theme().text);
            painter.drawText(room, Qt::AlignVCenter,
                             fontMetrics().elidedText(describe(bar), Qt::ElideRight, static_cast<int>(room.width())));
        }
    }
}

void TimelineView::paintMemory(QPainter& painter) const
{
    QRectF area = plot();
    area.setTop(area.top() + laneHeight() * static_cast<double>(m_timeline.lanes.size()) + 3);
    const std::int64_t peak = m_peakBytes;
    if (peak == 0)
        return;
    QPolygonF outline{{area.left(), area.bottom()}};
    // Of the changes within one pixel, the highest level and the last one are drawn.
    for (auto change = m_timeline.memory.begin(); change != m_timeline.memory.end();) {
        const double x = xOf(change->first, area);
        std::int64_t highest = 0;
        std::int64_t last = 0;
        for (; change != m_timeline.memory.end() && xOf(change->first, area) < x + 1; ++change)
            highest = std::max(highest, last = change->second);
        outline << QPointF(x, outline.back().y());
        for (const std::int64_t bytes : {highest, last})
            outline << QPointF(x,
                               area.bottom() - area.height() * static_cast<double>(bytes) / static_cast<double>(peak));
    }
    outline << QPointF(xOf(m_last, area), outline.back().y()) << QPointF(xOf(m_last, area), area.bottom());
    painter.setPen(theme().muted);
    painter.setBrush(theme().wash(theme().muted, 0.18));
    painter.drawPolygon(outline);
}

void TimelineView::wheelEvent(QWheelEvent* event)
{
    zoom(timeAt(event->position().x()), std::pow(0.7, event->angleDelta().y() / 120.0));
}

void TimelineView::mousePressEvent(QMouseEvent* event)
{
    m_grabbed = timeAt(event->position().x());
    if (const Timeline::Bar* under = barAt(event->position()); under != nullptr && m_clicked)
        m_clicked(under->label);
}

void TimelineView::mouseMoveEvent(QMouseEvent* event)
{
    if (event->buttons().testFlag(Qt::LeftButton)) {
        showRange(m_start + m_grabbed - timeAt(event->position().x()), m_length);
        return;
    }
    const Timeline::Bar* under = barAt(event->position());
    const QString tip = under == nullptr ? QString() : describe(*under) + "\nDouble-click to zoom to it";
    QToolTip::showText(event->globalPosition().toPoint(), plainTip(tip), this);
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (const Timeline::Bar* under = barAt(event->position()))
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
