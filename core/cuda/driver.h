// The CUDA driver API, as far as Kernelsmith uses it.
#pragma once
#include "core/base/diagnostic.h"

#include <array>

namespace ks::cuda {
using Result = int;
using Address = std::uint64_t;
using ContextHandle = struct CUctx_st*;
using ModuleHandle = struct CUmod_st*;
using FunctionHandle = struct CUfunc_st*;
using StreamHandle = struct CUstream_st*;
using EventHandle = struct CUevent_st*;

inline constexpr Result kSuccess = 0;
inline constexpr Result kOutOfMemory = 2;
inline constexpr Result kAssertFailed = 710;
inline constexpr Result kNotSupported = 801;

enum class DeviceAttribute : int { // NOLINT(performance-enum-size): the driver's ABI
    Multiprocessors = 16,
    ComputeMode = 20,
    L2Bytes = 38,
    Major = 75,
    Minor = 76,
    CooperativeLaunch = 95,
    SharedBytesOptIn = 97,
};
enum class FunctionAttribute : int { // NOLINT(performance-enum-size)
    MaxThreads = 0,
    SharedBytes = 1,
    Registers = 4,
    MaxDynamicSharedBytes = 8,
};
enum class ContextLimit : int { PrintfBytes = 1, HeapBytes = 2 }; // NOLINT(performance-enum-size)

// These have the layouts of CUDA_ARRAY3D_DESCRIPTOR, CUDA_MEMCPY3D, CUDA_RESOURCE_DESC and CUDA_TEXTURE_DESC.
struct CUarray_st;
struct TexelArrayShape {
    std::size_t width, height, depth;
    int format;
    unsigned channels, flags;
};
struct TexelCopy {
    struct Side {
        std::array<std::size_t, 4> origin;
        int kind;
        const void* host;
        Address device;
        CUarray_st* array;
        void* reserved;
        std::size_t pitch, height;
    } from, to;
    std::size_t rowBytes, height, depth;
};
struct TextureSource {
    int kind;
    Address memory; ///< Or an array's handle.
    int format;
    unsigned channels;
    std::size_t bytes;
    std::array<int, 28> reserved;
};
struct TextureSampling {
    std::array<int, 3> edges;
    int filter;
    unsigned flags;
    std::array<int, 21> reserved;
};
static_assert(sizeof(TexelCopy) == 200 && sizeof(TextureSource) == 144 && sizeof(TextureSampling) == 104);

struct Driver {
    Result (*init)(unsigned);
    Result (*version)(int*);
    Result (*errorString)(Result, const char**);
    Result (*deviceCount)(int*);
    Result (*deviceGet)(int*, int);
    Result (*deviceName)(char*, int, int);
    Result (*deviceBusId)(char*, int, int);
    Result (*deviceMemory)(std::size_t*, int);
    Result (*deviceAttribute)(int*, DeviceAttribute, int);
    Result (*contextRetain)(ContextHandle*, int);
    Result (*contextRelease)(int);
    Result (*contextSetCurrent)(ContextHandle);
    Result (*contextSynchronize)();
    Result (*contextSetLimit)(ContextLimit, std::size_t);
    Result (*memoryInfo)(std::size_t*, std::size_t*);
    Result (*allocate)(Address*, std::size_t);
    Result (*free)(Address);
    Result (*allocateHost)(void**, std::size_t, unsigned);
    Result (*freeHost)(void*);
    Result (*copyToDevice)(Address, const void*, std::size_t, StreamHandle);
    Result (*copyToHost)(void*, Address, std::size_t, StreamHandle);
    Result (*copyOnDevice)(Address, Address, std::size_t, StreamHandle);
    Result (*fill)(Address, unsigned char, std::size_t, StreamHandle);
    Result (*moduleLoad)(ModuleHandle*, const void*);
    Result (*moduleUnload)(ModuleHandle);
    Result (*moduleFunction)(FunctionHandle*, ModuleHandle, const char*);
    Result (*moduleGlobal)(Address*, std::size_t*, ModuleHandle, const char*);
    Result (*functionAttribute)(int*, FunctionAttribute, FunctionHandle);
    Result (*functionSetAttribute)(FunctionHandle, FunctionAttribute, int);
    Result (*activeBlocks)(int*, FunctionHandle, int, std::size_t);
    Result (*launch)(FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, StreamHandle,
                     void**, void**);
    Result (*launchCooperative)(FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                StreamHandle, void**);
    Result (*launchHostFunction)(StreamHandle, void (*)(void*), void*);
    Result (*streamCreate)(StreamHandle*, unsigned);
    Result (*streamDestroy)(StreamHandle);
    Result (*streamWaitEvent)(StreamHandle, EventHandle, unsigned);
    Result (*eventCreate)(EventHandle*, unsigned);
    Result (*eventDestroy)(EventHandle);
    Result (*eventRecord)(EventHandle, StreamHandle);
    Result (*eventElapsed)(float*, EventHandle, EventHandle);
    // Only textures need these, so a driver may lack them.
    Result (*arrayCreate)(CUarray_st**, const TexelArrayShape*);
    Result (*arrayDestroy)(CUarray_st*);
    Result (*copyTexels)(const TexelCopy*, StreamHandle);
    Result (*textureCreate)(Address*, const TextureSource*, const TextureSampling*, const void*);
    Result (*textureDestroy)(Address);
    Result (*surfaceCreate)(Address*, const TextureSource*);
    Result (*surfaceDestroy)(Address);
};

/// 1000 × major + 10 × minor, or 0 with no working driver. It does not initialise the driver.
[[nodiscard]] int driverVersion();
/// 13000 gives "13.0", and 0 an empty string.
[[nodiscard]] std::string formatCudaVersion(int version);
/// Initialises the driver on first use. Throws Error, with what to do, if it is missing or has no GPU.
[[nodiscard]] const Driver& driver();

/// Whether the error leaves the process unable to use the GPU again.
[[nodiscard]] bool isSticky(Result result);
/// Whether require() has seen such an error.
[[nodiscard]] bool isDriverSpoiled();
/// Throws Error unless the call succeeded. `action` completes "could not ...".
void require(Result result, const char* action);
} // namespace ks::cuda
