#pragma once
#include "core/base/diagnostic.h"

#include <QObject>
#include <QPointer>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

class QThread;

namespace ks::ui {
/// One background thread that does jobs in order and hands their results back on the UI thread.
///
/// A job with a tag makes the receiver's earlier jobs of that tag pointless: those still waiting never run, and the
/// answer of one that is running is dropped. No answer reaches a receiver that has been deleted.
class JobQueue : public QObject {
public:
    using Failed = std::function<void(const Diagnostic&)>;

    /// `failed` hears of the exceptions of jobs that have no handler of their own.
    explicit JobQueue(Failed failed);
    ~JobQueue() override;

    /// `work` runs on the thread, so it captures values, never widgets. `done` takes what it returns.
    template <typename Work, typename Done>
    void post(QObject* receiver, const QString& tag, Work work, Done done, const Failed& failed = {})
    {
        enqueue({.receiver = receiver,
                 .key = {receiver, tag},
                 .failed = failed,
                 .work = [work = std::move(work), done = std::move(done)]() mutable -> Reply {
                     if constexpr (std::is_void_v<decltype(work())>) {
                         work();
                         return done;
                     } else {
                         return [result = work(), done]() mutable { done(std::move(result)); };
                     }
                 }});
    }
    /// Drops the answers to a tag's jobs.
    void cancel(QObject* receiver, const QString& tag);

    /// Every answer has been delivered.
    [[nodiscard]] bool isIdle() const { return m_unanswered == 0; }
    /// Ends the thread once the waiting jobs are done. Given `interrupt`, it drops them, and calls that until the
    /// running job gives up.
    void shutDown(const std::function<void()>& interrupt = {});

private:
    using Reply = std::function<void()>;
    using Key = std::pair<QObject*, QString>;
    struct Job {
        QPointer<QObject> receiver;
        Key key;
        Failed failed;
        std::function<Reply()> work;
        std::uint64_t number = 0;
    };

    void enqueue(Job job);
    void serve();
    void answer(const Job& job, const Reply& reply);

    Failed m_failed;
    std::unique_ptr<QThread> m_thread;
    std::map<Key, std::uint64_t> m_newest;
    std::uint64_t m_posted = 0;
    std::size_t m_unanswered = 0;

    std::mutex m_mutex; ///< Guards the rest, which is all that the two threads share.
    std::condition_variable m_wake;
    std::deque<Job> m_waiting;
    bool m_closing = false;
};
} // namespace ks::ui
