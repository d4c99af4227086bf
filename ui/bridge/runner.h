#pragma once
#include "ui/bridge/tracing.h"
#include "ui/bridge/workbench.h"

class QLineEdit;

namespace ks::ui {
/// The one long job that the user is waiting for, with its progress (Aspect::Activity) and its Stop.
class Runner : public QObject {
    Q_OBJECT
public:
    explicit Runner(Workbench& bench);

    [[nodiscard]] bool isBusy() const { return m_stopped != nullptr; }
    [[nodiscard]] const QString& activity() const { return m_activity; }
    /// Negative if unknown.
    [[nodiscard]] double progress() const { return m_progress; }
    /// From the device queue: what the job under way is doing.
    void report(const std::string& doing, double fraction);
    void stop();
    /// Ends the engines' calls of this instant; stop() keeps doing so until the job has given up.
    void interrupt();

    /// Runs `work(task)` on the device queue, unless a job is already under way. `alsoStop` is for work that uses
    /// engines of its own.
    template <typename Work, typename Done>
    void start(const QString& activity, Work work, Done done, const JobQueue::Failed& failed = {},
               std::function<void()> alsoStop = {})
    {
        if (isBusy())
            return;
        m_bench.deviceQueue().post(
            this, {}, [work = std::move(work), task = begin(activity, std::move(alsoStop))] { return work(task); },
            [this, done = std::move(done)](auto result) {
                end();
                done(std::move(result));
            },
            [this, failed](const Diagnostic& failure) { fail(failure, failed); });
    }

    /// Shows a field of the set-up red, with the reason, or plain again if that is empty. The set-up cannot take a red
    /// field's text, so nothing runs while there is one.
    void markUnreadable(QLineEdit* field, const QString& reason);
    /// False, after telling the user which field is at fault, if one is red.
    [[nodiscard]] bool confirmFields();

    // These act on the current document.

    void run(RunKind kind);
    void tune();
    /// Raises the level first, if it allows less.
    void tuneAtLeast(TuneLevel level);
    [[nodiscard]] TuneLevel tuneLevel() const { return m_tuneLevel; }
    void setTuneLevel(TuneLevel level) { m_tuneLevel = level; }
    /// Repeats the last run without fused multiply-add and fast math, to see whether those explain a mismatch.
    void rerunUnfused();
    void pinOutputs();
    /// The trace opens where the thread first reaches `line`, or where it ends if a fault ends it there.
    void trace(const ThreadId& thread, int line = 0);
    /// `label` is the element as the user would write it.
    void traceWriter(const ElementId& element, const QString& label);

    /// Times two recorded runs again on the chosen device.
    void timeInTurns(const api::RunRecord& baseline, const api::RunRecord& candidate,
                     const std::function<void(const api::TimingComparison&)>& done);

    [[nodiscard]] ProfileOptions& profileOptions() { return m_profileOptions; }
    /// The engine that still holds a run's arrays, or null. Use it on the device queue.
    [[nodiscard]] std::shared_ptr<api::Engine> engineHolding(const SharedRun& run) const;
    /// Call before making an engine run something else.
    void forgetArrays(const api::Engine& engine);

signals:
    void finished(ks::ui::Document* document);

private:
    [[nodiscard]] Task begin(const QString& activity, std::function<void()> alsoStop);
    void end();
    void fail(const Diagnostic& failure, const JobQueue::Failed& failed);
    [[nodiscard]] RunRequest requestFor(RunKind kind) const;
    void launch(const RunRequest& request, std::optional<std::int64_t> mismatchesWhenFused = {});
    void showTrace(const std::function<ThreadTrace(const Task&)>& work);

    Workbench& m_bench;
    std::shared_ptr<api::Engine> m_simulator = std::make_shared<api::Engine>();
    ProfileOptions m_profileOptions{.counters = true};
    TuneLevel m_tuneLevel = TuneLevel::Reorder;
    QString m_activity;
    double m_progress = -1;
    std::shared_ptr<std::atomic<bool>> m_stopped; ///< Of the job under way.
    std::function<void()> m_alsoStop;
    QTimer m_insist;
    QList<QPointer<QLineEdit>> m_unreadable;
    std::optional<RunKind> m_waitingForDevices;
    std::weak_ptr<const RunResult> m_residentRun;
    std::shared_ptr<api::Engine> m_residentEngine;
};
} // namespace ks::ui
