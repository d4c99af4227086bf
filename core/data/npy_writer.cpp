#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/npy.h"
#include "core/data/python_literal.h"
#include "core/data/text.h"

#include <fmt/format.h>
#include <span>

namespace ks::data {
namespace {
std::string plainDescr(const RecordField& field)
{
    const std::string_view code = field.meaning.empty() ? traitsOf(field.dtype).code : field.meaning;
    return fmt::format("'{}{}'", sizeOf(field.dtype) == 1 && !isFloat(field.dtype) ? '|' : '<', code);
}

/// The fields whose names share their first `depth` characters. They start at the byte `end`, which moves past them.
std::string fieldEntries(std::span<const RecordField> fields, std::size_t depth, std::int64_t& end)
{
    std::string entries;
    while (!fields.empty()) {
        const RecordField& field = fields[0];
        if (field.offset > end)
            entries += fmt::format(", ('', '|V{}')", field.offset - end);
        end = field.offset;
        const std::size_t dot = field.name.find('.', depth);
        std::size_t count = 1;
        while (dot != std::string::npos && count < fields.size() &&
               fields[count].name.starts_with(field.name.substr(0, dot + 1)))
            ++count;
        const std::string name = pythonString(field.name.substr(depth, dot - depth));
        if (dot != std::string::npos) {
            entries += fmt::format(", ({}, [{}])", name, fieldEntries(fields.first(count), dot + 1, end).substr(2));
        } else {
            const Shape shape = numpyShapeOf(field);
            entries +=
                fmt::format(", ({}, {}{})", name, plainDescr(field), shape.empty() ? "" : ", " + formatShape(shape));
            end += elementCount(field.shape) * sizeOf(field.dtype);
        }
        fields = fields.subspan(count);
    }
    return entries;
}

std::string descrOf(const ElementType& element)
{
    if (element.dtype != DType::Record)
        return plainDescr({.dtype = element.dtype});
    if (const RecordField* field = element.wrapped())
        return plainDescr(*field);
    std::int64_t end = 0;
    std::string entries = fieldEntries(element.fields, 0, end);
    if (element.recordSize > end)
        entries += fmt::format(", ('', '|V{}')", element.recordSize - end);
    return "[" + entries.erase(0, 2) + "]";
}
} // namespace

std::string npyHeader(const HostArray& array)
{
    constexpr std::size_t kAlignment = 64;
    constexpr std::size_t kGrowthDigits = 21; // NumPy leaves room for the outermost extent to grow in place.
    const bool fortran = !isDense(denseLayout(array.shape, array.order), Order::C);
    std::string text = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}", descrOf(array.element),
                                   fortran ? "True" : "False", formatShape(array.shape));
    if (!array.shape.empty())
        text.append(kGrowthDigits - std::to_string(fortran ? array.shape.back() : array.shape.front()).size(), ' ');

    char version = text.size() + 2 * kAlignment > UINT16_MAX ? 2 : 1;
    if (array.element.dtype == DType::Record) {
        const std::optional<Transcoded> latin = transcode(text, "UTF-8", "ISO-8859-1");
        if (latin && !latin->failedAt)
            text = latin->text;
        else
            version = 3;
    }
    const std::size_t lengthBytes = version == 1 ? 2 : 4;
    text.append(kAlignment - (kNpyMagic.size() + 2 + lengthBytes + text.size() + 1) % kAlignment, ' ') += '\n';
    std::string header = std::string(kNpyMagic) + version + '\0';
    for (std::size_t byte = 0; byte < lengthBytes; ++byte)
        header += static_cast<char>(text.size() >> (8 * byte));
    return header + text;
}

std::string encodeNpy(const HostArray& array)
{
    return npyHeader(array).append(reinterpret_cast<const char*>(array.data.data()), array.data.size());
}
} // namespace ks::data
