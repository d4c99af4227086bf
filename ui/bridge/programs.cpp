#include "ui/bridge/programs.h"

#include "core/data/file_io.h"
#include "ui/bridge/devices.h"
#include "ui/bridge/files.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/session_log.h"

#include <QDir>
#include <QProcess>
#include <QSettings>

namespace ks::ui {
namespace {
constexpr int kLiveRefreshMs = 400;
constexpr const char* kInterpreterKey = "python";

/// A local GPU is left to the program, so that its own library can be watched.
void takeDevice(const Devices& devices, api::RecordOptions& options)
{
    const Device device = devices.current();
    for (const Remote& remote : devices.remotes()) {
        if (remote.name == device.remote)
            options.via = remote.command.toStdString();
    }
    const bool anyGpu = std::ranges::any_of(devices.all(), &Device::isGpu);
    if (!options.via.empty() || (anyGpu && (device.info.id != "cuda:0" || options.check)))
        options.device = device.info.id;
}
} // namespace

Programs::Programs(Workbench& bench) : m_bench(bench)
{
    api::chooseUserPython(QSettings().value(kInterpreterKey).toString().toStdString());
    m_live.setInterval(kLiveRefreshMs);
    connect(&m_live, &QTimer::timeout, this, [this] {
        if (m_bench.disk().isIdle())
            read({});
    });
    connect(&bench, &Workbench::changed, this, [this](Aspects aspects) {
        if (aspects.testFlag(Aspect::Session))
            followSession();
    });
}

QStringList Programs::interpreters() const
{
    QStringList environments;
    if (QDir folder = QFileInfo(m_bench.document().path()).dir(); !m_bench.document().path().isEmpty()) {
        do {
            environments << folder.filePath(".venv") << folder.filePath("venv");
        } while (folder.cdUp());
    }
    environments << qEnvironmentVariable("VIRTUAL_ENV") << qEnvironmentVariable("CONDA_PREFIX");
    if (QFile conda(QDir::homePath() + "/.conda/environments.txt"); conda.open(QIODevice::ReadOnly))
        environments << QString::fromUtf8(conda.readAll()).split('\n');
    QStringList found{QString::fromStdString(api::userPython())};
    for (const QString& environment : environments) {
        if (!environment.isEmpty() && QFileInfo(environment + "/bin/python").isExecutable())
            found << environment + "/bin/python";
    }
    found << "python3";
    found.removeDuplicates();
    return found;
}

void Programs::chooseInterpreter(const QString& python)
{
    QSettings().setValue(kInterpreterKey, python);
    api::chooseUserPython(python.toStdString());
    emit m_bench.changed(Aspect::Program | Aspect::Devices);
}

QString Programs::arguments() const
{
    const Document& document = m_bench.document();
    if (const auto typed = m_arguments.find(document.source().path); typed != m_arguments.end())
        return typed->second;
    // QProcess::splitCommand reads three quotes as one that is part of the word.
    QString name = QFileInfo(QString::fromStdString(document.source().path)).fileName().replace('"', R"(""")");
    name = name.startsWith('-') ? "./" + name : name;
    name = name.contains(' ') ? '"' + name + '"' : name;
    return name.startsWith("test_") ? "-m pytest " + name : name;
}

void Programs::setArguments(const QString& arguments)
{
    m_arguments[m_bench.document().source().path] = arguments;
}

void Programs::run()
{
    if (m_bench.runner().isBusy())
        return;
    Document& document = m_bench.document();
    api::RecordOptions options{.command = {api::userPython()}, .check = m_checks, .output = [](std::string_view) {}};
    for (const QString& word : QProcess::splitCommand(arguments()))
        options.command.push_back(word.toStdString());
    takeDevice(m_bench.devices(), options);
    // Python needs a file, so a notebook's code, or text that was never saved, runs from a copy.
    const bool isNotebook = document.path().endsWith(".ipynb");
    const QFileInfo file(document.path().isEmpty() || isNotebook
                             ? stateFolder() + "/programs/" +
                                   QFileInfo(QString::fromStdString(document.source().path)).fileName() +
                                   (isNotebook ? ".py" : "")
                             : document.path());
    options.folder = (isNotebook ? QFileInfo(document.path()) : file).path().toStdString();
    if (isNotebook && options.command.size() > 1 && options.command[1].ends_with(".ipynb"))
        options.command[1] = file.filePath().toStdString();
    const auto begin = [this, options] {
        m_bench.session().share(this, true, [this, options](const auto& session) { start(options, session); });
    };
    if (document.path().isEmpty() || isNotebook) {
        const auto write = [file, text = document.source().text] {
            QDir().mkpath(file.path());
            data::writeFileAtomically(file.filePath().toStdString(), text);
        };
        m_bench.disk().post(this, {}, write, begin);
    } else if (document.conflict()) {
        emit m_bench.notice({.message = "nothing was run, as another program has changed this file",
                             .help = "choose which text to keep first"});
    } else if (document.isModified()) {
        m_bench.files().save(document, document.path(), begin);
    } else {
        begin();
    }
}

void Programs::start(api::RecordOptions options, const std::shared_ptr<api::Session>& session)
{
    if (m_bench.runner().isBusy())
        return;
    const auto recorder = std::make_shared<api::Recorder>(std::move(options));
    const auto finish = [this] {
        m_live.stop();
        m_bench.session().change({});
        read({});
    };
    m_recording.reset();
    m_live.start();
    // The runner repeats its stop until the job ends, and a second one would kill the program before it could tidy up.
    m_bench.runner().start(
        "Running the program", [recorder, session](const Task&) { return recorder->run(session.get()); },
        [this, finish](const api::Recording& recording) {
            finish();
            emit m_bench.panelWanted(recording.kernels.empty() ? Panel::ProgramLog : Panel::Program);
        },
        [this, finish](const Diagnostic& failure) {
            finish();
            emit m_bench.notice(failure);
        },
        [recorder, asked = std::make_shared<bool>(false)] {
            if (!std::exchange(*asked, true))
                recorder->stop();
        });
    emit m_bench.changed(Aspect::Program);
    emit m_bench.panelWanted(Panel::ProgramLog);
}

void Programs::followSession()
{
    const SessionLog::Listing& listing = *m_bench.session().listing();
    const std::pair latest(listing.path, listing.recordings.empty() ? 0 : listing.recordings.back().first);
    if (std::exchange(m_latest, latest) != latest)
        read({});
}

void Programs::read(std::optional<api::RecordingId> id)
{
    m_bench.session().share(this, false, [this, id](const std::shared_ptr<api::Session>& session) {
        const auto load = [session, id]() -> std::shared_ptr<const api::Recording> {
            const std::vector<api::RecordingId> all = session->recordings();
            return all.empty()
                       ? nullptr
                       : std::make_shared<api::Recording>(api::readRecording(*session, id.value_or(all.back())));
        };
        m_bench.disk().post(this, "recording", load, [this](std::shared_ptr<const api::Recording> recording) {
            // Until the program has started, the session's last recording is still that of the one before.
            m_recording =
                isRunning() && recording && recording->program.exitStatus ? m_recording : std::move(recording);
            emit m_bench.changed(Aspect::Program);
        });
    });
}

void Programs::openLaunch(int specialisation)
{
    if (!m_recording)
        return;
    m_bench.session().share(this, false, [this, id = m_recording->id, specialisation](const auto& session) {
        m_bench.disk().post(
            this, "launch", [=] { return api::openLaunch(*session, id, specialisation); },
            [this](const api::OpenedLaunch& launch) {
                m_bench.add(launch.source, {{launch.setup}, launch.setup.name});
                for (const Diagnostic& note : launch.notes) {
                    if (note.severity != Severity::Note)
                        emit m_bench.notice(note);
                }
                m_bench.runner().run(RunKind::Run);
            });
    });
}

void Programs::openLine(const std::string& file, int line)
{
    m_bench.files().open(QString::fromStdString(file), [this, line] { emit m_bench.spanWanted({line, 1, line, 1}); });
}
} // namespace ks::ui
