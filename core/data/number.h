// One value of any plain dtype, between memory and text. Nothing here depends on the locale.
#pragma once
#include "core/model/array.h"

namespace ks::data {
struct Number {
    enum class Kind : std::uint8_t { Bool, Signed, Unsigned, Real, Complex };
    Kind kind = Kind::Real;
    std::uint64_t bits = 0; ///< An integer's exact value, in two's complement.
    double real = 0;        ///< Set for every kind.
    double imag = 0;

    [[nodiscard]] bool isExact() const { return kind <= Kind::Unsigned; }
    [[nodiscard]] bool isNegativeInteger() const { return kind == Kind::Signed && real < 0; }
    [[nodiscard]] static Number ofInteger(std::int64_t value)
    {
        return {Kind::Signed, static_cast<std::uint64_t>(value), static_cast<double>(value)};
    }
};

/// `at` need not be aligned. A Record gives NaN.
[[nodiscard]] Number loadNumber(const std::byte* at, DType dtype);
/// Integers wrap; floats saturate on becoming integers, and NaN becomes 0.
void storeNumber(std::byte* at, DType dtype, const Number& number);
/// Whether storing loses nothing but a float's last digits.
[[nodiscard]] bool fitsIn(const Number& number, DType dtype);
/// bool, int64 (uint64 if too big), float64 or complex128.
[[nodiscard]] DType naturalType(const Number& number);

/// Python's literals with an optional sign, "inf", "nan", "true", "1-2j", "(1+2j)" and Fortran's "1.5D3".
[[nodiscard]] std::optional<Number> parseNumber(std::string_view text);
/// A whole number in any notation that parseNumber takes, or a power such as "2**20".
[[nodiscard]] std::optional<std::int64_t> parseInteger(std::string_view text);
[[nodiscard]] std::string numberText(const std::byte* at, DType dtype);
} // namespace ks::data
