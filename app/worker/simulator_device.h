// The simulator as a device. Its "device memory" is host memory of its own, so the hints decide the same copies.
#pragma once
#include "core/device/device.h"

namespace ks::app {
class SimulatorDevice final : public device::Device {
public:
    [[nodiscard]] DeviceInfo info() const override;
    void run(const device::Job& job, RunReport& report) override;
    [[nodiscard]] std::unique_ptr<device::ResidentDevice> reside() override;
};
} // namespace ks::app
