#include "core/model/half.h"
#include "core/sim/ops/lanes.h"
#include "core/sim/ops/saturate.h"
#include "core/sim/run/block.h"
#include <stdexcept>

namespace ks::sim {
namespace {
const Instr* moveMask(Warp& warp, const Instr* in)
{
    writeMask(*warp.lanes<LaneMask>(in->d), *warp.lanes<LaneMask>(in->a), warp.mask);
    return in + 1;
}

const Instr* selectMask(Warp& warp, const Instr* in)
{
    LaneMask bits = *warp.lanes<LaneMask>(in->c);
    writeMask(bits, *warp.lanes<LaneMask>(in->b), *warp.lanes<LaneMask>(in->a));
    writeMask(*warp.lanes<LaneMask>(in->d), bits, warp.mask);
    return in + 1;
}

template <class U>
[[KS_INLINE]] inline const Instr* selectLanes(Warp& warp, const Instr* in)
{
    const LaneMask condition = *warp.lanes<LaneMask>(in->a);
    writeLanes(warp.lanes<U>(in->d), warp.mask,
               [condition, b = warp.lanes<U>(in->b), c = warp.lanes<U>(in->c)](int lane) {
                   const U chosen = spread<U>(condition, lane);
                   return (b[lane] & chosen) | (c[lane] & ~chosen);
               });
    return in + 1;
}

/// A lane loop takes no state, so each of these dtypes needs its own. float16 has faster ones.
template <class Make>
Handler forStorageFloat(DType dtype, Make make)
{
    return dtype == DType::BF16     ? make.template operator()<DType::BF16>()
           : dtype == DType::F8E4M3 ? make.template operator()<DType::F8E4M3>()
                                    : make.template operator()<DType::F8E5M2>();
}

/// CUDA's conversion to 8 bits saturates even an infinity.
template <DType Narrow>
float roundToStorage(double value)
{
    const double limit = sizeOf(Narrow) == 1 ? largestFinite(Narrow) : std::numeric_limits<double>::infinity();
    return narrowToFloat(doubleToNarrow(std::clamp(value, -limit, limit), Narrow), Narrow);
}

/// Adds and subtracts a number so large that the sum keeps only as many bits of `value` as a float16 has. The processor
/// then does the rounding, in a form that can be vectorised.
template <class T>
[[KS_INLINE]] inline float roundToHalf(T value)
{
    constexpr T spareBits = sizeof(T) == 4 ? 0x1p13 : 0x1p42;
    constexpr auto exponentBits = std::bit_cast<BitsOf<T>>(std::numeric_limits<T>::infinity());
    const T magnitude = std::fabs(value);
    const T power = std::bit_cast<T>(std::bit_cast<BitsOf<T>>(value) & exponentBits);
    const T anchor = (power < T(0x1p-14) ? T(0x1p-14) : power) * spareBits;
    const T rounded = magnitude >= T(65520) ? std::numeric_limits<T>::infinity() : (magnitude + anchor) - anchor;
    return static_cast<float>(std::copysign(rounded, value));
}

[[KS_INLINE]] inline const Instr* readSpecial(Warp& warp, const Instr* in)
{
    auto* to = warp.lanes<std::int32_t>(in->d);
    const auto which = static_cast<ir::Special>(in->index);
    if (which <= ir::Special::ThreadZ) {
        const std::int32_t* from = warp.block->launch.threadIndex[in->index].data() + warp.firstThread;
        writeLanes(to, warp.mask, [from](int lane) { return from[lane]; });
    } else if (which <= ir::Special::BlockZ) {
        const Dim3& at = warp.block->position;
        const std::int64_t value = which == ir::Special::BlockX ? at.x : which == ir::Special::BlockY ? at.y : at.z;
        writeLanes(to, warp.mask, [value](int) { return static_cast<std::int32_t>(value); });
    } else if (which == ir::Special::Lane) {
        writeLanes(to, warp.mask, [](int lane) { return lane; });
    } else {
        writeLanes(to, warp.mask, [](int lane) { return static_cast<std::int32_t>(laneBit(lane) - 1); });
    }
    return in + 1;
}

template <class From, class To>
Handler conversion(Target target)
{
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>)
        return runningLanes({}, [](From a) { return saturate<To>(a); });
    else if constexpr (std::is_integral_v<From> && std::is_floating_point_v<To>)
        return everyLane({.avx2 = target.avx2}, [](From a) { return static_cast<To>(a); });
    else if constexpr (sizeof(From) == sizeof(To))
        return moveHandler(sizeof(To) == 8 ? Rep::U64 : Rep::U32, target);
    else
        return everyLane(target, [](From a) { return static_cast<To>(a); });
}
} // namespace

Handler moveHandler(Rep rep, Target target)
{
    if (rep == Rep::Mask)
        return moveMask;
    return isWide(rep) ? everyLane(target, [](std::uint64_t a) { return a; })
                       : everyLane(target, [](std::uint32_t a) { return a; });
}

Handler selectHandler(Rep rep, Target target)
{
    if (rep == Rep::Mask)
        return selectMask;
    return isWide(rep) ? vectorised<selectLanes<std::uint64_t>>(target)
                       : vectorised<selectLanes<std::uint32_t>>(target);
}

Handler convertHandler(Rep from, Rep to, Target target)
{
    return withLaneType(from, [to, target]<class From>(From) {
        return withLaneType(to, [target]<class To>(To) { return conversion<From, To>(target); });
    });
}

Handler narrowHandler(DType dtype, Target target)
{
    switch (dtype) {
    case DType::I8: return everyLane(target, [](std::int32_t a) { return a << 24 >> 24; });
    case DType::U8: return everyLane(target, [](std::int32_t a) { return a & 0xFF; });
    case DType::I16: return everyLane(target, [](std::int32_t a) { return a << 16 >> 16; });
    default: return everyLane(target, [](std::int32_t a) { return a & 0xFFFF; });
    }
}

Handler narrowRoundingHandler(DType dtype, Rep from, Target target)
{
    if (isStorageFloat(dtype))
        return forStorageFloat(dtype, [from]<DType Narrow>() {
            return from == Rep::F32 ? runningLanes({}, [](float a) { return roundToStorage<Narrow>(a); })
                                    : runningLanes({}, [](double a) { return roundToStorage<Narrow>(a); });
        });
    target.flushToZero = false;
    return from == Rep::F32 ? everyLane(target, [](float a) { return roundToHalf(a); })
                            : everyLane(target, [](double a) { return roundToHalf(a); });
}

Handler narrowFromBitsHandler(DType dtype)
{
    if (isStorageFloat(dtype))
        return forStorageFloat(dtype, []<DType Narrow>() {
            return runningLanes({}, [](std::uint32_t a) {
                return narrowToFloat(static_cast<std::uint16_t>(sizeOf(Narrow) == 1 ? a & 0xFFU : a), Narrow);
            });
        });
    return runningLanes({}, [](std::uint32_t a) { return halfToFloat(static_cast<std::uint16_t>(a)); });
}

Handler narrowToBitsHandler(DType dtype)
{
    if (isStorageFloat(dtype))
        return forStorageFloat(dtype, []<DType Narrow>() {
            return runningLanes({}, [](float a) { return std::uint32_t{doubleToNarrow(a, Narrow)}; });
        });
    // The value is a float16's already, so moving it to that range leaves its bits in place, subnormal or not.
    return runningLanes({}, [](float a) {
        const auto bits = std::bit_cast<std::uint32_t>(std::isfinite(a) ? a * 0x1p-112F : a);
        const std::uint32_t exponent = std::isfinite(a) ? bits >> 13 & 0x7C00U : 0x7C00U;
        return (bits >> 16 & 0x8000U) | exponent | (bits >> 13 & 0x3FFU);
    });
}

Handler specialHandler(Target target)
{
    return vectorised<readSpecial>(target);
}
} // namespace ks::sim
