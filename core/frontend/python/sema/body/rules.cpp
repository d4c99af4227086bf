#include "core/frontend/python/sema/body/rules.h"

#include <algorithm>

namespace ks::sema {
namespace {
DType numbaArithmeticType(std::string_view op, DType a, DType b)
{
    if (isWhole(a) && isWhole(b)) {
        if (op == "/")
            return DType::F64;
        if (a == DType::Bool && b == DType::Bool && (op == "&" || op == "|" || op == "^"))
            return DType::Bool;
        const bool shift = op == "<<" || op == ">>";
        return isUnsigned(a) && (shift || isUnsigned(b)) ? DType::U64 : DType::I64;
    }
    const bool keepsBase = op == "**" && isFloat(a) && isWhole(b);
    const DType common = keepsBase ? a : promoteTypes(numbaFloatType(a), numbaFloatType(b));
    return op == "//" || op == "%" || op == "**" ? higherRanked(common, DType::F32) : common;
}

DType cupyCommonType(Dialect dialect, OperandType a, OperandType b)
{
    if (const DType strong = a.weak ? b.dtype : a.dtype, weak = a.weak ? a.dtype : b.dtype;
        a.weak != b.weak &&
        (isWhole(weak) ? strong != DType::Bool : isComplex(strong) || (isFloat(strong) && isFloat(weak))))
        return strong;
    if (dialect == Dialect::CupyNumpy)
        return promoteTypes(a.dtype, b.dtype);
    const DType later = higherRanked(a.dtype, b.dtype);
    const OperandType earlier = a.dtype == later ? b : a;
    // CuPy refuses to make a signed variable unsigned, so those get a type that holds both.
    if (isUnsigned(later) && isSigned(earlier.dtype) && !earlier.literal)
        return lowerRanked(promoteTypes(a.dtype, b.dtype), DType::I64);
    return later;
}
} // namespace

std::optional<DType> literalType(Dialect dialect, const Number& number)
{
    if (!number.python || number.dtype == DType::Bool)
        return number.dtype;
    const bool narrow = dialect == Dialect::CupyCuda;
    if (!number.isWhole())
        return !narrow ? number.dtype : isComplex(number.dtype) ? DType::C64 : DType::F32;
    if (narrow && fitsIn(number.integer, DType::I32))
        return DType::I32;
    if (fitsIn(number.integer, DType::I64))
        return DType::I64;
    return fitsIn(number.integer, DType::U64) ? std::optional(DType::U64) : std::nullopt;
}

DType numbaFloatType(DType dtype)
{
    if (!isWhole(dtype))
        return dtype;
    return !ranksBelow(DType::I8, dtype) ? DType::F16 : !ranksBelow(DType::I16, dtype) ? DType::F32 : DType::F64;
}

DType arithmeticType(Dialect dialect, std::string_view op, OperandType a, OperandType b)
{
    if (dialect == Dialect::Numba)
        return numbaArithmeticType(op, a.dtype, b.dtype);
    const DType common = cupyCommonType(dialect, a, b);
    if (op == "/" && isWhole(common))
        return DType::F64;
    const bool logical = op == "+" || op == "*" || op == "&" || op == "|" || op == "^";
    return common == DType::Bool && !logical ? DType::I8 : common;
}

DType comparisonType(Dialect dialect, OperandType a, OperandType b)
{
    if (isWhole(a.dtype) && isWhole(b.dtype))
        return promoteTypes(a.dtype, b.dtype);
    return arithmeticType(dialect, "+", a, b);
}

DType choiceType(Dialect dialect, OperandType a, OperandType b)
{
    return dialect == Dialect::Numba ? promoteTypes(a.dtype, b.dtype) : cupyCommonType(dialect, a, b);
}

DType ufuncFloatType(Dialect dialect, DType dtype)
{
    if (dialect == Dialect::CupyCuda)
        return higherRanked(dtype, DType::F16);
    return promoteTypes(dtype, dialect == Dialect::Numba ? DType::F32 : DType::F16);
}

std::optional<ir::Type> unify(const ir::Type& a, const ir::Type& b)
{
    if (a.kind != b.kind || a.items.size() != b.items.size())
        return std::nullopt;
    if (a.isScalar())
        return ir::Type::scalar(promoteTypes(a.dtype, b.dtype));
    ir::Type common = a;
    if (a.isArray()) {
        if (a.dtype != b.dtype || a.rank != b.rank || a.record != b.record)
            return std::nullopt;
        common.layout = a.layout == b.layout ? a.layout : Layout::Any;
        common.wide = a.wide || b.wide;
        common.counted = a.counted || b.counted;
    }
    for (std::size_t i = 0; i < a.items.size(); ++i) {
        auto item = unify(a.items[i], b.items[i]);
        if (!item)
            return std::nullopt;
        common.items[i] = std::move(*item);
    }
    return common;
}
} // namespace ks::sema
