#include "ui/bridge/session_log.h"

#include "core/data/file_io.h"
#include "ui/bridge/workbench.h"

#include <QDir>

namespace ks::ui {
namespace {
QString unnamedSessionPath()
{
    return stateFolder() + "/unnamed.ksession";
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
    m_bench.disk().post(this, {}, turn, [this](bool hasOnlyRecordings) {
        emit m_bench.panelWanted(hasOnlyRecordings ? Panel::Program : Panel::Session);
        fillBlankEditor();
    });
    change({});
}

void SessionLog::fillBlankEditor()
{
    const auto lastRun = [store = m_store] {
        const std::vector<api::RunSummary> runs = store->get().list();
        return runs.empty() ? std::nullopt : std::optional(store->get().load(runs.back().id));
    };
    if (m_bench.document().isBlank()) {
        m_bench.disk().post(this, {}, lastRun, [this](const std::optional<api::RunRecord>& run) {
            if (run && m_bench.document().isBlank())
                restore(*run);
        });
    }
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

void SessionLog::restore(const api::RunRecord& record)
{
    Setup setup = record.setup;
    setup.name = !record.summary.name.empty() ? record.summary.name
                 : record.summary.id > 0      ? "run " + std::to_string(record.summary.id)
                                              : "sweep point";
    m_bench.add({record.source.path.empty() ? "restored.py" : record.source.path, record.source.text},
                {{setup}, setup.name});
}
} // namespace ks::ui
