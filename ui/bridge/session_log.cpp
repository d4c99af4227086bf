#include "ui/bridge/session_log.h"

#include "core/data/file_io.h"
#include "ui/bridge/sweeper.h"
#include "ui/bridge/workbench.h"

#include <QDir>

namespace ks::ui {
namespace {
QString unnamedSessionPath()
{
    return stateFolder() + "/unnamed.ksession";
}

std::string setupNameOf(const api::RunSummary& run)
{
    return !run.name.empty() ? run.name : run.id > 0 ? "run " + std::to_string(run.id) : "sweep point";
}

SourceFile sourceOf(const api::RunRecord& record)
{
    return {record.source.path.empty() ? "restored.py" : record.source.path, record.source.text};
}
} // namespace

api::Session& SessionLog::Store::get()
{
    if (!session) {
        // If the file cannot be used, that is reported once and the runs are kept in memory.
        session = std::make_shared<api::Session>();
        QDir().mkpath(stateFolder());
        session = std::make_shared<api::Session>(unnamedSessionPath().toStdString());
    }
    return *session;
}

api::Session& SessionLog::Store::getToWrite()
{
    if (std::exchange(onlyToRead, false))
        session.reset();
    return get();
}

SessionLog::SessionLog(Workbench& bench) : m_bench(bench) {}

bool SessionLog::isUnnamed() const
{
    return m_listing->path.isEmpty() || m_listing->path == unnamedSessionPath();
}

void SessionLog::ensureListed()
{
    if (!m_listed)
        change({});
}

void SessionLog::change(std::function<void(api::Session&)> edit)
{
    m_listed = true;
    if (edit)
        m_bench.disk().post(
            this, {}, [store = m_store, edit = std::move(edit)] { edit(store->get()); }, [] {});
    const auto list = [store = m_store] {
        const api::Session& session = store->get();
        Listing listing{QString::fromStdString(session.path()), session.list(), session.baseline()};
        for (const api::RecordingId id : session.recordings())
            listing.recordings.emplace_back(id, api::readProgram(session, id));
        return listing;
    };
    m_bench.disk().post(this, "list", list, [this](Listing listing) {
        m_listing = std::make_shared<Listing>(std::move(listing));
        emit m_bench.changed(Aspect::Session);
    });
}

void SessionLog::turnTo(std::function<api::Session()> make, bool onlyToRead)
{
    const auto turn = [store = m_store, make = std::move(make), onlyToRead] {
        *store = {std::make_shared<api::Session>(make()), onlyToRead};
        return store->session->list().empty() && !store->session->recordings().empty();
    };
    m_bench.disk().post(this, {}, turn, [this, onlyToRead](bool hasOnlyRecordings) {
        emit m_bench.panelWanted(hasOnlyRecordings ? Panel::Program : Panel::Session);
        if (onlyToRead || m_bench.document().isBlank())
            presentFirst();
    });
    change({});
}

void SessionLog::presentFirst()
{
    const auto first = [store = m_store] {
        const std::vector<api::RunSummary> runs = store->get().list();
        return runs.empty() ? std::nullopt : std::optional(store->get().baseline().value_or(runs.back().id));
    };
    m_bench.disk().post(this, {}, first, [this](std::optional<api::RunId> id) {
        if (id)
            present(*id);
    });
}

void SessionLog::present(api::RunId id)
{
    const auto read = [store = m_store, id] {
        api::RunRecord record = store->get().load(id);
        record.setup.name = setupNameOf(record.summary);
        RunResult run{record.summary.samples > 1 ? RunKind::Profile : RunKind::Run,
                      analyse({sourceOf(record), record.setup}), record.report};
        run.diagnosis = record.diagnosis;
        return std::pair(std::move(record), std::make_shared<const RunResult>(std::move(run)));
    };
    m_bench.disk().post(this, "present", read, [this](const std::pair<api::RunRecord, SharedRun>& loaded) {
        const auto& [record, run] = loaded;
        Document* last = m_presented;
        const bool untouched = last != nullptr && std::ranges::count(m_bench.documents(), last) > 0 &&
                               last->recorded() && !last->isModified() && !last->tuning() &&
                               (last->isRunCurrent() || last->analysis()->source.text.empty());
        m_presented = &restore(record);
        m_presented->setAnalysis(run->analysis);
        m_presented->setRun(run, Recorded{record.summary, record.verdict, record.correctnessDetail});
        if (untouched)
            m_bench.close(*last);
        if (record.diagnosis)
            emit m_bench.lineLinked(record.diagnosis->limiter.line, this);
        if (!record.summary.sweep.empty())
            presentSweep(record.summary);
    });
}

/// The runs of one sweep follow each other in the list.
void SessionLog::presentSweep(const api::RunSummary& member)
{
    const auto read = [store = m_store, member] {
        const std::vector<api::RunSummary> runs = store->get().list();
        auto run = std::ranges::find(runs, member.id, &api::RunSummary::id);
        while (run != runs.begin() && run != runs.end() && (run - 1)->sweep == member.sweep)
            --run;
        api::Sweep sweep{.name = member.sweep};
        for (const auto& value : member.sweepValues)
            sweep.axes.push_back({value.first});
        for (; run != runs.end() && run->sweep == member.sweep; ++run) {
            api::RunRecord record = store->get().load(run->id);
            api::SweepPoint& point = sweep.points.emplace_back(api::SweepPoint{run->sweepValues, record.setup});
            sweep.source = record.source;
            point.record = std::move(record);
            for (api::SweepAxis& axis : sweep.axes) {
                if (std::ranges::count(axis.values, point.values[axis.name]) == 0)
                    axis.values.push_back(point.values[axis.name]);
            }
        }
        return sweep;
    };
    m_bench.disk().post(this, "sweep", read, [this](api::Sweep sweep) {
        if (!sweep.axes.empty())
            m_bench.sweeper().present(std::move(sweep), m_presented);
    });
}

void SessionLog::open(const QString& path, bool onlyToRead)
{
    turnTo([path] { return api::Session(path.toStdString(), api::Session::Mode::Existing); }, onlyToRead);
}

void SessionLog::create(const QString& path)
{
    turnTo([path] {
        api::Session session;
        session.saveAs(path.toStdString());
        return session;
    });
}

void SessionLog::saveAs(const QString& path)
{
    const auto save = [store = m_store, path] {
        store->get().saveAs(path.toStdString());
        store->onlyToRead = false;
    };
    m_bench.disk().post(this, {}, save, [] {});
    change({});
}

void SessionLog::record(std::function<api::RunRecord()> make)
{
    m_bench.disk().post(
        this, {}, [store = m_store, make = std::move(make)] { store->getToWrite().add(make()); }, [] {});
    if (m_listed)
        change({});
}

void SessionLog::share(QObject* receiver, bool toWrite, const std::function<void(std::shared_ptr<api::Session>)>& use)
{
    const auto fetch = [store = m_store, toWrite] {
        toWrite ? store->getToWrite() : store->get();
        return store->session;
    };
    m_bench.disk().post(receiver, {}, fetch, use);
}

void SessionLog::load(QObject* receiver, const std::vector<api::RunId>& ids,
                      const std::function<void(std::vector<api::RunRecord>)>& loaded)
{
    const auto read = [store = m_store, ids] {
        std::vector<api::RunRecord> records;
        records.reserve(ids.size());
        for (const api::RunId id : ids)
            records.push_back(store->get().load(id));
        return records;
    };
    m_bench.disk().post(receiver, "load", read, loaded);
}

void SessionLog::exportTo(const QString& path, api::SessionFormat format, const std::vector<api::RunId>& ids)
{
    m_bench.disk().post(
        this, {},
        [=, store = m_store] {
            data::writeFileAtomically(path.toStdString(), api::exportSession(store->get(), format, ids));
        },
        [this, path] { emit m_bench.notice({.severity = Severity::Note, .message = "wrote " + path.toStdString()}); });
}

Document& SessionLog::restore(const api::RunRecord& record)
{
    Setup setup = record.setup;
    setup.name = setupNameOf(record.summary);
    return m_bench.add(sourceOf(record), {{setup}, setup.name});
}
} // namespace ks::ui
