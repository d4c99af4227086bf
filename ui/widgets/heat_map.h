#pragma once
#include <QImage>
#include <QWidget>
#include <functional>
#include <vector>

namespace ks::ui {
/// A grid of values, row by row, and its picture. Painting is the slow part, so any thread may do it.
struct HeatGrid {
    int rows = 0;
    int columns = 0;
    std::vector<double> values;
    double least = 0; ///< Of the finite values.
    double most = 0;
    double median = 0;
    QImage picture;

    /// The colours also cover `alsoCovered`, the extremes of data that `values` were chosen from.
    [[nodiscard]] static HeatGrid paint(int rows, int columns, std::vector<double> values,
                                        std::initializer_list<double> alsoCovered = {});
    /// The cell that a pixel shows when the grid is drawn at `size`; x is its column and y its row. Of several that
    /// share the pixel, that is one which is not finite, or else the farthest from the median.
    [[nodiscard]] QPoint cellShownAt(QPoint pixel, QSize size) const;
};

/// An image with a colour bar. With labels it is a chart whose cells show their values.
class HeatMap : public QWidget {
public:
    explicit HeatMap(const QString& name);

    void setGrid(HeatGrid grid);
    [[nodiscard]] const HeatGrid& grid() const { return m_grid; }
    void setLabels(QStringList rows, QStringList columns);
    void setFormat(std::function<QString(double)> format) { m_format = std::move(format); }

    /// What to call a cell in its tool tip.
    void setCellName(std::function<QString(int row, int column)> name) { m_cellName = std::move(name); }
    void onClicked(std::function<void(int row, int column)> clicked) { m_clicked = std::move(clicked); }
    /// The wheel or +/- asks for `factor` times the area's sides around a cell; a double click asks for everything.
    void onZoom(std::function<void(int row, int column, double factor)> zoom);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] QRect area() const;
    /// x is the column and y the row; both are negative outside the picture.
    [[nodiscard]] QPoint cellAt(const QPointF& position) const;
    void paintLabels(QPainter& painter) const;
    void paintColourBar(QPainter& painter) const;

    HeatGrid m_grid;
    QImage m_fitted; ///< The picture at the size at which it was last drawn.
    QStringList m_rowLabels;
    QStringList m_columnLabels;
    std::function<QString(double)> m_format;
    std::function<QString(int, int)> m_cellName;
    std::function<void(int, int)> m_clicked;
    std::function<void(int, int, double)> m_zoom;
};
} // namespace ks::ui
