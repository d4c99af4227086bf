#include "ui/bridge/bench_page.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/profile/panels.h"
#include "ui/profile/pictures.h"
#include "ui/widgets/format.h"

namespace ks::ui {
namespace {
QString timingText(const RunResult& run)
{
    const KernelTiming& timing = run.report.timing;
    if (timing.samples.size() < 2)
        return {};
    return QString("%1 %2 of %3%4; fastest %5, noise %6.")
        .arg(run.simulated()    ? "Simulator's wall time:"
             : timing.coldCache ? "With a cold L2:"
                                : "With a warm L2:",
             formatTime(timing.median) + ", the median", plural(std::ssize(timing.samples), "sample"),
             timing.batch > 1 ? QString(" of %1 launches").arg(timing.batch) : QString(), formatTime(timing.min),
             formatPercent(timing.noise));
}

class ProfilePanel : public BenchPage {
public:
    explicit ProfilePanel(Workbench& bench) : BenchPage(bench, "profile", Aspect::Run | Aspect::Analysis)
    {
        m_budget->setPrefix("up to ");
        m_budget->setSuffix(" s");
        showValue(m_budget, static_cast<int>(bench.runner().profileOptions().budgetSeconds));
        m_cold->setToolTip("Flushes the GPU's L2 cache before each sample.");
        m_counters->setChecked(bench.runner().profileOptions().counters);
        m_counters->setToolTip(
            "Reads the GPU's counters after the timed samples. Without them, the limit is estimated.");
        QFont large = m_headline->font();
        large.setPointSizeF(large.pointSizeF() * 1.2);
        large.setBold(true);
        m_headline->setFont(large);
        QWidget* words = scrolled(
            column({m_headline, m_evidence, m_advice, m_actions, m_warnings, m_origin, m_copies, m_timing, {}}, 10));
        QHBoxLayout* options = row({m_counters, m_cold, m_budget, {}});
        options->setContentsMargins(10, 3, 4, 3);
        setContents(
            row({split(Qt::Horizontal, {{column({{words, 1}, makeRule(), options}, 0, 0), 36}, {m_pictures, 64}})}));
    }

private:
    void refresh() override
    {
        const SharedRun& run = document().run();
        const std::string stored = document().recorded() ? document().recorded()->verdict : "";
        if (!run || (!run->diagnosis && run->report.timing.samples.size() < 2)) {
            showEmpty(
                "Profile times the kernel until the figure is steady, and says what limits it, on which line, and "
                "what to change. With no GPU it estimates.",
                "Profile", [this] { bench().runner().run(RunKind::Profile); });
            return;
        }
        showContents();
        const Diagnosis diagnosis = run->diagnosis.value_or(Diagnosis{
            .limiter = {.headline = stored.empty() ? "This run was only timed" : "Recorded by an earlier release",
                        .evidence = stored}});
        const Limiter& limiter = diagnosis.limiter;
        QStringList warnings;
        if (!document().isRunCurrent())
            warnings << "This was before your last change.";
        for (const std::string& warning : run->report.timing.warnings)
            warnings << asSentence(warning);
        say(m_headline, qs(limiter.headline) + (run->diagnosis && !diagnosis.usage.fromCounters ? " (estimate)" : ""));
        say(m_evidence, qs(limiter.evidence));
        say(m_advice, run->diagnosis ? qs(limiter.advice + ' ' + limiter.gainText()) : QString());
        say(m_warnings, warnings.join(' '));
        say(m_origin, asSentence(diagnosis.origin));
        say(m_copies, qs(diagnosis.copies));
        say(m_timing, timingText(*run));
        offerActions(*run, limiter);
        if (std::exchange(m_shown, run) != run)
            m_pictures->present(
                {{}, &run->report, run->diagnosis ? &*run->diagnosis : nullptr, run->analysis->source.text});
    }

    static void say(QLabel* label, const QString& text)
    {
        label->setText(text);
        label->setHidden(text.isEmpty());
    }

    void offerActions(const RunResult& run, const Limiter& limiter)
    {
        clearLayout(m_actions);
        if (limiter.tuneLevel)
            m_actions->addWidget(named(
                makePrimary(makeButton(*limiter.tuneLevel == TuneLevel::Relaxed ? "Tune with float32" : "Tune",
                                       [this, level = *limiter.tuneLevel] { bench().runner().tuneAtLeast(level); })),
                "Tune for this limit"));
        if (limiter.line > 0)
            m_actions->addWidget(makeButton(QString("Go to line %1").arg(limiter.line),
                                            [this, line = limiter.line] { emit bench().spanWanted({.line = line}); }));
        if (run.diagnosis && run.diagnosis->origin.find("ksmith-fetch-cuda") != std::string::npos)
            m_actions->addWidget(makeButton("Fetch it…", [this] { emit bench().toolkitWanted(); }));
        m_actions->addStretch();
    }

    QCheckBox* m_counters =
        makeCheck("Counters", [this] { bench().runner().profileOptions().counters = m_counters->isChecked(); });
    QCheckBox* m_cold =
        makeCheck("Cold L2", [this] { bench().runner().profileOptions().coldCache = m_cold->isChecked(); });
    QSpinBox* m_budget = makeSpin("Time budget", 1, 600,
                                  [this] { bench().runner().profileOptions().budgetSeconds = m_budget->value(); });
    QLabel* m_headline = named(makeParagraph(), "What limits it");
    QLabel* m_evidence = named(makeParagraph(), "Evidence for the limit");
    QLabel* m_advice = named(makeParagraph({}, Tone::Accent), "What to change");
    QHBoxLayout* m_actions = row({});
    QLabel* m_warnings = named(makeParagraph({}, Tone::Warning), "Doubts about the profile");
    QLabel* m_origin = named(makeParagraph({}, Tone::Muted), "Origin of the verdict");
    QLabel* m_copies = named(makeParagraph({}, Tone::Muted), "About the copies");
    QLabel* m_timing = named(makeParagraph({}, Tone::Muted), "Profile figures");
    Pictures* m_pictures = new Pictures;
    SharedRun m_shown;
};
} // namespace

QWidget* makeProfilePanel(Workbench& bench)
{
    return new ProfilePanel(bench);
}
} // namespace ks::ui
