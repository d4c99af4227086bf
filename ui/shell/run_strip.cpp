#include "ui/shell/run_strip.h"

#include "ui/bridge/programs.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/library/panels.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/format.h"

namespace ks::ui {
namespace {
class RunStrip : public Banner {
public:
    explicit RunStrip(Workbench& bench) : Banner("Summary of the run"), m_bench(bench)
    {
        bench.watch(this, Aspect::Run | Aspect::Analysis | Aspect::Program | Aspect::Tune, [this] { refresh(); });
    }

private:
    void refresh()
    {
        const Document& document = m_bench.document();
        if (const SharedRun& run = document.run())
            return run->report.hasResults && run->report.fault == Fault::None ? showResult(*run) : showFailure();
        if (!document.analysis()->outline.hasHostCode || m_bench.programs().recording() ||
            m_bench.programs().isRunning())
            return say(Tone::Accent, {});
        say(Tone::Accent, "This file is a program. Run it to get its kernels with their real arguments; those on the "
                          "left are guesses.");
        offerProgram("Run the program");
    }

    void offerProgram(const QString& title)
    {
        offer(
            title, [this] { m_bench.programs().run(); }, "run");
    }

    void showFailure()
    {
        const Document& document = m_bench.document();
        const Diagnostics problems = document.problems();
        if (!document.isRunCurrent() || problems.empty())
            return say(Tone::Accent, {});
        say(Tone::Error, asSentence(problems.front().message));
        if (document.analysis()->outline.hasHostCode)
            offerProgram("Run the program instead");
        offerPanel("Show the problem", Panel::Problems);
    }

    void showResult(const RunResult& run)
    {
        const std::optional<Recorded>& recorded = m_bench.document().recorded();
        const api::Correctness correctness = recorded ? recorded->summary.correctness : run.correctness();
        const QString against = run.checks.empty() ? "its reference" : qs(run.checks.front().against);
        const bool wrong = correctness == api::Correctness::Wrong;
        const bool unchecked = correctness == api::Correctness::Unchecked;
        QStringList parts{unchecked ? "Not compared with anything" : (wrong ? "Differs from " : "Matches ") + against};
        if (recorded)
            parts.prepend(
                QString("Run %1, recorded on %2").arg(recorded->summary.id).arg(qs(recorded->summary.device)));
        if (run.kind == RunKind::Check)
            parts << "no fault found";
        else
            parts << formatTime(run.report.timing.median) + (run.simulated() ? " on the simulator" : "");
        if (run.diagnosis)
            parts << qs(run.diagnosis->limiter.headline) + (run.diagnosis->usage.fromCounters ? "" : " (estimate)");
        if (!m_bench.document().isRunCurrent()) {
            say(Tone::Muted, "Before your last change: " + parts.join("  ·  "));
            return offerRun("Run again", RunKind::Run);
        }
        say(wrong ? Tone::Error : unchecked ? Tone::Accent : Tone::Good, parts.join("  ·  "));
        if (recorded && run.diagnosis)
            offerPanel("See why", Panel::Profile);
        else if (wrong)
            offerPanel("See where", Panel::Compare);
        else if (unchecked && run.kind == RunKind::Run)
            offerPanel("Choose what to compare with", Panel::Compare);
        else
            offerNextStep(run);
    }

    /// For a kernel that is not known to be wrong: profile, tune, keep, export.
    void offerNextStep(const RunResult& run)
    {
        const Document& document = m_bench.document();
        const bool kept = !document.setup().schedule.empty();
        const Limiter limiter = run.diagnosis ? run.diagnosis->limiter : Limiter{};
        if (document.offersTuning())
            offer("Keep the tuned kernel", [this] { m_bench.document().keepTuning(); });
        else if (!kept && run.kind != RunKind::Profile)
            offerRun("Find what limits it", RunKind::Profile);
        else if (!kept && limiter.tuneLevel && !document.tuning())
            offer(
                "Tune it", [this, level = *limiter.tuneLevel] { m_bench.runner().tuneAtLeast(level); }, "tune");
        else
            offer(
                "Export it…", [this] { showExport(m_bench, window()); }, "export");
    }

    void offerPanel(const QString& title, Panel panel)
    {
        offer(title, [this, panel] { emit m_bench.panelWanted(panel); });
    }

    void offerRun(const QString& title, RunKind kind)
    {
        offer(title, [this, kind] { m_bench.runner().run(kind); });
    }

    Workbench& m_bench;
};
} // namespace

QWidget* makeRunStrip(Workbench& bench)
{
    return new RunStrip(bench);
}
} // namespace ks::ui
