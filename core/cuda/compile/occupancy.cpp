#include "core/cuda/compile/occupancy.h"

#include "core/base/codes.h"
#include "core/cuda/compile/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::cuda {
namespace {
constexpr std::int64_t kRegisterFile = 65536;
constexpr std::int64_t kRegisterGranularity = 256;
constexpr std::int64_t kPartitions = 4; // A warp's registers all lie in one quarter of the file.

std::int64_t roundUpTo(std::int64_t value, std::int64_t step)
{
    return (value + step - 1) / step * step;
}

std::int64_t warpsThatRegistersAllow(int registers)
{
    return kRegisterFile / kPartitions / roundUpTo(std::int64_t{std::max(registers, 1)} * 32, kRegisterGranularity) *
           kPartitions;
}

std::string extentsText(const Dim3& size)
{
    if (size.z > 1)
        return fmt::format("{},{},{}", size.x, size.y, size.z);
    return size.y > 1 ? fmt::format("{},{}", size.x, size.y) : std::to_string(size.x);
}
} // namespace

std::optional<ArchitectureLimits> architectureLimits(std::string_view arch)
{
    constexpr std::int64_t kKiB = 1024;
    switch (numberAfter(arch, "sm_")) {
    case 70:
    case 72: return ArchitectureLimits{64, 32, 96 * kKiB, 0, 256};
    case 75: return ArchitectureLimits{32, 16, 64 * kKiB, 0, 256};
    case 80: return ArchitectureLimits{64, 32, 164 * kKiB, kKiB, 128};
    case 86:
    case 88: return ArchitectureLimits{48, 16, 100 * kKiB, kKiB, 128};
    case 87: return ArchitectureLimits{48, 16, 164 * kKiB, kKiB, 128};
    case 89:
    case 120:
    case 121: return ArchitectureLimits{48, 24, 100 * kKiB, kKiB, 128};
    case 90:
    case 100:
    case 103: return ArchitectureLimits{64, 32, 228 * kKiB, kKiB, 128};
    case 107: return ArchitectureLimits{32, 16, 328 * kKiB, kKiB, 128};
    case 101:
    case 110: return ArchitectureLimits{48, 24, 228 * kKiB, kKiB, 128};
    default: return std::nullopt;
    }
}

Occupancy computeOccupancy(const ArchitectureLimits& limits, const KernelResources& resources, const Launch& launch,
                           int threadLimit)
{
    const std::int64_t registerWarps = warpsThatRegistersAllow(resources.registers);
    const std::int64_t shared =
        roundUpTo(resources.sharedBytes + launch.sharedBytes + limits.reservedSharedBytes, limits.sharedGranularity);
    Occupancy occupancy{.maxWarps = limits.warps,
                        .largestBlock = static_cast<int>(std::min<std::int64_t>(
                            registerWarps * 32, threadLimit > 0 ? std::min(threadLimit, 1024) : 1024))};
    const auto fit = [&](std::int64_t threads) {
        const std::int64_t warps = std::max<std::int64_t>((threads + 31) / 32, 1);
        const std::initializer_list<std::pair<std::int64_t, const char*>> bounds{
            {limits.warps / warps, "warps"},
            {limits.blocks, "blocks"},
            {registerWarps / warps, "registers"},
            {shared > 0 ? limits.sharedBytes / shared : INT32_MAX, "shared memory"}};
        const auto least = std::min(bounds, [](const auto& a, const auto& b) { return a.first < b.first; });
        return std::pair(threads > occupancy.largestBlock ? 0 : static_cast<int>(least.first * warps), least.second);
    };
    std::tie(occupancy.activeWarps, occupancy.limiter) = fit(launch.block.volume());
    for (std::int64_t threads = 32; threads <= 1024; threads += 32)
        occupancy.warpsByBlock.push_back(fit(threads).first);
    return occupancy;
}

Diagnostic blockTooLarge(const Program& program, const Launch& launch, int registers, int largestBlock)
{
    // Halving the slowest axis first keeps warps along x, and doubling the grid keeps the same threads.
    Dim3 block = launch.block;
    Dim3 grid = launch.grid;
    while (block.volume() > std::max(largestBlock, 1)) {
        const auto axis = block.z > 1 ? &Dim3::z : block.y > 1 ? &Dim3::y : &Dim3::x;
        block.*axis = (block.*axis + 1) / 2;
        grid.*axis *= 2;
    }
    const std::int64_t threads = launch.block.volume();
    Diagnostic diagnostic{.code = codes::kBlockTooLarge,
                          .file = program.sourcePath,
                          .span = program.entries.at(launch.entry).span,
                          .message = fmt::format("a block has {} threads, but the kernel's launch bounds allow {}",
                                                 threads, largestBlock),
                          .help = fmt::format("use a block of {}", extentsText(block))};
    if (warpsThatRegistersAllow(registers) * 32 < threads) {
        const std::int64_t cap = kRegisterFile / roundUpTo(threads, 32 * kPartitions) / 8 * 8;
        diagnostic.message = fmt::format("a block of {} threads does not fit: at {} registers a thread, the most is {}",
                                         threads, registers, largestBlock);
        diagnostic.help +=
            fmt::format(", or cap the registers at {} (--max-registers), which may make them spill", cap);
    }
    // Threads that work together, or that assume the block's size, would get other results from smaller blocks.
    const auto mentions = [&program](const char* word) { return program.cuda.find(word) != std::string::npos; };
    if (mentions("__shared__") || mentions("__syncthreads") || (mentions("blockIdx") && !mentions("blockDim")))
        return diagnostic;
    diagnostic.fixes.push_back({.title = fmt::format("Use a block of {}", extentsText(block)),
                                .setupEdits = {{"block", extentsText(block)}, {"grid", extentsText(grid)}}});
    return diagnostic;
}
} // namespace ks::cuda
