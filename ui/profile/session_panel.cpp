#include "ui/bridge/bench_page.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/session_log.h"
#include "ui/bridge/wording.h"
#include "ui/profile/charts.h"
#include "ui/profile/panels.h"
#include "ui/profile/run_cells.h"
#include "ui/profile/run_dialogs.h"
#include "ui/profile/sweep_plot.h"

#include <QFileInfo>
#include <QMenu>

namespace ks::ui {
namespace {
constexpr const char* kSessionFilter = "Kernelsmith sessions (*.ksession)";
using SharedListing = std::shared_ptr<const SessionLog::Listing>;

const api::RunSummary* findRun(const SessionLog::Listing& listing, std::optional<api::RunId> id)
{
    const auto found = std::find_if(listing.runs.begin(), listing.runs.end(),
                                    [id](const api::RunSummary& run) { return run.id == id; });
    return found == listing.runs.end() ? nullptr : &*found;
}

Row sessionRow(const api::RunSummary& run, const api::RunSummary* baseline)
{
    Cell against{.value = 0};
    if (baseline == &run) {
        against = {.text = "baseline", .value = 1, .tone = Tone::Accent};
    } else if (baseline != nullptr) {
        const api::TimingComparison comparison = api::compareTimings(*baseline, run);
        const bool comparable = comparison.outcome != api::TimingComparison::Outcome::Incomparable;
        against = {.text = comparable ? qs(comparison.text).section(" (", 0, 0) : "–",
                   .value = comparison.speedup,
                   .tone = outcomeTone(comparison),
                   .tip = qs(comparison.text)};
    }
    return {{.text = QString::number(run.id), .value = run.id, .tone = Tone::Muted},
            {run.name.empty() ? assignmentsText(run.sweepValues) : qs(run.name)},
            {.text = qs(run.kernel), .tip = qs(run.kernel + run.signature + " on " + run.device)},
            medianCell(run),
            noiseCell(run),
            against,
            correctnessCell(run.correctness),
            {.text = qs(run.note), .tone = Tone::Muted}};
}

class SessionPanel : public BenchPage {
public:
    explicit SessionPanel(Workbench& bench) : BenchPage(bench, "profile", Aspect::Session)
    {
        m_table->setSelectionMode(QAbstractItemView::ExtendedSelection);
        m_table->onSelected([this](int row) { showSelection(row); });
        connect(m_table, &Table::activated, this, [this] { openRun(); });
        m_plots->addWidget(m_distribution);
        m_plots->addWidget(m_sweep);
        m_plots->addWidget(m_timeline);
        m_about->setContentsMargins(10, 6, 10, 0);
        m_body->setContents(row({split(Qt::Horizontal, {{m_table, 7}, {column({m_about, {m_plots, 1}}, 0, 0), 4}})}));
        m_actions =
            boxed(row({makeButton("Details", [this] { openRun(); }), m_compare,
                       makeButton(
                           "Pin as baseline", [this] { pin(); }, "pin"),
                       makeMenuButton("more", "More for these runs", [this](QMenu& menu) { fillRunMenu(menu); })}));
        setContents(column(
            {toolRow({m_actions,
                      {m_title, 1},
                      makeToolButton("open", "Open a session", [this] { open(); }),
                      makeToolButton("save", "Save the session as", [this] { saveAs(); }),
                      makeMenuButton("export", "Export the session", [this](QMenu& menu) { fillExportMenu(menu); })}),
             {m_body, 1}},
            0, 0));
        m_title->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
        showContents();
    }

private:
    [[nodiscard]] SessionLog& log() const { return bench().session(); }

    [[nodiscard]] std::vector<api::RunId> selected() const
    {
        std::vector<api::RunId> ids;
        for (const int row : m_table->selectedRows())
            ids.push_back(m_listing->runs[row].id);
        return ids;
    }

    void refresh() override
    {
        log().ensureListed();
        const std::vector<api::RunId> before = m_listing ? selected() : std::vector<api::RunId>();
        const SharedListing last = std::exchange(m_listing, log().listing());
        const std::vector<api::RunSummary>& runs = m_listing->runs;
        m_title->setText((log().isUnnamed() ? "Unnamed session" : QFileInfo(m_listing->path).fileName()) + " · " +
                         plural(std::ssize(runs), "run"));
        m_actions->setEnabled(!runs.empty());
        m_table->setRows(static_cast<int>(runs.size()),
                         [listing = m_listing, baseline = findRun(*m_listing, m_listing->baseline)](int row) {
                             return sessionRow(listing->runs[row], baseline);
                         });
        if (runs.empty()) {
            m_body->showEmpty(
                "Every run is recorded here with its source, set-up and samples, to name, compare and restore.",
                "Profile", [this] { bench().runner().run(RunKind::Profile); });
            return;
        }
        m_body->showContents();
        const bool grew = !last || last->path != m_listing->path || last->runs.size() < runs.size();
        const api::RunSummary* kept = before.empty() || grew ? nullptr : findRun(*m_listing, before.front());
        m_table->selectRow(static_cast<int>((kept != nullptr ? kept : &runs.back()) - runs.data()));
    }

    void showSelection(int row)
    {
        const std::vector<api::RunId> ids = selected();
        m_compare->setEnabled(ids.size() == 2 ||
                              (ids.size() == 1 && m_listing->baseline && m_listing->baseline != ids.front()));
        m_compare->setToolTip("Select two runs, or one to compare with the baseline.");
        const bool swept = !m_listing->runs[row].sweepValues.empty();
        if (swept)
            showSweep(row);
        log().load(this, {ids.front()}, [this, swept](const std::vector<api::RunRecord>& records) {
            const api::RunRecord& run = records.front();
            m_about->setText(qs(run.summary.device) + ". " +
                             asSentence(run.verdict.empty() || swept ? run.correctnessDetail : run.verdict));
            const bool sampled = run.report.timing.samples.size() > 1;
            m_plots->setCurrentIndex(swept ? 1 : sampled ? 0 : 2);
            m_timeline->setTimeline(timelineOf(run.report));
            if (!swept && sampled)
                m_distribution->setContents(distributionChart({{{}, run.report.timing.samples}}));
        });
    }

    /// The runs of one sweep follow each other in the list.
    void showSweep(int row)
    {
        const std::vector<api::RunSummary>& runs = m_listing->runs;
        m_firstSwept = row;
        while (m_firstSwept > 0 && runs[m_firstSwept - 1].sweep == runs[row].sweep)
            --m_firstSwept;
        std::vector<api::SweepAxis> axes;
        for (const auto& value : runs[row].sweepValues)
            axes.push_back({value.first});
        std::vector<PlottedPoint> points;
        for (auto run = runs.begin() + m_firstSwept; run != runs.end() && run->sweep == runs[row].sweep; ++run) {
            const bool sound =
                run->correctness == api::Correctness::Correct || run->correctness == api::Correctness::Unchecked;
            points.push_back({run->sweepValues, sound ? std::optional(run->median) : std::nullopt});
            for (api::SweepAxis& axis : axes) {
                const std::string& value = points.back().values[axis.name];
                if (std::find(axis.values.begin(), axis.values.end(), value) == axis.values.end())
                    axis.values.push_back(value);
            }
        }
        m_sweep->setSweep(axes, points, runs[row].simulated);
    }

    void withSelectedRun(const std::function<void(const api::RunRecord&)>& use)
    {
        if (const std::vector<api::RunId> ids = selected(); !ids.empty())
            log().load(m_actions, {ids.front()},
                       [use](const std::vector<api::RunRecord>& records) { use(records.front()); });
    }

    void openRun()
    {
        withSelectedRun([this](const api::RunRecord& run) { showRun(bench(), this, run); });
    }

    void compare()
    {
        std::vector<api::RunId> ids = selected();
        if (ids.size() == 1 && m_listing->baseline)
            ids.insert(ids.begin(), *m_listing->baseline);
        if (ids.size() == 2)
            log().load(m_actions, ids, [this](const std::vector<api::RunRecord>& runs) {
                showComparison(bench(), this, runs[0], runs[1]);
            });
    }

    void pin()
    {
        if (const std::vector<api::RunId> ids = selected(); !ids.empty())
            log().change([id = ids.front()](api::Session& session) {
                session.setBaseline(session.baseline() == id ? std::nullopt : std::optional(id));
            });
    }

    void fillRunMenu(QMenu& menu)
    {
        const std::vector<api::RunId> ids = selected();
        if (ids.empty())
            return;
        const api::RunSummary run = *findRun(*m_listing, ids.front());
        const auto ask = [this, id = run.id](const QString& title, const std::string& text,
                                             void (api::Session::*write)(api::RunId, const std::string&)) {
            askText(this, title, title + ':', qs(text), [this, id, write](const QString& answer) {
                log().change([=](api::Session& session) { (session.*write)(id, answer.toStdString()); });
            });
        };
        addItem(menu, "Restore into the editor",
                [this] { withSelectedRun([this](const api::RunRecord& record) { log().restore(record); }); });
        addItem(menu, "Rename…", [ask, run] { ask("Name of the run", run.name, &api::Session::rename); });
        addItem(menu, "Add a note…", [ask, run] { ask("Note on the run", run.note, &api::Session::annotate); });
        menu.addSeparator();
        addItem(menu, "Delete…", [this, ids] {
            confirm(this, "Delete " + plural(std::ssize(ids), "run") + " from the session?", "Delete",
                    [this, ids] { log().change([ids](api::Session& session) { session.remove(ids); }); });
        });
    }

    void fillExportMenu(QMenu& menu)
    {
        std::vector<api::RunId> ids = selected();
        if (ids.size() < 2)
            ids.clear();
        const auto offer = [&](const QString& title, const QString& suffix, api::SessionFormat format) {
            addItem(menu, title + (ids.empty() ? "…" : " of the selected runs…"), [=, this] {
                askFile(this, FileUse::Save, "Export the session", "session." + suffix, title + " (*." + suffix + ')',
                        [this, format, ids](const QString& path) { log().exportTo(path, format, ids); });
            });
        };
        offer("HTML report", "html", api::SessionFormat::Html);
        offer("CSV", "csv", api::SessionFormat::Csv);
        offer("JSON", "json", api::SessionFormat::Json);
        offer("Chrome trace", "trace.json", api::SessionFormat::ChromeTrace);
    }

    void open()
    {
        askFile(this, FileUse::Open, "Open a session", {}, kSessionFilter,
                [this](const QString& path) { log().open(path); });
    }

    void saveAs()
    {
        askFile(this, FileUse::Save, "Save the session as", QFileInfo(document().title()).baseName() + ".ksession",
                kSessionFilter, [this](const QString& path) { log().saveAs(path); });
    }

    QWidget* m_actions = nullptr;
    QPushButton* m_compare = makeButton(
        "Compare", [this] { compare(); }, "compare");
    QLabel* m_title = named(makeElided(), "Open session");
    Page* m_body = new Page("profile");
    Table* m_table = new Table("Runs", {"Run", "Name", "Kernel", "Median", "Noise", "Speed-up", "Output", "Note"}, 7);
    QLabel* m_about = named(makeParagraph({}, Tone::Muted), "About the run");
    QStackedLayout* m_plots = new QStackedLayout;
    Chart* m_distribution = new Chart("Samples of the selected run");
    SweepPlot* m_sweep = new SweepPlot([this](int point) { m_table->selectRow(m_firstSwept + point); });
    TimelineView* m_timeline = new TimelineView;
    SharedListing m_listing;
    int m_firstSwept = 0;
};
} // namespace

QWidget* makeSessionPanel(Workbench& bench)
{
    return new SessionPanel(bench);
}
} // namespace ks::ui
