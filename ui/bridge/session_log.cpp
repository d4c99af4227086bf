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
        session.emplace();
        QDir().mkpath(stateFolder());
        session = api::Session(unnamedSessionPath().toStdString());
    }
    return *session;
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
        return Listing{QString::fromStdString(session.path()), session.list(), session.baseline()};
    };
    m_bench.disk().post(this, "list", list, [this](Listing listing) {
        m_listing = std::make_shared<Listing>(std::move(listing));
        emit m_bench.changed(Aspect::Session);
    });
}

void SessionLog::turnTo(std::function<api::Session()> make)
{
    m_bench.disk().post(
        this, {}, [store = m_store, make = std::move(make)] { store->session = make(); },
        [this] {
            emit m_bench.panelWanted(Panel::Session);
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

void SessionLog::open(const QString& path)
{
    turnTo([path] { return api::Session(path.toStdString(), api::Session::Mode::Existing); });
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
    change([path](api::Session& session) { session.saveAs(path.toStdString()); });
}

void SessionLog::record(std::function<api::RunRecord()> make)
{
    m_bench.disk().post(
        this, {}, [store = m_store, make = std::move(make)] { store->get().add(make()); }, [] {});
    if (m_listed)
        change({});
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
