// The simulator for a served program. An address is a pointer into this process.
#include "app/worker/simulator_device.h"
#include "core/base/codes.h"
#include "core/data/elements.h"
#include "core/data/memory.h"
#include "core/device/resident_device.h"
#include "core/ir/ir.h"
#include "core/sim/simulate.h"

#include <bit>
#include <cstring>
#include <fmt/format.h>

namespace ks::app {
namespace {
std::byte* bytesAt(std::uint64_t address)
{
    return std::bit_cast<std::byte*>(address);
}

class SimulatedPlan final : public device::ResidentPlan {
public:
    explicit SimulatedPlan(const LaunchPlan& plan) : m_plan(plan) {}

    device::LaunchOutcome launch(std::span<const std::uint64_t> addresses, bool check,
                                 device::Supervisor& supervisor) override
    {
        std::vector<std::span<std::byte>> memory;
        memory.reserve(addresses.size());
        for (std::size_t index = 0; index < addresses.size(); ++index)
            memory.emplace_back(bytesAt(addresses[index]), device::byteSize(m_plan.buffers[index]));
        const device::Stopwatch clock;
        sim::Outcome outcome = sim::simulate(m_plan, memory, {.findFaults = check},
                                             {.stop = &supervisor.stopFlag(), .modules = &m_modules});
        if (!outcome.finished)
            supervisor.throwIfStopped();
        return {clock.milliseconds(), std::move(outcome.diagnostics), std::move(outcome.output), outcome.allocations};
    }

private:
    const LaunchPlan& m_plan;
    std::vector<ir::Module> m_modules;
};

class ResidentSimulator final : public device::ResidentDevice {
public:
    Block allocate(std::int64_t bytes) override
    {
        constexpr std::uint64_t kAlignment = 256;
        constexpr std::int64_t kWorthAsking = 16 << 20;
        if (const std::int64_t free = bytes < kWorthAsking ? bytes : data::availableMemory(); bytes > free)
            throw Error(Fault::Environment, codes::kOutOfMemory,
                        fmt::format("a device array needs {} of this machine's memory, but only {} is available",
                                    data::formatBytes(bytes), data::formatBytes(free)),
                        "use smaller arrays, or a GPU");
        // The pages of a large block cost nothing until they are touched.
        const std::shared_ptr<void> memory(std::calloc(static_cast<std::size_t>(bytes) + kAlignment, 1), std::free);
        if (!memory)
            throw std::bad_alloc();
        const std::uint64_t address = (std::bit_cast<std::uint64_t>(memory.get()) + kAlignment - 1) & -kAlignment;
        const auto owner = std::make_shared<std::pair<std::shared_ptr<void>, std::uint64_t>>(memory, address);
        return {owner, &owner->second};
    }

    void clear(std::uint64_t address, std::int64_t bytes) override { std::memset(bytesAt(address), 0, bytes); }

    void write(std::uint64_t address, std::span<const std::byte> bytes) override
    {
        std::copy(bytes.begin(), bytes.end(), bytesAt(address));
    }

    void read(std::uint64_t address, std::span<std::byte> bytes) override
    {
        std::copy_n(bytesAt(address), bytes.size(), bytes.begin());
    }

    void copy(std::uint64_t to, std::uint64_t from, std::int64_t bytes) override
    {
        std::memmove(bytesAt(to), bytesAt(from), bytes);
    }

    std::unique_ptr<device::ResidentPlan> load(const LaunchPlan& plan, const Compile& /*compile*/) override
    {
        return std::make_unique<SimulatedPlan>(plan);
    }
};
} // namespace

std::unique_ptr<device::ResidentDevice> SimulatorDevice::reside()
{
    return std::make_unique<ResidentSimulator>();
}
} // namespace ks::app
