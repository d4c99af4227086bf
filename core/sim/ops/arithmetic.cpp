#include "core/prelude/host.h"
#include "core/sim/ops/lanes.h"

namespace ks::sim {
namespace {
/// Those that do not depend on the sign, done unsigned so that overflow wraps.
template <class U>
Handler wrappingHandler(Arith op, Target target)
{
    switch (op) {
    case Arith::Add: return everyLane(target, [](U a, U b) { return a + b; });
    case Arith::Subtract: return everyLane(target, [](U a, U b) { return a - b; });
    case Arith::Multiply: return everyLane(target, [](U a, U b) { return a * b; });
    case Arith::Negate: return everyLane(target, [](U a) { return U{0} - a; });
    case Arith::And: return everyLane(target, [](U a, U b) { return a & b; });
    case Arith::Or: return everyLane(target, [](U a, U b) { return a | b; });
    case Arith::Xor: return everyLane(target, [](U a, U b) { return a ^ b; });
    case Arith::Not: return everyLane(target, [](U a) { return ~a; });
    case Arith::ShiftLeft: return everyLane(target, [](U a, U b) { return prelude::shift_left(a, b); });
    case Arith::Equal: return everyLane(target, [](U a, U b) { return a == b; });
    case Arith::NotEqual: return everyLane(target, [](U a, U b) { return a != b; });
    default: return nullptr;
    }
}

template <class T>
Handler signedHandler(Arith op, Target target)
{
    using U = BitsOf<T>;
    switch (op) {
    case Arith::Divide:
        return runningLanes(target, [](T a, T b) { return b == 0 || b == -1 ? T(U(a) * U(b)) : a / b; });
    case Arith::Remainder: return runningLanes(target, [](T a, T b) { return b == 0 || b == -1 ? T{0} : a % b; });
    case Arith::FloorDivide: return runningLanes(target, [](T a, T b) { return prelude::floor_div(a, b); });
    case Arith::FloorDivideWrapping:
        return runningLanes(target, [](T a, T b) { return prelude::floor_div_wrapping(a, b); });
    case Arith::FloorModulo: return runningLanes(target, [](T a, T b) { return prelude::floor_mod(a, b); });
    case Arith::Abs: return everyLane(target, [](T a) { return a < 0 ? U{0} - U(a) : U(a); });
    case Arith::Wrap: return everyLane(target, [](T a, T b) { return U(a) + (a < 0 ? U(b) : U{0}); });
    default: return wrappingHandler<U>(op, target);
    }
}

template <class T>
Handler unsignedHandler(Arith op, Target target)
{
    switch (op) {
    case Arith::Divide:
    case Arith::FloorDivide:
    case Arith::FloorDivideWrapping: return runningLanes(target, [](T a, T b) { return prelude::unsigned_div(a, b); });
    case Arith::Remainder:
    case Arith::FloorModulo: return runningLanes(target, [](T a, T b) { return prelude::unsigned_mod(a, b); });
    case Arith::Abs:
    case Arith::Wrap: return moveHandler(sizeof(T) == 8 ? Rep::U64 : Rep::U32, target);
    default: return wrappingHandler<T>(op, target);
    }
}

template <class T>
Handler integerHandler(Arith op, Target target)
{
    switch (op) {
    case Arith::Minimum:
    case Arith::MinimumNan: return everyLane(target, [](T a, T b) { return a < b ? a : b; });
    case Arith::Maximum:
    case Arith::MaximumNan: return everyLane(target, [](T a, T b) { return a > b ? a : b; });
    case Arith::ShiftRight: return everyLane(target, [](T a, T b) { return prelude::shift_right(a, b); });
    case Arith::Less: return everyLane(target, [](T a, T b) { return a < b; });
    case Arith::LessEqual: return everyLane(target, [](T a, T b) { return a <= b; });
    default: break;
    }
    if constexpr (std::is_signed_v<T>)
        return signedHandler<T>(op, target);
    else
        return unsignedHandler<T>(op, target);
}

/// The GPU's fmin, for which -0 is less than +0.
template <class T>
[[KS_INLINE]] inline T lesser(T a, T b)
{
    const T either = std::bit_cast<T>(std::bit_cast<BitsOf<T>>(a) | std::bit_cast<BitsOf<T>>(b));
    return a == b ? either : a < b || std::isnan(b) ? a : b;
}

template <class T>
Handler floatHandler(Arith op, Target target)
{
    switch (op) {
    case Arith::Add: return everyLane(target, [](T a, T b) { return a + b; });
    case Arith::Subtract: return everyLane(target, [](T a, T b) { return a - b; });
    case Arith::Multiply: return everyLane(target, [](T a, T b) { return a * b; });
    case Arith::Divide: return everyLane(target, [](T a, T b) { return a / b; });
    case Arith::FloorDivide:
    case Arith::FloorDivideWrapping:
        return runningLanes(target, [](T a, T b) { return prelude::float_floor_div(a, b); });
    case Arith::FloorModulo: return runningLanes(target, [](T a, T b) { return prelude::float_floor_mod(a, b); });
    case Arith::Negate: return everyLane(target, [](T a) { return -a; });
    case Arith::Abs: return everyLane(target, [](T a) { return std::fabs(a); });
    case Arith::Minimum: return everyLane(target, [](T a, T b) { return lesser(a, b); });
    case Arith::Maximum: return everyLane(target, [](T a, T b) { return -lesser(-a, -b); });
    case Arith::MinimumNan: return everyLane(target, [](T a, T b) { return prelude::minimum(a, b); });
    case Arith::MaximumNan: return everyLane(target, [](T a, T b) { return prelude::maximum(a, b); });
    case Arith::MultiplyAdd: return everyLane(target, [](T a, T b, T c) { return std::fma(a, b, c); });
    case Arith::MultiplySubtract: return everyLane(target, [](T a, T b, T c) { return std::fma(a, b, -c); });
    case Arith::SubtractProduct: return everyLane(target, [](T a, T b, T c) { return std::fma(-a, b, c); });
    case Arith::SquareRoot: return everyLane(target, [](T a) { return std::sqrt(a); });
    case Arith::Flush: return everyLane(target, [](T a) { return a; });
    case Arith::Equal: return everyLane(target, [](T a, T b) { return a == b; });
    case Arith::NotEqual: return everyLane(target, [](T a, T b) { return a != b; });
    case Arith::Less: return everyLane(target, [](T a, T b) { return a < b; });
    case Arith::LessEqual: return everyLane(target, [](T a, T b) { return a <= b; });
    default: return nullptr;
    }
}

template <class F>
Handler onMasks(F /*function*/)
{
    return [](Warp& warp, const Instr* in) {
        const LaneMask bits = F{}(*warp.lanes<LaneMask>(in->a), *warp.lanes<LaneMask>(in->b));
        writeMask(*warp.lanes<LaneMask>(in->d), bits, warp.mask);
        return in + 1;
    };
}

Handler maskHandler(Arith op)
{
    switch (op) {
    case Arith::Multiply:
    case Arith::Minimum:
    case Arith::MinimumNan:
    case Arith::And: return onMasks([](LaneMask a, LaneMask b) { return a & b; });
    case Arith::Add:
    case Arith::Maximum:
    case Arith::MaximumNan:
    case Arith::Or: return onMasks([](LaneMask a, LaneMask b) { return a | b; });
    case Arith::Subtract:
    case Arith::NotEqual:
    case Arith::Xor: return onMasks([](LaneMask a, LaneMask b) { return a ^ b; });
    case Arith::Not: return onMasks([](LaneMask a, LaneMask) { return ~a; });
    case Arith::Abs: return onMasks([](LaneMask a, LaneMask) { return a; });
    case Arith::Equal: return onMasks([](LaneMask a, LaneMask b) { return ~(a ^ b); });
    case Arith::Less: return onMasks([](LaneMask a, LaneMask b) { return ~a & b; });
    case Arith::LessEqual: return onMasks([](LaneMask a, LaneMask b) { return ~a | b; });
    default: return nullptr;
    }
}
} // namespace

bool processorHasAvx2()
{
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

Handler arithmeticHandler(Arith op, Rep rep, Target target)
{
    if (rep == Rep::Mask)
        return maskHandler(op);
    return withLaneType(rep, [op, target]<class T>(T) {
        if constexpr (std::is_integral_v<T>)
            return integerHandler<T>(op, target);
        else
            return floatHandler<T>(op, target);
    });
}
} // namespace ks::sim
