#include "ui/bridge/workbench.h"

#include "ui/bridge/devices.h"
#include "ui/bridge/files.h"
#include "ui/bridge/programs.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/session_log.h"
#include "ui/bridge/sweeper.h"

#include <QDir>

namespace ks::ui {
namespace {
constexpr int kTypingPauseMs = 200;
constexpr int kEditPauseMs = 60;

JobQueue::Failed noticeTo(Workbench* bench)
{
    return [bench](const Diagnostic& diagnostic) { emit bench->notice(diagnostic); };
}
} // namespace

Workbench::Workbench()
    : m_frontEnd(noticeTo(this)), m_disk(noticeTo(this)), m_compileQueue(noticeTo(this)), m_deviceQueue(noticeTo(this)),
      m_compiler(std::make_shared<api::Engine>()), m_files(std::make_unique<Files>(*this)),
      m_devices(std::make_unique<Devices>(*this)), m_runner(std::make_unique<Runner>(*this)),
      m_session(std::make_unique<SessionLog>(*this)), m_programs(std::make_unique<Programs>(*this)),
      m_sweeper(std::make_unique<Sweeper>(*this))
{
    m_pause.setSingleShot(true);
    connect(&m_pause, &QTimer::timeout, this, &Workbench::analyseCurrent);
    connect(this, &Workbench::changed, this, [this](Aspects aspects) {
        if (aspects.testFlag(Aspect::Devices))
            m_pause.start(0);
    });
    add({"untitled.py"});
}

Workbench::~Workbench()
{
    m_files->flush();
    m_deviceQueue.shutDown([this] { m_runner->interrupt(); });
    m_compileQueue.shutDown([this] { m_compiler->stop(); });
    m_frontEnd.shutDown([] {});
    m_disk.shutDown();
}

Document& Workbench::add(SourceFile source, store::SetupFile setups)
{
    Document* blank = m_documents.size() == 1 && m_current->isBlank() ? m_current : nullptr;
    auto* document = new Document(std::move(source), std::move(setups), this);
    connect(document, &Document::changed, this, [this, document](Aspects aspects) { takeChange(*document, aspects); });
    m_documents.push_back(document);
    emit documentAdded(document);
    setCurrent(*document);
    if (blank != nullptr)
        close(*blank);
    return *document;
}

void Workbench::setCurrent(Document& document)
{
    if (std::exchange(m_current, &document) == &document)
        return;
    m_pause.start(0);
    emit changed(kDocumentAspects);
}

void Workbench::close(Document& document)
{
    const auto place = m_documents.erase(std::find(m_documents.begin(), m_documents.end(), &document));
    if (m_documents.empty()) {
        add({"untitled.py"});
    } else if (m_current == &document) {
        setCurrent(place == m_documents.end() ? *m_documents.back() : **place);
    }
    emit documentClosing(&document);
    document.disconnect();
    document.deleteLater();
}

void Workbench::watch(QObject* owner, Aspects aspects, const std::function<void()>& react)
{
    connect(this, &Workbench::changed, owner, [aspects, react](Aspects changed) {
        if (changed.testAnyFlags(aspects))
            react();
    });
    react();
}

void Workbench::takeChange(Document& document, Aspects aspects)
{
    if (aspects.testAnyFlags(Aspect::Text | Aspect::SetupEdit)) {
        m_frontEnd.cancel(&document, "analyse");
        m_pause.start(aspects.testFlag(Aspect::Text) && document.isModified() ? kTypingPauseMs : kEditPauseMs);
    }
    if (&document == m_current)
        emit changed(aspects);
}

void Workbench::analyseCurrent()
{
    AnalysisRequest request = m_current->request();
    request.options.multiprocessors = m_devices->current().info.multiprocessors;
    m_frontEnd.post(
        m_current, "analyse", [request] { return analyse(request); },
        [this, document = m_current](SharedAnalysis analysis) {
            document->setAnalysis(std::move(analysis));
            if (document == m_current && document->analysis() == document->translated())
                compileCurrent();
        });
}

void Workbench::compileCurrent()
{
    const SharedAnalysis analysis = m_current->translated();
    if (!analysis || !m_devices->isKnown())
        return;
    compile(m_current, analysis, m_sassWanted, [document = m_current, analysis](CompileReport report) {
        if (document->translated() == analysis)
            document->setCompiled(std::make_shared<CompileReport>(std::move(report)));
    });
}

void Workbench::compile(QObject* receiver, const SharedAnalysis& analysis, bool sass,
                        const std::function<void(CompileReport)>& done)
{
    const Device device = m_devices->current();
    const bool remote = !device.remote.isEmpty() && m_devices->local().nvrtcVersion.empty();
    api::CompileRequest request{.arch = m_viewedArch, .sass = sass};
    if (request.arch.empty() && analysis->setup.options.arch.empty())
        request.arch = device.info.arch;
    (remote ? m_deviceQueue : m_compileQueue)
        .post(
            receiver, "compile",
            [engine = remote ? device.engine : m_compiler, analysis, request] {
                return engine->compile(analysis->translation, request);
            },
            done);
}

void Workbench::replaceCompiler()
{
    m_compiler->stop();
    // Ending a worker means waiting for it, so the last reference goes on the queue.
    m_compileQueue.post(
        this, {}, [old = std::exchange(m_compiler, std::make_shared<api::Engine>())]() mutable { old.reset(); }, [] {});
}

void Workbench::wantSass(bool wanted)
{
    if (std::exchange(m_sassWanted, wanted) != wanted && wanted)
        compileCurrent();
}

void Workbench::viewArchitecture(const std::string& arch)
{
    m_viewedArch = arch;
    compileCurrent();
}

bool Workbench::isIdle() const
{
    return !m_pause.isActive() && m_frontEnd.isIdle() && m_disk.isIdle() && m_compileQueue.isIdle() &&
           m_deviceQueue.isIdle();
}

QString stateFolder()
{
    const QString base = qEnvironmentVariable("XDG_STATE_HOME");
    return (base.isEmpty() ? QDir::homePath() + "/.local/state" : base) + "/kernelsmith";
}
} // namespace ks::ui
