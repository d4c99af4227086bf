#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/data/arguments.h"
#include "core/data/elements.h"
#include "core/data/file_cache.h"
#include "core/data/file_io.h"
#include "core/data/number.h"
#include "core/data/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace ks::data {
namespace {
constexpr int kMaxTupleDepth = 16;

[[noreturn]] void rejectBinding(const Argument& argument, std::string_view cause, const std::string& help)
{
    throw Error(Fault::Usage, codes::kBadArgument, fmt::format("argument '{}': {}", argument.name, cause), help);
}

Number requireNumber(const Argument& argument, std::string_view text)
{
    if (const std::optional<Number> number = parseNumber(text))
        return *number;
    rejectBinding(argument, trim(text).empty() ? "it has no value" : fmt::format("'{}' is not a number", excerpt(text)),
                  "write, say, 3, 2.5, 1e-3, true or 0.5-1.5j, with a decimal point rather than a comma");
}

void storeChecked(const Argument& argument, std::string_view text, DType dtype, std::byte* at)
{
    const Number number = requireNumber(argument, text);
    if (!fitsIn(number, dtype))
        rejectBinding(argument, fmt::format("{} does not fit in {}", excerpt(text), dtypeName(dtype)),
                      "choose another value or dtype");
    storeNumber(at, dtype, number);
}

/// From the values of its fields in order, however they are bracketed: "(1.5, [2, 3])".
HostArray recordScalar(const Argument& argument, const ElementType& record)
{
    std::string flat = argument.value;
    std::erase_if(flat, [](char c) { return c == '(' || c == ')' || c == '[' || c == ']'; });
    const std::vector<std::string_view> values = splitAtCommas(flat);
    std::int64_t needed = 0;
    for (const RecordField& field : record.fields)
        needed += elementCount(field.shape);
    if (needed != std::ssize(values))
        rejectBinding(argument, fmt::format("its record type has {} values, not {}", needed, values.size()),
                      "give one for each field, as in (1.5, [2, 3])");
    HostArray scalar = allocateArray(record, {});
    auto value = values.begin();
    for (const RecordField& field : record.fields) {
        for (std::int64_t k = 0; k < elementCount(field.shape); ++k)
            storeChecked(argument, *value++, field.dtype, scalar.data.data() + field.offset + k * sizeOf(field.dtype));
    }
    return scalar;
}

/// FNV-1a: fixed for ever, since it decides what a saved set-up generates.
std::uint64_t mixName(std::uint64_t seed, std::string_view name)
{
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const char c : name)
        hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
    return hash ^ seed;
}

Buffer fileBuffer(const Argument& argument, const std::string& folder, Diagnostics* warnings)
{
    if (argument.path.empty() && !argument.computed.array)
        rejectBinding(argument, "no file is chosen", "name a data file, such as data.npy");
    std::optional<DType> dtype;
    if (argument.element && argument.element->dtype != DType::Record)
        dtype = argument.element->dtype;
    const LoadedArray loaded = argument.computed.array
                                   ? LoadedArray{argument.computed.array, argument.computed.hash}
                                   : loadRemembered({resolvePath(folder, argument.path), argument.key}, dtype);
    for (const Diagnostic& warning : loaded.warnings) {
        if (warnings && std::ranges::find(*warnings, warning) == warnings->end())
            warnings->push_back(warning);
    }
    return {.element = loaded.array->element,
            .shape = loaded.array->shape,
            .order = loaded.array->order,
            .contents = Contents::File,
            .data = loaded.array,
            .dataHash = loaded.hash};
}

std::vector<double> fillNumbers(const Argument& argument, const ElementType& element)
{
    const Contents contents = argument.contents;
    if (argument.fill.empty() && contents != Contents::Full)
        return {};
    const std::vector<std::string_view> texts = splitAtCommas(argument.fill);
    if (contents == Contents::Full && texts.size() == 1) {
        const Number number = requireNumber(argument, texts[0]);
        // The value travels as a double, from which the largest integers come back by saturating.
        const auto survives = [&number](const RecordField& field) {
            std::array<std::array<std::byte, 16>, 2> bytes{};
            storeNumber(bytes[0].data(), field.dtype, number);
            storeNumber(bytes[1].data(), field.dtype, {.real = number.real, .imag = number.imag});
            return fitsIn(number, field.dtype) && (!isInteger(field.dtype) || bytes[0] == bytes[1]);
        };
        if (element.dtype == DType::Record ? !std::ranges::all_of(element.fields, survives)
                                           : !survives({.dtype = element.dtype}))
            rejectBinding(argument,
                          fmt::format("{} cannot fill an array of {}", excerpt(texts[0]), formatElementType(element)),
                          "choose another value or dtype, or compute the array with numpy:");
        return {number.real, number.imag};
    }
    const bool takesTwo = contents == Contents::Arange || contents == Contents::Uniform || contents == Contents::Normal;
    if (!takesTwo || (texts.size() != 2 && (contents != Contents::Arange || texts.size() != 1)))
        rejectBinding(
            argument,
            fmt::format("'{}({})' is not a way to fill an array", contentsName(contents), excerpt(argument.fill)),
            "write full(value), arange(start, step), uniform(low, high) or normal(mean, deviation)");
    std::vector<double> numbers{requireNumber(argument, texts[0]).real,
                                texts.size() == 2 ? requireNumber(argument, texts[1]).real : 1};
    if (!std::isfinite(numbers[1] - numbers[0]) || (contents == Contents::Uniform && numbers[0] >= numbers[1]))
        rejectBinding(argument, fmt::format("({}) is not a range", excerpt(argument.fill)),
                      "give two finite numbers; those of uniform go from low up to, but not including, high");
    return numbers;
}

/// Walks "[[1, 2], [3, 4]]". The first row at each depth sets the extent that the others must have.
void readList(const Argument& argument, std::string_view text, std::size_t depth, Shape& shape,
              std::vector<std::string_view>& values)
{
    const bool isList = text.starts_with('[') && text.ends_with(']') && depth < kMaxRank;
    const std::vector<std::string_view> items =
        isList ? splitAtCommas(text.substr(1, text.size() - 2)) : decltype(items)();
    if (isList && depth == shape.size() && values.empty())
        shape.push_back(std::ssize(items));
    if (isList ? depth >= shape.size() || shape[depth] != std::ssize(items) : depth != shape.size())
        rejectBinding(argument, "the rows of its list differ in length", "write it like [[1, 2], [3, 4]]");
    if (!isList)
        values.push_back(text);
    for (const std::string_view item : items)
        readList(argument, item, depth + 1, shape, values);
}

Buffer listedBuffer(const Argument& argument)
{
    Shape shape;
    std::vector<std::string_view> values;
    readList(argument, trim(argument.fill), 0, shape, values);
    auto array = std::make_shared<HostArray>(allocateArray(argument.element.value_or(ElementType()), shape));
    for (std::size_t i = 0; i < values.size(); ++i)
        storeChecked(argument, values[i], array->element.dtype, array->data.data() + i * array->element.size());
    return {.element = array->element,
            .shape = shape,
            .contents = Contents::File,
            .data = array,
            .dataHash = contentHash({reinterpret_cast<const char*>(array->data.data()), array->data.size()})};
}

Buffer generatedBuffer(const Argument& argument)
{
    const bool states = argument.contents == Contents::RandomStates;
    const bool random = argument.contents == Contents::Uniform || argument.contents == Contents::Normal;
    const ElementType element = states ? randomStateType() : argument.element.value_or(ElementType());
    std::int64_t bytes = 0;
    if (argument.shape.size() > kMaxRank ||
        __builtin_mul_overflow(elementCount(argument.shape), element.size(), &bytes))
        rejectBinding(argument, "no array can have the shape " + formatShape(argument.shape), "choose a smaller one");
    return {.element = element,
            .shape = argument.shape,
            .order = argument.order,
            .contents = argument.contents,
            .seed = random   ? mixName(argument.seed, argument.name)
                    : states ? argument.seed
                             : 0,
            .fill = fillNumbers(argument, element)};
}

BoundArgument bindNested(const Argument& argument, const std::string& folder, Diagnostics* warnings, int depth)
{
    BoundArgument bound{.name = argument.name};
    const std::string_view text = trim(argument.value);
    if (argument.isArray) {
        bound.kind = BoundArgument::Kind::Array;
        bound.buffer = argument.contents == Contents::File   ? fileBuffer(argument, folder, warnings)
                       : argument.contents == Contents::List ? listedBuffer(argument)
                                                             : generatedBuffer(argument);
        bound.buffer.name = argument.shares.empty() ? argument.name : argument.shares;
        bound.buffer.intent = argument.intent;
        bound.layout = applyView(denseLayout(bound.buffer.shape, bound.buffer.order), argument.view);
    } else if (argument.element && argument.element->dtype == DType::Record) {
        bound.scalar = recordScalar(argument, *argument.element);
    } else if (text.starts_with('(') && text.ends_with(')') && !parseNumber(text)) {
        if (depth == kMaxTupleDepth)
            rejectBinding(argument, "its tuples are nested too deeply", "flatten them");
        bound.kind = BoundArgument::Kind::Tuple;
        for (const std::string_view value : splitAtCommas(text.substr(1, text.size() - 2))) {
            Argument item = parseArgument(fmt::format("{}[{}]", argument.name, bound.items.size()), value);
            item.element = item.element ? item.element : argument.element;
            item.intent = argument.intent;
            bound.items.push_back(bindNested(item, folder, warnings, depth + 1));
        }
    } else {
        bound.bare = !argument.element;
        const DType dtype = argument.element ? argument.element->dtype : naturalType(requireNumber(argument, text));
        bound.scalar = allocateArray({dtype}, {});
        storeChecked(argument, text, dtype, bound.scalar.data.data());
    }
    return bound;
}
} // namespace

BoundArgument bindArgument(const Argument& argument, const std::string& folder, Diagnostics* warnings)
{
    return bindNested(argument, folder, warnings, 0);
}

HostArray convertScalar(const HostArray& scalar, DType dtype)
{
    return convertArray(scalar, dtype);
}
} // namespace ks::data
