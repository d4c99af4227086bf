#include "core/cuda/machine.h"

#include "core/base/codes.h"
#include "core/cuda/compile/nvrtc.h"
#include "core/cuda/driver.h"
#include "core/cuda/toolkit.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace ks::cuda {
namespace {
Diagnostic machineNote(Severity severity, Diagnostic diagnostic)
{
    diagnostic.severity = severity;
    return diagnostic;
}

void describeCompiler(MachineInfo& machine)
{
    const Nvrtc& compiler = Nvrtc::instance();
    machine.nvrtcVersion = compiler.version();
    machine.architectures = compiler.architectures();
    machine.runtimeVersion = compiler.toolkit().runtimeVersion();
    if (machine.runtimeVersion.empty())
        machine.problems.push_back(
            {.severity = Severity::Warning,
             .code = codes::kNoHeaders,
             .message = fmt::format("the toolkit in {} has no headers, which float16 and most CUDA C++ files need",
                                    compiler.toolkit().root),
             .help = kToolkitHelp});
    if (findTool("nvdisasm").empty())
        machine.problems.push_back({.severity = Severity::Note,
                                    .code = codes::kNoNvdisasm,
                                    .message = "nvdisasm is not installed, so SASS cannot be shown",
                                    .help = "run `ksmith-fetch-cuda --missing`, which downloads it"});
    for (DeviceInfo& gpu : machine.devices) {
        if (!gpu.supported || std::count(machine.architectures.begin(), machine.architectures.end(), gpu.arch) > 0)
            continue;
        gpu.supported = false;
        gpu.advice =
            fmt::format("NVRTC {} does not know {}: install a newer CUDA toolkit", machine.nvrtcVersion, gpu.arch);
    }
}
} // namespace

std::string supportProblem(int architecture, int driverVersion, int nvrtcMajor)
{
    if (architecture < 70)
        return "kernels need compute capability 7.0 or later: use another GPU, or the simulator";
    if (nvrtcMajor == 0)
        return fmt::format("NVRTC, which compiles the kernels, was not found: {}", kToolkitHelp);
    if (driverVersion < 12000)
        return fmt::format("the driver supports only CUDA {}: install driver 580 or later",
                           formatCudaVersion(driverVersion));
    if (nvrtcMajor > driverVersion / 1000)
        return fmt::format("the driver supports CUDA {} but NVRTC is {}: update the driver{}, or get CUDA {} with "
                           "`ksmith-fetch-cuda`, "
                           "or set KSMITH_CUDA_DIR to such a toolkit",
                           formatCudaVersion(driverVersion), nvrtcMajor, nvrtcMajor == 13 ? " to 580 or later" : "",
                           driverVersion / 1000);
    if (nvrtcMajor >= 13 && architecture < 75)
        return fmt::format("NVRTC {} no longer compiles for sm_{}: run `ksmith-fetch-cuda`, or set KSMITH_CUDA_DIR to "
                           "a CUDA 12 toolkit",
                           nvrtcMajor, architecture);
    return {};
}

std::vector<DeviceInfo> listGpus()
{
    const Driver& api = driver();
    const std::optional<Toolkit>& toolkit = findToolkit();
    int count = 0;
    require(api.deviceCount(&count), "count the GPUs");
    if (count == 0)
        throw Error(Fault::Environment, codes::kNoGpu, "NVIDIA's driver sees no GPU", "check CUDA_VISIBLE_DEVICES");
    std::vector<DeviceInfo> gpus;
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        int device = 0;
        require(api.deviceGet(&device, ordinal), "open the GPU");
        const auto attribute = [&](DeviceAttribute which) {
            int value = 0;
            require(api.deviceAttribute(&value, which, device), "describe the GPU");
            return value;
        };
        std::array<char, 256> name{};
        std::size_t memory = 0;
        require(api.deviceName(name.data(), name.size() - 1, device), "describe the GPU");
        require(api.deviceMemory(&memory, device), "describe the GPU");
        const int architecture = attribute(DeviceAttribute::Major) * 10 + attribute(DeviceAttribute::Minor);
        const std::string problem = supportProblem(architecture, driverVersion(), toolkit ? toolkit->major : 0);
        gpus.push_back({fmt::format("cuda:{}", ordinal), name.data(), fmt::format("sm_{}", architecture),
                        static_cast<std::int64_t>(memory), attribute(DeviceAttribute::Multiprocessors), problem.empty(),
                        problem});
    }
    return gpus;
}

MachineInfo describeMachine()
{
    MachineInfo machine{.driverVersion = formatCudaVersion(driverVersion())};
    try {
        machine.devices = listGpus();
    } catch (const Error& error) {
        machine.problems.push_back(machineNote(Severity::Warning, error.diagnostic()));
    }
    try {
        describeCompiler(machine);
    } catch (const Error& error) {
        machine.problems.push_back(machineNote(Severity::Warning, error.diagnostic()));
    }
    return machine;
}
} // namespace ks::cuda
