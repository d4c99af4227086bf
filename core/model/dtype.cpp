#include "core/model/dtype.h"

#include <array>
#include <utility>

namespace ks {
namespace {
constexpr std::array<std::string_view, 15> kDTypeNames = {"bool",    "int8",    "uint8",     "int16",      "uint16",
                                                          "int32",   "uint32",  "int64",     "uint64",     "float16",
                                                          "float32", "float64", "complex64", "complex128", "record"};
constexpr std::array<std::string_view, 14> kDTypeCodes = {"b1", "i1", "u1", "i2", "u2", "i4", "u4",
                                                          "i8", "u8", "f2", "f4", "f8", "c8", "c16"};
constexpr std::pair<std::string_view, DType> kDTypeAliases[] = {
    {"?", DType::Bool},      {"bool_", DType::Bool},    {"boolean", DType::Bool}, {"byte", DType::I8},
    {"ubyte", DType::U8},    {"short", DType::I16},     {"ushort", DType::U16},   {"intc", DType::I32},
    {"uintc", DType::U32},   {"int", DType::I64},       {"int_", DType::I64},     {"intp", DType::I64},
    {"long", DType::I64},    {"longlong", DType::I64},  {"uint", DType::U64},     {"uintp", DType::U64},
    {"ulong", DType::U64},   {"ulonglong", DType::U64}, {"half", DType::F16},     {"single", DType::F32},
    {"double", DType::F64},  {"float", DType::F64},     {"csingle", DType::C64},  {"cdouble", DType::C128},
    {"complex", DType::C128}};
} // namespace

std::string_view dtypeName(DType type)
{
    return kDTypeNames.at(static_cast<std::size_t>(type));
}

std::optional<DType> parseDType(std::string_view name)
{
    if (name.starts_with('<') || name.starts_with('|') || name.starts_with('='))
        name.remove_prefix(1);
    for (std::size_t i = 0; i < kDTypeCodes.size(); ++i) {
        if (name == kDTypeNames[i] || name == kDTypeCodes[i])
            return static_cast<DType>(i);
    }
    for (const auto& [alias, type] : kDTypeAliases) {
        if (name == alias)
            return type;
    }
    return std::nullopt;
}

bool canCastSafely(DType from, DType to)
{
    if (from == DType::Record || to == DType::Record)
        return false;
    if (from == to || from == DType::Bool)
        return true;
    const int fromSize = sizeOf(partType(from));
    const int toSize = sizeOf(partType(to));
    if (isInteger(from) && isInteger(to))
        return toSize > fromSize && (isSigned(to) || isUnsigned(from));
    if (isInteger(from))
        return to != DType::Bool && (toSize > fromSize || toSize == 8);
    return (isComplex(to) || (isFloat(from) && isFloat(to))) && toSize >= fromSize;
}

DType promoteTypes(DType a, DType b)
{
    for (int i = 0; i < static_cast<int>(DType::C128); ++i) {
        const auto candidate = static_cast<DType>(i);
        if (canCastSafely(a, candidate) && canCastSafely(b, candidate))
            return candidate;
    }
    return DType::C128;
}

ElementType randomStateType()
{
    return {DType::Record, {{"s0", DType::U64, 0, {}}, {"s1", DType::U64, 8, {}}}, 16};
}
} // namespace ks
