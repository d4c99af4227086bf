// What else affects a GPU's timings, from NVML. With no NVML it notices nothing.
#pragma once
#include <string>
#include <vector>

namespace ks::cuda {
class Monitor {
public:
    explicit Monitor(const std::string& busId);
    /// Call it now and then while the GPU is being timed.
    void observe();
    [[nodiscard]] std::vector<std::string> warnings() const;

private:
    struct NvmlDevice* m_device = nullptr;
    unsigned long long m_reasons = 0;
    unsigned m_processes = 0;
};

/// `reasons` is a mask of NVML's clock event reasons, and `processes` counts this one.
[[nodiscard]] std::vector<std::string> timingWarnings(unsigned long long reasons, unsigned processes);
} // namespace ks::cuda
