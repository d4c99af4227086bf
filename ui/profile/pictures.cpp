#include "ui/profile/pictures.h"

#include "ui/profile/charts.h"
#include "ui/profile/memory_diagram.h"
#include "ui/widgets/bars.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/format.h"

#include <QGridLayout>

namespace ks::ui {
namespace {
constexpr int kLeastTileWidth = 300;

void showShares(Bars& widget, const std::vector<api::ShareBar>& shares)
{
    std::vector<Bar> bars;
    bars.reserve(shares.size());
    for (const api::ShareBar& each : shares)
        bars.push_back({qs(each.label), each.share, each.before, qs(each.text()), qs(each.detail)});
    widget.parentWidget()->setHidden(bars.empty());
    widget.setBars(std::move(bars));
}

api::Roofline rooflineOf(const Pictured& run)
{
    if (run.diagnosis == nullptr)
        return {};
    const auto whole = [](double count) { return count > 0 ? std::llround(std::min(count, 1e18)) : 0; };
    return api::roofline(*run.report, {.bytes = whole(run.diagnosis->leastBytes),
                                       .flops32 = whole(run.diagnosis->usage.flops32),
                                       .flops64 = whole(run.diagnosis->usage.flops64)});
}
} // namespace

Pictures::Pictures()
    : m_units(new Bars("Each unit against its peak")), m_memory(new MemoryDiagram), m_lines(new Bars("Time by line")),
      m_stalls(new Bars("What the warps are doing")), m_roofline(new Chart("Roofline")),
      m_samples(new Chart("Distribution of the samples")), m_grid(new QGridLayout)
{
    for (QWidget* picture :
         std::initializer_list<QWidget*>{m_units, m_memory, m_lines, m_stalls, m_roofline, m_samples})
        m_tiles.push_back(boxed(column({makeLabel(picture->accessibleName(), Tone::Muted), picture, {}}, 0, 4)));
    for (Chart* chart : {m_roofline, m_samples})
        chart->setFixedHeight(m_memory->sizeHint().height());
    m_grid->setHorizontalSpacing(22);
    m_grid->setVerticalSpacing(12);
    setWidget(boxed(column({m_grid, {}}, 10)));
    for (QWidget* tile : m_tiles)
        tile->setParent(widget());
    setWidgetResizable(true);
    setFrameShape(NoFrame);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setAccessibleName("Pictures of the profile");
}

void Pictures::present(const Pictured& run, const Pictured* baseline)
{
    const Usage none;
    const Usage& usage = run.diagnosis != nullptr ? run.diagnosis->usage : none;
    const Usage* before = baseline != nullptr && baseline->diagnosis != nullptr && run.diagnosis != nullptr
                              ? &baseline->diagnosis->usage
                              : nullptr;
    showShares(*m_units, run.diagnosis != nullptr ? api::unitBars(usage, before) : std::vector<api::ShareBar>());
    m_memory->setStages(api::memoryStages(usage, before));
    m_memory->parentWidget()->setHidden(run.diagnosis == nullptr);
    showShares(*m_lines, api::lineBars(usage, run.source, before, baseline != nullptr ? baseline->source : ""));
    showShares(*m_stalls, api::stallBars(usage, before));

    const api::Roofline roofline = rooflineOf(run);
    m_roofline->parentWidget()->setHidden(!(roofline.flopsPerSecond > 0));
    if (roofline.flopsPerSecond > 0)
        m_roofline->setContents(rooflineChart(roofline, baseline != nullptr ? rooflineOf(*baseline) : api::Roofline()));
    std::vector<NamedSamples> samples{{run.name, run.report->timing.samples}};
    if (baseline != nullptr)
        samples.push_back({baseline->name, baseline->report->timing.samples});
    // The simulator's wall times say nothing of a GPU, so they are drawn only when there is nothing else.
    const bool telling =
        samples[0].milliseconds.size() > 1 && (run.report->device.id != "sim" || run.diagnosis == nullptr);
    m_samples->parentWidget()->setHidden(!telling);
    if (telling)
        m_samples->setContents(distributionChart(samples));
    arrange();
}

void Pictures::resizeEvent(QResizeEvent* event)
{
    QScrollArea::resizeEvent(event);
    arrange();
}

void Pictures::arrange()
{
    const int columns = std::clamp(width() / kLeastTileWidth, 1, 3);
    int place = 0;
    for (QWidget* tile : m_tiles) {
        m_grid->removeWidget(tile);
        if (tile->isHidden())
            continue;
        m_grid->addWidget(tile, place / columns, place % columns);
        ++place;
    }
    for (int each = 0; each < 3; ++each)
        m_grid->setColumnStretch(each, each < columns ? 1 : 0);
}
} // namespace ks::ui
