#include "ui/bridge/bench_page.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/profile/charts.h"
#include "ui/profile/panels.h"
#include "ui/widgets/figures.h"
#include "ui/widgets/format.h"

namespace ks::ui {
namespace {
std::vector<Figure> timingFigures(const RunResult& run)
{
    const RunReport& report = run.report;
    std::map<Phase, double> spent;
    for (const TimelineEvent& event : report.timeline)
        spent[event.phase] += event.end - event.start;
    const QString kernel = run.simulated()              ? "Simulator's wall time, not a GPU's"
                           : run.kind == RunKind::Check ? "Kernel, with checks"
                                                        : "Kernel";
    std::vector<Figure> figures{{kernel, formatTime(report.timing.median), Tone::Accent},
                                {"Translate", formatTime(run.analysis->translation.milliseconds)}};
    if (!report.compiles.empty())
        figures.push_back({"Compile, " + cacheText(report.compiles.front()), formatTime(spent[Phase::Compile])});
    for (const Phase phase : {Phase::Allocate, Phase::CopyIn, Phase::CopyOut})
        figures.push_back({phaseTitle(phase), formatTime(spent[phase])});
    if (run.milliseconds > 0)
        figures.push_back({"Time to result", formatTime(run.milliseconds)});
    return figures;
}

class TimingPanel : public BenchPage {
public:
    explicit TimingPanel(Workbench& bench) : BenchPage(bench, "profile", Aspect::Run)
    {
        setContents(column({m_figures, makeRule(), {m_timeline, 1}}, 0, 0));
    }

private:
    void refresh() override
    {
        const SharedRun& run = document().run();
        if (!run || !run->report.hasResults) {
            showEmpty("Run the kernel to see where the time goes: translating, compiling, copying and computing.",
                      "Run", [this] { bench().runner().run(RunKind::Run); });
            return;
        }
        showContents();
        m_figures->setFigures(timingFigures(*run));
        m_timeline->setTimeline(timelineOf(run->report));
    }

    Figures* m_figures = new Figures("Times");
    TimelineView* m_timeline = new TimelineView;
};
} // namespace

QWidget* makeTimingPanel(Workbench& bench)
{
    return new TimingPanel(bench);
}
} // namespace ks::ui
