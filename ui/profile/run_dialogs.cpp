#include "ui/profile/run_dialogs.h"

#include "core/data/arguments.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/session_log.h"
#include "ui/bridge/wording.h"
#include "ui/profile/charts.h"
#include "ui/profile/pictures.h"
#include "ui/profile/run_cells.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/code_view.h"
#include "ui/widgets/figures.h"

#include <QDateTime>
#include <QScrollBar>
#include <QTabWidget>

namespace ks::ui {
namespace {
constexpr QSize kRunDialogSize(1040, 640);

Language languageOf(const SourceFile& source)
{
    return source.path.ends_with(".cu") ? Language::Cuda : Language::Python;
}

QWidget* listing(const QString& name, Language language, const std::string& code)
{
    auto* view = new CodeView(name, language);
    view->showCode(code);
    return view;
}

/// Each side has blank lines where only the other has code, so the two scroll as one.
QWidget* sideBySide(const QString& name, Language language, const std::vector<api::DiffLine>& diff)
{
    using Kind = api::DiffLine::Kind;
    std::string left;
    std::string right;
    int ahead = 0;
    const auto level = [&] {
        (ahead > 0 ? right : left).append(std::abs(ahead), '\n');
        ahead = 0;
    };
    for (const api::DiffLine& line : diff) {
        if (line.kind == Kind::Same)
            level();
        if (line.kind != Kind::Added)
            left += (line.kind == Kind::Same ? "  " : "- ") + line.text + '\n';
        if (line.kind != Kind::Removed)
            right += (line.kind == Kind::Same ? "  " : "+ ") + line.text + '\n';
        ahead += line.kind == Kind::Removed ? 1 : line.kind == Kind::Added ? -1 : 0;
    }
    level();
    auto* before = new CodeView(name + " of the baseline", language);
    auto* after = new CodeView(name + " of the candidate", language);
    before->showDiff(left);
    after->showDiff(right);
    const auto firstChange =
        std::ranges::find_if(diff, [](const api::DiffLine& line) { return line.kind != Kind::Same; });
    for (CodeView* view : {before, after})
        onShown(view, [view, row = firstChange == diff.end() ? 0 : static_cast<int>(firstChange - diff.begin())] {
            view->openAt(row + 1);
        });
    for (const auto& [from, to] : {std::pair(before, after), std::pair(after, before)}) {
        from->setMarginLineNumbers(0, false);
        // The two sides wrap differently, so the one that is being read leads, by lines of the text.
        QObject::connect(from->verticalScrollBar(), &QScrollBar::valueChanged, to, [leader = from, led = to](int row) {
            if (!leader->underMouse() && (led->underMouse() || !leader->hasFocus()))
                return;
            const long line = leader->SendScintilla(QsciScintilla::SCI_DOCLINEFROMVISIBLE, row);
            led->setFirstVisibleLine(static_cast<int>(led->SendScintilla(QsciScintilla::SCI_VISIBLEFROMDOCLINE, line)));
        });
    }
    return split(Qt::Horizontal, {{before, 1}, {after, 1}});
}

Figure medianFigure(const QString& title, const api::RunSummary& run)
{
    return {title, medianCell(run).text.isEmpty()
                       ? "failed"
                       : medianCell(run).text + (run.samples > 1 ? " ± " + formatPercent(run.noise) : "")};
}

Pictured picturedOf(const QString& name, const api::RunRecord& run)
{
    return {name, &run.report, run.diagnosis ? &*run.diagnosis : nullptr, run.source.text};
}

QString limitTitle(const QString& name, const api::RunRecord& run)
{
    if (!run.diagnosis)
        return name;
    return name + ": " + qs(run.diagnosis->limiter.headline) + (run.diagnosis->usage.fromCounters ? "" : " (estimate)");
}

std::vector<Row> detailRows(const api::RunRecord& run)
{
    std::vector<Row> rows;
    const auto add = [&rows](const QString& what, const QString& value) {
        if (!value.isEmpty())
            rows.push_back({{.text = what, .tone = Tone::Muted}, {value}});
    };
    add("Recorded", QDateTime::fromSecsSinceEpoch(run.summary.time).toString("yyyy-MM-dd HH:mm:ss"));
    add("Kernel", qs(run.summary.kernel + run.summary.signature));
    add("Device", qs(run.summary.device));
    add("Grid and block", extentsText(run.grid) + " of " + extentsText(run.block));
    add("Constants", assignmentsText(run.setup.defines));
    for (const Argument& argument : run.setup.arguments)
        add(qs(argument.name),
            qs(data::formatArgument(argument)) + (argument.isArray ? ", " + intentTitle(argument.intent) : ""));
    add("Output", correctnessCell(run.summary.correctness).text +
                      (run.correctnessDetail.empty() ? "" : ": " + qs(run.correctnessDetail)));
    add("Registers", run.summary.registers > 0 ? QString::number(run.summary.registers) : QString());
    add("Strategy", qs(run.strategy));
    add("Versions", assignmentsText(run.versions).replace('=', ' '));
    add("Note", qs(run.summary.note));
    return rows;
}

QTabWidget* flatTabs(const QString& name, std::initializer_list<std::pair<QString, QWidget*>> pages)
{
    auto* tabs = named(new QTabWidget, name);
    tabs->setDocumentMode(true);
    for (const auto& [title, page] : pages)
        tabs->addTab(page, title);
    return tabs;
}
} // namespace

void showRun(Workbench& bench, QWidget* parent, const api::RunRecord& run)
{
    auto* dialog = new QDialog(parent);
    auto* details = new Table("Details of the run", {"What", "Value"}, 1);
    details->setRows(detailRows(run));
    auto* distribution = new Chart("Samples of the run");
    distribution->setContents(distributionChart({{{}, run.report.timing.samples}}));
    auto* figures = new Figures("Figures of the run");
    figures->setFigures({medianFigure("Median", run.summary),
                         {"Samples", formatCount(run.summary.samples)},
                         {"Peak memory", formatBytes(run.report.memory.peakBytes)}});
    auto* verdict = new Banner("Verdict of the run");
    auto* timeline = new TimelineView;
    timeline->setTimeline(timelineOf(run.report));
    QTabWidget* tabs =
        flatTabs("Views of the run", {{"Source", listing("Source of the run", languageOf(run.source), run.source.text)},
                                      {"CUDA", listing("CUDA of the run", Language::Cuda, run.cuda)},
                                      {"Timeline", timeline}});
    const QString title =
        run.summary.sweepValues.empty() ? runTitle(run.summary) : assignmentsText(run.summary.sweepValues);
    layOutDialog(dialog, capitalised(title.toStdString()),
                 column({figures, verdict, {row({{details, 3}, {distribution, 2}}), 4}, {tabs, 5}}),
                 "Restore into the editor");
    verdict->say(Tone::Accent, asSentence(run.verdict));
    QObject::connect(dialog, &QDialog::accepted, &bench, [&bench, run] { bench.session().restore(run); });
    dialog->resize(kRunDialogSize);
    openDialog(dialog);
}

void showComparison(Workbench& bench, QWidget* parent, const api::RunRecord& baseline, const api::RunRecord& candidate)
{
    bench.frontEnd().post(
        parent, "compare runs", [baseline, candidate] { return api::compareRuns(baseline, candidate); },
        [&bench, parent, baseline, candidate](const api::RunComparison& comparison) {
            const QString before = runTitle(baseline.summary);
            const QString after = runTitle(candidate.summary);
            auto* dialog = new QDialog(parent);
            auto* figures = new Figures("Times of the two runs");
            figures->setFigures({medianFigure(limitTitle(before + ", in grey", baseline), baseline.summary),
                                 medianFigure(limitTitle(after, candidate), candidate.summary)});
            auto* differences = new Table("Differences", {"What differs", before, after}, 2);
            std::vector<Row> rows;
            for (const api::RunDifference& difference : comparison.differences)
                rows.push_back({{qs(difference.what)}, {qs(difference.baseline)}, {qs(difference.candidate)}});
            differences->setRows(std::move(rows));
            auto* pictures = new Pictures;
            const Pictured earlier = picturedOf(before, baseline);
            pictures->present(picturedOf(after, candidate), &earlier);
            QTabWidget* tabs =
                flatTabs("Code of the two runs",
                         {{"Source", sideBySide("Source", languageOf(candidate.source), comparison.sourceDiff)},
                          {"CUDA", sideBySide("CUDA", Language::Cuda, comparison.cudaDiff)},
                          {"Set-up", differences}});
            // Two kernels of one file have the same source.
            tabs->setCurrentIndex(baseline.source.text == candidate.source.text ? 1 : 0);
            auto* verdict = new Banner("Speed-up");
            dialog->setLayout(column({verdict,
                                      figures,
                                      {split(Qt::Vertical, {{pictures, 1}, {tabs, 1}}), 1},
                                      row({{}, makeButton("Close", [dialog] { dialog->close(); })})},
                                     14, 8));
            dialog->setWindowTitle("Compare " + after + " with " + before);

            const auto say = [verdict = QPointer(verdict), lead = after + " against " + before + ": "](
                                 const api::TimingComparison& timing, const QString& how) {
                if (verdict)
                    verdict->say(outcomeTone(timing), lead + qs(timing.text) + how);
            };
            say(comparison.timing, ".");
            verdict->offer(
                "Rerun both in turns",
                [&bench, say, baseline, candidate] {
                    bench.runner().timeInTurns(baseline, candidate, [say](const api::TimingComparison& timing) {
                        say(timing, ", rerun here in turns.");
                    });
                },
                "refresh");
            dialog->resize(QSize(1280, 860).boundedTo(parent->window()->size() - QSize(40, 40)));
            openDialog(dialog);
        });
}
} // namespace ks::ui
