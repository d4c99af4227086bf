#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/elements.h"
#include "core/data/number.h"
#include "core/data/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::data {
namespace {
[[noreturn]] void rejectRecord(std::string_view text, std::string_view cause)
{
    throw Error(Fault::Usage, codes::kBadDtype, fmt::format("'{}' is not a record type: {}", excerpt(text), cause),
                "write it like {x:float32,v:float64[3]}, or with offsets and a size: {x:float32@0,v:float64@8;16}");
}

DType requireDType(std::string_view name)
{
    if (const std::optional<DType> dtype = parseDType(trim(name)))
        return *dtype;
    throw Error(Fault::Usage, codes::kBadDtype, fmt::format("'{}' is not a dtype", excerpt(name)),
                "use bool, int8 to int64, uint8 to uint64, float16 to float64, bfloat16, float8_e4m3fn, float8_e5m2, "
                "complex64, complex128, S8 or U8 for strings, or datetime64[s] or timedelta64[s]");
}

/// Takes "MARK number" off the end of `text`, if it is there.
std::optional<int> takeTrailingNumber(std::string_view& text, char mark)
{
    const std::size_t at = text.rfind(mark);
    if (at == std::string_view::npos)
        return std::nullopt;
    const std::optional<std::int64_t> number = parseInteger(text.substr(at + 1));
    if (!number || *number < 0 || *number > kMaxRecordBytes)
        rejectRecord(text, "an offset or the size is out of range");
    text = text.substr(0, at);
    return static_cast<int>(*number);
}

RecordField parseField(std::string_view text, int nextOffset)
{
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos)
        rejectRecord(text, "a field needs a name and a dtype");
    std::string_view type = text.substr(colon + 1);
    RecordField field{.name = std::string(trim(text.substr(0, colon)))};
    field.offset = takeTrailingNumber(type, '@').value_or(nextOffset);
    type = trim(type);
    const std::size_t bracket = type.ends_with(']') && !parseMeaning(type) ? type.rfind('[') : std::string_view::npos;
    if (bracket != std::string_view::npos) {
        for (const std::string_view extent : splitAtCommas(type.substr(bracket + 1, type.size() - bracket - 2)))
            field.shape.push_back(parseInteger(extent).value_or(-1));
    }
    const std::optional<RecordField> meant = parseMeaning(type.substr(0, bracket));
    field.dtype = meant ? meant->dtype : requireDType(type.substr(0, bracket));
    if (meant) {
        field.meaning = meant->meaning;
        field.shape.insert(field.shape.end(), meant->shape.begin(), meant->shape.end());
    }
    return field;
}

int fieldEnd(const RecordField& field)
{
    const std::int64_t end = field.offset + elementCount(field.shape) * sizeOf(field.dtype);
    return static_cast<int>(std::min<std::int64_t>(end, kMaxRecordBytes + 1));
}
} // namespace

std::string recordProblem(const ElementType& record)
{
    std::vector<std::string_view> names;
    int end = 0;
    for (const RecordField& field : record.fields) {
        const auto badExtent = [](std::int64_t extent) { return extent < 1 || extent > kMaxRecordBytes; };
        if (field.name.empty() || field.dtype == DType::Record || field.shape.size() > kMaxRank ||
            std::any_of(field.shape.begin(), field.shape.end(), badExtent))
            return fmt::format("the field '{}' needs a name, a plain dtype and positive extents", excerpt(field.name));
        const std::optional<RecordField> meant = parseMeaning(field.meaning);
        if (!field.meaning.empty() &&
            (!meant || meant->dtype != field.dtype ||
             (!meant->shape.empty() && (field.shape.empty() || field.shape.back() != meant->shape[0]))))
            return fmt::format("the field '{}' cannot hold {}", excerpt(field.name), excerpt(field.meaning));
        if (field.offset < end)
            return fmt::format("the field '{}' overlaps the one before it", excerpt(field.name));
        end = fieldEnd(field);
        names.emplace_back(field.name);
    }
    std::sort(names.begin(), names.end());
    if (const auto twin = std::adjacent_find(names.begin(), names.end()); twin != names.end())
        return fmt::format("two fields are named '{}'", excerpt(*twin));
    if (std::max(end, record.recordSize) > kMaxRecordBytes)
        return "a record may take at most " + formatBytes(kMaxRecordBytes);
    return names.empty() ? "it has no fields" : end > record.recordSize ? "its fields do not fit in its size" : "";
}

bool isString(const RecordField& field)
{
    return field.meaning.starts_with('S') || field.meaning.starts_with('U');
}

Shape numpyShapeOf(const RecordField& field)
{
    return {field.shape.begin(), field.shape.end() - (isString(field) ? 1 : 0)};
}

std::string formatElementType(const ElementType& element)
{
    if (element.dtype != DType::Record)
        return std::string(dtypeName(element.dtype));
    if (const RecordField* field = element.wrapped())
        return field->meaning;
    std::string text;
    for (const RecordField& field : element.fields) {
        const Shape shape = numpyShapeOf(field);
        text += fmt::format("{}{}:{}", text.empty() ? "" : ",", field.name,
                            field.meaning.empty() ? dtypeName(field.dtype) : field.meaning);
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            text += fmt::format("{}{}", axis == 0 ? '[' : ',', shape[axis]);
        text += fmt::format("{}@{}", shape.empty() ? "" : "]", field.offset);
    }
    return fmt::format("{{{};{}}}", text, element.recordSize);
}

ElementType parseElementType(std::string_view text)
{
    text = trim(text);
    if (const std::optional<RecordField> meant = parseMeaning(text))
        return wrap(*meant);
    if (!text.starts_with('{') || !text.ends_with('}'))
        return {requireDType(text)};
    std::string_view fields = text.substr(1, text.size() - 2);
    const std::optional<int> size = takeTrailingNumber(fields, ';');
    ElementType record{DType::Record};
    int end = 0;
    for (const std::string_view field : splitAtCommas(fields))
        end = fieldEnd(record.fields.emplace_back(parseField(field, end)));
    record.recordSize = size.value_or(end);
    if (const std::string problem = recordProblem(record); !problem.empty())
        rejectRecord(text, problem);
    return record;
}
} // namespace ks::data
