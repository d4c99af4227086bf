#include "app/worker/lasting_thread.h"

namespace ks::app {
std::future<void> LastingThread::post(std::packaged_task<void()> task)
{
    std::future<void> done = task.get_future();
    const std::lock_guard lock(m_mutex);
    m_tasks.push(std::move(task));
    m_posted.notify_one();
    return done;
}

void LastingThread::serve(const std::stop_token& stop)
{
    std::unique_lock lock(m_mutex);
    while (m_posted.wait(lock, stop, [this] { return !m_tasks.empty(); })) {
        std::packaged_task<void()> task = std::move(m_tasks.front());
        m_tasks.pop();
        lock.unlock();
        task();
        lock.lock();
    }
}
} // namespace ks::app
