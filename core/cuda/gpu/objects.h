// Owners of the driver's objects. Making one throws Error on failure.
#pragma once
#include "core/cuda/driver.h"

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>

namespace ks::cuda {
using Stream = std::shared_ptr<CUstream_st>;
using Event = std::shared_ptr<CUevent_st>;
using Module = std::shared_ptr<CUmod_st>;
/// Points at the block's address, like MemoryTracker::Handle.
using DeviceBlock = std::shared_ptr<const Address>;
using PinnedBlock = std::shared_ptr<void>;

[[nodiscard]] Stream makeStream();
[[nodiscard]] Event makeEvent();
[[nodiscard]] Module loadModule(const std::string& cubin);
[[nodiscard]] FunctionHandle findFunction(const Module& module, const std::string& symbol);
/// Null if the GPU has no room.
[[nodiscard]] DeviceBlock tryAllocate(std::int64_t bytes);
[[nodiscard]] PinnedBlock allocatePinned(std::int64_t bytes);

[[nodiscard]] std::int64_t freeDeviceBytes();
void record(const Event& event, StreamHandle stream);
/// Both must have happened.
[[nodiscard]] double millisecondsBetween(const Event& start, const Event& end);
/// Waits for all streams.
void synchronize();

/// Holds a stream while work is queued behind it, so that events time the GPU's work rather than the queueing.
/// It lets go by itself after `patience`, because a call that queues may instead wait for the stream.
class StreamHold {
public:
    StreamHold(StreamHandle stream, std::chrono::milliseconds patience);
    ~StreamHold();
    StreamHold(const StreamHold&) = delete;
    StreamHold& operator=(const StreamHold&) = delete;

    /// Whether it has had to let go by itself.
    [[nodiscard]] bool expired() const;

private:
    struct Latch {
        std::mutex mutex;
        std::condition_variable opened;
        bool open = false;
        bool expired = false;
        std::chrono::milliseconds patience{};
    };
    std::shared_ptr<Latch> m_latch;
};
} // namespace ks::cuda
