#include "ui/bridge/runner.h"

#include "core/base/codes.h"
#include "ui/bridge/devices.h"
#include "ui/bridge/session_log.h"
#include "ui/bridge/wording.h"
#include "ui/widgets/controls.h"

#include <QTime>

namespace ks::ui {
Runner::Runner(Workbench& bench) : m_bench(bench)
{
    // A stop that falls between two of a job's calls ends neither.
    m_insist.setInterval(100);
    connect(&m_insist, &QTimer::timeout, this, &Runner::interrupt);
    connect(&bench, &Workbench::changed, this, [this](Aspects aspects) {
        if (aspects.testFlag(Aspect::Devices) && m_waitingForDevices)
            run(*std::exchange(m_waitingForDevices, std::nullopt));
    });
}

Task Runner::begin(const QString& activity, std::function<void()> alsoStop)
{
    m_activity = activity;
    m_progress = -1;
    m_stopped = std::make_shared<std::atomic<bool>>(false);
    m_alsoStop = std::move(alsoStop);
    emit m_bench.changed(Aspect::Activity);
    const auto progress = [this](const std::string& doing, double fraction) { report(doing, fraction); };
    const Device device = m_bench.devices().current();
    return {device.engine, device.info.id, device.isGpu(), m_simulator, progress, m_stopped};
}

void Runner::report(const std::string& doing, double fraction)
{
    const auto show = [this, doing, fraction] {
        if (!isBusy() || *m_stopped)
            return;
        m_activity = capitalised(doing);
        m_progress = fraction;
        emit m_bench.changed(Aspect::Activity);
    };
    QMetaObject::invokeMethod(this, show, Qt::QueuedConnection);
}

void Runner::end()
{
    m_insist.stop();
    m_stopped.reset();
    m_alsoStop = {};
    m_activity.clear();
    emit m_bench.changed(Aspect::Activity);
}

void Runner::fail(const Diagnostic& failure, const JobQueue::Failed& failed)
{
    const bool asked = *m_stopped;
    end();
    if (failed)
        failed(failure);
    else if (!asked)
        emit m_bench.notice(failure);
}

void Runner::stop()
{
    if (!isBusy())
        return;
    m_activity = "Stopping";
    interrupt();
    m_insist.start();
    emit m_bench.changed(Aspect::Activity);
}

void Runner::interrupt()
{
    if (m_stopped)
        *m_stopped = true;
    if (m_alsoStop)
        m_alsoStop();
    m_bench.devices().stopEngines();
    m_simulator->stop();
}

RunRequest Runner::requestFor(RunKind kind) const
{
    const Document& document = m_bench.document();
    RunRequest request{kind, document.request(), m_profileOptions, document.reference()};
    request.analysis.options.multiprocessors = m_bench.devices().current().info.multiprocessors;
    request.mapErrors = true;
    const Setup* own = document.setups().choose(request.reference.kernel);
    request.referenceGeometry = (own != nullptr ? *own : document.setup()).geometry;
    return request;
}

void Runner::markUnreadable(QLineEdit* field, const QString& reason)
{
    markInvalid(field, reason);
    if (!reason.isEmpty() && !m_unreadable.contains(field))
        m_unreadable << field;
}

bool Runner::confirmFields()
{
    m_unreadable.removeIf(
        [](const QPointer<QLineEdit>& field) { return !field || field->accessibleDescription().isEmpty(); });
    if (m_unreadable.isEmpty())
        return true;
    QLineEdit* field = m_unreadable.front();
    field->setFocus();
    emit m_bench.notice({.code = codes::kBadArgument,
                         .message = QString("nothing was run, as “%1” is no value for %2")
                                        .arg(field->text(), field->accessibleName())
                                        .toStdString(),
                         .help = field->accessibleDescription().toStdString()});
    return false;
}

void Runner::run(RunKind kind)
{
    if (!confirmFields())
        return;
    if (m_bench.devices().isKnown())
        launch(requestFor(kind));
    else
        m_waitingForDevices = kind;
}

void Runner::rerunUnfused()
{
    const SharedRun last = m_bench.document().run();
    if (!last)
        return;
    RunRequest request = requestFor(RunKind::Run);
    request.analysis.source = last->analysis->source;
    request.analysis.setup = last->analysis->setup;
    request.analysis.setup.options.fusedMultiplyAdd = false;
    request.analysis.setup.options.fastMath = false;
    launch(request, last->mismatches());
}

void Runner::tune()
{
    if (isBusy() || !confirmFields())
        return;
    emit m_bench.panelWanted(Panel::Tune);
    forgetArrays(*m_bench.devices().current().engine);
    const auto search = [request = api::TuneRequest{requestFor(RunKind::Run).analysis, m_tuneLevel}](Task task) {
        task.onGpu = task.engine->device(task.device).id != "sim";
        Tuning tuning{api::tune(task, request)};
        AnalysisRequest tuned = request.analysis;
        tuned.setup.schedule = tuning.result.schedule;
        tuning.analysis = api::analyse(std::move(tuned));
        return tuning;
    };
    start("Tuning", search, [document = QPointer(&m_bench.document())](Tuning tuning) {
        if (document)
            document->setTuning(std::make_shared<Tuning>(std::move(tuning)));
    });
}

void Runner::tuneAtLeast(TuneLevel level)
{
    m_tuneLevel = std::max(m_tuneLevel, level);
    tune();
}

void Runner::launch(const RunRequest& request, std::optional<std::int64_t> mismatchesWhenFused)
{
    if (isBusy())
        return;
    const Device device = m_bench.devices().current();
    forgetArrays(*device.engine);
    const auto done = [this, device, document = QPointer(&m_bench.document()), mismatchesWhenFused](RunResult result) {
        result.mismatchesWhenFused = mismatchesWhenFused;
        const SharedRun run = std::make_shared<RunResult>(std::move(result));
        if (run->report.hasResults) {
            m_residentRun = run;
            m_residentEngine = device.engine;
        }
        if (run->analysis->program() != nullptr)
            m_bench.session().record(
                [run, machine = m_bench.devices().machineOf(device)] { return recordOf(*run, machine); });
        if (document) {
            document->setRun(run);
            emit finished(document);
        }
    };
    start(
        request.kind == RunKind::Check     ? "Checking"
        : request.kind == RunKind::Profile ? "Profiling"
                                           : "Running",
        [request](const Task& task) { return execute(task, request); }, done);
}

void Runner::pinOutputs()
{
    const SharedRun run = m_bench.document().run();
    const std::shared_ptr<api::Engine> engine = engineHolding(run);
    if (!engine)
        return;
    start(
        "Pinning the outputs",
        [engine, run](const Task&) {
            return std::make_shared<const NamedArrays>(fetchOutputs(*engine, *run->analysis));
        },
        [document = QPointer(&m_bench.document())](std::shared_ptr<const NamedArrays> outputs) {
            if (document)
                document->setReference(
                    {.pinned = std::move(outputs),
                     .label = "the run pinned at " + QTime::currentTime().toString("HH:mm:ss").toStdString()});
        });
}

void Runner::showTrace(const std::function<ThreadTrace(const Task&)>& work)
{
    start("Following a thread", work, [this, document = QPointer(&m_bench.document())](ThreadTrace trace) {
        if (!document)
            return;
        document->setTrace(std::make_shared<ThreadTrace>(std::move(trace)));
        emit m_bench.panelWanted(Panel::Thread);
    });
}

void Runner::trace(const ThreadId& thread, int line)
{
    if (const SharedAnalysis analysis = m_bench.document().translated())
        showTrace([analysis, thread, line](const Task& task) {
            ThreadTrace trace = traceThread(task, *analysis, thread);
            const std::vector<TraceStep>& steps = trace.steps;
            if (const auto step = std::ranges::find(steps, line, &TraceStep::line); step != steps.end())
                trace.firstStep =
                    static_cast<int>((steps.back().line == line ? steps.end() - 1 : step) - steps.begin());
            return trace;
        });
}

void Runner::traceWriter(const ElementId& element, const QString& label)
{
    if (const SharedRun run = m_bench.document().run())
        showTrace([run, element, label](const Task& task) {
            return ui::traceWriter(task, *run->analysis, element, label.toStdString());
        });
}

void Runner::timeInTurns(const api::RunRecord& baseline, const api::RunRecord& candidate,
                         const std::function<void(const api::TimingComparison&)>& done)
{
    if (isBusy())
        return;
    forgetArrays(*m_bench.devices().current().engine);
    start(
        "Timing both runs",
        [baseline, candidate](const Task& task) { return timeInterleaved(task, baseline, candidate); },
        [this, done](const api::TimingComparison& timing) {
            emit m_bench.changed(Aspect::Run);
            done(timing);
        });
}

std::shared_ptr<api::Engine> Runner::engineHolding(const SharedRun& run) const
{
    return run && run == m_residentRun.lock() ? m_residentEngine : nullptr;
}

void Runner::forgetArrays(const api::Engine& engine)
{
    if (m_residentEngine.get() != &engine)
        return;
    m_residentEngine.reset();
    m_residentRun.reset();
}
} // namespace ks::ui
