#include "core/model/dtype.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace ks {
namespace {
static_assert(std::ranges::all_of(kDTypes, [](const DTypeTraits& row) { return &traitsOf(row.dtype) == &row; }),
              "kDTypes must list the dtypes in the order of their enumerators");

constexpr std::pair<std::string_view, DType> kDTypeAliases[] = {
    {"?", DType::Bool},       {"bool_", DType::Bool},      {"boolean", DType::Bool},       {"byte", DType::I8},
    {"ubyte", DType::U8},     {"short", DType::I16},       {"ushort", DType::U16},         {"intc", DType::I32},
    {"uintc", DType::U32},    {"int", DType::I64},         {"int_", DType::I64},           {"intp", DType::I64},
    {"long", DType::I64},     {"longlong", DType::I64},    {"uint", DType::U64},           {"uintp", DType::U64},
    {"ulong", DType::U64},    {"ulonglong", DType::U64},   {"half", DType::F16},           {"single", DType::F32},
    {"double", DType::F64},   {"float", DType::F64},       {"csingle", DType::C64},        {"cdouble", DType::C128},
    {"complex", DType::C128}, {"fp8_e4m3", DType::F8E4M3}, {"float8_e4m3", DType::F8E4M3}, {"fp8_e5m2", DType::F8E5M2}};
} // namespace

const std::vector<DType>& numberTypes()
{
    static const std::vector<DType> types = [] {
        std::vector<DType> all;
        for (const DTypeTraits& row : kDTypes) {
            if (row.kind != DTypeKind::Record)
                all.push_back(row.dtype);
        }
        std::ranges::sort(all, ranksBelow);
        return all;
    }();
    return types;
}

DType unsignedType(DType type)
{
    const auto matches = [type](DType other) { return isUnsigned(other) && sizeOf(other) == sizeOf(type); };
    return isSigned(type) ? *std::ranges::find_if(numberTypes(), matches) : type;
}

std::string_view dtypeName(DType type)
{
    return kDTypes.at(static_cast<std::size_t>(type)).name;
}

std::optional<DType> parseDType(std::string_view name)
{
    if (name.starts_with('<') || name.starts_with('|') || name.starts_with('='))
        name.remove_prefix(1);
    for (const DType type : numberTypes()) {
        if (name == traitsOf(type).name || name == traitsOf(type).code)
            return type;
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
    const DTypeTraits& source = traitsOf(partType(from));
    const DTypeTraits& target = traitsOf(partType(to));
    return (isComplex(to) || (isFloat(from) && isFloat(to))) && target.exponentBits >= source.exponentBits &&
           target.fractionBits >= source.fractionBits;
}

DType promoteTypes(DType a, DType b)
{
    for (const DType candidate : numberTypes()) {
        if (canCastSafely(a, candidate) && canCastSafely(b, candidate))
            return candidate;
    }
    return DType::C128;
}

const RecordField* ElementType::wrapped() const
{
    return fields.size() == 1 && fields[0].name == "_" && !fields[0].meaning.empty() ? fields.data() : nullptr;
}

std::optional<RecordField> parseMeaning(std::string_view code)
{
    constexpr std::int64_t kLongestString = 1 << 16;
    const std::string_view unit = code.substr(std::min(code.find('['), code.size()));
    const std::string_view kind = code.substr(0, code.size() - unit.size());
    const bool isDate = kind == "M8" || kind == "datetime64";
    if (isDate || kind == "m8" || kind == "timedelta64") {
        for (const char* known : {"[Y]", "[M]", "[W]", "[D]", "[h]", "[m]", "[s]", "[ms]", "[us]", "[ns]", "[ps]"}) {
            if (unit == known)
                return RecordField{"_", DType::I64, 0, {}, (isDate ? "M8" : "m8") + std::string(unit)};
        }
        return std::nullopt;
    }
    std::int64_t length = 0;
    const char* end = code.data() + code.size();
    if ((!code.starts_with('S') && !code.starts_with('U')) ||
        std::from_chars(code.data() + 1, end, length).ptr != end || length < 1 || length > kLongestString)
        return std::nullopt;
    return RecordField{"_", code[0] == 'S' ? DType::U8 : DType::U32, 0, {length}, code[0] + std::to_string(length)};
}

ElementType wrap(const RecordField& field)
{
    return {DType::Record, {field}, sizeOf(field.dtype) * static_cast<int>(field.shape.empty() ? 1 : field.shape[0])};
}

ElementType randomStateType()
{
    return {DType::Record, {{"s0", DType::U64, 0, {}}, {"s1", DType::U64, 8, {}}}, 16};
}
} // namespace ks
