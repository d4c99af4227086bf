#include "core/ir/analysis/range.h"

namespace ks::ir {
namespace {
/// For an operation that is monotonic in each operand.
template <class Operation>
Range overCorners(const Range& a, const Range& b, Operation operation)
{
    const auto [low, high] = std::minmax(
        {operation(a.low, b.low), operation(a.low, b.high), operation(a.high, b.low), operation(a.high, b.high)});
    return {low, high};
}

WideInt saturatingProduct(WideInt a, WideInt b)
{
    const auto isLarge = [](WideInt x) { return x > WideInt{1} << 62 || x < -(WideInt{1} << 62); };
    const auto isModest = [](WideInt x) { return x < WideInt{1} << 16 && x > -(WideInt{1} << 16); };
    if ((isLarge(a) && !isModest(b)) || (isLarge(b) && !isModest(a)))
        return (a < 0) == (b < 0) ? kUnbounded : -kUnbounded;
    return std::clamp(a * b, -kUnbounded, kUnbounded);
}

WideInt floorQuotient(WideInt a, WideInt b)
{
    return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

Range rangeSum(const Range& a, const Range& b)
{
    Range result{a.low + b.low, a.high + b.high};
    const auto isStep = [](const Range& range) { return range.within({-(WideInt{1} << 31), WideInt{1} << 31}); };
    if ((a.high == kCounterBound && isStep(b)) || (b.high == kCounterBound && isStep(a)))
        result.high = kCounterBound;
    if ((a.low == -kCounterBound && isStep(b)) || (b.low == -kCounterBound && isStep(a)))
        result.low = -kCounterBound;
    return result;
}

Range rangeQuotient(Op op, const Range& a, const Range& b)
{
    const auto divide = [op](WideInt x, WideInt y) { return op == Op::Divide ? x / y : floorQuotient(x, y); };
    Range result = b.low <= 0 && b.high >= 0 ? Range::of(0) : Range{};
    for (const Range& part : {b.meet({-kUnbounded, -1}), b.meet({1, kUnbounded})}) {
        if (!part.isEmpty())
            result = result.join(overCorners(a, part, divide));
    }
    return result;
}

Range rangeRemainder(Op op, const Range& a, const Range& b)
{
    const Range zero = Range::of(0);
    if (op == Op::FloorModulo && (a.low < 0 || b.low < 0))
        return {std::min<WideInt>(b.low + 1, 0), std::max<WideInt>(b.high - 1, 0)};
    const WideInt largest = std::max<WideInt>({-b.low, b.high, 1}) - 1;
    return a.join(zero).meet({-largest, largest});
}

/// The smallest range of the form [-2^k, 2^k) or [0, 2^k) around both.
Range bitEnvelope(const Range& a, const Range& b)
{
    const Range both = a.join(b);
    WideInt power = 1;
    while (power <= both.high || -power > both.low)
        power *= 2;
    return {both.low < 0 ? -power : 0, power - 1};
}

Range rangeAnd(const Range& a, const Range& b)
{
    if (a.low < 0 && b.low < 0)
        return bitEnvelope(a, b);
    return {0, std::min(a.low < 0 ? kUnbounded : a.high, b.low < 0 ? kUnbounded : b.high)};
}

Range rangeShift(Op op, DType dtype, const Range& a, const Range& count)
{
    const bool inWidth = count.within({0, 8 * sizeOf(dtype) - 1});
    if (op == Op::ShiftRight) {
        return inWidth ? overCorners(a, count, [](WideInt x, WideInt n) { return x >> static_cast<int>(n); })
                       : a.join({a.low < 0 ? -1 : 0, 0});
    }
    const auto shift = [](WideInt x, WideInt n) { return saturatingProduct(x, WideInt{1} << static_cast<int>(n)); };
    return inWidth ? overCorners(a, count, shift) : Range{-kUnbounded, kUnbounded};
}

Range rangePower(const Range& a, const Range& exponent)
{
    if (!exponent.within({0, 64}))
        return {-kUnbounded, kUnbounded};
    WideInt largest = 1;
    for (int i = 0; i < exponent.high; ++i)
        largest = saturatingProduct(largest, std::max<WideInt>({-a.low, a.high, 1}));
    const bool even = exponent.isSingle() && exponent.low % 2 == 0;
    return {a.low > 0 ? 1 : a.low == 0 || even ? 0 : -largest, largest};
}
} // namespace

Range Range::of(DType dtype)
{
    if (dtype == DType::Bool)
        return {0, 1};
    if (!isInteger(dtype))
        return {-(WideInt{1} << 63), (WideInt{1} << 64) - 1};
    const WideInt count = WideInt{1} << (8 * sizeOf(dtype));
    return isUnsigned(dtype) ? Range{0, count - 1} : Range{-count / 2, count / 2 - 1};
}

Range applyToRanges(Op op, DType dtype, const Range& a, const Range& b)
{
    switch (op) {
    case Op::Add: return rangeSum(a, b);
    case Op::Subtract: return rangeSum(a, {-b.high, -b.low});
    case Op::Multiply: return overCorners(a, b, saturatingProduct);
    case Op::Negate: return {-a.high, -a.low};
    case Op::Abs: return {std::max<WideInt>({a.low, -a.high, 0}), std::max(-a.low, a.high)};
    case Op::Divide:
    case Op::FloorDivide: return rangeQuotient(op, a, b);
    case Op::Remainder:
    case Op::FloorModulo: return rangeRemainder(op, a, b);
    case Op::IntegerPower: return rangePower(a, b);
    case Op::Minimum: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::Maximum: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::BitAnd: return rangeAnd(a, b);
    case Op::BitOr:
    case Op::BitXor: return bitEnvelope(a, b);
    case Op::BitNot: {
        const WideInt allOnes = isSigned(dtype) ? -1 : Range::of(dtype).high;
        return {allOnes - a.high, allOnes - a.low};
    }
    case Op::ShiftLeft:
    case Op::ShiftRight: return rangeShift(op, dtype, a, b);
    case Op::Wrap: {
        const Range negative = a.meet({-kUnbounded, -1});
        const Range wrapped = negative.isEmpty() ? Range{} : Range{negative.low + b.low, negative.high + b.high};
        return a.meet({0, kUnbounded}).join(wrapped);
    }
    default: return Range::of(dtype);
    }
}
} // namespace ks::ir
