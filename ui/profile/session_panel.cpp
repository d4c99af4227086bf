#include "ui/bridge/bench_page.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/session_log.h"
#include "ui/bridge/wording.h"
#include "ui/profile/panels.h"
#include "ui/profile/run_cells.h"
#include "ui/profile/run_dialogs.h"

#include <QFileInfo>
#include <QMenu>
#include <QScopedValueRollback>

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
    Cell median = medianCell(run);
    median.tip =
        run.samples > 1 ? "Noise " + formatPercent(run.noise) + ", over " + plural(run.samples, "sample") : QString();
    return {{.text = QString::number(run.id), .value = run.id, .tone = Tone::Muted},
            {run.name.empty() ? assignmentsText(run.sweepValues) : qs(run.name)},
            {qs(run.overview.file)},
            {.text = qs(run.kernel), .tip = qs(run.kernel + run.signature + " on " + run.device)},
            {qs(run.overview.shape)},
            median,
            against,
            {.text = run.overview.bytesPerSecond > 0 ? formatRate(run.overview.bytesPerSecond, "B/s") : QString(),
             .value = run.overview.bytesPerSecond},
            {qs(run.overview.limiter)},
            correctnessCell(run.correctness),
            {.text = qs(run.note), .tone = Tone::Muted, .tip = qs(run.note)}};
}

/// Each word of the filter must occur somewhere in the run's row.
bool passesFilter(const api::RunSummary& run, const QStringList& words)
{
    const QString text = qs(run.name + ' ' + run.overview.file + ' ' + run.kernel + run.signature + ' ' +
                            run.overview.shape + ' ' + run.overview.limiter + ' ' + run.device + ' ' + run.note + ' ') +
                         qs(store::correctnessName(run.correctness)) + ' ' + assignmentsText(run.sweepValues);
    return std::ranges::all_of(words, [&text](const QString& word) {
        return text.contains(word, Qt::CaseInsensitive) || text.contains(QString(word).replace('x', "×"));
    });
}

class SessionPanel : public BenchPage {
public:
    explicit SessionPanel(Workbench& bench) : BenchPage(bench, "profile", Aspect::Session)
    {
        m_table->setSelectionMode(QAbstractItemView::ExtendedSelection);
        m_table->onSelected([this](int) { takeSelection(); });
        // A row that a new run or the filter selected is not shown until it is clicked.
        m_table->onChosen([this](int) {
            if (!document().recorded() || selected() != std::vector{document().recorded()->summary.id})
                takeSelection();
        });
        connect(m_table, &Table::activated, this, [this] { openRun(); });
        m_body->setContents(row({m_table}));
        m_actions =
            boxed(row({makeButton("Details", [this] { openRun(); }), m_compare,
                       makeButton(
                           "Pin as baseline", [this] { pin(); }, "pin"),
                       makeMenuButton("more", "More for these runs", [this](QMenu& menu) { fillRunMenu(menu); })}));
        setContents(column(
            {toolRow({m_actions,
                      m_filter,
                      {m_title, 1},
                      makeToolButton("open", "Open a session", [this] { open(); }),
                      makeToolButton("save", "Save the session as", [this] { saveAs(); }),
                      makeMenuButton("export", "Export the session", [this](QMenu& menu) { fillExportMenu(menu); })}),
             {m_body, 1}},
            0, 0));
        m_filter->setFixedWidth(190);
        m_filter->setClearButtonEnabled(true);
        m_title->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
        showContents();
    }

private:
    [[nodiscard]] SessionLog& log() const { return bench().session(); }

    [[nodiscard]] std::vector<api::RunId> selected() const
    {
        std::vector<api::RunId> ids;
        for (const int row : m_table->selectedRows())
            ids.push_back(m_listing->runs[m_rows[row]].id);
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
        const QStringList words = m_filter->text().split(' ', Qt::SkipEmptyParts);
        m_rows.clear();
        for (int index = 0; index < std::ssize(runs); ++index) {
            if (words.isEmpty() || passesFilter(runs[index], words))
                m_rows.push_back(index);
        }
        const QScopedValueRollback listing(m_listingRows, true);
        m_table->setRows(static_cast<int>(m_rows.size()),
                         [listing = m_listing, rows = m_rows, baseline = findRun(*m_listing, m_listing->baseline)](
                             int row) { return sessionRow(listing->runs[rows[row]], baseline); });
        if (runs.empty()) {
            m_body->showEmpty(
                "Every run is recorded here with its source, set-up and samples, to name, compare and restore.",
                "Profile", [this] { bench().runner().run(RunKind::Profile); });
            return;
        }
        if (m_rows.empty())
            return m_body->showEmpty("No run has all of those words.");
        m_body->showContents();
        const bool opened = !last || last->path != m_listing->path;
        api::RunId wanted = 0; // No run has this number, so the newest is then chosen.
        if (document().recorded() && (opened || before.empty()))
            wanted = document().recorded()->summary.id;
        else if (opened && !log().isUnnamed() && !document().run())
            wanted = m_listing->baseline.value_or(0);
        else if (!before.empty() && !opened && last->runs.size() >= runs.size())
            wanted = before.front();
        const auto kept = std::ranges::find_if(m_rows, [&](int index) { return runs[index].id == wanted; });
        m_table->selectRow(static_cast<int>((kept != m_rows.end() ? kept : m_rows.end() - 1) - m_rows.begin()));
    }

    void takeSelection()
    {
        const std::vector<api::RunId> ids = selected();
        m_compare->setEnabled(ids.size() == 2 ||
                              (ids.size() == 1 && m_listing->baseline && m_listing->baseline != ids.front()));
        m_compare->setToolTip("Select two runs, or one to compare with the baseline.");
        if (!m_listingRows && ids.size() == 1)
            log().present(ids.front());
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
    QLineEdit* m_filter = makeField("Filter the runs", "filter: file, kernel, limiter…", [this] { invalidate(); });
    Table* m_table = new Table(
        "Runs",
        {"Run", "Name", "File", "Kernel", "Shape", "Median", "Speed-up", "Bandwidth", "Limiter", "Output", "Note"}, 10);
    SharedListing m_listing;
    std::vector<int> m_rows;    ///< The runs that pass the filter.
    bool m_listingRows = false; ///< The selection is changing with the list, and not by the user's choice.
};
} // namespace

QWidget* makeSessionPanel(Workbench& bench)
{
    return new SessionPanel(bench);
}
} // namespace ks::ui
