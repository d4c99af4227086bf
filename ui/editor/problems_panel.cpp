#include "ui/editor/problems_panel.h"

#include "core/base/codes.h"
#include "ui/bridge/bench_page.h"
#include "ui/bridge/files.h"
#include "ui/bridge/programs.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/editor/severity.h"
#include "ui/widgets/format.h"
#include "ui/widgets/table.h"

#include <QFileInfo>

namespace ks::ui {
namespace {
class ProblemsPanel : public BenchPage {
public:
    explicit ProblemsPanel(Workbench& bench) : BenchPage(bench, "good", kProblemAspects)
    {
        setContents(row({split(Qt::Horizontal, {{m_table, 5}, {scrolled(m_detail), 4}})}));
        m_table->onSelected([this](int row) { showDetail(m_problems[row]); });
        m_table->onChosen([this](int row) { visit(m_problems[row].file, m_problems[row].span); });
    }

private:
    void refresh() override
    {
        Diagnostics problems = document().problems();
        if (problems.empty()) {
            const bool checked = document().isRunCurrent() && document().run()->kind == RunKind::Check &&
                                 document().run()->report.hasResults;
            if (checked && document().run()->simulated())
                showEmpty("The check found no access out of bounds, race, divergent barrier or read of unset memory.");
            else if (checked)
                showEmpty("The check found nothing on the GPU. Check on the simulator also looks for races and unset "
                          "memory.");
            else
                showEmpty(
                    "No problems. Check runs the kernel and looks for accesses out of bounds, races and unset memory.",
                    "Check", [this] { bench().runner().run(RunKind::Check); });
            m_problems.clear();
            return;
        }
        showContents();
        if (problems == m_problems)
            return;
        std::vector<Row> rows;
        for (const Diagnostic& problem : problems) {
            const QString icon = problem.severity == Severity::Note ? "info" : severityName(problem.severity);
            rows.push_back({{.text = capitalised(problem.message).section('\n', 0, 0),
                             .tone = toneOf(problem.severity),
                             .icon = icon},
                            {.text = placeText(problem.file, problem.span), .value = problem.span.line},
                            {.text = qs(problem.code), .tone = Tone::Muted}});
        }
        m_problems = std::move(problems);
        m_table->setRows(std::move(rows));
        m_table->selectRow(0);
    }

    [[nodiscard]] QString placeText(const std::string& file, const SourceSpan& span) const
    {
        if (span.line == 0)
            return file == document().source().path ? QString() : QFileInfo(qs(file)).fileName();
        return (document().holds(file, span) ? QString() : QFileInfo(qs(file)).fileName() + ':') +
               QString::number(span.line);
    }

    void visit(const std::string& file, const SourceSpan& span)
    {
        if (document().holds(file, span))
            emit bench().spanWanted(span);
        else if (span.line > 0 && QStringList{"py", "cu", "cuh", "h", "hpp"}.contains(QFileInfo(qs(file)).suffix()))
            bench().files().open(qs(file), [this, span] { emit bench().spanWanted(span); });
    }

    void showDetail(const Diagnostic& problem)
    {
        clearLayout(m_detail);
        m_detail->addWidget(named(makeParagraph(asSentence(problem.message)), "Problem"));
        for (const DiagnosticNote& note : problem.notes) {
            QHBoxLayout* line = row({{makeParagraph(asSentence(note.message), Tone::Muted), 1}});
            if (note.span.line > 0)
                line->addWidget(makeButton("Line " + placeText(note.file, note.span),
                                           [this, note] { visit(note.file, note.span); }),
                                0, Qt::AlignTop);
            m_detail->addLayout(line);
        }
        if (!problem.help.empty())
            m_detail->addWidget(named(makeParagraph(asSentence(problem.help), Tone::Accent), "Way out"));
        for (const Fix& fix : problem.fixes)
            m_detail->addWidget(makeButton(
                                    capitalised(fix.title), [this, fix] { document().applyFix(fix); }, "fix"),
                                0, Qt::AlignLeft);
        if (const std::optional<Fix> silence = document().silencing(problem))
            m_detail->addWidget(makeButton(qs(silence->title), [this, silence] { document().applyFix(*silence); }), 0,
                                Qt::AlignLeft);
        const SharedAnalysis& analysis = document().translated();
        if (const std::optional<ThreadId> thread = threadNamedIn(problem.message);
            thread && analysis && analysis->program()->isTranslated())
            m_detail->addWidget(makeButton(
                                    "Follow this thread",
                                    [this, thread, line = problem.span.line] { bench().runner().trace(*thread, line); },
                                    "thread"),
                                0, Qt::AlignLeft);
        const bool badAccess = problem.code == codes::kIllegalAddress || problem.code == codes::kMisalignedAddress ||
                               problem.code == codes::kOutOfBounds;
        if (badAccess && document().run() && document().run()->kind != RunKind::Check)
            m_detail->addWidget(makeButton(
                                    "Check the kernel", [this] { bench().runner().run(RunKind::Check); }, "check"),
                                0, Qt::AlignLeft);
        if (problem.help.ends_with(kRecordAdvice))
            m_detail->addWidget(makeButton(
                                    "Run program", [this] { bench().programs().run(); }, "run"),
                                0, Qt::AlignLeft);
        m_detail->addStretch();
    }

    Table* m_table = new Table("Problems", {"Problem", "Line", "Code"}, 0);
    QVBoxLayout* m_detail = column({}, 10, 8);
    Diagnostics m_problems;
};
} // namespace

QWidget* makeProblemsPanel(Workbench& bench)
{
    return new ProblemsPanel(bench);
}
} // namespace ks::ui
