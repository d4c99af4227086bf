#include "ui/widgets/heat_map.h"

#include "ui/widgets/format.h"
#include "ui/widgets/theme.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <cmath>
#include <limits>

namespace ks::ui {
namespace {
constexpr int kColourBarRoom = 110;
constexpr QRgb kNotFiniteColour = 0xffe8457c;
} // namespace

HeatGrid HeatGrid::paint(int rows, int columns, std::vector<double> values, std::initializer_list<double> alsoCovered)
{
    HeatGrid grid{rows, columns, std::move(values)};
    std::vector<double> finite = alsoCovered;
    std::ranges::copy_if(grid.values, std::back_inserter(finite), [](double value) { return std::isfinite(value); });
    if (!finite.empty()) {
        const auto middle = finite.begin() + std::ssize(finite) / 2;
        std::ranges::nth_element(finite, middle);
        grid.median = *middle;
        grid.least = std::ranges::min(finite);
        grid.most = std::ranges::max(finite);
    }
    std::array<QRgb, 256> colours{};
    for (std::size_t level = 0; level < colours.size(); ++level)
        colours[level] = scaleColour(static_cast<double>(level) / 255);
    // Halved, so that the range of two huge values cannot overflow.
    const double range = grid.most / 2 - grid.least / 2;
    grid.picture = QImage(columns, rows, QImage::Format_RGB32);
    auto* pixel = reinterpret_cast<QRgb*>(grid.picture.bits());
    for (const double value : grid.values) {
        const double fraction = range > 0 ? (value / 2 - grid.least / 2) / range : 0;
        *pixel++ = std::isfinite(value) ? colours[static_cast<std::size_t>(fraction * 255)] : kNotFiniteColour;
    }
    return grid;
}

QPoint HeatGrid::cellShownAt(QPoint pixel, QSize size) const
{
    const QPoint first(pixel.x() * columns / size.width(), pixel.y() * rows / size.height());
    const QPoint end((pixel.x() + 1) * columns / size.width(), (pixel.y() + 1) * rows / size.height());
    QPoint shown = first;
    double farthest = -1;
    for (int row = first.y(); row < std::max(end.y(), first.y() + 1); ++row) {
        for (int column = first.x(); column < std::max(end.x(), first.x() + 1); ++column) {
            const double value = values[row * columns + column];
            if (!std::isfinite(value))
                return {column, row};
            if (const double distance = std::abs(value / 2 - median / 2); distance > farthest) {
                farthest = distance;
                shown = {column, row};
            }
        }
    }
    return shown;
}

HeatMap::HeatMap(const QString& name) : m_format([](double value) { return formatNumber(value, 4); })
{
    setAccessibleName(name);
    setMouseTracking(true);
    setMinimumSize(200, 80);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void HeatMap::setGrid(HeatGrid grid)
{
    m_grid = std::move(grid);
    m_fitted = {};
    update();
}

void HeatMap::setLabels(QStringList rows, QStringList columns)
{
    m_rowLabels = std::move(rows);
    m_columnLabels = std::move(columns);
    update();
}

void HeatMap::onZoom(std::function<void(int, int, double)> zoom)
{
    m_zoom = std::move(zoom);
    setFocusPolicy(Qt::StrongFocus);
}

QRect HeatMap::area() const
{
    QRect room = rect().adjusted(10, 8, -kColourBarRoom, -8);
    if (!m_rowLabels.isEmpty()) {
        int widest = 0;
        for (const QString& label : m_rowLabels)
            widest = std::max(widest, fontMetrics().horizontalAdvance(label));
        return room.adjusted(widest + 8, 0, 0, -fontMetrics().height() - 2);
    }
    // Cells are square, unless that would leave a sliver.
    const QSize fitted =
        QSize(m_grid.columns, m_grid.rows).scaled(room.size(), Qt::KeepAspectRatio).expandedTo({40, 40});
    return {room.center() - QPoint(fitted.width() / 2, fitted.height() / 2), fitted};
}

QPoint HeatMap::cellAt(const QPointF& position) const
{
    const QRect picture = area();
    const QPoint inside = position.toPoint() - picture.topLeft();
    if (m_grid.values.empty() || !picture.contains(position.toPoint()))
        return {-1, -1};
    return m_grid.cellShownAt(inside, picture.size());
}

void HeatMap::paintEvent(QPaintEvent* /*event*/)
{
    if (m_grid.values.empty())
        return;
    // Qt would shrink the picture by dropping rows and columns, and with them a lone spike or NaN.
    const QSize size = area().size().boundedTo(m_grid.picture.size()).expandedTo({1, 1});
    if (m_fitted.size() != size) {
        m_fitted = QImage(size, QImage::Format_RGB32);
        for (int y = 0; y < size.height(); ++y) {
            for (int x = 0; x < size.width(); ++x)
                m_fitted.setPixel(x, y, m_grid.picture.pixel(m_grid.cellShownAt({x, y}, size)));
        }
    }
    QPainter painter(this);
    painter.drawImage(area(), m_fitted);
    paintColourBar(painter);
    if (!m_rowLabels.isEmpty())
        paintLabels(painter);
}

void HeatMap::paintLabels(QPainter& painter) const
{
    const QRectF picture = area();
    const QSizeF size(picture.width() / m_grid.columns, picture.height() / m_grid.rows);
    for (int row = 0; row < m_grid.rows; ++row) {
        for (int column = 0; column < m_grid.columns; ++column) {
            const QRectF cell(picture.topLeft() + QPointF(column * size.width(), row * size.height()), size);
            const double value = m_grid.values[row * m_grid.columns + column];
            if (!std::isfinite(value))
                painter.fillRect(cell, theme().window);
            painter.setPen(theme().muted);
            if (column == 0)
                painter.drawText(QRectF(0, cell.top(), cell.left() - 6, size.height()),
                                 Qt::AlignRight | Qt::AlignVCenter, m_rowLabels.value(row));
            if (row == 0)
                painter.drawText(QRectF(cell.left(), picture.bottom() + 2, size.width(), 20), Qt::AlignHCenter,
                                 m_columnLabels.value(column));
            if (std::isfinite(value))
                painter.setPen(qGray(m_grid.picture.pixel(column, row)) > 130 ? Qt::black : Qt::white);
            painter.drawText(cell, Qt::AlignCenter, std::isfinite(value) ? m_format(value) : "–");
        }
    }
}

void HeatMap::paintColourBar(QPainter& painter) const
{
    const QRect picture = area();
    const QRect bar(picture.right() + 14, 8, 10, height() - 16);
    for (int y = 0; y < bar.height(); ++y)
        painter.fillRect(bar.left(), bar.bottom() - y, bar.width(), 1,
                         scaleColour(static_cast<double>(y) / bar.height()));
    const QRect labels(bar.right() + 6, bar.top(), kColourBarRoom, bar.height());
    painter.setPen(theme().muted);
    painter.drawText(labels, Qt::AlignTop, m_format(m_grid.most));
    const double middle = m_grid.least / 2 + m_grid.most / 2;
    painter.drawText(labels, Qt::AlignVCenter, m_format(std::abs(middle) < 1e-3 * m_grid.most ? 0 : middle));
    painter.drawText(labels, Qt::AlignBottom, m_format(m_grid.least));
}

void HeatMap::mouseMoveEvent(QMouseEvent* event)
{
    const QPoint cell = cellAt(event->position());
    QString tip;
    if (cell.x() >= 0 && m_cellName)
        tip = m_cellName(cell.y(), cell.x()) + " = " + m_format(m_grid.values[cell.y() * m_grid.columns + cell.x()]);
    QToolTip::showText(event->globalPosition().toPoint(), plainTip(tip), this);
}

void HeatMap::mousePressEvent(QMouseEvent* event)
{
    if (const QPoint cell = cellAt(event->position()); cell.x() >= 0 && m_clicked)
        m_clicked(cell.y(), cell.x());
}

void HeatMap::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    if (m_zoom)
        m_zoom(0, 0, std::numeric_limits<double>::infinity());
}

void HeatMap::wheelEvent(QWheelEvent* event)
{
    if (const QPoint cell = cellAt(event->position()); cell.x() >= 0 && m_zoom)
        m_zoom(cell.y(), cell.x(), std::pow(0.6, event->angleDelta().y() / 120.0));
}

void HeatMap::keyPressEvent(QKeyEvent* event)
{
    if (m_zoom && (event->key() == Qt::Key_Plus || event->key() == Qt::Key_Minus))
        m_zoom(m_grid.rows / 2, m_grid.columns / 2, event->key() == Qt::Key_Plus ? 0.5 : 2);
    else
        QWidget::keyPressEvent(event);
}
} // namespace ks::ui
