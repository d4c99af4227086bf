#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/number.h"

#include <fmt/format.h>

namespace ks::data {
namespace {
std::string cellText(const std::byte* at, DType dtype)
{
    const std::string text = numberText(at, dtype);
    return isFloat(dtype) && text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

std::string encodeRecords(const HostArray& array, char separator)
{
    std::string text;
    for (const RecordField& field : array.element.fields) {
        for (std::int64_t k = 0; k < elementCount(field.shape); ++k)
            text += csvText(field.shape.empty() ? field.name : fmt::format("{}[{}]", field.name, k)) + separator;
    }
    text.back() = '\n';
    for (std::size_t at = 0; at < array.data.size(); at += static_cast<std::size_t>(array.element.size())) {
        for (const RecordField& field : array.element.fields) {
            for (std::int64_t k = 0; k < elementCount(field.shape); ++k)
                text += cellText(&array.data[at] + field.offset + k * sizeOf(field.dtype), field.dtype) + separator;
        }
        text.back() = '\n';
    }
    return text;
}
} // namespace

std::string csvText(std::string_view text)
{
    std::string cell = !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos ? "'" : "";
    for (const char c : text)
        cell.append(c == '"' ? 2 : 1, c);
    return cell.find_first_of("\",;\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string encodeCsv(const HostArray& array, char separator)
{
    const DType dtype = array.element.dtype;
    if (array.shape.size() > (dtype == DType::Record ? 1U : 2U))
        throw Error(Fault::Usage, codes::kBadCsv,
                    fmt::format("a table cannot hold {} of shape {}", dtype == DType::Record ? "records" : "an array",
                                formatShape(array.shape)),
                    "save it as .npy");
    if (dtype == DType::Record)
        return encodeRecords(array, separator);

    Shape table = array.shape;
    table.resize(2, 1);
    const Shape strides = denseLayout(table, array.order).strides;
    // "1,5" could be one number with a decimal comma; "1, 5" could not.
    const std::string gap = separator == ',' && table[1] == 2 && isInteger(dtype) ? ", " : std::string(1, separator);
    std::string text;
    for (std::int64_t row = 0; row < table[0] && table[1] > 0; ++row) {
        for (std::int64_t column = 0; column < table[1]; ++column) {
            text += cellText(array.data.data() + (row * strides[0] + column * strides[1]) * sizeOf(dtype), dtype);
            text += column + 1 < table[1] ? std::string_view(gap) : "\n";
        }
    }
    return text;
}
} // namespace ks::data
