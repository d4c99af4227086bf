// Intervals of integers, wide enough that arithmetic on 64-bit values does not overflow.
#pragma once
#include "core/ir/ir.h"

#include <algorithm>

namespace ks::ir {
__extension__ using WideInt = __int128;

/// Empty when `low` exceeds `high`.
struct Range {
    WideInt low = 1;
    WideInt high = 0;
    bool operator==(const Range&) const = default;

    [[nodiscard]] static Range of(WideInt value) { return {value, value}; }
    /// All values of an integer type or bool; for any other dtype, all that any integer type can hold.
    [[nodiscard]] static Range of(DType dtype);

    [[nodiscard]] bool isEmpty() const { return low > high; }
    [[nodiscard]] bool isSingle() const { return low == high; }
    [[nodiscard]] bool within(const Range& other) const
    {
        return isEmpty() || (low >= other.low && high <= other.high);
    }
    [[nodiscard]] bool fits(DType dtype) const { return within(of(dtype)); }
    [[nodiscard]] Range meet(const Range& other) const
    {
        return {std::max(low, other.low), std::min(high, other.high)};
    }
    [[nodiscard]] Range join(const Range& other) const
    {
        return isEmpty()         ? other
               : other.isEmpty() ? *this
                                 : Range{std::min(low, other.low), std::max(high, other.high)};
    }
};

/// Beyond every value and every sum of two.
inline constexpr WideInt kUnbounded = WideInt{1} << 100;

/// The bound given to a 64-bit counter that starts small and takes 32-bit steps. One thread would need billions of
/// the largest steps to get there, so a further step is taken to stay below it.
inline constexpr WideInt kCounterBound = (WideInt{3} << 61) + 0x5bd1e995;

/// The results of an integer operation on operands in `a` and `b` (ignored by unary ones), before they are wrapped to
/// `dtype`. An operation that this does not know gives all of `dtype`.
[[nodiscard]] Range applyToRanges(Op op, DType dtype, const Range& a, const Range& b);
} // namespace ks::ir
