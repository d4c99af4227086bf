#pragma once
#include "core/base/fields.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ks {
/// Callers of the library may have stored these numbers, so a new dtype goes at the end. Its row of kDTypes says
/// everything else about it.
enum class DType : std::uint8_t {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    C64,
    C128,
    Record,
    BF16,
    F8E4M3,
    F8E5M2
};

#ifdef KS_OWN_BUILD // The order of the enumerators means nothing to Kernelsmith itself. Compare by ranksBelow.
bool operator<(DType, DType) = delete;
bool operator>(DType, DType) = delete;
bool operator<=(DType, DType) = delete;
bool operator>=(DType, DType) = delete;
#endif

enum class DTypeKind : std::uint8_t { Bool, Signed, Unsigned, Float, Complex, Record };

struct DTypeTraits {
    DType dtype = DType::Bool;
    DTypeKind kind = DTypeKind::Bool;
    int size = 0;          ///< In bytes; 0 for Record, whose size is in its ElementType.
    int rank = 0;          ///< Its place in CuPy's order of promotion, which for integers is also C's.
    std::string_view name; ///< NumPy's.
    std::string_view code; ///< In a .npy header.
    char letter = 0;       ///< NumPy's one-letter code.
    std::string_view cuda; ///< In generated CUDA C++.
    std::string_view c;    ///< In an exported C header; "void" where C has no such type.
    // The rest is for floats. A complex number takes it from its partType.
    int exponentBits = 0;
    int fractionBits = 0;
    double rtol = 0; ///< The default tolerance of a comparison.
    double atol = 0;

    /// The bias of the exponent. That of the least normal value is 1 minus this.
    [[nodiscard]] constexpr int maxExponent() const { return (1 << (exponentBits - 1)) - 1; }
};

/// One row for each dtype, in the order of the enumerators.
inline constexpr auto kDTypes = std::to_array<DTypeTraits>({
    {DType::Bool, DTypeKind::Bool, 1, 0, "bool", "b1", '?', "bool", "bool"},
    {DType::I8, DTypeKind::Signed, 1, 10, "int8", "i1", 'b', "signed char", "int8_t"},
    {DType::U8, DTypeKind::Unsigned, 1, 11, "uint8", "u1", 'B', "unsigned char", "uint8_t"},
    {DType::I16, DTypeKind::Signed, 2, 12, "int16", "i2", 'h', "short", "int16_t"},
    {DType::U16, DTypeKind::Unsigned, 2, 13, "uint16", "u2", 'H', "unsigned short", "uint16_t"},
    {DType::I32, DTypeKind::Signed, 4, 14, "int32", "i4", 'i', "int", "int32_t"},
    {DType::U32, DTypeKind::Unsigned, 4, 15, "uint32", "u4", 'I', "unsigned", "uint32_t"},
    {DType::I64, DTypeKind::Signed, 8, 16, "int64", "i8", 'l', "long long", "int64_t"},
    {DType::U64, DTypeKind::Unsigned, 8, 17, "uint64", "u8", 'L', "unsigned long long", "uint64_t"},
    {DType::F16, DTypeKind::Float, 2, 25, "float16", "f2", 'e', "__half", "void", 5, 10, 5e-3, 1e-3},
    {DType::F32, DTypeKind::Float, 4, 28, "float32", "f4", 'f', "float", "float", 8, 23, 1e-5, 1e-5},
    {DType::F64, DTypeKind::Float, 8, 29, "float64", "f8", 'd', "double", "double", 11, 52, 1e-10, 1e-12},
    {DType::C64, DTypeKind::Complex, 8, 30, "complex64", "c8", 'F', "ks::complex<float>", "float2"},
    {DType::C128, DTypeKind::Complex, 16, 31, "complex128", "c16", 'D', "ks::complex<double>", "double2"},
    {DType::Record, DTypeKind::Record, 0, 40, "record", "", 0, "void", "void"},
    // These three have the names and the .npy codes that the ml_dtypes package gives them.
    {DType::BF16, DTypeKind::Float, 2, 26, "bfloat16", "V2", 'E', "__nv_bfloat16", "void", 8, 7, 2e-2, 1e-2},
    {DType::F8E4M3, DTypeKind::Float, 1, 22, "float8_e4m3fn", "V1", '4', "__nv_fp8_e4m3", "void", 4, 3, 0.13, 2e-3},
    {DType::F8E5M2, DTypeKind::Float, 1, 23, "float8_e5m2", "f1", '5', "__nv_fp8_e5m2", "void", 5, 2, 0.26, 2e-3},
});

/// False for a number that names no dtype, as a damaged message may hold. Nothing else here accepts one.
constexpr bool isKnown(DType type)
{
    return static_cast<std::size_t>(type) < kDTypes.size();
}
constexpr const DTypeTraits& traitsOf(DType type)
{
    return kDTypes[static_cast<std::size_t>(type)];
}
/// In bytes; 0 for Record, whose size is in its ElementType.
constexpr int sizeOf(DType type)
{
    return traitsOf(type).size;
}
constexpr bool isUnsigned(DType type)
{
    return traitsOf(type).kind == DTypeKind::Unsigned;
}
constexpr bool isSigned(DType type)
{
    return traitsOf(type).kind == DTypeKind::Signed;
}
constexpr bool isInteger(DType type)
{
    return isSigned(type) || isUnsigned(type);
}
constexpr bool isFloat(DType type)
{
    return traitsOf(type).kind == DTypeKind::Float;
}
constexpr bool isComplex(DType type)
{
    return traitsOf(type).kind == DTypeKind::Complex;
}
/// An integer or a bool.
constexpr bool isWhole(DType type)
{
    return isInteger(type) || type == DType::Bool;
}
/// Neither complex nor a record.
constexpr bool isReal(DType type)
{
    return isWhole(type) || isFloat(type);
}
/// A float that C++ has no type for. core/model/half.h converts its bits.
constexpr bool isNarrowFloat(DType type)
{
    return isFloat(type) && sizeOf(type) < 4;
}
/// A narrow float that is only kept in memory: its arithmetic is done in float32, and then rounded.
constexpr bool isStorageFloat(DType type)
{
    return isNarrowFloat(type) && type != DType::F16;
}
/// C++ turns it into an int before any arithmetic.
constexpr bool promotesToInt(DType type)
{
    return isWhole(type) && sizeOf(type) < 4;
}
/// An integer of 32 or 64 bits.
constexpr bool isWordInteger(DType type)
{
    return isInteger(type) && sizeOf(type) >= 4;
}
/// The type of a complex number's parts; any other type is its own.
constexpr DType partType(DType type)
{
    return type == DType::C64 ? DType::F32 : type == DType::C128 ? DType::F64 : type;
}
constexpr bool ranksBelow(DType a, DType b)
{
    return traitsOf(a).rank < traitsOf(b).rank;
}
constexpr DType higherRanked(DType a, DType b)
{
    return ranksBelow(a, b) ? b : a;
}
constexpr DType lowerRanked(DType a, DType b)
{
    return ranksBelow(b, a) ? b : a;
}
/// Every dtype but Record, from the lowest rank to the highest.
[[nodiscard]] const std::vector<DType>& numberTypes();
/// The unsigned integer of a signed one's size; any other type is its own.
[[nodiscard]] DType unsignedType(DType type);

/// NumPy's name: "bool", "int32", "complex64"; "record" for Record.
[[nodiscard]] std::string_view dtypeName(DType type);
/// Accepts NumPy's and Numba's names ("float32", "double", "boolean", "intp") and byte-size codes ("f4", "<i8", "?").
[[nodiscard]] std::optional<DType> parseDType(std::string_view name);
/// NumPy's can_cast(from, to, "safe").
[[nodiscard]] bool canCastSafely(DType from, DType to);
/// NumPy's promote_types.
[[nodiscard]] DType promoteTypes(DType a, DType b);

struct RecordField {
    std::string name; ///< A field of a nested record goes by its path: "at.x".
    DType dtype = DType::F32;
    int offset = 0;
    std::vector<std::int64_t> shape; ///< Empty unless the field is a sub-array.
    /// NumPy's code for what the numbers stand for: "S8" or "U8" for a string, whose characters are the last axis of
    /// `shape`, and "M8[s]" or "m8[D]" for a date or a duration in int64. Empty for plain numbers.
    std::string meaning;
    KS_FIELDS(name, dtype, offset, shape, meaning)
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
    /// A string, a date or a duration is held as a record with this one field. Null for anything else.
    [[nodiscard]] const RecordField* wrapped() const;
};

/// The field that holds NumPy's "S8", "U3", "M8[s]", "datetime64[s]" or "timedelta64[D]". It is named "_".
[[nodiscard]] std::optional<RecordField> parseMeaning(std::string_view code);
/// The record that has only that field.
[[nodiscard]] ElementType wrap(const RecordField& field);

/// The record (s0, s1) of one xoroshiro128p generator.
[[nodiscard]] ElementType randomStateType();
} // namespace ks
