#include "ui/bridge/bench_page.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/profile/charts.h"
#include "ui/profile/panels.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/figures.h"
#include "ui/widgets/format.h"

namespace ks::ui {
namespace {
std::vector<Figure> profileFigures(const RunResult& run)
{
    const KernelTiming& timing = run.report.timing;
    const api::Roofline& roofline = *run.roofline;
    std::vector<Figure> figures{{run.simulated()    ? "Median wall time"
                                 : timing.coldCache ? "Median, cold L2"
                                                    : "Median, warm L2",
                                 formatTime(timing.median), Tone::Accent},
                                {"Fastest", formatTime(timing.min)},
                                {"Noise", formatPercent(timing.noise)},
                                {timing.batch > 1 ? QString("Samples of %1 launches").arg(timing.batch) : "Samples",
                                 formatCount(std::ssize(timing.samples))}};
    if (roofline.bound == api::Bound::Unknown) {
        figures.push_back({"Bytes moved", formatBytes(roofline.counts.bytes)});
        if (roofline.counts.counted)
            figures.push_back(
                {"Floating-point operations", formatCount(roofline.counts.flops32 + roofline.counts.flops64)});
        return figures;
    }
    figures.push_back(
        {formatPercent(roofline.memoryFraction) + " of the bandwidth", formatRate(roofline.bytesPerSecond, "B/s")});
    if (roofline.flopsPerSecond > 0)
        figures.push_back({formatPercent(roofline.arithmeticFraction) + " of the arithmetic",
                           formatRate(roofline.flopsPerSecond, "FLOP/s")});
    return figures;
}

class ProfilePanel : public BenchPage {
public:
    explicit ProfilePanel(Workbench& bench) : BenchPage(bench, "profile", Aspect::Run)
    {
        m_budget->setPrefix("up to ");
        m_budget->setSuffix(" s");
        showValue(m_budget, static_cast<int>(bench.runner().profileOptions().budgetSeconds));
        m_cold->setToolTip("Flushes the GPU's L2 cache before each sample.");
        m_body->setContents(column({m_verdict, {row({{m_distribution, 1}, {m_roofline, 1}}), 1}}, 0, 2));
        QHBoxLayout* top = row({{m_figures, 1},
                                m_cold,
                                m_budget,
                                makeButton(
                                    "Profile", [this] { profile(); }, "profile")});
        top->setContentsMargins(0, 2, kGap, 2);
        setContents(column({top, {m_body, 1}}, 0, 0));
        showContents();
    }

private:
    void profile() { bench().runner().run(RunKind::Profile); }

    void refresh() override
    {
        const SharedRun& run = document().run();
        if (!run || !run->roofline) {
            m_figures->setFigures({});
            m_body->showEmpty(
                "Profile warms the kernel up, samples it until the time is steady, and says what limits it.");
            return;
        }
        m_body->showContents();
        m_figures->setFigures(profileFigures(*run));
        QStringList verdict{asSentence(run->roofline->verdict)};
        for (const std::string& warning : run->report.timing.warnings)
            verdict << asSentence(warning);
        m_verdict->say(verdict.size() > 1 ? Tone::Warning : Tone::Accent, verdict.join(' '));
        m_distribution->setContents(distributionChart({{{}, run->report.timing.samples}}));
        const bool measured = run->roofline->ceilings.bytesPerSecond > 0 && run->roofline->flopsPerSecond > 0;
        m_roofline->setVisible(measured);
        if (measured)
            m_roofline->setContents(rooflineChart(*run->roofline));
    }

    QCheckBox* m_cold =
        makeCheck("Cold L2", [this] { bench().runner().profileOptions().coldCache = m_cold->isChecked(); });
    QSpinBox* m_budget = makeSpin("Time budget", 1, 600,
                                  [this] { bench().runner().profileOptions().budgetSeconds = m_budget->value(); });
    Figures* m_figures = new Figures("Profile figures");
    Page* m_body = new Page("profile");
    Banner* m_verdict = new Banner("What limits it");
    Chart* m_distribution = new Chart("Distribution of the samples");
    Chart* m_roofline = new Chart("Roofline");
};
} // namespace

QWidget* makeProfilePanel(Workbench& bench)
{
    return new ProfilePanel(bench);
}
} // namespace ks::ui
