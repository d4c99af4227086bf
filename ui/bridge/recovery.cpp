#include "ui/bridge/recovery.h"

#include "core/base/diagnostic.h"
#include "core/data/file_io.h"

#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QUuid>

namespace ks::ui {
namespace {
constexpr int kDraftFormatVersion = 1;

std::string encodeDraft(const Draft& draft)
{
    const QJsonObject object{{"version", kDraftFormatVersion},
                             {"path", QString::fromStdString(draft.source.path)},
                             {"on_disk", draft.onDisk},
                             {"text", QString::fromStdString(draft.source.text)},
                             {"setups", QString::fromStdString(store::encodeSetups(draft.setups))}};
    return QJsonDocument(object).toJson().toStdString();
}

/// A draft that cannot be read, such as one from a newer release, stays where it is.
std::optional<Draft> readDraft(const QString& path)
{
    try {
        const QJsonObject object =
            QJsonDocument::fromJson(QByteArray::fromStdString(data::readFile(path.toStdString()))).object();
        if (object["version"].toInt() != kDraftFormatVersion)
            return {};
        const auto text = [&object](const char* key) { return object[key].toString().toStdString(); };
        return Draft{{text("path"), text("text")}, object["on_disk"].toBool(), store::decodeSetups(text("setups"))};
    } catch (const Error&) {
        return {};
    }
}
} // namespace

Recovery::Recovery(const QString& root)
    : m_root(root), m_folder(root + '/' + QUuid::createUuid().toString(QUuid::Id128)), m_lock(m_folder + ".lock")
{
    m_lock.setStaleLockTime(0);
}

Recovery::~Recovery()
{
    QDir().rmdir(m_folder);
}

QString Recovery::fileOf(quintptr key) const
{
    return m_folder + '/' + QString::number(key, 16) + ".json";
}

void Recovery::keep(quintptr key, const Draft& draft)
{
    if (!m_lock.isLocked() && QDir().mkpath(m_root) && m_lock.tryLock())
        QDir().mkdir(m_folder, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    data::writeFileAtomically(fileOf(key).toStdString(), encodeDraft(draft));
}

void Recovery::discard(quintptr key)
{
    if (m_lock.isLocked())
        QFile::remove(fileOf(key));
}

std::vector<Draft> Recovery::adoptOrphans()
{
    std::vector<Draft> drafts;
    for (const QFileInfo& folder : QDir(m_root).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot)) {
        auto lock = std::make_unique<QLockFile>(folder.filePath() + ".lock");
        lock->setStaleLockTime(0);
        if (!lock->tryLock())
            continue;
        for (const QFileInfo& file :
             QDir(folder.filePath()).entryInfoList({"*.json"}, QDir::Files, QDir::Time | QDir::Reversed)) {
            if (std::optional<Draft> draft = readDraft(file.filePath())) {
                // A window that died while adopting drafts leaves two copies of each.
                if (std::none_of(drafts.begin(), drafts.end(),
                                 [&draft](const Draft& other) { return other.source == draft->source; }))
                    drafts.push_back(std::move(*draft));
                m_adoptedFiles << file.filePath();
            }
        }
        QDir().rmdir(folder.filePath());
        m_adoptedLocks.push_back(std::move(lock));
    }
    m_adoptedDrafts = std::ssize(drafts);
    return drafts;
}

void Recovery::dropAdopted()
{
    // With no drafts of our own written, as on a full disk, theirs are still the only copies.
    if (QDir(m_folder).entryList({"*.json"}, QDir::Files).size() < m_adoptedDrafts)
        return;
    for (const QString& path : std::exchange(m_adoptedFiles, {})) {
        QFile::remove(path);
        QDir().rmdir(QFileInfo(path).path());
    }
    m_adoptedLocks.clear();
}
} // namespace ks::ui
