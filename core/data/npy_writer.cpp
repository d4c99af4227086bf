#include "core/data/array_file.h"
#include "core/data/npy.h"
#include "core/data/python_literal.h"
#include "core/data/text.h"

#include <fmt/core.h>

namespace ks::data {
namespace {
std::string plainDescr(DType dtype)
{
    const char letter = dtype == DType::Bool ? 'b'
                        : isSigned(dtype)    ? 'i'
                        : isUnsigned(dtype)  ? 'u'
                        : isFloat(dtype)     ? 'f'
                                             : 'c';
    return fmt::format("'{}{}{}'", sizeOf(dtype) == 1 ? '|' : '<', letter, sizeOf(dtype));
}

std::string descrOf(const ElementType& element)
{
    if (element.dtype != DType::Record)
        return plainDescr(element.dtype);
    std::string entries;
    std::int64_t end = 0;
    const auto padTo = [&](int offset) {
        if (offset > end)
            entries += fmt::format(", ('', '|V{}')", offset - end);
    };
    for (const RecordField& field : element.fields) {
        padTo(field.offset);
        entries += fmt::format(", ({}, {}{})", pythonString(field.name), plainDescr(field.dtype),
                               field.shape.empty() ? "" : ", " + formatShape(field.shape));
        end = field.offset + elementCount(field.shape) * sizeOf(field.dtype);
    }
    padTo(element.recordSize);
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
