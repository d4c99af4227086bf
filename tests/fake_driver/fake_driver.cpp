// A libcuda.so.1 for testing the worker's handling of a GPU where there is none. Its memory is the host's and its
// kernels compute nothing. FAKE_CUDA_* variables choose its version and its failures; a launch of 13 blocks faults,
// and one of 17 never ends.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <unistd.h>

namespace {
constexpr std::size_t kTotalBytes = std::size_t{64} << 20;
std::map<void*, std::size_t> blocks;
std::size_t usedBytes = 0;
int stickyError = 0;
bool hanging = false;
double clockMilliseconds = 0;

int setting(const char* name, int otherwise)
{
    const char* text = std::getenv(name);
    return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10)) : otherwise;
}

template <class T, class Value>
int answer(T* result, Value value)
{
    *result = static_cast<T>(value);
    return 0;
}

int copyBytes(void* to, const void* from, std::size_t size)
{
    std::memcpy(to, from, size);
    clockMilliseconds += 1;
    return stickyError;
}

int launchBlocks(unsigned count)
{
    stickyError = count == 13 ? 700 : stickyError;
    hanging = hanging || count == 17;
    clockMilliseconds += 0.01;
    return 0;
}
} // namespace

// Each takes only the leading arguments that it needs.
extern "C" {
// clang-format off
int cuInit() { return setting("FAKE_CUDA_INIT", 0); }
int cuDriverGetVersion(int* version) { return answer(version, setting("FAKE_CUDA_VERSION", 14000)); }
int cuGetErrorString(int, const char** text) { return answer(text, "fake"); }
int cuDeviceGetCount(int* count) { return answer(count, 2); }
int cuDeviceGet(int* device, int ordinal) { return answer(device, ordinal); }
int cuDeviceGetName(char* name) { return copyBytes(name, "Fake GPU", 9); }
int cuDeviceGetPCIBusId() { return 0; }
int cuDeviceTotalMem_v2(std::size_t* bytes) { return answer(bytes, kTotalBytes); }
int cuDevicePrimaryCtxRetain(void*, int device) { return device == setting("FAKE_CUDA_BUSY", -1) ? 46 : 0; }
int cuDevicePrimaryCtxRelease_v2() { return 0; }
int cuCtxSetCurrent() { return 0; }
int cuCtxSetLimit() { return 0; }
int cuMemGetInfo_v2(std::size_t* free) { return answer(free, kTotalBytes - usedBytes); }
int cuMemHostAlloc(void** block, std::size_t size) { return answer(block, std::malloc(size)); }
int cuMemFreeHost(void* block) { std::free(block); return 0; }
int cuMemcpyHtoDAsync_v2(void* to, const void* from, std::size_t size) { return copyBytes(to, from, size); }
int cuMemcpyDtoHAsync_v2(void* to, const void* from, std::size_t size) { return copyBytes(to, from, size); }
int cuMemcpyDtoDAsync_v2(void* to, const void* from, std::size_t size) { return copyBytes(to, from, size); }
int cuMemsetD8Async(void* to, unsigned char value, std::size_t size) { std::memset(to, value, size); return 0; }
int cuModuleLoadData(void** module) { return answer(module, &blocks); }
int cuModuleUnload() { return 0; }
int cuModuleGetFunction(void** function) { return answer(function, &blocks); }
int cuModuleGetGlobal_v2() { return 500; }
int cuFuncSetAttribute() { return 0; }
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* count) { return answer(count, 2); }
int cuLaunchKernel(void*, unsigned count) { return launchBlocks(count); }
int cuLaunchCooperativeKernel(void*, unsigned count) { return launchBlocks(count); }
int cuLaunchHostFunc(void*, void (*function)(void*), void* data) { function(data); return 0; }
int cuStreamCreate(char** stream) { return answer(stream, new char); }
int cuStreamDestroy_v2(const char* stream) { delete stream; return 0; }
int cuStreamWaitEvent() { return 0; }
int cuEventCreate(double** event) { return answer(event, new double); }
int cuEventDestroy_v2(const double* event) { delete event; return 0; }
int cuEventRecord(double* event) { return answer(event, clockMilliseconds); }
int cuEventElapsedTime(float* time, const double* start, const double* end) { return answer(time, *end - *start); }
// clang-format on

int cuDeviceGetAttribute(int* value, int which)
{
    const std::map<int, int> values{{16, 4}, {20, 0}, {38, 1 << 20}, {75, setting("FAKE_CUDA_MAJOR", 9)},
                                    {76, 0}, {95, 1}, {97, 100000}};
    return answer(value, values.at(which));
}

int cuFuncGetAttribute(int* value, int which)
{
    const std::map<int, int> values{{0, 512}, {1, 0}, {4, 128}, {8, 49152}};
    return answer(value, values.at(which));
}

int cuMemAlloc_v2(void** block, std::size_t size)
{
    if (size > kTotalBytes - usedBytes)
        return 2;
    *block = std::malloc(size);
    std::memset(*block, 0xAB, size);
    usedBytes += blocks[*block] = size;
    return 0;
}

int cuMemFree_v2(void* block)
{
    usedBytes -= blocks.extract(block).mapped();
    std::free(block);
    return stickyError;
}

int cuCtxSynchronize()
{
    while (hanging)
        ::pause();
    return stickyError;
}
}
