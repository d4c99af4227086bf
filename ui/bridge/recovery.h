#pragma once
#include "core/base/source.h"
#include "core/store/setups.h"

#include <QLockFile>
#include <QString>
#include <memory>

namespace ks::ui {
/// A document with unsaved edits.
struct Draft {
    SourceFile source;
    bool onDisk = false;
    store::SetupFile setups;
};

/// Copies of unsaved documents. Each window keeps its own in a locked folder; a folder whose lock is free belongs to
/// a window that died. Everything here touches the disk and may throw Error.
class Recovery {
public:
    explicit Recovery(const QString& root);
    ~Recovery();
    Recovery(const Recovery&) = delete;
    Recovery& operator=(const Recovery&) = delete;

    void keep(quintptr key, const Draft& draft);
    void discard(quintptr key);

    /// The drafts of dead windows. Their files stay until dropAdopted, so that a second crash loses nothing.
    [[nodiscard]] std::vector<Draft> adoptOrphans();
    void dropAdopted();

private:
    [[nodiscard]] QString fileOf(quintptr key) const;

    QString m_root;
    QString m_folder;
    QLockFile m_lock;
    QStringList m_adoptedFiles;
    qsizetype m_adoptedDrafts = 0;
    std::vector<std::unique_ptr<QLockFile>> m_adoptedLocks;
};
} // namespace ks::ui
