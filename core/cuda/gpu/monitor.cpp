#include "core/cuda/gpu/monitor.h"

#include "core/cuda/library.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::cuda {
namespace {
struct Nvml {
    int (*deviceByBusId)(const char*, NvmlDevice**) = nullptr;
    int (*throttleReasons)(NvmlDevice*, unsigned long long*) = nullptr;
    int (*processes)(NvmlDevice*, unsigned*, void*) = nullptr;
    bool working = false;

    Nvml()
    {
        Library library("libnvidia-ml.so.1");
        int (*init)() = nullptr;
        library.bind(init, "nvmlInit_v2");
        library.bind(deviceByBusId, "nvmlDeviceGetHandleByPciBusId_v2");
        library.bindOptional(throttleReasons, "nvmlDeviceGetCurrentClocksEventReasons");
        if (throttleReasons == nullptr)
            library.bind(throttleReasons, "nvmlDeviceGetCurrentClocksThrottleReasons");
        library.bind(processes, "nvmlDeviceGetComputeRunningProcesses_v3");
        working = library.problem().empty() && init() == 0;
    }
};

const Nvml& nvml()
{
    static const Nvml library;
    return library;
}
} // namespace

Monitor::Monitor(const std::string& busId)
{
    if (nvml().working && nvml().deviceByBusId(busId.c_str(), &m_device) != 0)
        m_device = nullptr;
}

void Monitor::observe()
{
    if (m_device == nullptr)
        return;
    if (unsigned long long reasons = 0; nvml().throttleReasons(m_device, &reasons) == 0)
        m_reasons |= reasons;
    // Given no room for the list, it answers with the count.
    unsigned count = 0;
    nvml().processes(m_device, &count, nullptr);
    m_processes = std::max(m_processes, count);
}

std::vector<std::string> Monitor::warnings() const
{
    return timingWarnings(m_reasons, m_processes);
}

std::vector<std::string> timingWarnings(unsigned long long reasons, unsigned processes)
{
    constexpr unsigned long long kPower = 0x4 | 0x80;
    constexpr unsigned long long kHeat = 0x20 | 0x40;
    constexpr unsigned long long kHardware = 0x8;
    std::vector<std::string> warnings;
    if ((reasons & kPower) != 0)
        warnings.emplace_back("the GPU lowered its clocks to stay within its power limit");
    if ((reasons & kHeat) != 0)
        warnings.emplace_back("the GPU lowered its clocks because it is hot");
    if ((reasons & kHardware) != 0 && warnings.empty())
        warnings.emplace_back("the GPU's hardware lowered its clocks");
    if (processes > 1)
        warnings.push_back(
            fmt::format("{} other {} the GPU open", processes - 1, processes == 2 ? "process has" : "processes have"));
    return warnings;
}
} // namespace ks::cuda
