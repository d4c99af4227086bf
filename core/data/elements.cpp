#include "core/data/elements.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/number.h"
#include "core/data/odometer.h"
#include "core/data/parallel.h"
#include "core/data/python_literal.h"
#include "core/data/text.h"

#include <cmath>
#include <cstring>
#include <fmt/chrono.h>
#include <utility>

namespace ks::data {
namespace {
std::int64_t storedCount(const HostArray& array)
{
    const int size = array.element.size();
    return size > 0 ? static_cast<std::int64_t>(array.data.size()) / size : 0;
}

[[noreturn]] void failOutside(const HostArray& array)
{
    throw Error(Fault::Input, codes::kBadView,
                "the selection lies outside the array of shape " + formatShape(array.shape),
                "select elements within its shape");
}

const std::byte* elementAt(const HostArray& array, std::int64_t offset)
{
    if (offset < 0 || offset >= storedCount(array))
        failOutside(array);
    return array.data.data() + offset * array.element.size();
}

std::string stringText(const std::byte* at, const RecordField& field)
{
    const std::string_view bytes(reinterpret_cast<const char*>(at), field.shape.back() * sizeOf(field.dtype));
    std::string text =
        transcode(bytes, field.dtype == DType::U8 ? "ISO-8859-1" : "UTF-32LE", "UTF-8").value_or(Transcoded()).text;
    return pythonString(text.erase(text.find_last_not_of('\0') + 1));
}

/// A date in days or seconds is shown in ISO 8601; anything else as a count of its unit.
std::string timeText(const std::byte* at, const std::string& meaning)
{
    constexpr std::int64_t kLatestSecond = 253'402'300'799; // The end of the year 9999.
    std::int64_t count = 0;
    std::memcpy(&count, at, sizeof count);
    const std::int64_t step = meaning == "M8[D]" ? 86'400 : meaning == "M8[s]" ? 1 : 0;
    if (count == INT64_MIN)
        return "NaT";
    if (step == 0 || std::abs(count) > kLatestSecond / step)
        return fmt::format("{} {}", count, meaning.substr(3, meaning.size() - 4));
    const std::tm time = fmt::gmtime(count * step);
    return step == 1 ? fmt::format("{:%Y-%m-%dT%H:%M:%S}", time) : fmt::format("{:%Y-%m-%d}", time);
}

std::string fieldText(const std::byte*& at, const RecordField& field, std::size_t axis)
{
    if (!field.meaning.empty() && axis == numpyShapeOf(field).size()) {
        const std::byte* start =
            std::exchange(at, at + sizeOf(field.dtype) * (isString(field) ? field.shape.back() : 1));
        return isString(field) ? stringText(start, field) : timeText(start, field.meaning);
    }
    if (axis == field.shape.size()) {
        at += sizeOf(field.dtype);
        return numberText(at - sizeOf(field.dtype), field.dtype);
    }
    std::string text = "[";
    for (std::int64_t i = 0; i < field.shape[axis]; ++i)
        text += (i > 0 ? ", " : "") + fieldText(at, field, axis + 1);
    return text + "]";
}

/// Copies `size` bytes of each element of `view`, whose elements are `pitch` bytes long, to consecutive places.
void copyElements(const std::byte* from, const ArrayLayout& view, std::int64_t pitch, std::int64_t size, std::byte* to)
{
    const bool contiguous = pitch == size && isDense(view, Order::C);
    forEachChunk(elementCount(view.shape), kChunkElements, [&](std::int64_t begin, std::int64_t end) {
        if (contiguous) {
            std::memcpy(to + begin * size, from + (view.offset + begin) * size,
                        static_cast<std::size_t>((end - begin) * size));
            return;
        }
        Odometer source(view, begin);
        for (std::int64_t i = begin; i < end; ++i, source.advance())
            std::memcpy(to + i * size, from + source.offset() * pitch, static_cast<std::size_t>(size));
    });
}
} // namespace

double elementAsDouble(const HostArray& array, std::int64_t offset)
{
    const Number number = loadNumber(elementAt(array, offset), array.element.dtype);
    return number.kind == Number::Kind::Complex ? std::hypot(number.real, number.imag) : number.real;
}

std::complex<double> elementAsComplex(const HostArray& array, std::int64_t offset)
{
    const Number number = loadNumber(elementAt(array, offset), array.element.dtype);
    return {number.real, number.imag};
}

std::string elementText(const HostArray& array, std::int64_t offset)
{
    const std::byte* element = elementAt(array, offset);
    if (array.element.dtype != DType::Record)
        return numberText(element, array.element.dtype);
    std::string text;
    for (const RecordField& field : array.element.fields) {
        const std::byte* at = element + field.offset;
        text += (text.empty() ? "" : ", ") + fieldText(at, field, 0);
    }
    return array.element.wrapped() != nullptr ? text : "(" + text + ")";
}

std::int64_t elementOffset(const HostArray& array, const Shape& index)
{
    if (index.size() != array.shape.size())
        failOutside(array);
    const Shape strides = denseLayout(array.shape, array.order).strides;
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < index.size(); ++axis) {
        if (index[axis] < 0 || index[axis] >= array.shape[axis])
            failOutside(array);
        offset += index[axis] * strides[axis];
    }
    return offset;
}

Shape unravelIndex(const Shape& shape, std::int64_t position)
{
    Shape index(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0 && shape[axis] > 0; position /= shape[axis])
        index[axis] = position % shape[axis];
    return index;
}

void checkInside(const HostArray& array, const ArrayLayout& view)
{
    if (view.strides.size() != view.shape.size())
        failOutside(array);
    if (elementCount(view.shape) == 0)
        return;
    std::int64_t least = view.offset;
    std::int64_t most = view.offset;
    for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
        std::int64_t reach = 0;
        std::int64_t& bound = view.strides[axis] < 0 ? least : most;
        if (__builtin_mul_overflow(view.shape[axis] - 1, view.strides[axis], &reach) ||
            __builtin_add_overflow(bound, reach, &bound))
            failOutside(array);
    }
    if (least < 0 || most >= storedCount(array))
        failOutside(array);
}

HostArray gather(const HostArray& array, const ArrayLayout& view)
{
    checkInside(array, view);
    HostArray result = allocateArray(array.element, view.shape);
    copyElements(array.data.data(), view, array.element.size(), array.element.size(), result.data.data());
    return result;
}

HostArray extractField(const HostArray& records, const RecordField& field)
{
    Shape shape = records.shape;
    shape.insert(shape.end(), field.shape.begin(), field.shape.end());
    HostArray result = allocateArray({field.dtype}, shape);
    if (!result.data.empty())
        copyElements(records.data.data() + field.offset, denseLayout(records.shape, records.order),
                     records.element.size(), elementCount(field.shape) * sizeOf(field.dtype), result.data.data());
    return result;
}

HostArray convertArray(const HostArray& array, DType dtype)
{
    const DType from = array.element.dtype;
    if (from == dtype)
        return array;
    if (from == DType::Record || dtype == DType::Record)
        throw Error(Fault::Input, codes::kBadDtype,
                    fmt::format("{} cannot be converted to {}", dtypeName(from), dtypeName(dtype)),
                    "leave the dtype as it is");
    HostArray result = allocateArray({dtype}, array.shape, array.order);
    const std::byte* source = array.data.data();
    std::byte* target = result.data.data();
    const std::int64_t count = std::min(storedCount(array), storedCount(result));
    forEachChunk(count, kChunkElements, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i)
            storeNumber(target + i * sizeOf(dtype), dtype, loadNumber(source + i * sizeOf(from), from));
    });
    return result;
}
} // namespace ks::data
