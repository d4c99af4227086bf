#pragma once
#include "ui/bridge/document.h"
#include "ui/bridge/recovery.h"

#include <QFileSystemWatcher>
#include <QTimer>

namespace ks::ui {
class Workbench;

/// Keeps documents and the disk in step: opening, saving, set-ups, outside changes and unsaved work.
class Files : public QObject {
public:
    explicit Files(Workbench& bench);

    /// Opens a kernel file or a session, or turns to it if it is open. `then` follows on success.
    void open(const QString& path, const std::function<void()>& then = {});
    /// Opens those of last time's files that are still there; `then` follows in any case.
    void reopen(const QStringList& paths, const std::function<void()>& then);
    void save(Document& document, const QString& path, const std::function<void()>& then = {});
    /// Reopens the unsaved edits of a window that crashed, then says how many documents those were.
    void recover(const std::function<void(int)>& then);
    /// Queues every write that is still being put off.
    void flush();

    [[nodiscard]] static QStringList recent();
    static void clearRecent();

private:
    [[nodiscard]] Document* find(const QString& path) const;
    void adopt(Document& document);
    void release(Document& document);
    void writePending(Document& document, Aspects pending);
    void reread(const QString& path);

    Workbench& m_bench;
    QFileSystemWatcher m_watcher;
    QTimer m_delay;
    std::map<Document*, Aspects> m_pending;
    /// Each document's set-ups as it last read or wrote them. Once shared, one is used on the disk queue alone.
    std::map<Document*, std::shared_ptr<store::SetupFile>> m_storedSetups;
    std::shared_ptr<Recovery> m_recovery; ///< Used on the disk queue alone.
};
} // namespace ks::ui
