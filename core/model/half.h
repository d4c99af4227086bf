// Floats of fewer than 32 bits, held as their bits. Each is laid out as IEEE 754 lays out its own,
// except that float8_e4m3fn has no infinity and one NaN, and uses the rest of its last exponent for numbers.
#pragma once
#include "core/model/dtype.h"

namespace ks {
/// The exact value of the bits of a dtype that isNarrowFloat.
[[nodiscard]] float narrowToFloat(std::uint16_t bits, DType dtype);
/// Rounds once, to nearest even. Overflow gives infinity, but the floats of 8 bits saturate, as CUDA's do.
[[nodiscard]] std::uint16_t doubleToNarrow(double value, DType dtype);

/// Of any float dtype.
[[nodiscard]] double largestFinite(DType dtype);

/// The first two for float16.
[[nodiscard]] float halfToFloat(std::uint16_t bits);
[[nodiscard]] std::uint16_t doubleToHalf(double value);
} // namespace ks
