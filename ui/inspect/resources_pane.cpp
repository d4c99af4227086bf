#include "ui/inspect/compile_state.h"
#include "ui/inspect/panels.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/figures.h"
#include "ui/widgets/format.h"

namespace ks::ui {
namespace {
constexpr int kWarpSize = 32;

class ResourcesPane : public BenchPage {
public:
    explicit ResourcesPane(Workbench& bench) : BenchPage(bench, "chip", Aspect::Analysis | Aspect::Compile)
    {
        m_limiter->setContentsMargins(10, 0, 10, 0);
        setContents(column({m_entry, m_figures, m_limiter, {m_chart, 1}}, 0, 4));
    }

private:
    void refresh() override
    {
        if (explainMissingCode(*this, bench(), true))
            return;
        const CompileReport* report = document().compiled().get();
        if (report == nullptr || report->resources.empty()) {
            showEmpty(report == nullptr ? "Compiling…" : "These arguments launch nothing.");
            return;
        }
        showContents();
        const Launch* launch = document().translated()->firstLaunch();
        QStringList entries;
        for (const KernelResources& each : report->resources)
            entries << qs(each.entry);
        showItems(m_entry, entries, std::clamp(m_entry->currentIndex(), 0, static_cast<int>(entries.size()) - 1));
        m_entry->setVisible(entries.size() > 1);

        const KernelResources& used = report->resources[m_entry->currentIndex()];
        const std::int64_t spills = used.spillStoreBytes + used.spillLoadBytes;
        std::vector<Figure> figures{{"Registers", formatCount(used.registers)},
                                    {"Shared", formatBytes(used.sharedBytes)},
                                    {"Stack", formatBytes(used.stackBytes)},
                                    {"Spills", formatBytes(spills), spills > 0 ? Tone::Warning : Tone::Plain}};
        const bool occupied = report->occupancy && report->occupancy->maxWarps > 0 && launch != nullptr;
        m_chart->setVisible(occupied);
        m_limiter->setText(occupied ? QString() : "Occupancy is not known for " + qs(report->arch) + '.');
        if (occupied) {
            const double fraction = static_cast<double>(report->occupancy->activeWarps) / report->occupancy->maxWarps;
            figures.push_back({"Occupancy", formatPercent(fraction), fraction < 0.5 ? Tone::Warning : Tone::Good});
            showOccupancy(*report->occupancy, launch->block.volume());
        }
        m_figures->setFigures(std::move(figures));
    }

    void showOccupancy(const Occupancy& occupancy, std::int64_t threads)
    {
        m_limiter->setText(
            QString("A multiprocessor holds %1 of its %2 warps with blocks of %3. The limit is set by %4; the largest "
                    "block that fits has %5.")
                .arg(occupancy.activeWarps)
                .arg(occupancy.maxWarps)
                .arg(plural(threads, "thread"), qs(occupancy.limiter), formatCount(occupancy.largestBlock)));
        ChartSeries curve;
        for (const int warps : occupancy.warpsByBlock)
            curve.points << QPointF(static_cast<double>(curve.points.size() + 1) * kWarpSize,
                                    100.0 * warps / occupancy.maxWarps);
        const ChartSeries here{
            .kind = ChartSeries::Kind::Points,
            .points = {{static_cast<double>(threads), 100.0 * occupancy.activeWarps / occupancy.maxWarps}},
            .colour = 1};
        m_chart->setContents({{.title = "Threads per block", .fromZero = true},
                              {.title = "Occupancy, %", .fromZero = true, .most = 100},
                              {curve, here}});
    }

    QComboBox* m_entry = narrowed(makeCombo("Entry point", {}, [this] { invalidate(); }), 8);
    Figures* m_figures = new Figures("Resources");
    QLabel* m_limiter = named(makeParagraph({}, Tone::Muted), "Occupancy limiter");
    Chart* m_chart = new Chart("Occupancy by block size");
};
} // namespace

QWidget* makeResourcesPane(Workbench& bench)
{
    return new ResourcesPane(bench);
}
} // namespace ks::ui
