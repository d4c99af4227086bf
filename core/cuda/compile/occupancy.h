// How many warps of a kernel fit on a multiprocessor, worked out with no GPU.
#pragma once
#include "core/model/run_report.h"

namespace ks::cuda {
struct ArchitectureLimits {
    int warps = 0; ///< Resident on one multiprocessor.
    int blocks = 0;
    std::int64_t sharedBytes = 0;
    std::int64_t reservedSharedBytes = 0; ///< What the system takes for each block.
    std::int64_t sharedGranularity = 0;
};
/// Unset for an architecture that this release does not know.
[[nodiscard]] std::optional<ArchitectureLimits> architectureLimits(std::string_view arch);

/// `threadLimit` is that of __launch_bounds__, or 0.
[[nodiscard]] Occupancy computeOccupancy(const ArchitectureLimits& limits, const KernelResources& resources,
                                         const Launch& launch, int threadLimit = 0);

/// For a block of more than `largestBlock` threads: the cause, and a smaller block as a fix.
[[nodiscard]] Diagnostic blockTooLarge(const Program& program, const Launch& launch, int registers, int largestBlock);
} // namespace ks::cuda
