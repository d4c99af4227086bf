#pragma once
#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace ks {
/// Calls `work` with each index below `count`, on as many threads as the machine has. Rethrows a call's exception.
template <class F>
void forEachInParallel(std::size_t count, const F& work)
{
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> threads(
        std::min<std::size_t>(count, std::max(std::thread::hardware_concurrency(), 1U)));
    for (std::future<void>& thread : threads) {
        thread = std::async(std::launch::async, [&] {
            for (std::size_t index = next++; index < count; index = next++)
                work(index);
        });
    }
    for (std::future<void>& thread : threads)
        thread.get();
}
} // namespace ks
