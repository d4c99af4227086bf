#include "core/data/parallel.h"

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

namespace ks::data {
void forEachChunk(std::int64_t count, std::int64_t chunk, const std::function<void(std::int64_t, std::int64_t)>& work)
{
    constexpr std::int64_t kMaxThreads = 32; // Memory is saturated well before this.
    std::atomic<std::int64_t> next = 0;
    const auto drain = [&] {
        for (std::int64_t begin = next.fetch_add(chunk); begin < count; begin = next.fetch_add(chunk))
            work(begin, std::min(begin + chunk, count));
    };
    if (count <= chunk)
        return drain();

    const auto threads = std::min<std::int64_t>({std::thread::hardware_concurrency(), count / chunk, kMaxThreads});
    std::vector<std::jthread> helpers;
    try {
        for (std::int64_t started = 1; started < threads; ++started)
            helpers.emplace_back(drain);
    } catch (const std::system_error&) {
        // The threads that did start, or this one alone, will do all the work.
    }
    drain();
}
} // namespace ks::data
