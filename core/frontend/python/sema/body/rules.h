// The type that each dialect computes in.
#pragma once
#include "core/frontend/python/sema/number.h"
#include "core/model/kernel_info.h"

namespace ks::sema {
struct OperandType {
    DType dtype = DType::I64;
    bool literal = false; ///< One of Python's own numbers, known while compiling.
    bool weak = false;    ///< It takes the other operand's type if that is of its kind or a wider one, as in NumPy.
};

/// Nothing for an integer that no 64-bit type holds.
[[nodiscard]] std::optional<DType> literalType(Dialect dialect, const Number& number);
/// The type to which a binary operator converts its operands. An integer exponent is not converted.
[[nodiscard]] DType arithmeticType(Dialect dialect, std::string_view op, OperandType a, OperandType b);
[[nodiscard]] DType comparisonType(Dialect dialect, OperandType a, OperandType b);
/// The type of min(a, b), and of a choice between the two.
[[nodiscard]] DType choiceType(Dialect dialect, OperandType a, OperandType b);
/// The type in which a NumPy or CuPy function such as sin takes its argument.
[[nodiscard]] DType ufuncFloatType(Dialect dialect, DType dtype);
/// The narrowest float that Numba lets a value of this type become.
[[nodiscard]] DType numbaFloatType(DType dtype);
/// The type of a variable that has one of two types, depending on the path taken.
[[nodiscard]] std::optional<ir::Type> unify(const ir::Type& a, const ir::Type& b);
} // namespace ks::sema
