// The worker's side of a served program: its allocations and plans, and the operations on them.
#pragma once
#include "core/device/resident_device.h"
#include "core/worker/server.h"

#include <unordered_map>

namespace ks::app {
class ServedProgram {
public:
    ServedProgram(device::Device& device, device::Supervisor& supervisor, device::ResidentDevice::Compile compile);

    /// `written` holds the bytes of the call's Write operations.
    [[nodiscard]] worker::Answer perform(worker::ServeCall call, std::span<const std::byte> written);

private:
    struct Memory {
        device::ResidentDevice::Block block;
        std::int64_t bytes = 0;
        bool untouched = true; ///< No copy and no kernel has written any of it.
    };
    struct Plan {
        LaunchPlan plan;
        std::map<std::size_t, device::ResidentDevice::Block> scratch; ///< By buffer.
        std::unique_ptr<device::ResidentPlan> loaded;
    };

    /// Throws Error unless that many bytes from `place` lie inside an allocation.
    [[nodiscard]] Memory& memoryAt(const worker::Place& place, std::int64_t bytes);
    [[nodiscard]] std::uint64_t addressToRead(const worker::Place& place, std::int64_t bytes);
    [[nodiscard]] std::uint64_t addressToWrite(const worker::Place& place, std::int64_t bytes);
    void transfer(const worker::Operation& operation, std::span<const std::byte> written, Bytes& read);
    void load(const worker::Operation& operation);
    void replaceLaunch(LaunchPlan& plan, Launch launch, const std::vector<worker::Place>& places);
    [[nodiscard]] device::LaunchOutcome launch(worker::Operation& operation, const worker::ServeCall& call);

    device::Device& m_device;
    device::Supervisor& m_supervisor;
    device::ResidentDevice::Compile m_compile;
    std::unique_ptr<device::ResidentDevice> m_resident;
    std::unordered_map<int, Memory> m_memories;
    std::unordered_map<int, std::unique_ptr<Plan>> m_plans;
    MemoryStats m_inKernels;
};
} // namespace ks::app
