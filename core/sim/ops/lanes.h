// Turns a function of scalars into a handler. The loop over lanes is written here once, for the compiler to vectorise.
#pragma once
#include "core/sim/ops/handlers.h"
#include "core/sim/run/warp.h"

#include <cmath>
#include <type_traits>
#include <utility>

#if defined(__x86_64__)
#define KS_AVX2 gnu::target("avx2,fma,bmi,bmi2,popcnt")
#else
#define KS_AVX2
#endif
#define KS_INLINE gnu::always_inline

// A loop that is unrolled first is vectorised badly or not at all.
#if defined(__clang__)
#define KS_LANE_LOOP _Pragma("clang loop vectorize(assume_safety) interleave_count(4)")
#else
#define KS_LANE_LOOP _Pragma("GCC ivdep")
#endif

namespace ks::sim {
template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <class U>
alignas(32) inline constexpr std::array<U, kLanes> kLaneBits = [] {
    std::array<U, kLanes> bits{};
    for (int lane = 0; lane < kLanes; ++lane)
        bits[lane] = laneBit(lane);
    return bits;
}();

/// All ones if the lane is in the mask, else zero.
template <class U>
[[KS_INLINE]] inline U spread(LaneMask mask, int lane)
{
    return U{0} - static_cast<U>((U{mask} & kLaneBits<U>[lane]) == kLaneBits<U>[lane]);
}

/// The lanes for which `test(lane)` holds; T is as wide as what it looks at.
template <class T, class F>
[[KS_INLINE]] inline LaneMask lanesWhere(F test)
{
    using U = BitsOf<T>;
    U bits = 0;
    KS_LANE_LOOP
    for (int lane = 0; lane < kLanes; ++lane)
        bits |= (U{0} - static_cast<U>(test(lane))) & kLaneBits<U>[lane];
    return static_cast<LaneMask>(bits);
}

inline void writeMask(LaneMask& to, LaneMask bits, LaneMask mask)
{
    to = (to & ~mask) | (bits & mask);
}

/// to[lane] = compute(lane) for the lanes of the mask. `compute` may read to[lane], and may be run for other lanes.
template <class T, class F>
[[KS_INLINE]] inline void writeLanes(T* to, LaneMask mask, F compute)
{
    using U = BitsOf<T>;
    if (mask == kAllLanes) {
        KS_LANE_LOOP
        for (int lane = 0; lane < kLanes; ++lane)
            to[lane] = compute(lane);
        return;
    }
    U* bits = reinterpret_cast<U*>(to);
    KS_LANE_LOOP
    for (int lane = 0; lane < kLanes; ++lane) {
        const U chosen = spread<U>(mask, lane);
        bits[lane] = (std::bit_cast<U>(static_cast<T>(compute(lane))) & chosen) | (bits[lane] & ~chosen);
    }
}

template <class T>
[[KS_INLINE]] inline T flushed(T value)
{
    if constexpr (std::is_same_v<T, float>) {
        const auto bits = std::bit_cast<std::uint32_t>(value);
        return std::bit_cast<float>((bits & 0x7F800000U) == 0 ? bits & 0x80000000U : bits);
    } else {
        return value;
    }
}

template <Handler body>
[[KS_AVX2, gnu::flatten]] const Instr* withAvx2(Warp& warp, const Instr* in)
{
    return body(warp, in);
}

/// `body` must be KS_INLINE. Only its copy inside withAvx2 has AVX2 instructions, so none leak into shared code.
template <Handler body>
[[nodiscard]] Handler vectorised(Target target)
{
    return target.avx2 ? withAvx2<body> : body;
}

template <class F, bool flush, class Call = decltype(&F::operator())>
struct Lanewise;

template <class F, bool flush, class R, class A, class... Rest>
struct Lanewise<F, flush, R (F::*)(A, Rest...) const> {
    static constexpr bool usesFloat = std::is_same_v<A, float> || std::is_same_v<R, float>;

    template <class T>
    [[KS_INLINE]] static T pass(T value)
    {
        return flush ? flushed(value) : value;
    }

    [[KS_INLINE]] static auto bind(const Warp& warp, const Instr* in)
    {
        return [a = warp.lanes<A>(in->a), b = warp.lanes<A>(in->b), c = warp.lanes<A>(in->c)](int lane) -> R {
            if constexpr (sizeof...(Rest) == 0)
                return (void)b, (void)c, pass(F{}(pass(a[lane])));
            else if constexpr (sizeof...(Rest) == 1)
                return (void)c, pass(F{}(pass(a[lane]), pass(b[lane])));
            else
                return pass(F{}(pass(a[lane]), pass(b[lane]), pass(c[lane])));
        };
    }

    [[KS_INLINE]] static const Instr* all(Warp& warp, const Instr* in)
    {
        if constexpr (std::is_same_v<R, bool>)
            writeMask(*warp.lanes<LaneMask>(in->d), lanesWhere<A>(bind(warp, in)), warp.mask);
        else
            writeLanes(warp.lanes<R>(in->d), warp.mask, bind(warp, in));
        return in + 1;
    }

    static const Instr* running(Warp& warp, const Instr* in)
    {
        forEachLane(warp.mask,
                    [to = warp.lanes<R>(in->d), compute = bind(warp, in)](int lane) { to[lane] = compute(lane); });
        return in + 1;
    }
};

/// For a cheap function, which is run on every lane and so must accept any bits. Its operands have one type.
template <class F>
[[nodiscard]] Handler everyLane(Target target, F /*function*/)
{
    if constexpr (Lanewise<F, false>::usesFloat) {
        if (target.flushToZero)
            return vectorised<Lanewise<F, true>::all>(target);
    }
    return vectorised<Lanewise<F, false>::all>(target);
}

/// For a dear function, which is run only where it is needed.
template <class F>
[[nodiscard]] Handler runningLanes(Target target, F /*function*/)
{
    if constexpr (Lanewise<F, false>::usesFloat) {
        if (target.flushToZero)
            return Lanewise<F, true>::running;
    }
    return Lanewise<F, false>::running;
}

/// Calls `visit` with a zero of the type that the Rep's lanes have; a Mask counts as U32.
template <class F>
auto withLaneType(Rep rep, F visit)
{
    switch (rep) {
    case Rep::I32: return visit(std::int32_t{});
    case Rep::I64: return visit(std::int64_t{});
    case Rep::U64: return visit(std::uint64_t{});
    case Rep::F32: return visit(float{});
    case Rep::F64: return visit(double{});
    default: return visit(std::uint32_t{});
    }
}
} // namespace ks::sim
