#include "ui/bridge/bench_page.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/sweeper.h"
#include "ui/bridge/wording.h"
#include "ui/profile/panels.h"
#include "ui/profile/run_cells.h"
#include "ui/profile/run_dialogs.h"
#include "ui/profile/sweep_plot.h"

#include <QRegularExpression>

namespace ks::ui {
namespace {
/// Axes that suit a kernel, as the user would type them.
QStringList suggestedAxes(const Analysis& analysis)
{
    QStringList axes;
    for (const Definition& definition : analysis.outline.definitions) {
        if (const qlonglong value = qs(definition.value).toLongLong(); value >= 2)
            axes << QString("%1=%2,%3,%4").arg(qs(definition.name)).arg(value / 2).arg(value).arg(value * 2);
    }
    if (const Launch* launch = analysis.firstLaunch();
        launch != nullptr && analysis.kernel()->kind == KernelKind::Kernel)
        axes << (launch->block.y > 1 ? "block=8x8,16x16,32x8,32x32" : "block=64,128,256,512,1024");
    axes << "dtype=float32,float64";
    const std::vector<Buffer>& buffers = analysis.translation.plan.buffers;
    if (const std::int64_t size = buffers.empty() || buffers[0].shape.empty() ? 0 : buffers[0].shape[0]; size >= 4)
        axes << QString("size=%1,%2,%3").arg(size / 4).arg(size / 2).arg(size);
    return axes;
}

class SweepPanel : public BenchPage {
public:
    explicit SweepPanel(Workbench& bench)
        : BenchPage(bench, "sweep", Aspect::Sweep | Aspect::Activity | Aspect::Analysis)
    {
        connect(m_axes, &QLineEdit::returnPressed, this, [this] { start(); });
        m_table->onSelected([this](int) { showChoice(); });
        connect(m_table, &Table::activated, this, [this] { openPoint(); });
        QHBoxLayout* footer = row({{m_status, 1}, m_open, m_apply});
        footer->setContentsMargins(10, 3, 4, 3);
        m_body->setContents(
            row({split(Qt::Horizontal, {{column({{m_table, 1}, makeRule(), footer}, 0, 0), 1}, {m_plot, 1}})}));
        setContents(column(
            {toolRow({makeLabel("Vary", Tone::Muted),
                      {m_axes, 1},
                      makeMenuButton("add", "Add something to vary", [this](QMenu& menu) { fillSuggestions(menu); }),
                      m_start,
                      m_resume}),
             {m_body, 1}},
            0, 0));
        showContents();
    }

private:
    [[nodiscard]] const api::Sweep& sweep() const { return bench().sweeper().sweep(); }

    void fillSuggestions(QMenu& menu)
    {
        for (const QString& axis : suggestedAxes(*document().analysis()))
            addItem(menu, axis, [this, axis] { m_axes->setText((m_axes->text() + "  " + axis).trimmed()); });
    }

    void start()
    {
        static const QRegularExpression between(R"([;\s]+(?=\w+\s*=))");
        try {
            std::vector<api::SweepAxis> axes;
            for (QString axis : (m_axes->text().trimmed().isEmpty() ? m_axes->placeholderText() : m_axes->text())
                                    .split(between, Qt::SkipEmptyParts))
                axes.push_back(api::parseSweepAxis(axis.remove(' ').toStdString()));
            bench().sweeper().start(axes);
        } catch (const Error& error) {
            emit bench().notice(error.diagnostic());
        }
    }

    void refresh() override
    {
        const bool busy = bench().runner().isBusy();
        const int finished = bench().sweeper().finishedPoints();
        m_axes->setPlaceholderText(suggestedAxes(*document().analysis()).front());
        m_start->setEnabled(!busy);
        m_resume->setVisible(!busy && finished < std::ssize(sweep().points));
        if (sweep().points.empty()) {
            m_body->showEmpty("Time the kernel over block shapes, module constants, dtypes or sizes. Each "
                              "configuration's output is checked against the first.");
            return;
        }
        m_body->showContents();
        if (std::exchange(m_revision, bench().sweeper().revision()) != bench().sweeper().revision())
            showPoints();
        QStringList status{QString("%1 of %2 done.").arg(finished).arg(sweep().points.size())};
        for (const std::string& note : sweep().notes)
            status << asSentence(note);
        m_status->setText(status.join(' '));
        showChoice();
    }

    void showPoints()
    {
        const std::optional<int> best = api::bestPoint(sweep());
        std::vector<Row> rows;
        std::vector<PlottedPoint> plotted;
        const std::vector<std::string> standings = api::pointStandings(sweep());
        bool simulated = false;
        for (const api::SweepPoint& point : sweep().points) {
            const QString standing = qs(standings[rows.size()]);
            rows.push_back({{.text = (assignmentsText(point.values) + "   " + standing).trimmed(),
                             .tone = standing == "fastest" ? Tone::Good : Tone::Plain}});
            plotted.push_back({point.values, point.ok() ? std::optional(point.record->summary.median) : std::nullopt});
            if (!point.record)
                continue;
            const api::RunSummary& run = point.record->summary;
            simulated = simulated || run.simulated;
            rows.back().insert(rows.back().end(), {medianCell(run), noiseCell(run),
                                                   correctnessCell(run.correctness, point.record->correctnessDetail)});
            if (run.correctness == api::Correctness::Unchecked)
                rows.back().back().text = "reference";
        }
        m_table->setRows(std::move(rows));
        m_table->selectRow(best.value_or(0));
        m_plot->setSweep(sweep().axes, plotted, simulated);
    }

    [[nodiscard]] const api::SweepPoint* chosen() const
    {
        const int row = m_table->currentRow();
        return row >= 0 && row < std::ssize(sweep().points) && sweep().points[row].record ? &sweep().points[row]
                                                                                          : nullptr;
    }

    void showChoice()
    {
        m_open->setEnabled(chosen() != nullptr);
        m_apply->setEnabled(chosen() != nullptr && chosen()->ok() && bench().sweeper().canApply());
        if (chosen() != nullptr && !chosen()->ok())
            m_status->setText(asSentence(chosen()->record->correctnessDetail));
    }

    void openPoint()
    {
        if (chosen() != nullptr)
            showRun(bench(), this, *chosen()->record);
    }

    QLineEdit* m_axes = makeField("What to vary", {});
    QPushButton* m_start = makeButton(
        "Sweep", [this] { start(); }, "sweep");
    QPushButton* m_resume = makeButton("Resume", [this] { bench().sweeper().resume(); });
    QPushButton* m_open = makeButton("Open the run", [this] { openPoint(); });
    QPushButton* m_apply = makeButton(
        "Apply", [this] { bench().sweeper().apply(m_table->currentRow()); }, "tick");
    QLabel* m_status = named(makeElided(), "Progress of the sweep");
    Page* m_body = new Page("sweep");
    Table* m_table = new Table("Configurations", {"Configuration", "Median", "Noise", "Output"}, 0);
    SweepPlot* m_plot = new SweepPlot([this](int point) {
        m_table->selectRow(point);
        openPoint();
    });
    int m_revision = 0;
};
} // namespace

QWidget* makeSweepPanel(Workbench& bench)
{
    return new SweepPanel(bench);
}
} // namespace ks::ui
