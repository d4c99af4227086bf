#pragma once
#include "ui/data/array_slice.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/heat_map.h"

#include <QStackedLayout>

namespace ks::ui {
class Workbench;

/// A slice of up to two dimensions as a line, a histogram or an image. Long axes are shrunk to their extremes and NaNs;
/// zooming fetches more.
class ArrayPlot : public QWidget {
public:
    explicit ArrayPlot(Workbench& bench);

    /// With `against`, which has the same layout, the line of a flat slice is drawn over its values.
    void setSlice(const ArraySlice& slice, std::optional<ArraySlice> against = {});
    /// Of everything that the slice was cut from.
    void setSummary(const ArraySummary& summary);
    /// The row of a two-dimensional slice that the line shows.
    void setRow(std::int64_t row);
    void onPicked(std::function<void(const Shape& index)> picked) { m_picked = std::move(picked); }

private:
    enum Kind : std::uint8_t { Line, Histogram, Image };

    void choose(Kind kind);
    void draw();
    void drawLine(const std::shared_ptr<api::Engine>& engine);
    void drawCurve(const std::shared_ptr<api::Engine>& engine, const ArraySlice& input);
    void drawImage(const std::shared_ptr<api::Engine>& engine);
    /// The slice's index of a cell of the image.
    [[nodiscard]] Shape indexOf(int row, int column) const;

    Workbench& m_bench;
    ArraySlice m_slice{.layout = {{0}, {1}}};
    std::optional<ArraySlice> m_against;
    ArraySummary m_summary;
    Kind m_kind = Line;
    std::int64_t m_row = 0;
    AxisRange m_rows;
    AxisRange m_columns;
    std::vector<std::array<std::int64_t, 2>>
        m_cells; ///< For each cell of the image, the index of the element that it shows.
    std::function<void(const Shape&)> m_picked;

    std::array<QToolButton*, 3> m_buttons{};
    QStackedLayout* m_stack = new QStackedLayout;
    Chart* m_chart = new Chart("Plot of the values");
    HeatMap* m_image = new HeatMap("Image of the values");
};
} // namespace ks::ui
