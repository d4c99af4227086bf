#include "core/cuda/gpu/objects.h"

#include "core/base/codes.h"
#include "core/data/elements.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::cuda {
Stream makeStream()
{
    constexpr unsigned kNonBlocking = 1;
    StreamHandle stream = nullptr;
    require(driver().streamCreate(&stream, kNonBlocking), "create a stream");
    return {stream, driver().streamDestroy};
}

Event makeEvent()
{
    EventHandle event = nullptr;
    require(driver().eventCreate(&event, 0), "create an event");
    return {event, driver().eventDestroy};
}

Module loadModule(const std::string& cubin)
{
    ModuleHandle module = nullptr;
    require(driver().moduleLoad(&module, cubin.data()), "load the compiled kernel");
    return {module, driver().moduleUnload};
}

FunctionHandle findFunction(const Module& module, const std::string& symbol)
{
    FunctionHandle function = nullptr;
    require(driver().moduleFunction(&function, module.get(), symbol.c_str()), "find the kernel in its binary");
    return function;
}

DeviceBlock tryAllocate(std::int64_t bytes)
{
    Address address = 0;
    const Result result = driver().allocate(&address, static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1)));
    if (result == kOutOfMemory)
        return nullptr;
    require(result, "allocate device memory");
    return {new Address(address), [free = driver().free](const Address* block) {
                free(*block);
                delete block;
            }};
}

PinnedBlock allocatePinned(std::int64_t bytes)
{
    void* memory = nullptr;
    const Result result = driver().allocateHost(&memory, static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1)), 0);
    if (result == kOutOfMemory)
        throw Error(Fault::Environment, codes::kOutOfMemory,
                    fmt::format("{} of host memory could not be pinned", data::formatBytes(bytes)),
                    "use pageable memory, or smaller arrays");
    require(result, "pin host memory");
    return {memory, driver().freeHost};
}

std::int64_t freeDeviceBytes()
{
    std::size_t free = 0;
    std::size_t total = 0;
    require(driver().memoryInfo(&free, &total), "measure the free device memory");
    return static_cast<std::int64_t>(free);
}

void record(const Event& event, StreamHandle stream)
{
    require(driver().eventRecord(event.get(), stream), "record an event");
}

double millisecondsBetween(const Event& start, const Event& end)
{
    float milliseconds = 0;
    require(driver().eventElapsed(&milliseconds, start.get(), end.get()), "read an event's time");
    return milliseconds;
}

void synchronize()
{
    require(driver().contextSynchronize(), "finish the GPU's work");
}

StreamHold::StreamHold(StreamHandle stream, std::chrono::milliseconds patience) : m_latch(std::make_shared<Latch>())
{
    m_latch->patience = patience;
    const auto wait = [](void* share) {
        const std::unique_ptr<std::shared_ptr<Latch>> owner(static_cast<std::shared_ptr<Latch>*>(share));
        Latch& latch = **owner;
        std::unique_lock lock(latch.mutex);
        latch.expired = !latch.opened.wait_for(lock, latch.patience, [&] { return latch.open; });
    };
    auto share = std::make_unique<std::shared_ptr<Latch>>(m_latch);
    require(driver().launchHostFunction(stream, wait, share.get()), "hold a stream");
    share.release(); // NOLINT(bugprone-unused-return-value): the callback owns it now
}

bool StreamHold::expired() const
{
    const std::lock_guard lock(m_latch->mutex);
    return m_latch->expired;
}

StreamHold::~StreamHold()
{
    const std::lock_guard lock(m_latch->mutex);
    m_latch->open = true;
    m_latch->opened.notify_one();
}
} // namespace ks::cuda
