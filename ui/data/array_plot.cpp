#include "ui/data/array_plot.h"

#include "core/data/elements.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/widgets/format.h"

#include <cmath>

namespace ks::ui {
namespace {
constexpr std::int64_t kMostLinePatches = 500;
constexpr std::int64_t kMostImagePixels = 640;

/// The line, and a mark at its top or bottom edge for each value that no axis can hold.
std::vector<ChartSeries> lineAndMarks(const ArraySketch& sketch, std::int64_t first)
{
    ChartSeries line{.kind = sketch.values.size() <= 64 ? ChartSeries::Kind::LinePoints : ChartSeries::Kind::Line};
    ChartSeries nans{.kind = ChartSeries::Kind::Points, .name = "NaN", .colour = 1};
    ChartSeries beyond{.kind = ChartSeries::Kind::Points, .name = "Inf", .colour = 2};
    const double top = std::abs(sketch.most) < kChartLimit ? sketch.most : 0;
    const double bottom = std::abs(sketch.least) < kChartLimit ? sketch.least : 0;
    for (std::size_t index = 0; index < sketch.values.size(); ++index) {
        const double value = sketch.values[index];
        const auto x = static_cast<double>(first + sketch.positions[index]);
        if (std::abs(value) < kChartLimit)
            line.points << QPointF(x, value);
        else
            (std::isnan(value) ? nans : beyond).points << QPointF(x, value < 0 ? bottom : top);
        if (std::isfinite(value) && std::abs(value) >= kChartLimit)
            beyond.name = "Off the scale";
    }
    std::vector<ChartSeries> series = {line};
    for (const ChartSeries& marks : {nans, beyond}) {
        if (!marks.points.isEmpty())
            series.push_back(marks);
    }
    return series;
}
} // namespace

ArrayPlot::ArrayPlot(Workbench& bench) : m_bench(bench)
{
    m_buttons = {makeToolButton("line", "Line plot", [this] { choose(Line); }),
                 makeToolButton("histogram", "Histogram", [this] { choose(Histogram); }),
                 makeToolButton("image", "Image", [this] { choose(Image); })};
    for (QToolButton* button : m_buttons)
        button->setCheckable(true);
    m_stack->addWidget(m_chart);
    m_stack->addWidget(m_image);
    setLayout(row({column({m_buttons[Line], m_buttons[Histogram], m_buttons[Image], {}}, 4, 2), {m_stack, 1}}, 0, 0));

    m_chart->onZoom([this](double centre, double factor) {
        if (m_kind != Line || m_columns.count == 0 || m_against)
            return;
        m_columns = m_columns.zoomed(centre, factor, m_slice.layout.shape.back());
        draw();
    });
    m_image->onZoom([this](int row, int column, double factor) {
        if (m_image->grid().values.empty())
            return;
        const Shape centre = indexOf(row, column);
        m_rows = m_rows.zoomed(static_cast<double>(centre[0]), factor, m_slice.layout.shape[0]);
        m_columns = m_columns.zoomed(static_cast<double>(centre[1]), factor, m_slice.layout.shape[1]);
        draw();
    });
    m_image->setCellName([this](int row, int column) {
        return elementName(m_slice.buffer.name, m_slice.wholeIndex(m_slice.offsetOf(indexOf(row, column))));
    });
    m_image->onClicked([this](int row, int column) { m_picked(indexOf(row, column)); });
}

Shape ArrayPlot::indexOf(int row, int column) const
{
    const auto& cell = m_cells.at(static_cast<std::size_t>(row) * m_image->grid().columns + column);
    return {cell[0], cell[1]};
}

void ArrayPlot::setSlice(const ArraySlice& slice, std::optional<ArraySlice> against)
{
    m_against = slice.rank() == 1 ? std::move(against) : std::nullopt;
    const Shape& shape = slice.layout.shape;
    if (shape != m_slice.layout.shape) {
        m_rows = {0, shape.size() == 2 ? shape[0] : 1};
        m_columns = {0, shape.empty() ? 0 : shape.back()};
        m_row = 0;
        m_image->setGrid({});
    }
    const bool otherRank = slice.rank() != m_slice.rank();
    m_slice = slice;
    m_buttons[Image]->setEnabled(slice.rank() == 2);
    choose(!otherRank || m_kind == Histogram ? m_kind : slice.rank() == 2 ? Image : Line);
}

void ArrayPlot::setSummary(const ArraySummary& summary)
{
    m_summary = summary;
    if (m_kind == Histogram)
        draw();
}

void ArrayPlot::setRow(std::int64_t row)
{
    if (std::exchange(m_row, row) != row && m_kind == Line && m_slice.rank() == 2)
        draw();
}

void ArrayPlot::choose(Kind kind)
{
    m_kind = kind;
    for (const Kind each : {Line, Histogram, Image})
        m_buttons[each]->setChecked(each == kind);
    m_stack->setCurrentIndex(kind == Image ? 1 : 0);
    draw();
}

void ArrayPlot::draw()
{
    m_bench.deviceQueue().cancel(this, "plot");
    const std::shared_ptr<api::Engine> engine = m_bench.runner().engineHolding(m_bench.document().run());
    if (m_kind == Histogram) {
        const ChartSeries bins{.kind = ChartSeries::Kind::Area,
                               .points = histogramOutline(m_summary.histogram, m_summary.min, m_summary.max)};
        m_chart->setContents({{}, {.title = "Elements", .fromZero = true, .whole = true}, {bins}});
    } else if (engine && m_against && m_kind == Line && m_columns.count > 0) {
        drawCurve(engine, *m_against);
    } else if (engine && m_rows.count * m_columns.count > 0) {
        m_kind == Line ? drawLine(engine) : drawImage(engine);
    }
}

void ArrayPlot::drawLine(const std::shared_ptr<api::Engine>& engine)
{
    const std::int64_t step = m_columns.stepFor(kMostLinePatches);
    ArraySlice part = (m_slice.rank() == 2 ? m_slice.at(0, m_row) : m_slice).along(0, m_columns.first, m_columns.count);
    part.layout.shape.insert(part.layout.shape.begin(), 1);
    part.layout.strides.insert(part.layout.strides.begin(), 0);
    QString title = m_slice.rank() == 2 ? "Column, in row " + QString::number(m_row) : "Index";
    if (step > 2)
        title += " (extremes of each " + formatCount(step) + "; scroll to zoom)";
    m_bench.deviceQueue().post(
        this, "plot",
        [engine, part, step] {
            return part.sketch(*engine, {1, step, false});
        },
        [this, title, first = m_columns.first](const ArraySketch& sketch) {
            m_chart->setContents({{.title = title, .whole = true}, {}, lineAndMarks(sketch, first)});
        });
}

void ArrayPlot::drawCurve(const std::shared_ptr<api::Engine>& engine, const ArraySlice& input)
{
    const AxisRange all{0, m_slice.layout.shape[0]};
    const std::int64_t step = all.stepFor(4 * kMostLinePatches);
    const auto sample = [engine, input, output = m_slice, all, step] {
        const auto thinned = [&](ArraySlice slice) {
            slice.layout.shape[0] = all.samples(step);
            slice.layout.strides[0] *= step;
            return slice.fetch(*engine);
        };
        const HostArray xs = thinned(input);
        const HostArray ys = thinned(output);
        QList<QPointF> points;
        for (std::int64_t index = 0; index < all.samples(step); ++index) {
            const QPointF point(data::elementAsDouble(xs, index), data::elementAsDouble(ys, index));
            if (std::abs(point.x()) < kChartLimit && std::abs(point.y()) < kChartLimit)
                points << point;
        }
        std::sort(points.begin(), points.end(), [](QPointF a, QPointF b) { return a.x() < b.x(); });
        return points;
    };
    const QString title =
        qs(input.buffer.name) + (step > 1 ? " (one element in " + formatCount(step) + ')' : QString());
    m_bench.deviceQueue().post(this, "plot", sample, [this, title](const QList<QPointF>& points) {
        const auto kind = points.size() <= 64 ? ChartSeries::Kind::LinePoints : ChartSeries::Kind::Line;
        m_chart->setContents(
            {{.title = title}, {.title = qs(m_slice.buffer.name)}, {{.kind = kind, .points = points}}});
    });
}

void ArrayPlot::drawImage(const std::shared_ptr<api::Engine>& engine)
{
    using Cells = decltype(m_cells);
    const auto paint = [engine, slice = m_slice, rows = m_rows, columns = m_columns] {
        const SketchOptions patch{rows.stepFor(kMostImagePixels), columns.stepFor(kMostImagePixels)};
        ArraySketch sketch =
            slice.along(0, rows.first, rows.count).along(1, columns.first, columns.count).sketch(*engine, patch);
        const std::int64_t height = rows.samples(patch.patchRows);
        const std::int64_t width = columns.samples(patch.patchColumns);
        sketch.positions.resize(height * width);
        sketch.values.resize(height * width);
        Cells cells;
        cells.reserve(sketch.positions.size());
        for (const std::int64_t position : sketch.positions)
            cells.push_back({rows.first + position / columns.count, columns.first + position % columns.count});
        return std::pair(HeatGrid::paint(static_cast<int>(height), static_cast<int>(width), std::move(sketch.values),
                                         {sketch.least, sketch.most}),
                         std::move(cells));
    };
    m_bench.deviceQueue().post(this, "plot", paint, [this](std::pair<HeatGrid, Cells> image) {
        m_image->setGrid(std::move(image.first));
        m_cells = std::move(image.second);
    });
}
} // namespace ks::ui
