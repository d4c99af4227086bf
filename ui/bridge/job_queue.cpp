#include "ui/bridge/job_queue.h"

#include "core/base/codes.h"

#include <QThread>

namespace ks::ui {
namespace {
// The parser and the passes recurse. Only the pages that they touch cost memory.
constexpr unsigned kJobStackBytes = 256U << 20U;

Diagnostic diagnosticOfCurrentException()
{
    try {
        throw;
    } catch (const Error& error) {
        return error.diagnostic();
    } catch (const std::bad_alloc&) {
        return {
            .code = codes::kOutOfMemory, .message = "this computer ran out of memory", .help = "try smaller arrays"};
    } catch (const std::exception& error) {
        return {.code = codes::kInternalError, .message = std::string("internal error: ") + error.what()};
    }
}
} // namespace

JobQueue::JobQueue(Failed failed) : m_failed(std::move(failed)), m_thread(QThread::create([this] { serve(); }))
{
    m_thread->setStackSize(kJobStackBytes);
    m_thread->start();
}

JobQueue::~JobQueue()
{
    shutDown();
}

void JobQueue::shutDown(const std::function<void()>& interrupt)
{
    {
        const std::lock_guard lock(m_mutex);
        m_closing = true;
        if (interrupt)
            m_waiting.clear();
    }
    m_wake.notify_one();
    while (!m_thread->wait(20)) {
        if (interrupt)
            interrupt();
    }
}

void JobQueue::cancel(QObject* receiver, const QString& tag)
{
    const Key key{receiver, tag};
    m_newest.erase(key);
    const std::lock_guard lock(m_mutex);
    m_unanswered -= std::erase_if(m_waiting, [&key](const Job& job) { return job.key == key; });
}

void JobQueue::enqueue(Job job)
{
    job.number = ++m_posted;
    if (!job.key.second.isEmpty()) {
        cancel(job.key.first, job.key.second);
        m_newest[job.key] = job.number;
    }
    ++m_unanswered;
    const std::lock_guard lock(m_mutex);
    m_waiting.push_back(std::move(job));
    m_wake.notify_one();
}

void JobQueue::serve()
{
    for (;;) {
        std::unique_lock lock(m_mutex);
        m_wake.wait(lock, [this] { return m_closing || !m_waiting.empty(); });
        if (m_waiting.empty())
            return;
        Job job = std::move(m_waiting.front());
        m_waiting.pop_front();
        lock.unlock();

        Reply reply;
        try {
            reply = std::exchange(job.work, {})();
        } catch (const std::exception&) {
            reply = [failed = job.failed ? job.failed : m_failed, cause = diagnosticOfCurrentException()] {
                failed(cause);
            };
        }
        QMetaObject::invokeMethod(
            this, [this, job = std::move(job), reply = std::move(reply)] { answer(job, reply); }, Qt::QueuedConnection);
    }
}

void JobQueue::answer(const Job& job, const Reply& reply)
{
    bool wanted = job.key.second.isEmpty();
    if (const auto newest = m_newest.find(job.key); newest != m_newest.end() && newest->second == job.number) {
        m_newest.erase(newest);
        wanted = true;
    }
    if (wanted && job.receiver)
        reply();
    --m_unanswered;
}
} // namespace ks::ui
