#pragma once
#include <cstdint>
#include <functional>

namespace ks::data {
/// Elements in one chunk of a pass over an array: about a millisecond of work.
inline constexpr std::int64_t kChunkElements = std::int64_t{1} << 18;

/// Calls `work(begin, end)` for each run of `chunk` indices below `count`, on all cores if there are several runs.
/// The runs do not depend on the number of cores, so neither does a result that is merged run by run.
/// `work` must not throw.
void forEachChunk(std::int64_t count, std::int64_t chunk, const std::function<void(std::int64_t, std::int64_t)>& work);

constexpr std::size_t chunkCount(std::int64_t count)
{
    return static_cast<std::size_t>((count + kChunkElements - 1) / kChunkElements);
}
} // namespace ks::data
