// Floats of fewer than 32 bits, held as their bits. Each is laid out as IEEE 754 lays out its own.
#pragma once
#include "core/model/dtype.h"

namespace ks {
/// The exact value of the bits of a dtype that isNarrowFloat.
[[nodiscard]] float narrowToFloat(std::uint16_t bits, DType dtype);
/// Rounds once, to nearest even; overflow gives infinity.
[[nodiscard]] std::uint16_t doubleToNarrow(double value, DType dtype);

/// The same two for float16.
[[nodiscard]] float halfToFloat(std::uint16_t bits);
[[nodiscard]] std::uint16_t doubleToHalf(double value);
} // namespace ks
