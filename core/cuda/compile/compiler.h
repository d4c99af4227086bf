// From a Program to a binary, through the kernel cache.
#pragma once
#include "core/cuda/compile/precompiled.h"
#include "core/device/device.h"
#include "core/store/kernel_cache.h"

namespace ks::cuda {
/// What is compiled for when neither the user nor a GPU says.
inline constexpr const char* kDefaultArchitecture = "sm_90";

struct CompileTask {
    std::string arch;
    const Launch* launch = nullptr; ///< For the occupancy.
    bool sass = false;
    bool precompileHeaders = true; ///< It makes the first compile slower, and later ones much quicker.
    const std::atomic<bool>* stop = nullptr;
};

/// Any thread may call.
class Compiler {
public:
    explicit Compiler(store::KernelCache& cache) : m_cache(cache) {}

    /// Failures are in the report. A cache hit does not load NVRTC.
    [[nodiscard]] device::Binary compile(const Program& program, const CompileTask& task);
    /// For a process that is about to exit without running destructors.
    void discardTemporaryFiles() { m_precompiled.discard(); }

private:
    void build(const Program& program, const CompileTask& task, device::Binary& binary);

    store::KernelCache& m_cache;
    std::mutex m_cacheMutex; ///< Several threads may compile at once, if none of them precompiles headers.
    PrecompiledHeaders m_precompiled;
};
} // namespace ks::cuda
