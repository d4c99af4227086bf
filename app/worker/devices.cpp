#include "app/worker/devices.h"

#include "core/base/codes.h"
#include "core/cuda/machine.h"

#include <fmt/format.h>

namespace ks::app {
void Devices::prepare(const std::string& id)
{
    // If this fails, the request that needs the device fails in the same way, and reports it.
    m_preparation = std::async(std::launch::async, [this, id] {
        if (cuda::GpuDevice* gpu = findGpu(id))
            gpu->open();
    });
}

namespace {
/// A GPU that takes one process at a time tells that it has one only by refusing to open.
bool isBusy(cuda::GpuDevice& gpu)
{
    try {
        gpu.open();
        return false;
    } catch (const Error& error) {
        return error.diagnostic().code == codes::kGpuBusy;
    }
}
} // namespace

void Devices::makeRoomForChild(const std::string& id)
{
    if (cuda::GpuDevice* gpu = findGpu(id))
        gpu->makeRoomForChild();
}

cuda::GpuDevice* Devices::findGpu(const std::string& id)
{
    if (id == "sim")
        return nullptr;
    if (id != "auto" &&
        (!id.starts_with("cuda:") || id.size() == 5 || id.find_first_not_of("0123456789", 5) != std::string::npos))
        throw Error(Fault::Usage, codes::kBadDevice, fmt::format("'{}' is not a device", id),
                    "use auto, sim or cuda:N");
    const std::lock_guard lock(m_mutex);
    try {
        for (DeviceInfo& info : m_gpus.empty() ? cuda::listGpus() : std::vector<DeviceInfo>())
            m_gpus.push_back(
                std::make_unique<cuda::GpuDevice>(static_cast<int>(m_gpus.size()), std::move(info), m_compiler));
    } catch (const Error& error) {
        if (id == "auto")
            return nullptr;
        throw Error(error.fault(), error.diagnostic().code, fmt::format("there is no {}: {}", id, error.what()),
                    error.diagnostic().help);
    }
    for (const auto& gpu : m_gpus) {
        const DeviceInfo info = gpu->info();
        if (info.supported && (id == "auto" ? gpu == m_gpus.back() || !isBusy(*gpu) : id == info.id))
            return gpu.get();
        if (id == info.id)
            throw Error(Fault::Environment, codes::kUnsupportedGpu,
                        fmt::format("{} ({}) cannot be used", id, info.name), info.advice);
    }
    if (id != "auto")
        throw Error(Fault::Environment, codes::kNoGpu,
                    fmt::format("there is no {}: the last GPU is cuda:{}", id, m_gpus.size() - 1),
                    "`ksmith devices` lists them");
    return nullptr;
}

device::Device& Devices::find(const std::string& id)
{
    if (cuda::GpuDevice* gpu = findGpu(id))
        return *gpu;
    return m_simulator;
}

std::string Devices::defaultArchitecture()
{
    const std::string arch = find("auto").info().arch;
    return arch.empty() ? cuda::kDefaultArchitecture : arch;
}

MachineInfo Devices::machine()
{
    MachineInfo machine = cuda::describeMachine();
    machine.devices.push_back(m_simulator.info());
    return machine;
}

Diagnostics Devices::unsupportedGpus() const
{
    const std::lock_guard lock(m_mutex);
    Diagnostics warnings;
    for (const auto& gpu : m_gpus)
        warnings.push_back(
            {.severity = Severity::Warning,
             .code = codes::kUnsupportedGpu,
             .message = fmt::format("{} cannot be used, so the simulator ran the kernel", gpu->info().name),
             .help = gpu->info().advice});
    return warnings;
}
} // namespace ks::app
