// The worker's devices, by the names that users give them.
#pragma once
#include "app/worker/simulator_device.h"
#include "core/cuda/gpu/gpu_device.h"

#include <future>

namespace ks::app {
class Devices {
public:
    explicit Devices(cuda::Compiler& compiler) : m_compiler(compiler) {}

    /// Opens the device in the background.
    void prepare(const std::string& id);
    /// "auto" is the first GPU that is supported, else the simulator. Throws Error if there is no such device.
    [[nodiscard]] device::Device& find(const std::string& id);
    /// That of the first supported GPU, else the default.
    [[nodiscard]] std::string defaultArchitecture();
    [[nodiscard]] MachineInfo machine();
    /// Why "auto" passed over the GPUs that there are; nothing if there are none.
    [[nodiscard]] Diagnostics unsupportedGpus() const;
    /// See GpuDevice::makeRoomForChild.
    void makeRoomForChild(const std::string& id);

private:
    cuda::GpuDevice* findGpu(const std::string& id);

    cuda::Compiler& m_compiler;
    SimulatorDevice m_simulator;
    mutable std::mutex m_mutex; ///< Guards the list of GPUs.
    std::vector<std::unique_ptr<cuda::GpuDevice>> m_gpus;
    std::future<void> m_preparation;
};
} // namespace ks::app
