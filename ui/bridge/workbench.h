#pragma once
#include "ui/bridge/document.h"
#include "ui/bridge/job_queue.h"

#include <QTimer>

namespace ks::ui {
class Devices;
class Files;
class Programs;
class Runner;
class SessionLog;
class Sweeper;

enum class Panel : std::uint8_t {
    Program,
    ProgramLog,
    Results,
    Compare,
    Timing,
    Profile,
    Memory,
    Problems,
    Output,
    Costs,
    Thread,
    Session,
    Tune,
    Sweep,
    Cache,
    Devices
};

/// Everything that the window shows, without the window. Features know this and never each other.
class Workbench : public QObject {
    Q_OBJECT
public:
    Workbench();
    ~Workbench() override;

    /// The current document. There always is one.
    [[nodiscard]] Document& document() const { return *m_current; }
    [[nodiscard]] const std::vector<Document*>& documents() const { return m_documents; }
    /// Makes it current. It takes the place of a lone, blank document.
    Document& add(SourceFile source, store::SetupFile setups = {});
    void setCurrent(Document& document);
    /// Without asking.
    void close(Document& document);

    /// Calls `react` now, and whenever one of `aspects` changes while `owner` lives.
    void watch(QObject* owner, Aspects aspects, const std::function<void()>& react);
    /// For a change that the analysis depends on, but that is neither in the text nor in the set-up.
    void analyseAgain() { m_pause.start(0); }
    /// Whether compiles also disassemble, which is slow.
    void wantSass(bool wanted);
    /// The architecture whose code is shown, whatever runs; empty for the set-up's, else the device's.
    void viewArchitecture(const std::string& arch);
    /// No work is under way or waiting.
    [[nodiscard]] bool isIdle() const;

    [[nodiscard]] Files& files() const { return *m_files; }
    [[nodiscard]] Devices& devices() const { return *m_devices; }
    [[nodiscard]] Runner& runner() const { return *m_runner; }
    [[nodiscard]] SessionLog& session() const { return *m_session; }
    [[nodiscard]] Programs& programs() const { return *m_programs; }
    [[nodiscard]] Sweeper& sweeper() const { return *m_sweeper; }

    // One thread for each thing that can be slow, so that none holds up another.
    [[nodiscard]] JobQueue& frontEnd() { return m_frontEnd; }
    [[nodiscard]] JobQueue& disk() { return m_disk; }
    /// The only queue whose jobs may use compiler().
    [[nodiscard]] JobQueue& compileQueue() { return m_compileQueue; }
    /// The only queue whose jobs may use a device's engine.
    [[nodiscard]] JobQueue& deviceQueue() { return m_deviceQueue; }
    [[nodiscard]] const std::shared_ptr<api::Engine>& compiler() const { return m_compiler; }
    /// Later compiles go to a new worker.
    void replaceCompiler();
    /// Compiles for the chosen device, here if there is a toolkit and otherwise on that device's machine.
    void compile(QObject* receiver, const SharedAnalysis& analysis, bool sass,
                 const std::function<void(CompileReport)>& done);

signals:
    /// For the current document, or for the workbench itself.
    void changed(ks::ui::Aspects aspects);
    void documentAdded(ks::ui::Document* document);
    void documentClosing(ks::ui::Document* document);
    /// Something to tell the user that belongs to no panel.
    void notice(const ks::Diagnostic& diagnostic);

    void panelWanted(ks::ui::Panel panel);
    void spanWanted(const ks::SourceSpan& span);
    /// The cursor of one code view reached code that belongs with this source line.
    void lineLinked(int line, QObject* from);
    /// The thread inspector is at this line; 0 when it is nowhere.
    void steppedTo(int line);
    /// The user would like NVIDIA's compiler fetched.
    void toolkitWanted();

private:
    void takeChange(Document& document, Aspects aspects);
    void analyseCurrent();
    void compileCurrent();

    JobQueue m_frontEnd;
    JobQueue m_disk;
    JobQueue m_compileQueue;
    JobQueue m_deviceQueue;
    std::shared_ptr<api::Engine> m_compiler;
    std::vector<Document*> m_documents;
    Document* m_current = nullptr;
    QTimer m_pause; ///< Lets typing settle before an analysis.
    bool m_sassWanted = false;
    std::string m_viewedArch;

    std::unique_ptr<Files> m_files;
    std::unique_ptr<Devices> m_devices;
    std::unique_ptr<Runner> m_runner;
    std::unique_ptr<SessionLog> m_session;
    std::unique_ptr<Programs> m_programs;
    std::unique_ptr<Sweeper> m_sweeper;
};

/// The folder for what the window keeps between starts, other than settings.
[[nodiscard]] QString stateFolder();
} // namespace ks::ui
