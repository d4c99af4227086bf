#include "core/model/half.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ks {
float halfToFloat(std::uint16_t bits)
{
    const std::uint32_t sign = (bits & 0x8000U) << 16;
    const std::uint32_t exponent = (bits >> 10) & 0x1FU;
    const std::uint32_t fraction = bits & 0x3FFU;
    if (exponent == 0)
        return std::bit_cast<float>(sign | std::bit_cast<std::uint32_t>(static_cast<float>(fraction) * 0x1p-24F));
    return std::bit_cast<float>(sign | (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
}

std::uint16_t doubleToHalf(double value)
{
    const int sign = std::signbit(value) ? 0x8000 : 0;
    const double magnitude = std::fabs(value);
    if (std::isnan(value))
        return static_cast<std::uint16_t>(sign | 0x7E00);
    if (magnitude >= 65520.0)
        return static_cast<std::uint16_t>(sign | 0x7C00);
    const int exponent = std::max(std::ilogb(magnitude), -14);
    // A significand that rounds up to 2048 carries into the exponent by the addition.
    const int significand = static_cast<int>(std::nearbyint(std::scalbn(magnitude, 10 - exponent)));
    return static_cast<std::uint16_t>(sign | (((exponent + 14) << 10) + significand));
}
} // namespace ks
