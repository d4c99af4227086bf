#pragma once
#include "core/sim/code.h"

#include <array>

namespace ks::sim {
struct Shadow;

enum class RegionKind : std::uint8_t { None, Global, Shared, Local, Constant, Heap };

/// One allocation. A pointer is a region and an offset, so no arithmetic can carry it into another.
struct Region {
    RegionKind kind = RegionKind::None;
    std::byte* data = nullptr;
    std::int64_t size = 0;
    std::int64_t threadStride = 0; ///< Between the threads' copies of a local array.
    std::string_view name;
    Shadow* shadow = nullptr; ///< Null if there is nothing to check.
};

/// The lanes of one executed Access that fall inside one region.
struct WarpAccess {
    alignas(32) std::array<std::int64_t, kLanes> offsets; ///< In bytes; meaningless for other lanes.
    const Access* site;
    const Region* region;
    LaneMask lanes;
};
} // namespace ks::sim
