#pragma once
#include <condition_variable>
#include <future>
#include <mutex>
#include <queue>
#include <thread>

namespace ks::app {
/// Runs tasks in order on one thread. NVRTC leaks 2 KB for each new thread that calls it.
class LastingThread {
public:
    [[nodiscard]] std::future<void> post(std::packaged_task<void()> task);

private:
    void serve(const std::stop_token& stop);

    std::mutex m_mutex;
    std::condition_variable_any m_posted;
    std::queue<std::packaged_task<void()>> m_tasks;
    std::jthread m_thread{[this](const std::stop_token& stop) { serve(stop); }};
};
} // namespace ks::app
