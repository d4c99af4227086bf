#include "core/cuda/driver.h"

#include "core/base/codes.h"
#include "core/cuda/library.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <fmt/format.h>

namespace ks::cuda {
namespace {
std::atomic<bool> driverSpoiled = false;

struct BoundDriver {
    Library library{"libcuda.so.1"};
    Driver api{};

    // A plain name is the oldest ABI of a function, so the versioned ones are spelled out.
    BoundDriver()
    {
        library.bind(api.init, "cuInit");
        library.bind(api.version, "cuDriverGetVersion");
        library.bind(api.errorString, "cuGetErrorString");
        library.bind(api.deviceCount, "cuDeviceGetCount");
        library.bind(api.deviceGet, "cuDeviceGet");
        library.bind(api.deviceName, "cuDeviceGetName");
        library.bind(api.deviceBusId, "cuDeviceGetPCIBusId");
        library.bind(api.deviceMemory, "cuDeviceTotalMem_v2");
        library.bind(api.deviceAttribute, "cuDeviceGetAttribute");
        library.bind(api.contextRetain, "cuDevicePrimaryCtxRetain");
        library.bind(api.contextRelease, "cuDevicePrimaryCtxRelease_v2");
        library.bind(api.contextSetCurrent, "cuCtxSetCurrent");
        library.bind(api.contextSynchronize, "cuCtxSynchronize");
        library.bind(api.contextSetLimit, "cuCtxSetLimit");
        library.bind(api.memoryInfo, "cuMemGetInfo_v2");
        library.bind(api.allocate, "cuMemAlloc_v2");
        library.bind(api.free, "cuMemFree_v2");
        library.bind(api.allocateHost, "cuMemHostAlloc");
        library.bind(api.freeHost, "cuMemFreeHost");
        library.bind(api.copyToDevice, "cuMemcpyHtoDAsync_v2");
        library.bind(api.copyToHost, "cuMemcpyDtoHAsync_v2");
        library.bind(api.copyOnDevice, "cuMemcpyDtoDAsync_v2");
        library.bind(api.fill, "cuMemsetD8Async");
        library.bind(api.moduleLoad, "cuModuleLoadData");
        library.bind(api.moduleUnload, "cuModuleUnload");
        library.bind(api.moduleFunction, "cuModuleGetFunction");
        library.bind(api.moduleGlobal, "cuModuleGetGlobal_v2");
        library.bind(api.functionAttribute, "cuFuncGetAttribute");
        library.bind(api.functionSetAttribute, "cuFuncSetAttribute");
        library.bind(api.activeBlocks, "cuOccupancyMaxActiveBlocksPerMultiprocessor");
        library.bind(api.launch, "cuLaunchKernel");
        library.bind(api.launchCooperative, "cuLaunchCooperativeKernel");
        library.bind(api.launchHostFunction, "cuLaunchHostFunc");
        library.bind(api.streamCreate, "cuStreamCreate");
        library.bind(api.streamDestroy, "cuStreamDestroy_v2");
        library.bind(api.streamWaitEvent, "cuStreamWaitEvent");
        library.bind(api.eventCreate, "cuEventCreate");
        library.bind(api.eventDestroy, "cuEventDestroy_v2");
        library.bind(api.eventRecord, "cuEventRecord");
        library.bind(api.eventElapsed, "cuEventElapsedTime");
        library.bindOptional(api.arrayCreate, "cuArray3DCreate_v2");
        library.bindOptional(api.arrayDestroy, "cuArrayDestroy");
        library.bindOptional(api.copyTexels, "cuMemcpy3DAsync_v2");
        library.bindOptional(api.textureCreate, "cuTexObjectCreate");
        library.bindOptional(api.textureDestroy, "cuTexObjectDestroy");
        library.bindOptional(api.surfaceCreate, "cuSurfObjectCreate");
        library.bindOptional(api.surfaceDestroy, "cuSurfObjectDestroy");
    }
};

const BoundDriver& boundDriver()
{
    static const BoundDriver bound;
    return bound;
}

std::string driverErrorText(Result result)
{
    const char* text = nullptr;
    boundDriver().api.errorString(result, &text);
    return fmt::format("{} (CUDA error {})", text != nullptr ? text : "unknown error", result);
}

[[noreturn]] void refuseDriver(Result result)
{
    const char* elsewhere = "use the simulator (--device sim), or a GPU on another machine (--via)";
    switch (result) {
    case 34:
        throw Error(Fault::Environment, codes::kNoDriver, "libcuda.so.1 is the toolkit's stub rather than a driver",
                    "install NVIDIA's driver, and take the toolkit's stubs folder out of LD_LIBRARY_PATH");
    case 100:
        throw Error(Fault::Environment, codes::kNoGpu, "NVIDIA's driver sees no GPU",
                    fmt::format("check nvidia-smi and CUDA_VISIBLE_DEVICES; or {}", elsewhere));
    case 803:
    case 804:
        throw Error(Fault::Environment, codes::kDriverMismatch,
                    "NVIDIA's driver library does not match its kernel module",
                    "restart the machine if the driver was updated; otherwise reinstall it");
    default:
        throw Error(Fault::Environment, codes::kNoDriver, "NVIDIA's driver did not start: " + driverErrorText(result),
                    fmt::format("check that nvidia-smi works; or {}", elsewhere));
    }
}

[[noreturn]] void refuseFaultyKernel(Result result)
{
    const char* check = "use Check (--check) to find the line and the thread";
    switch (result) {
    case 700: throw Error(Fault::Input, codes::kIllegalAddress, "the kernel used an address outside its memory", check);
    case 716: throw Error(Fault::Input, codes::kMisalignedAddress, "the kernel used a misaligned address", check);
    case 714:
        throw Error(Fault::Input, codes::kStackOverflow, "the kernel overflowed or damaged its stack",
                    "look for deep recursion, or an index outside a local array");
    case 702:
        throw Error(Fault::Input, codes::kTimeout,
                    "the system ended the kernel, because this GPU also drives a display",
                    "give each launch less work, or use a GPU that has no display");
    case kAssertFailed: throw Error(Fault::Input, codes::kAssertion, "an assertion failed in the kernel");
    default: throw Error(Fault::Input, codes::kKernelFault, "the kernel failed: " + driverErrorText(result), check);
    }
}
} // namespace

int driverVersion()
{
    int version = 0;
    if (boundDriver().api.version != nullptr)
        boundDriver().api.version(&version);
    return version;
}

std::string formatCudaVersion(int version)
{
    return version > 0 ? fmt::format("{}.{}", version / 1000, version % 1000 / 10) : std::string();
}

const Driver& driver()
{
    const BoundDriver& bound = boundDriver();
    if (!bound.library.loaded())
        throw Error(Fault::Environment, codes::kNoDriver, "NVIDIA's driver is not installed",
                    "install it if this machine has an NVIDIA GPU; otherwise use the simulator (--device sim), or a "
                    "GPU on another machine (--via)");
    if (!bound.library.problem().empty())
        throw Error(Fault::Environment, codes::kNoDriver, "NVIDIA's driver cannot be used: " + bound.library.problem(),
                    "install driver 525 or later");
    static const Result started = bound.api.init(0);
    if (started != kSuccess)
        refuseDriver(started);
    return bound.api;
}

bool isSticky(Result result)
{
    constexpr std::array kSticky{214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911, 999};
    return std::find(kSticky.begin(), kSticky.end(), result) != kSticky.end();
}

bool isDriverSpoiled()
{
    return driverSpoiled;
}

void require(Result result, const char* action)
{
    if (result == kSuccess)
        return;
    if (isSticky(result))
        driverSpoiled = true;
    if (isSticky(result) && result >= 700 && result <= 721)
        refuseFaultyKernel(result);
    const std::string message = fmt::format("could not {}: {}", action, driverErrorText(result));
    if (result == kOutOfMemory)
        throw Error(Fault::Environment, codes::kOutOfMemory, message, "see with nvidia-smi what else is using the GPU");
    if (result == 46)
        throw Error(Fault::Environment, codes::kGpuBusy, message,
                    "the GPU takes one process at a time: wait, or choose another with --device");
    if (result == 209 || result == 222)
        throw Error(Fault::Environment, codes::kDriverMismatch, message,
                    "leave the architecture at the device's own, and see what `ksmith devices` says of the versions");
    throw Error(Fault::Environment, codes::kCuda, message, "try again; `ksmith devices` checks the installation");
}
} // namespace ks::cuda
