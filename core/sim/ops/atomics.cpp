#include "core/model/half.h"
#include "core/sim/ops/lanes.h"
#include "core/sim/run/region.h"

#include <stdexcept>

namespace ks::sim {
namespace {
using ir::AtomicOp;

template <class T>
T combineNumbers(AtomicOp op, T old, T value)
{
    switch (op) {
    case AtomicOp::Add: return old + value;
    case AtomicOp::Subtract: return old - value;
    case AtomicOp::Max: return value > old ? value : old;
    case AtomicOp::Min: return value < old ? value : old;
    case AtomicOp::NanMax: return value > old || std::isnan(old) ? value : old;
    default: return value < old || std::isnan(old) ? value : old;
    }
}

template <class U, class T>
U combineIntegers(AtomicOp op, U old, U value)
{
    switch (op) {
    case AtomicOp::Add: return static_cast<U>(old + value);
    case AtomicOp::Subtract: return static_cast<U>(old - value);
    case AtomicOp::Max:
    case AtomicOp::NanMax: return static_cast<T>(value) > static_cast<T>(old) ? value : old;
    case AtomicOp::Min:
    case AtomicOp::NanMin: return static_cast<T>(value) < static_cast<T>(old) ? value : old;
    case AtomicOp::And: return old & value;
    case AtomicOp::Or: return old | value;
    case AtomicOp::Xor: return old ^ value;
    case AtomicOp::Increment: return old >= value ? U{0} : static_cast<U>(old + 1);
    default: return old == 0 || old > value ? value : static_cast<U>(old - 1);
    }
}

/// U is the bits in memory and T the number; a float in 16 bits is a Narrow.
template <class U, class T, DType Narrow>
U combineBits(AtomicOp op, U old, U value, U replacement)
{
    if (op == AtomicOp::Exchange)
        return value;
    if (op == AtomicOp::CompareExchange)
        return old == value ? replacement : old;
    if constexpr (std::is_integral_v<T>)
        return combineIntegers<U, T>(op, old, value);
    else if constexpr (sizeof(U) == 2)
        return doubleToNarrow(combineNumbers<double>(op, narrowToFloat(old, Narrow), narrowToFloat(value, Narrow)),
                              Narrow);
    else
        return std::bit_cast<U>(combineNumbers(op, std::bit_cast<T>(old), std::bit_cast<T>(value)));
}

template <class U, class T, DType Narrow = DType::F16>
void updateAtomically(Warp& warp, const WarpAccess& access)
{
    const Access& site = *access.site;
    const Region& region = *access.region;
    auto* results = warp.lanes<BitsOf<U>>(site.values[0].at);
    const auto* values = warp.lanes<BitsOf<U>>(site.values[1].at);
    const auto* replacements = warp.lanes<BitsOf<U>>(site.values.back().at);
    forEachLane(access.lanes, [&](int lane) {
        auto* cell =
            reinterpret_cast<U*>(region.data + (warp.firstThread + lane) * region.threadStride + access.offsets[lane]);
        U old = __atomic_load_n(cell, __ATOMIC_SEQ_CST);
        U updated = old;
        do {
            updated = combineBits<U, T, Narrow>(site.atomic, old, static_cast<U>(values[lane]),
                                                static_cast<U>(replacements[lane]));
        } while (updated != old && region.kind == RegionKind::Global &&
                 !__atomic_compare_exchange_n(cell, &old, updated, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
        if (region.kind != RegionKind::Global)
            *cell = updated;
        warp.effects += updated != old ? 1 : 0;
        if constexpr (std::is_integral_v<T>)
            results[lane] = static_cast<BitsOf<U>>(+static_cast<T>(old));
        else
            results[lane] = old;
    });
}
} // namespace

Mover atomicMover(DType dtype)
{
    switch (dtype) {
    case DType::I8: return updateAtomically<std::uint8_t, std::int8_t>;
    case DType::Bool:
    case DType::U8: return updateAtomically<std::uint8_t, std::uint8_t>;
    case DType::I16: return updateAtomically<std::uint16_t, std::int16_t>;
    case DType::U16: return updateAtomically<std::uint16_t, std::uint16_t>;
    case DType::I32: return updateAtomically<std::uint32_t, std::int32_t>;
    case DType::U32: return updateAtomically<std::uint32_t, std::uint32_t>;
    case DType::I64: return updateAtomically<std::uint64_t, std::int64_t>;
    case DType::U64: return updateAtomically<std::uint64_t, std::uint64_t>;
    case DType::F16: return updateAtomically<std::uint16_t, float>;
    case DType::BF16: return updateAtomically<std::uint16_t, float, DType::BF16>;
    case DType::F32: return updateAtomically<std::uint32_t, float>;
    case DType::F64: return updateAtomically<std::uint64_t, double>;
    default: throw std::logic_error("an atomic on a type that has none");
    }
}
} // namespace ks::sim
