#pragma once
#include "core/api/recording.h"

#include <QTimer>

namespace ks::ui {
class Workbench;

/// Runs the user's own programs, and holds the recording that the window shows. Changes are Aspect::Program.
class Programs : public QObject {
public:
    explicit Programs(Workbench& bench);

    /// The chosen one first, then the environments beside the current file and those that the user has.
    [[nodiscard]] QStringList interpreters() const;
    /// It is remembered, and NumPy expressions run in it too.
    void chooseInterpreter(const QString& python);
    /// What follows the interpreter in the current file's command: at first, the file's name.
    [[nodiscard]] QString arguments() const;
    void setArguments(const QString& arguments);
    [[nodiscard]] bool checks() const { return m_checks; }
    void setChecks(bool checks) { m_checks = checks; }

    /// Saves the current file and runs it.
    void run();
    [[nodiscard]] bool isRunning() const { return m_live.isActive(); }

    /// Null if the session has none.
    [[nodiscard]] const std::shared_ptr<const api::Recording>& recording() const { return m_recording; }
    void show(api::RecordingId id) { read(id); }
    void showLatest() { read({}); }
    /// Opens a specialisation's first launch as a new document, and runs it.
    void openLaunch(int specialisation);
    /// Opens a file of the program at a line.
    void openLine(const std::string& file, int line);

private:
    void start(api::RecordOptions options, const std::shared_ptr<api::Session>& session);
    void followSession();
    void read(std::optional<api::RecordingId> id);

    Workbench& m_bench;
    bool m_checks = false;
    std::map<std::string, QString> m_arguments; ///< By the file's path.
    QTimer m_live;
    std::shared_ptr<const api::Recording> m_recording;
    std::pair<QString, api::RecordingId> m_latest; ///< The session's path and its last recording, as last listed.
};
} // namespace ks::ui
