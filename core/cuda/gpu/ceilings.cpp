#include "core/cuda/gpu/ceilings.h"

#include <algorithm>

namespace ks::cuda {
namespace {
constexpr int kCeilingThreads = 256;
constexpr int kCeilingChains = 8;
constexpr int kCeilingUnroll = 64;

constexpr const char* kCeilingsSource = R"(
extern "C" __global__ void ceiling_copy(const float4* __restrict__ from, float4* __restrict__ to)
{
    const size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    to[i] = from[i];
}

template <class T>
__device__ void multiply_add(T* out, int rounds)
{
    T values[CHAINS];
    for (int k = 0; k < CHAINS; ++k)
        values[k] = threadIdx.x + k;
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
        for (int k = 0; k < UNROLL * CHAINS; ++k)
            values[k % CHAINS] = fma(values[k % CHAINS], T(0.5), T(0.5));
    }
    T sum = 0;
    for (int k = 0; k < CHAINS; ++k)
        sum += values[k];
    if (sum < 0)
        *out = sum;
}
extern "C" __global__ void ceiling_float32(float* out, int rounds) { multiply_add(out, rounds); }
extern "C" __global__ void ceiling_float64(double* out, int rounds) { multiply_add(out, rounds); }
extern "C" __global__ void ceiling_launch() {}
)";

/// The best of several tries, in seconds a launch.
double bestSeconds(StreamHandle stream, FunctionHandle function, std::int64_t blocks, std::vector<void*> arguments,
                   int launches = 1)
{
    const Event start = makeEvent();
    const Event end = makeEvent();
    double best = 1e30;
    for (int attempt = 0; attempt < 7; ++attempt) {
        {
            const StreamHold hold(stream, std::chrono::milliseconds(50));
            record(start, stream);
            for (int launch = 0; launch < launches; ++launch)
                require(driver().launch(function, static_cast<unsigned>(blocks), 1, 1, kCeilingThreads, 1, 1, 0, stream,
                                        arguments.data(), nullptr),
                        "measure the GPU's limits");
            record(end, stream);
        }
        synchronize();
        best = std::min(best, millisecondsBetween(start, end));
    }
    return best / 1000 / launches;
}
} // namespace

Program ceilingsProgram()
{
    const ParameterAbi pointer{.passBy = PassBy::Pointer};
    const ParameterAbi rounds{.element = {DType::I32}};
    return {.cuda = kCeilingsSource,
            .macros = {{"CHAINS", std::to_string(kCeilingChains)}, {"UNROLL", std::to_string(kCeilingUnroll)}},
            .entries = {{.name = "ceiling_copy", .parameters = {pointer, pointer}},
                        {.name = "ceiling_float32", .parameters = {pointer, rounds}},
                        {.name = "ceiling_float64",
                         .parameters = {{.passBy = PassBy::Pointer, .element = {DType::F64}}, rounds}},
                        {.name = "ceiling_launch"}}};
}

std::optional<Ceilings> measureCeilings(Card& card, const device::Binary& binary)
{
    constexpr std::int64_t kBlockBytes = std::int64_t{kCeilingThreads} * 16;
    const std::int64_t bytes = std::min<std::int64_t>(freeDeviceBytes() / 3, 1 << 30) / kBlockBytes * kBlockBytes;
    const DeviceBlock memory =
        bytes >= std::int64_t{2} * card.attribute(DeviceAttribute::L2Bytes) ? tryAllocate(2 * bytes) : nullptr;
    if (!memory)
        return std::nullopt;
    const Module module = loadModule(binary.report.cubin);
    StreamHandle stream = card.stream(0);
    Address from = *memory;
    Address to = from + bytes;
    require(driver().fill(from, 0x5a, bytes, stream), "measure the GPU's limits");

    const auto flops = [&](const char* name) {
        const std::int64_t blocks = std::int64_t{32} * card.attribute(DeviceAttribute::Multiprocessors);
        int rounds = 32;
        const auto operations =
            static_cast<double>(2 * blocks * kCeilingThreads * rounds * kCeilingUnroll * kCeilingChains);
        return operations / bestSeconds(stream, findFunction(module, name), blocks, {&to, &rounds});
    };
    const double copySeconds =
        bestSeconds(stream, findFunction(module, "ceiling_copy"), bytes / kBlockBytes, {&from, &to});
    return Ceilings{2 * static_cast<double>(bytes) / copySeconds, flops("ceiling_float32"), flops("ceiling_float64"),
                    1000 * bestSeconds(stream, findFunction(module, "ceiling_launch"), 1, {}, 100),
                    card.attribute(DeviceAttribute::L2Bytes)};
}
} // namespace ks::cuda
