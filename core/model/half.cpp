#include "core/model/half.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ks {
float narrowToFloat(std::uint16_t bits, DType dtype)
{
    const DTypeTraits& format = traitsOf(dtype);
    const auto bias = static_cast<std::uint32_t>(format.maxExponent());
    const std::uint32_t sign = std::uint32_t{bits} >> (format.exponentBits + format.fractionBits) << 31;
    const std::uint32_t exponent = (bits >> format.fractionBits) & (2 * bias + 1);
    const std::uint32_t fraction = bits & ((1U << format.fractionBits) - 1);
    if (exponent == 0) {
        const float subnormal =
            std::ldexp(static_cast<float>(fraction), 1 - format.maxExponent() - format.fractionBits);
        return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(subnormal));
    }
    const bool isSpecial = exponent == 2 * bias + 1 && (dtype != DType::F8E4M3 || fraction == 7);
    const std::uint32_t rebiased = isSpecial ? 255 : exponent + 127 - bias;
    return std::bit_cast<float>(sign | rebiased << 23 | fraction << (23 - format.fractionBits));
}

std::uint16_t doubleToNarrow(double value, DType dtype)
{
    const DTypeTraits& format = traitsOf(dtype);
    const int bias = format.maxExponent();
    const int sign = std::signbit(value) ? 1 << (format.exponentBits + format.fractionBits) : 0;
    const int infinity = (2 * bias + 1) << format.fractionBits;
    const bool isFinite = dtype == DType::F8E4M3;
    if (std::isnan(value))
        return static_cast<std::uint16_t>(sign | infinity | (isFinite ? 7 : 1 << (format.fractionBits - 1)));
    if (format.size == 1 && (isFinite || std::isfinite(value)))
        value = std::min(std::fabs(value), largestFinite(dtype));
    const int exponent = std::max(std::ilogb(value), 1 - bias);
    if (exponent > bias && !isFinite)
        return static_cast<std::uint16_t>(sign | infinity);
    // A significand that rounds up to the next power of two carries into the exponent by the addition.
    const auto significand =
        static_cast<int>(std::nearbyint(std::scalbn(std::fabs(value), format.fractionBits - exponent)));
    return static_cast<std::uint16_t>(sign | (((exponent + bias - 1) << format.fractionBits) + significand));
}

double largestFinite(DType dtype)
{
    const DTypeTraits& format = traitsOf(dtype);
    return dtype == DType::F8E4M3 ? 448 : std::ldexp(2 - std::ldexp(1.0, -format.fractionBits), format.maxExponent());
}

[[gnu::flatten]] float halfToFloat(std::uint16_t bits)
{
    return narrowToFloat(bits, DType::F16);
}

[[gnu::flatten]] std::uint16_t doubleToHalf(double value)
{
    return doubleToNarrow(value, DType::F16);
}
} // namespace ks
