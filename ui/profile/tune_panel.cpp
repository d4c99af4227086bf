#include "ui/bridge/bench_page.h"
#include "ui/bridge/runner.h"
#include "ui/profile/panels.h"
#include "ui/widgets/code_view.h"
#include "ui/widgets/figures.h"
#include "ui/widgets/format.h"

#include <QComboBox>
#include <QLabel>
#include <QPushButton>
#include <QSplitter>
#include <QTimer>

namespace ks::ui {
namespace {
std::vector<Figure> tuneFigures(const api::TuneResult& result)
{
    if (!result.before || !result.after)
        return {};
    const bool gained = *result.after < *result.before;
    return {{"Before", formatTime(*result.before)},
            {"After", formatTime(*result.after)},
            {"Speed-up", formatNumber(result.speedup().value_or(1), 3) + " ×", gained ? Tone::Good : Tone::Plain},
            {"Difference", result.error == 0 ? "none" : formatNumber(result.error, 2)}};
}

class TunePanel : public BenchPage {
public:
    explicit TunePanel(Workbench& bench) : BenchPage(bench, "tune", Aspect::Tune | Aspect::Analysis | Aspect::Activity)
    {
        m_report = split(Qt::Horizontal, {{scrolled(column({m_figures, m_summary, m_steps, {}}, kGap))}, {m_code}});
        m_report->setSizes({1000, 1000});
        setContents(column(
            {toolRow({makeLabel("Allow"), m_level, m_tune, m_keep, {m_state, 1}}), {m_report, 1}, {m_intro, 1}}, 0, 0));
        m_intro->setAlignment(Qt::AlignCenter);
        m_intro->setMargin(4 * kGap);
        connect(m_code, &CodeView::cursorPositionChanged, this, [this] {
            if (m_code->hasFocus())
                emit this->bench().lineLinked(m_code->originOf(m_code->cursorLine()), this);
        });
        connect(&bench, &Workbench::lineLinked, this,
                [this](int line, QObject* from) { m_code->lightOrigin(line, from != this); });
    }

private:
    void refresh() override
    {
        showContents();
        m_level->setCurrentIndex(static_cast<int>(bench().runner().tuneLevel()));
        const std::shared_ptr<const Tuning>& tuning = document().tuning();
        const SharedAnalysis& now = document().analysis();
        m_tune->setEnabled(!bench().runner().isBusy() && now && now->program() != nullptr);
        m_report->setVisible(tuning != nullptr);
        m_intro->setVisible(tuning == nullptr);
        m_keep->setVisible(tuning && tuning->result.schedule != formatSchedule({}));
        m_state->clear();
        if (!tuning)
            return;
        m_keep->setEnabled(document().offersTuning());
        if (!document().isTuningCurrent())
            m_state->setText("This was before your last change.");
        else if (document().setup().schedule == tuning->analysis->setup.schedule)
            m_state->setText("Kept: runs and exports now use it.");
        if (tuning != std::exchange(m_shown, tuning))
            showTuning(*tuning);
    }

    void showTuning(const Tuning& tuning)
    {
        const api::TuneResult& result = tuning.result;
        m_figures->setFigures(tuneFigures(result));
        m_figures->setVisible(result.before.has_value());
        m_summary->setText(qs(result.summary) +
                           (result.remembered ? " This was remembered from an earlier search." : ""));
        clearLayout(m_steps);
        const auto add = [this](const QString& mark, Tone markTone, const QString& text, Tone tone) {
            QLabel* label = makeLabel(mark, markTone);
            label->setAlignment(Qt::AlignTop | Qt::AlignRight);
            label->setFixedWidth(fontMetrics().horizontalAdvance("Line 999") + kGap);
            m_steps->addWidget(boxed(row({label, {makeParagraph(text, tone), 1}}, 0, 2 * kGap)));
        };
        for (std::size_t i = 0; i < result.steps.size(); ++i) {
            const std::optional<double> gain = result.steps[i].gain;
            add(gain ? formatNumber(*gain, 3) + " ×" : QString("%1.").arg(i + 1),
                gain.value_or(1) > 1.05 ? Tone::Good : Tone::Muted, qs(result.steps[i].text), Tone::Plain);
        }
        for (const Obstacle& obstacle : result.obstacles)
            add(QString("Line %1").arg(obstacle.span.line), Tone::Warning, "Left as it is: " + qs(obstacle.text) + ".",
                Tone::Muted);
        const Program* program = tuning.analysis->program();
        m_code->showCode(program != nullptr ? program->cuda : "");
        m_code->setOrigins(program != nullptr ? program->sourceLines : std::vector<int>());
        // The helpers come first in the text, and the kernel is what the user came for. Lines wrap once it is laid out.
        const auto top = static_cast<unsigned long>(qs(m_code->code()).section("extern \"C\"", 0, 0).count('\n'));
        QTimer::singleShot(0, this, [this, top] {
            m_code->setFirstVisibleLine(
                static_cast<int>(m_code->SendScintilla(QsciScintilla::SCI_VISIBLEFROMDOCLINE, top)));
        });
    }

    QComboBox* m_level =
        makeCombo("Level", {"the same bits only", "sums in another order", "also float32 and fast math"},
                  [this] { bench().runner().setTuneLevel(static_cast<TuneLevel>(m_level->currentIndex())); });
    QPushButton* m_tune = makeButton(
        "Tune", [this] { bench().runner().tune(); }, "tune");
    QPushButton* m_keep = makePrimary(makeButton("Keep", [this] { document().keepTuning(); }));
    QLabel* m_state = makeElided();
    QLabel* m_intro =
        makeParagraph("Tune tries other ways to lay this kernel's work on the GPU, checks each against the "
                      "original, and shows the fastest. Your code stays as it is.",
                      Tone::Muted);
    Figures* m_figures = new Figures("Before and after");
    QLabel* m_summary = named(makeParagraph(), "What Tune found");
    QVBoxLayout* m_steps = column({});
    CodeView* m_code = new CodeView("Tuned CUDA", Language::Cuda);
    QSplitter* m_report = nullptr;
    std::shared_ptr<const Tuning> m_shown;
};
} // namespace

QWidget* makeTunePanel(Workbench& bench)
{
    return new TunePanel(bench);
}
} // namespace ks::ui
