#include "ui/data/array_table.h"

#include "core/data/elements.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/widgets/format.h"
#include "ui/widgets/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <bit>

namespace ks::ui {
namespace {
constexpr int kCellPadding = 6;

int charactersFor(DType dtype)
{
    if (dtype == DType::Record)
        return 40;
    if (isInteger(dtype))
        return std::min(3 * sizeOf(dtype) + 1, 13);
    return dtype == DType::Bool ? 5 : isNarrowFloat(dtype) ? 8 : isComplex(dtype) ? 24 : 12;
}

/// A long number loses digits from its middle, never its exponent.
QString shortened(const QString& text, int characters)
{
    bool isNumber = false;
    const double value = text.toDouble(&isNumber);
    QString fitted = text;
    for (int digits = characters - 2; isNumber && fitted.size() > characters && digits > 0; --digits)
        fitted = QString::number(value, 'g', digits);
    return fitted.size() > characters ? fitted.left(characters - 1) + "…" : fitted;
}

int asScrollValue(std::int64_t value)
{
    return static_cast<int>(std::clamp<std::int64_t>(value, 0, INT_MAX));
}
} // namespace

bool ArrayTable::Patch::covers(const Patch& other) const
{
    const auto holds = [](const AxisRange& outer, const AxisRange& inner) {
        return outer.first <= inner.first && inner.first + inner.count <= outer.first + outer.count;
    };
    return holds(rows, other.rows) && holds(columns, other.columns);
}

ArrayTable::ArrayTable(Workbench& bench) : m_bench(bench)
{
    setAccessibleName("Values");
    setFrameShape(NoFrame);
    setFont(codeFont());
    setMinimumWidth(200);
    arrange();
}

void ArrayTable::setSlice(const ArraySlice& slice)
{
    const bool alike = slice.layout.shape == m_slice.layout.shape;
    m_slice = slice;
    m_shown = m_requested = {};
    if (!alike) {
        m_position = 0;
        verticalScrollBar()->setValue(0);
        horizontalScrollBar()->setValue(0);
    }
    arrange();
    announce();
}

void ArrayTable::arrange()
{
    const int digit = fontMetrics().horizontalAdvance('0');
    const ks::Shape& shape = m_slice.layout.shape;
    m_cell = {charactersFor(m_slice.buffer.element.dtype) * digit + 2 * kCellPadding, fontMetrics().height() + 6};
    m_gutter = static_cast<int>(QString::number(shape.empty() ? 0 : shape.front()).size()) * digit + 3 * kCellPadding;
    const int fitting = std::max(1, (viewport()->width() - m_gutter) / m_cell.width());
    // A power of two keeps each warp's 32 elements on whole rows.
    const std::int64_t wrapped =
        std::min<std::int64_t>(count(), std::min(std::bit_floor(static_cast<unsigned>(fitting)), 32U));
    const std::int64_t columns = shape.size() == 2 ? shape[1] : wrapped;
    // A number that the edge cut short would read as another, so whole columns fill the width.
    if (columns > fitting)
        m_cell.setWidth(std::max(m_cell.width(), (viewport()->width() - m_gutter) / fitting));
    if (std::exchange(m_columns, columns) != columns)
        m_shown = m_requested = {};
    const int page = std::max(1, viewport()->height() / m_cell.height() - 1);
    verticalScrollBar()->setPageStep(page);
    verticalScrollBar()->setMaximum(asScrollValue(rowCount() - page));
    horizontalScrollBar()->setPageStep(fitting);
    horizontalScrollBar()->setMaximum(asScrollValue(m_columns - fitting));
    fetchVisible();
}

ArrayTable::Patch ArrayTable::visible(int margin) const
{
    const auto around = [margin](const QScrollBar* bar, std::int64_t extent) {
        const std::int64_t spare = std::int64_t{margin} * bar->pageStep();
        const std::int64_t first = std::clamp<std::int64_t>(bar->value() - spare, 0, extent);
        return AxisRange{first, std::min(extent, std::int64_t{bar->value()} + bar->pageStep() + 1 + spare) - first};
    };
    return {around(verticalScrollBar(), rowCount()), around(horizontalScrollBar(), m_columns)};
}

void ArrayTable::fetchVisible()
{
    viewport()->update();
    const std::shared_ptr<api::Engine> engine = m_bench.runner().engineHolding(m_bench.document().run());
    if (!engine || !isVisible() || count() == 0 || m_requested.covers(visible(0)))
        return;
    m_requested = visible(2);
    const AxisRange rows = m_requested.rows;
    const std::int64_t start = rows.first * m_columns;
    const ArraySlice part =
        m_slice.rank() == 0 ? m_slice
        : m_slice.rank() == 1
            ? m_slice.along(0, start, std::min(rows.count * m_columns, count() - start))
            : m_slice.along(0, rows.first, rows.count).along(1, m_requested.columns.first, m_requested.columns.count);
    const auto read = [engine, part, patch = m_requested]() mutable {
        const HostArray array = part.fetch(*engine);
        for (std::int64_t position = 0; position < elementCount(array.shape); ++position)
            patch.texts << qs(data::elementText(array, position));
        return patch;
    };
    m_bench.deviceQueue().post(this, "cells", read, [this](Patch patch) {
        m_shown = std::move(patch);
        viewport()->update();
        announce();
    });
}

QString ArrayTable::textAt(std::int64_t row, std::int64_t column) const
{
    if (!m_shown.covers({{row, 1}, {column, 1}}))
        return {};
    return m_shown.texts.value((row - m_shown.rows.first) * m_shown.columns.count + column - m_shown.columns.first);
}

void ArrayTable::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(viewport());
    const QColor heading = blend(theme().base, theme().window, 0.6);
    painter.fillRect(0, 0, viewport()->width(), m_cell.height(), heading);
    painter.fillRect(0, 0, m_gutter, viewport()->height(), heading);
    const auto write = [&painter](const QRect& box, const QString& text, const QColor& colour) {
        painter.setPen(colour);
        painter.drawText(box.adjusted(0, 0, -kCellPadding, 0), Qt::AlignRight | Qt::AlignVCenter, text);
    };
    const Patch patch = visible(0);
    const int characters = charactersFor(m_slice.buffer.element.dtype);
    for (int down = 0; down < patch.rows.count; ++down) {
        const std::int64_t row = patch.rows.first + down;
        const int top = (down + 1) * m_cell.height();
        write({0, top, m_gutter, m_cell.height()}, QString::number(m_slice.rank() == 2 ? row : row * m_columns),
              theme().muted);
        for (int across = 0; across < std::min<std::int64_t>(patch.columns.count, horizontalScrollBar()->pageStep());
             ++across) {
            const std::int64_t column = patch.columns.first + across;
            const QRect box(QPoint(m_gutter + across * m_cell.width(), top), m_cell);
            if (down == 0)
                write(box.translated(0, -top), (m_slice.rank() == 2 ? "" : "+") + QString::number(column),
                      theme().muted);
            if (row * m_columns + column == m_position)
                painter.fillRect(box, theme().wash(theme().accent, hasFocus() ? 0.28 : 0.14));
            const QString text = textAt(row, column);
            write(box, shortened(text, characters),
                  text.contains("nan") || text.contains("inf") ? theme().error : theme().text);
        }
    }
}

void ArrayTable::resizeEvent(QResizeEvent* /*event*/)
{
    arrange();
}

void ArrayTable::scrollContentsBy(int /*dx*/, int /*dy*/)
{
    fetchVisible();
}

void ArrayTable::select(const ks::Shape& index)
{
    moveTo(index.size() == 2 ? index[0] * m_columns + index[1] : index.empty() ? 0 : index[0]);
}

void ArrayTable::moveTo(std::int64_t position)
{
    if (count() == 0)
        return;
    m_position = std::clamp<std::int64_t>(position, 0, count() - 1);
    const auto reveal = [](QScrollBar* bar, std::int64_t place) {
        bar->setValue(asScrollValue(std::clamp<std::int64_t>(bar->value(), place - bar->pageStep() + 1, place)));
    };
    reveal(verticalScrollBar(), m_position / m_columns);
    reveal(horizontalScrollBar(), m_position % m_columns);
    viewport()->update();
    announce();
}

std::optional<std::int64_t> ArrayTable::selectedOffset() const
{
    return count() > 0 ? std::optional(m_slice.offsetOf(data::unravelIndex(m_slice.layout.shape, m_position)))
                       : std::nullopt;
}

void ArrayTable::announce()
{
    const std::optional<std::int64_t> offset = selectedOffset();
    const QString value = offset ? textAt(m_position / m_columns, m_position % m_columns) : QString();
    setAccessibleDescription(offset ? elementName(m_slice.buffer.name, m_slice.wholeIndex(*offset)) +
                                          (value.isEmpty() ? "" : " = " + value)
                                    : "The array is empty.");
    if (m_selected)
        m_selected(accessibleDescription());
}

void ArrayTable::mousePressEvent(QMouseEvent* event)
{
    const QPoint inside = event->position().toPoint() - QPoint(m_gutter, m_cell.height());
    const std::int64_t column = horizontalScrollBar()->value() + inside.x() / m_cell.width();
    if (inside.x() >= 0 && inside.y() >= 0 && column < m_columns)
        moveTo((verticalScrollBar()->value() + inside.y() / m_cell.height()) * m_columns + column);
}

void ArrayTable::keyPressEvent(QKeyEvent* event)
{
    if (event->matches(QKeySequence::Copy) && count() > 0) {
        QApplication::clipboard()->setText(textAt(m_position / m_columns, m_position % m_columns));
        return;
    }
    const std::int64_t page = verticalScrollBar()->pageStep() * m_columns;
    switch (event->key()) {
    case Qt::Key_Left: moveTo(m_position - 1); break;
    case Qt::Key_Right: moveTo(m_position + 1); break;
    case Qt::Key_Up: moveTo(m_position < m_columns ? m_position : m_position - m_columns); break;
    case Qt::Key_Down: moveTo(m_position + m_columns); break;
    case Qt::Key_PageUp: moveTo(m_position - page); break;
    case Qt::Key_PageDown: moveTo(m_position + page); break;
    case Qt::Key_Home: moveTo(0); break;
    case Qt::Key_End: moveTo(count()); break;
    default: QAbstractScrollArea::keyPressEvent(event);
    }
}
} // namespace ks::ui
