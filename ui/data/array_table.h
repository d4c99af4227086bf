#pragma once
#include "ui/data/array_slice.h"

#include <QAbstractScrollArea>

namespace ks::ui {
class Workbench;

/// The elements of a slice of up to two dimensions; a row of one dimension wraps. It fetches what is near the screen,
/// and keeps nothing per row, which Qt's own tables do.
class ArrayTable : public QAbstractScrollArea {
public:
    explicit ArrayTable(Workbench& bench);

    /// The place is kept if the shape is the same.
    void setSlice(const ArraySlice& slice);
    void select(const ks::Shape& index);
    /// The selected element's place in its buffer, if there is any element.
    [[nodiscard]] std::optional<std::int64_t> selectedOffset() const;
    [[nodiscard]] std::int64_t selectedRow() const
    {
        return m_slice.rank() == 2 && m_columns > 0 ? m_position / m_columns : 0;
    }
    /// Called when the selection moves or its value arrives, with text such as "c[3, 4] = 1.5".
    void onSelected(std::function<void(const QString&)> selected) { m_selected = std::move(selected); }

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// Rows and columns of the table, with the text of their cells, row by row.
    struct Patch {
        AxisRange rows;
        AxisRange columns;
        QStringList texts;

        [[nodiscard]] bool covers(const Patch& other) const;
    };

    [[nodiscard]] std::int64_t count() const { return elementCount(m_slice.layout.shape); }
    [[nodiscard]] std::int64_t rowCount() const { return m_columns > 0 ? (count() + m_columns - 1) / m_columns : 0; }
    [[nodiscard]] Patch visible(int margin) const;
    [[nodiscard]] QString textAt(std::int64_t row, std::int64_t column) const;
    void arrange();
    void fetchVisible();
    void moveTo(std::int64_t position);
    void announce();

    Workbench& m_bench;
    ArraySlice m_slice{.layout = {{0}, {1}}};
    std::int64_t m_columns = 0;
    std::int64_t m_position = 0; ///< Of the selected element, in row-major order.
    QSize m_cell;
    int m_gutter = 0;
    Patch m_shown;
    Patch m_requested;
    std::function<void(const QString&)> m_selected;
};
} // namespace ks::ui
