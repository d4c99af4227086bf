#pragma once
#include "core/base/fields.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ks {
/// In CuPy's order of promotion, which the comparison operators follow.
enum class DType : std::uint8_t { Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64, C64, C128, Record };

constexpr bool isInteger(DType type)
{
    return type >= DType::I8 && type <= DType::U64;
}
constexpr bool isUnsigned(DType type)
{
    return type == DType::U8 || type == DType::U16 || type == DType::U32 || type == DType::U64;
}
constexpr bool isSigned(DType type)
{
    return isInteger(type) && !isUnsigned(type);
}
constexpr bool isFloat(DType type)
{
    return type >= DType::F16 && type <= DType::F64;
}
constexpr bool isComplex(DType type)
{
    return type == DType::C64 || type == DType::C128;
}
/// The type of a complex number's parts; any other type is its own.
constexpr DType partType(DType type)
{
    return type == DType::C64 ? DType::F32 : type == DType::C128 ? DType::F64 : type;
}
/// In bytes; 0 for Record, whose size is in its ElementType.
constexpr int sizeOf(DType type)
{
    constexpr int sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 8, 16, 0};
    return sizes[static_cast<int>(type)];
}

/// NumPy's name: "bool", "int32", "complex64"; "record" for Record.
[[nodiscard]] std::string_view dtypeName(DType type);
/// Accepts NumPy's and Numba's names ("float32", "double", "boolean", "intp") and byte-size codes ("f4", "<i8", "?").
[[nodiscard]] std::optional<DType> parseDType(std::string_view name);
/// NumPy's can_cast(from, to, "safe").
[[nodiscard]] bool canCastSafely(DType from, DType to);
/// NumPy's promote_types.
[[nodiscard]] DType promoteTypes(DType a, DType b);

struct RecordField {
    std::string name;
    DType dtype = DType::F32;
    int offset = 0;
    std::vector<std::int64_t> shape; ///< Empty unless the field is a sub-array.
    KS_FIELDS(name, dtype, offset, shape)
    bool operator==(const RecordField&) const = default;
};

/// What an array holds: a plain dtype, or a record with its fields in order of offset. Padding is not listed.
struct ElementType {
    DType dtype = DType::F32;
    std::vector<RecordField> fields;
    int recordSize = 0;
    KS_FIELDS(dtype, fields, recordSize)
    bool operator==(const ElementType&) const = default;

    [[nodiscard]] int size() const { return dtype == DType::Record ? recordSize : sizeOf(dtype); }
};

/// The record (s0, s1) of one xoroshiro128p generator.
[[nodiscard]] ElementType randomStateType();
} // namespace ks
