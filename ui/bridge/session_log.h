#pragma once
#include "core/api/recording.h"
#include "core/api/session.h"

#include <QObject>
#include <QPointer>
#include <functional>

namespace ks::ui {
class Document;
class Workbench;

/// The open profiling session, to which every run is added. Until the user names one, it is a file in the state
/// folder. Changes are Aspect::Session.
class SessionLog : public QObject {
public:
    struct Listing {
        QString path;
        std::vector<api::RunSummary> runs;
        std::optional<api::RunId> baseline;
        std::vector<std::pair<api::RecordingId, api::RecordedProgram>> recordings; ///< Oldest first.
    };

    explicit SessionLog(Workbench& bench);

    /// Never null.
    [[nodiscard]] const std::shared_ptr<const Listing>& listing() const { return m_listing; }
    [[nodiscard]] bool isUnnamed() const;
    /// Reads the list if that has not been done yet.
    void ensureListed();

    /// Runs are not added to a session that is `onlyToRead`: the next one turns back to the unnamed session.
    void open(const QString& path, bool onlyToRead = false);
    /// Replaces any file of that name with an empty session.
    void create(const QString& path);
    void saveAs(const QString& path);
    /// `make` runs in the background.
    void record(std::function<api::RunRecord()> make);
    /// Changes the session in the background, then lists it again.
    void change(std::function<void(api::Session&)> edit);
    /// Hands over the session itself, for work that is too long for the disk queue. It stays usable if another is
    /// opened.
    void share(QObject* receiver, bool toWrite, const std::function<void(std::shared_ptr<api::Session>)>& use);
    void load(QObject* receiver, const std::vector<api::RunId>& ids,
              const std::function<void(std::vector<api::RunRecord>)>& loaded);
    /// With no `ids`, all runs.
    void exportTo(const QString& path, api::SessionFormat format, const std::vector<api::RunId>& ids);
    /// Opens a run's source and set-up as a new document.
    Document& restore(const api::RunRecord& record);
    /// Fills the editor and every panel with a recorded run. Its document makes way for the next such run, unless the
    /// user has changed or run it.
    void present(api::RunId id);

private:
    /// Touched on the disk queue alone.
    struct Store {
        std::shared_ptr<api::Session> session;
        bool onlyToRead = false;
        api::Session& get();
        api::Session& getToWrite();
    };

    /// Presents the session's baseline, or else its last run.
    void presentFirst();
    void presentSweep(const api::RunSummary& member);
    void turnTo(std::function<api::Session()> make, bool onlyToRead = false);

    Workbench& m_bench;
    std::shared_ptr<Store> m_store = std::make_shared<Store>();
    std::shared_ptr<const Listing> m_listing = std::make_shared<Listing>();
    bool m_listed = false;
    QPointer<Document> m_presented;
};
} // namespace ks::ui
