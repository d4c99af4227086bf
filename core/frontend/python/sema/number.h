// Numbers known while compiling, and Python's arithmetic on them.
#pragma once
#include "core/ir/ir.h"

#include <complex>

namespace ks::sema {
/// Wide enough for constants such as 2**64 - 1 and the steps on the way to them.
using BigInt = __int128;

struct Number {
    DType dtype = DType::I64; ///< Bool, I64, F64 or C128 for Python's own numbers.
    bool python = true;       ///< False for a NumPy scalar, whose dtype is binding.
    BigInt integer = 0;
    double real = 0;
    double imag = 0;
    bool operator==(const Number&) const = default;

    [[nodiscard]] static Number ofBool(bool value) { return {.dtype = DType::Bool, .integer = value ? 1 : 0}; }
    [[nodiscard]] static Number ofInteger(BigInt value) { return {.integer = value}; }
    [[nodiscard]] static Number ofFloat(double value) { return {.dtype = DType::F64, .real = value}; }
    [[nodiscard]] static Number ofComplex(std::complex<double> value)
    {
        return {.dtype = DType::C128, .real = value.real(), .imag = value.imag()};
    }

    [[nodiscard]] bool isWhole() const { return ks::isWhole(dtype); }
    [[nodiscard]] bool isTrue() const { return isWhole() ? integer != 0 : real != 0 || imag != 0; }
    [[nodiscard]] double toDouble() const { return isWhole() ? static_cast<double>(integer) : real; }
    [[nodiscard]] std::complex<double> toComplex() const { return {toDouble(), imag}; }
};

[[nodiscard]] bool fitsIn(BigInt value, DType dtype);
[[nodiscard]] std::optional<Number> parseInteger(std::string_view digits);
/// A NumPy scalar of that dtype; nothing if the value has none (a NaN as an integer, a complex number as a real one).
[[nodiscard]] std::optional<Number> convertNumber(const Number& number, DType dtype);
[[nodiscard]] Number numberOf(const ir::Expr& constant);
/// As Python prints it.
[[nodiscard]] std::string numberText(const Number& number);

// Each gives nothing where Python would raise or the result is too large. NumPy scalars follow NumPy 2's promotion.
[[nodiscard]] std::optional<Number> foldBinary(std::string_view op, const Number& a, const Number& b);
[[nodiscard]] std::optional<Number> foldUnary(std::string_view op, const Number& a);
[[nodiscard]] std::optional<bool> foldComparison(std::string_view op, const Number& a, const Number& b);
/// First rounds a Python number to the type of a NumPy float that it meets, as NumPy does and compiled code does not.
[[nodiscard]] std::optional<bool> foldWeakComparison(std::string_view op, const Number& a, const Number& b);
} // namespace ks::sema
