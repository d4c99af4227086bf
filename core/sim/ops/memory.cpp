#include "core/sim/checks/bounds.h"
#include "core/sim/checks/checker.h"
#include "core/sim/ops/lanes.h"
#include "core/sim/run/block.h"
#include "core/sim/run/cells.h"

namespace ks::sim {
namespace {
/// Unsigned, so that a wild index wraps.
[[KS_INLINE]] inline void addAxis(const Warp& warp, const AccessAxis& axis, const std::uint64_t* from,
                                  std::uint64_t* to)
{
    const auto* strides = warp.lanes<std::uint64_t>(axis.stride.at);
    const auto* narrow = warp.lanes<std::int32_t>(axis.index.at);
    const auto* wide = warp.lanes<std::uint64_t>(axis.index.at);
    const auto small = static_cast<std::int32_t>(axis.stride.bits);
    if (axis.index.rep == Rep::I32 && axis.stride.known && small == axis.stride.integer()) {
        writeLanes(to, kAllLanes, [=](int lane) {
            return from[lane] + static_cast<std::uint64_t>(std::int64_t{narrow[lane]} * small);
        });
    } else if (axis.index.rep == Rep::I32) {
        writeLanes(to, kAllLanes, [=](int lane) {
            return from[lane] + static_cast<std::uint64_t>(std::int64_t{narrow[lane]}) * strides[lane];
        });
    } else if (axis.stride.known && std::has_single_bit(axis.stride.bits)) {
        const std::uint64_t shift = std::countr_zero(axis.stride.bits);
        writeLanes(to, kAllLanes, [=](int lane) { return from[lane] + (wide[lane] << shift); });
    } else {
        writeLanes(to, kAllLanes, [=](int lane) { return from[lane] + wide[lane] * strides[lane]; });
    }
}

[[KS_INLINE]] inline LaneMask lanesOffAxis(const Warp& warp, const AccessAxis& axis)
{
    const auto* extents = warp.lanes<std::uint64_t>(axis.extent.at);
    if (axis.index.rep == Rep::I32) {
        return lanesWhere<std::uint64_t>([extents, index = warp.lanes<std::int32_t>(axis.index.at)](int lane) {
            return static_cast<std::uint64_t>(std::int64_t{index[lane]}) >= extents[lane];
        });
    }
    return lanesWhere<std::uint64_t>(
        [extents, index = warp.lanes<std::uint64_t>(axis.index.at)](int lane) { return index[lane] >= extents[lane]; });
}

[[KS_INLINE]] inline LaneMask checkAxes(Warp& warp, const Access& site)
{
    LaneMask stray = 0;
    if (site.kind == AccessKind::View) {
        stray = lanesOffAxis(warp, site.axes[site.viewAxis]);
    } else {
        for (const AccessAxis& axis : site.axes)
            stray |= lanesOffAxis(warp, axis);
    }
    if (site.items > 1) {
        const AccessAxis& last = site.axes.back();
        forEachLane(warp.mask & ~stray, [&](int lane) {
            stray |= warp.integer(last.index, lane) > warp.integer(last.extent, lane) - site.items ? laneBit(lane) : 0;
        });
    }
    stray &= warp.mask;
    if (stray != 0)
        reportOutOfBounds(warp, site, stray);
    return stray;
}

/// The lanes that a GPU might not survive. Those in `reported` have had their finding.
[[KS_INLINE]] inline LaneMask illegalLanes(Warp& warp, const WarpAccess& access, LaneMask reported)
{
    const Access& site = *access.site;
    const std::int64_t* offsets = access.offsets.data();
    if (site.kind != AccessKind::Read && access.region->kind == RegionKind::Constant) {
        reportConstantWrite(warp, site, access.lanes);
        return access.lanes;
    }
    const std::int64_t last = access.region->size - site.bytes;
    const LaneMask outside =
        access.lanes & lanesWhere<std::int64_t>([offsets, last](int lane) {
            return (offsets[lane] | static_cast<std::int64_t>(static_cast<std::uint64_t>(last) - offsets[lane])) < 0;
        });
    if ((outside & ~reported) != 0)
        reportOutOfBounds(warp, site, outside & ~reported);
    if (site.alignment == 1)
        return outside;
    const std::int64_t low = site.alignment - 1;
    const LaneMask misaligned = access.lanes & ~outside & lanesWhere<std::int64_t>([offsets, low](int lane) {
                                    return (offsets[lane] & low) != 0;
                                });
    if (misaligned != 0)
        reportMisaligned(warp, access, misaligned);
    return outside | misaligned;
}

[[KS_INLINE]] inline const Instr* checkView(Warp& warp, const Instr* in)
{
    const auto& site = in->info<Access>();
    observeView(warp, site, warp.mask & ~checkAxes(warp, site));
    return in + 1;
}

[[KS_INLINE]] inline const Instr* accessMemory(Warp& warp, const Instr* in)
{
    const auto& site = in->info<Access>();
    const LaunchState& launch = warp.block->launch;
    const LaneMask stray = launch.checking ? checkAxes(warp, site) : 0;

    WarpAccess access; // NOLINT(cppcoreguidelines-pro-type-member-init): clearing it would show in every access.
    access.site = &site;
    auto* offsets = reinterpret_cast<std::uint64_t*>(access.offsets.data());
    const auto* from = warp.lanes<std::uint64_t>(site.offset.at);
    for (const AccessAxis& axis : site.axes) {
        addAxis(warp, axis, from, offsets);
        from = offsets;
    }
    if (site.axes.empty())
        std::memcpy(offsets, from, sizeof access.offsets);

    const auto* regions = warp.lanes<std::int32_t>(site.region.at);
    LaneMask illegal = 0;
    for (LaneMask rest = warp.mask; rest != 0;) {
        const std::int32_t id = regions[firstLane(rest)];
        access.region = &warp.block->regions[id];
        access.lanes = site.region.known
                           ? rest
                           : rest & lanesWhere<std::int32_t>([regions, id](int lane) { return regions[lane] == id; });
        rest &= ~access.lanes;
        illegal |= illegalLanes(warp, access, stray);
        access.lanes &= ~illegal;
        if (access.lanes == 0)
            continue;
        if (launch.observed)
            observeAccess(warp, access, stray);
        else
            site.move(warp, access);
    }
    return illegal != 0 ? warp.fault(illegal, in + 1) : in + 1;
}

[[gnu::noinline]] const Instr* accessRarely(Warp& warp, const Instr* in)
{
    return accessMemory(warp, in);
}

/// Adds the axis to `offsets`, and marks in `beyond` each lane whose index is out of bounds.
template <class U>
[[KS_INLINE]] inline void addFixedAxis(const Warp& warp, const AccessAxis& axis, std::uint32_t* offsets,
                                       std::uint32_t* beyond)
{
    const U* index = warp.lanes<U>(axis.index.at);
    const auto stride = static_cast<std::uint32_t>(axis.stride.bits);
    const auto last = static_cast<std::uint32_t>(axis.extent.bits - 1);
    KS_LANE_LOOP
    for (int lane = 0; lane < kLanes; ++lane) {
        const auto low = static_cast<std::uint32_t>(index[lane]);
        offsets[lane] += low * stride;
        beyond[lane] |= ((low | (last - low)) >> 31) | static_cast<std::uint32_t>(std::uint64_t{index[lane]} >> 32);
    }
}

/// The short way, for a site with a `fixedEnd`: indices within their extents prove the addresses good, in half the
/// bits. U is the type of a site that moves just one register, or else void. Anything amiss takes the long way.
template <class U, bool stores>
[[KS_INLINE]] inline const Instr* accessFixedView(Warp& warp, const Instr* in)
{
    const auto& site = in->info<Access>();
    const Region& region = warp.block->regions[site.region.bits];
    alignas(32) std::uint32_t offsets[kLanes];
    alignas(32) std::uint32_t beyond[kLanes];
    writeLanes(offsets, kAllLanes, [start = static_cast<std::uint32_t>(site.offset.bits)](int) { return start; });
    writeLanes(beyond, kAllLanes, [](int) { return 0U; });
    for (const AccessAxis& axis : site.axes) {
        if (axis.index.rep == Rep::I32)
            addFixedAxis<std::uint32_t>(warp, axis, offsets, beyond);
        else
            addFixedAxis<std::uint64_t>(warp, axis, offsets, beyond);
    }
    const LaneMask stray = warp.mask & lanesWhere<std::uint32_t>([&beyond](int lane) { return beyond[lane] != 0; });
    if (stray != 0 || site.fixedEnd > region.size ||
        (site.kind != AccessKind::Read && region.kind == RegionKind::Constant))
        return accessRarely(warp, in);

    const bool observed = warp.block->launch.observed;
    if constexpr (!std::is_void_v<U>) {
        if (!observed && warp.mask == kAllLanes && region.threadStride == 0 &&
            reinterpret_cast<std::uintptr_t>(region.data) % sizeof(U) == 0) {
            U* lanes = warp.lanes<U>(site.values[0].at);
            std::byte* data = region.data;
            warp.effects += stores ? 1 : 0;
#pragma GCC unroll 32
            for (int lane = 0; lane < kLanes; ++lane) {
                if constexpr (stores)
                    storeCell(data + offsets[lane], lanes[lane]);
                else
                    lanes[lane] = loadCell<U>(data + offsets[lane]);
            }
            return in + 1;
        }
    }
    WarpAccess access; // NOLINT(cppcoreguidelines-pro-type-member-init)
    access.site = &site;
    access.region = &region;
    access.lanes = warp.mask;
    writeLanes(access.offsets.data(), kAllLanes, [&offsets](int lane) { return std::int64_t{offsets[lane]}; });
    if (observed)
        observeAccess(warp, access, 0);
    else
        site.move(warp, access);
    return in + 1;
}

template <class U>
Handler fixedViewHandler(const Access& site, Target target)
{
    return site.kind == AccessKind::Write ? vectorised<accessFixedView<U, true>>(target)
                                          : vectorised<accessFixedView<U, false>>(target);
}

/// Calls visit(register lane, address) for each lane and each part of the value.
template <class Stored, class F>
[[KS_INLINE]] inline void forEachPart(const Warp& warp, const WarpAccess& access, F visit)
{
    const std::int64_t stride = access.region->threadStride;
    const std::int64_t* offsets = access.offsets.data();
    std::byte* base = access.region->data + warp.firstThread * stride;
    for (const Reg& part : access.site->values) {
        auto* lanes = warp.lanes<BitsOf<Stored>>(part.at);
        if (access.lanes == kAllLanes && stride == 0) {
            for (int lane = 0; lane < kLanes; ++lane)
                visit(lanes[lane], base + offsets[lane]);
        } else {
            forEachLane(access.lanes, [&](int lane) { visit(lanes[lane], base + lane * stride + offsets[lane]); });
        }
        base += sizeof(Stored);
    }
}

template <class Stored>
void loadLanes(Warp& warp, const WarpAccess& access)
{
    forEachPart<Stored>(warp, access, [](BitsOf<Stored>& lane, const std::byte* address) {
        lane = static_cast<BitsOf<Stored>>(+loadAnywhere<Stored>(address));
    });
}

template <class Stored>
void storeLanes(Warp& warp, const WarpAccess& access)
{
    ++warp.effects;
    forEachPart<Stored>(warp, access, [](BitsOf<Stored> lane, std::byte* address) {
        storeAnywhere(address, static_cast<Stored>(lane));
    });
}
} // namespace

Handler accessHandler(const Access& site, Target target)
{
    if (site.kind == AccessKind::View)
        return vectorised<checkView>(target);
    if (site.fixedEnd == 0)
        return vectorised<accessMemory>(target);
    if (site.values.size() > 1 || site.bytes < 4)
        return vectorised<accessFixedView<void, false>>(target);
    return site.bytes == 4 ? fixedViewHandler<std::uint32_t>(site, target)
                           : fixedViewHandler<std::uint64_t>(site, target);
}

Mover loadMover(int partBytes, bool isSigned)
{
    switch (partBytes) {
    case 1: return isSigned ? loadLanes<std::int8_t> : loadLanes<std::uint8_t>;
    case 2: return isSigned ? loadLanes<std::int16_t> : loadLanes<std::uint16_t>;
    case 4: return loadLanes<std::uint32_t>;
    default: return loadLanes<std::uint64_t>;
    }
}

Mover storeMover(int partBytes)
{
    switch (partBytes) {
    case 1: return storeLanes<std::uint8_t>;
    case 2: return storeLanes<std::uint16_t>;
    case 4: return storeLanes<std::uint32_t>;
    default: return storeLanes<std::uint64_t>;
    }
}
} // namespace ks::sim
