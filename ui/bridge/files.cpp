#include "ui/bridge/files.h"

#include "ui/bridge/session_log.h"
#include "ui/bridge/workbench.h"

#include <QFileInfo>
#include <QSettings>

namespace ks::ui {
namespace {
constexpr int kWriteDelayMs = 700;
constexpr int kRecentFiles = 10;

struct OpenedFile {
    data::DecodedSource decoded;
    store::SetupFile setups;
    std::optional<Diagnostic> setupFailure;
};

OpenedFile readKernelFile(const QString& path)
{
    OpenedFile file{data::loadSource(path.toStdString())};
    try {
        file.setups = store::loadSetups(path.toStdString());
    } catch (const Error& error) {
        file.setupFailure = error.diagnostic();
    }
    return file;
}

void rememberFile(const QString& path)
{
    QStringList paths = Files::recent();
    paths.removeAll(path);
    paths.prepend(path);
    QSettings().setValue("recent", paths.mid(0, kRecentFiles));
}

quintptr draftKey(const Document& document)
{
    return reinterpret_cast<quintptr>(&document);
}
} // namespace

Files::Files(Workbench& bench) : m_bench(bench), m_recovery(std::make_shared<Recovery>(stateFolder() + "/unsaved"))
{
    m_delay.setSingleShot(true);
    m_delay.setInterval(kWriteDelayMs);
    connect(&m_delay, &QTimer::timeout, this, &Files::flush);
    connect(&bench, &Workbench::documentAdded, this, [this](Document* document) { adopt(*document); });
    connect(&bench, &Workbench::documentClosing, this, [this](Document* document) { release(*document); });
    // Editors save in several steps; by the time of the reading they are done.
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, this,
            [this](const QString& path) { QTimer::singleShot(150, this, [this, path] { reread(path); }); });
}

QStringList Files::recent()
{
    return QSettings().value("recent").toStringList();
}

void Files::clearRecent()
{
    QSettings().remove("recent");
}

Document* Files::find(const QString& path) const
{
    for (Document* document : m_bench.documents()) {
        if (document->path() == path)
            return document;
    }
    return nullptr;
}

void Files::open(const QString& path, const std::function<void()>& then)
{
    const QString absolute = QFileInfo(path).absoluteFilePath();
    if (absolute.endsWith(store::kSessionExtension.data())) {
        m_bench.session().open(absolute);
        rememberFile(absolute);
        return;
    }
    m_bench.disk().post(
        this, {}, [absolute] { return readKernelFile(absolute); },
        [this, absolute, then](OpenedFile file) {
            if (Document* already = find(absolute)) {
                m_bench.setCurrent(*already);
            } else {
                Document& document = m_bench.add(file.decoded.source, file.setups);
                m_storedSetups[&document] = std::make_shared<store::SetupFile>(std::move(file.setups));
                document.markSaved(file.decoded.source, file.decoded.format);
                m_watcher.addPath(absolute);
                if (file.setupFailure)
                    emit m_bench.notice(*file.setupFailure);
            }
            rememberFile(absolute);
            if (then)
                then();
        });
}

void Files::reopen(const QStringList& paths, const std::function<void()>& then)
{
    const auto existing = [paths] {
        QStringList found = paths;
        found.removeIf([](const QString& path) { return !QFileInfo::exists(path); });
        return found;
    };
    m_bench.disk().post(this, {}, existing, [this, then](const QStringList& found) {
        for (const QString& path : found)
            open(path);
        m_bench.disk().post(
            this, {}, [] {}, then);
    });
}

void Files::save(Document& document, const QString& path, const std::function<void()>& then)
{
    const SourceFile source{QFileInfo(path).absoluteFilePath().toStdString(), document.source().text};
    const auto saved = [this, &document, source, then] {
        const QString before = document.path();
        document.markSaved(source, document.format());
        if (before != document.path()) {
            if (!before.isEmpty())
                m_watcher.removePath(before);
            m_storedSetups.erase(&document);
            writePending(document, Aspect::SetupEdit);
        }
        m_watcher.addPath(document.path());
        rememberFile(document.path());
        if (then)
            then();
    };
    m_bench.disk().post(
        &document, {}, [source, format = document.format()] { data::saveSource(source, format); }, saved);
}

void Files::adopt(Document& document)
{
    connect(&document, &Document::changed, this, [this, &document](Aspects aspects) {
        if (!aspects.testAnyFlags(Aspect::Text | Aspect::File | Aspect::SetupEdit))
            return;
        m_pending[&document] |= aspects;
        if (!m_delay.isActive())
            m_delay.start();
    });
}

void Files::release(Document& document)
{
    if (const auto pending = m_pending.extract(&document))
        writePending(document, pending.mapped());
    m_storedSetups.erase(&document);
    if (!document.path().isEmpty())
        m_watcher.removePath(document.path());
    m_bench.disk().post(
        this, {}, [recovery = m_recovery, key = draftKey(document)] { recovery->discard(key); }, [] {});
}

void Files::flush()
{
    for (const auto& [document, pending] : std::exchange(m_pending, {}))
        writePending(*document, pending);
}

void Files::writePending(Document& document, Aspects pending)
{
    const bool onDisk = !document.path().isEmpty();
    if (onDisk && pending.testFlag(Aspect::SetupEdit)) {
        const auto stored = m_storedSetups.try_emplace(&document, std::make_shared<store::SetupFile>()).first->second;
        const auto write = [path = document.source().path, stored, setups = document.setups()] {
            store::saveSetupChanges(path, *stored, setups);
            *stored = setups;
        };
        m_bench.disk().post(this, {}, write, [] {});
    }
    std::optional<Draft> draft;
    if (document.isModified())
        draft = {document.source(), onDisk, document.setups()};
    const auto keep = [recovery = m_recovery, key = draftKey(document), draft] {
        draft ? recovery->keep(key, *draft) : recovery->discard(key);
    };
    m_bench.disk().post(this, {}, keep, [] {});
}

void Files::reread(const QString& path)
{
    Document* document = find(path);
    if (document == nullptr)
        return;
    // A file that was replaced rather than rewritten is no longer watched.
    const auto take = [this, document, path](const data::DecodedSource& disk) {
        m_watcher.addPath(path);
        document->takeDiskText(disk);
    };
    // The editor now holds the only copy, so it counts as unsaved.
    const auto lost = [this, document](Diagnostic failure) {
        document->markSaved({document->source().path, {}}, document->format());
        failure.severity = Severity::Warning;
        failure.help = "its text is still in the editor; save to keep it";
        emit m_bench.notice(failure);
    };
    m_bench.disk().post(
        document, "reread", [path] { return data::loadSource(path.toStdString()); }, take, lost);
}

void Files::recover(const std::function<void(int)>& then)
{
    struct Found {
        Draft draft;
        std::optional<data::DecodedSource> disk;
    };
    const auto search = [recovery = m_recovery] {
        std::vector<Found> found;
        for (Draft& draft : recovery->adoptOrphans()) {
            found.push_back({std::move(draft)});
            try {
                if (found.back().draft.onDisk)
                    found.back().disk = data::loadSource(found.back().draft.source.path);
            } catch (const Error&) {
                found.back().disk.reset(); // The file is gone, so the draft comes back as a new document.
            }
        }
        return found;
    };
    m_bench.disk().post(this, {}, search, [this, then](const std::vector<Found>& found) {
        for (const auto& [draft, disk] : found) {
            Document& document = m_bench.add(disk ? disk->source : SourceFile{draft.source.path}, draft.setups);
            if (disk) {
                document.markSaved(disk->source, disk->format);
                m_watcher.addPath(document.path());
            }
            document.replaceText(draft.source.text);
        }
        flush();
        m_bench.disk().post(
            this, {}, [recovery = m_recovery] { recovery->dropAdopted(); }, [] {});
        then(static_cast<int>(found.size()));
    });
}
} // namespace ks::ui
