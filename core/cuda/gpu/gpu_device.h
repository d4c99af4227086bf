// A GPU as a device.
#pragma once
#include "core/cuda/compile/compiler.h"
#include "core/cuda/gpu/card.h"

namespace ks::cuda {
class GpuDevice final : public device::Device {
public:
    GpuDevice(int ordinal, DeviceInfo info, Compiler& compiler)
        : m_ordinal(ordinal), m_info(std::move(info)), m_compiler(compiler)
    {
    }

    /// Creates the context, which run() otherwise does on first use. Any thread may call. Throws Error.
    void open();
    /// Gives up the context if the GPU takes one process at a time, so that a child process can have it.
    void makeRoomForChild();

    [[nodiscard]] DeviceInfo info() const override { return m_info; }
    void run(const device::Job& job, RunReport& report) override;
    [[nodiscard]] std::unique_ptr<device::ResidentDevice> reside() override;
    [[nodiscard]] bool usable() const override { return !isDriverSpoiled(); }

private:
    int m_ordinal;
    DeviceInfo m_info;
    Compiler& m_compiler;
    std::mutex m_opening;
    std::optional<Card> m_card;
    std::optional<Ceilings> m_ceilings;
};
} // namespace ks::cuda
