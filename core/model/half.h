#pragma once
#include <cstdint>

namespace ks {
/// IEEE binary16 bits to their exact value.
[[nodiscard]] float halfToFloat(std::uint16_t bits);
/// Rounds once, to nearest even; overflow gives infinity.
[[nodiscard]] std::uint16_t doubleToHalf(double value);
} // namespace ks
