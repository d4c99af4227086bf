#include "ui/data/array_plot.h"

#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/widgets/format.h"

namespace ks::ui {
namespace {
constexpr std::int64_t kMostLinePoints = 600;
constexpr std::int64_t kMostImagePixels = 640;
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
        if (m_kind != Line || m_columns.count == 0)
            return;
        m_columns = m_columns.zoomed(centre, factor, m_slice.layout.shape.back());
        draw();
    });
    m_image->onZoom([this](int row, int column, double factor) {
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
    return {m_rows.first + row * m_rows.stepFor(kMostImagePixels),
            m_columns.first + column * m_columns.stepFor(kMostImagePixels)};
}

void ArrayPlot::setSlice(const ArraySlice& slice)
{
    const Shape& shape = slice.layout.shape;
    if (shape != m_slice.layout.shape) {
        m_rows = {0, shape.size() == 2 ? shape[0] : 1};
        m_columns = {0, shape.empty() ? 0 : shape.back()};
        m_row = 0;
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
    } else if (engine && m_rows.count * m_columns.count > 0) {
        m_kind == Line ? drawLine(engine) : drawImage(engine);
    }
}

void ArrayPlot::drawLine(const std::shared_ptr<api::Engine>& engine)
{
    const std::int64_t step = m_columns.stepFor(kMostLinePoints);
    const ArraySlice part =
        (m_slice.rank() == 2 ? m_slice.at(0, m_row) : m_slice).along(0, m_columns.first, m_columns.samples(step), step);
    QString title = m_slice.rank() == 2 ? "Column, in row " + QString::number(m_row) : "Index";
    if (step > 1)
        title += " (one element in " + formatCount(step) + "; scroll to zoom)";
    m_bench.deviceQueue().post(
        this, "plot", [engine, part] { return part.fetchNumbers(*engine); },
        [this, title, step, first = m_columns.first](const std::vector<double>& numbers) {
            ChartSeries line{.kind = numbers.size() <= 64 ? ChartSeries::Kind::LinePoints : ChartSeries::Kind::Line};
            for (const double number : numbers)
                line.points << QPointF(static_cast<double>(first + line.points.size() * step), number);
            m_chart->setContents({{.title = title, .whole = true}, {}, {line}});
        });
}

void ArrayPlot::drawImage(const std::shared_ptr<api::Engine>& engine)
{
    const auto sampled = [](const ArraySlice& slice, int axis, const AxisRange& range) {
        const std::int64_t step = range.stepFor(kMostImagePixels);
        return slice.along(axis, range.first, range.samples(step), step);
    };
    const auto paint = [engine, part = sampled(sampled(m_slice, 0, m_rows), 1, m_columns)] {
        return HeatGrid::paint(static_cast<int>(part.layout.shape[0]), static_cast<int>(part.layout.shape[1]),
                               part.fetchNumbers(*engine));
    };
    m_bench.deviceQueue().post(this, "plot", paint, [this](HeatGrid grid) { m_image->setGrid(std::move(grid)); });
}
} // namespace ks::ui
