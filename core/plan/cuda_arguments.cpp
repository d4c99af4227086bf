#include "core/plan/cuda_arguments.h"

#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "core/data/elements.h"
#include "core/data/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::cpp {
namespace {
using ArgumentForm = BoundArgument::Kind;

/// The same bytes in the same places, whatever the fields are called.
bool haveSameLayout(const ElementType& a, const ElementType& b)
{
    return a.dtype == b.dtype && a.size() == b.size() &&
           std::equal(a.fields.begin(), a.fields.end(), b.fields.begin(), b.fields.end(),
                      [](const RecordField& x, const RecordField& y) {
                          return x.dtype == y.dtype && x.offset == y.offset &&
                                 elementCount(x.shape) == elementCount(y.shape);
                      });
}

bool pointerAccepts(const Type& type, const ElementType& given)
{
    if (!type.element || haveSameLayout(*type.element, given) || (type.eitherSign && given.size() == 1))
        return true;
    // NumPy has no bfloat16 or float8, so their bits are often kept as unsigned integers.
    if (isStorageFloat(type.element->dtype) && isUnsigned(given.dtype) && given.size() == type.element->size())
        return true;
    // A float4* or a pointer to three floats also takes plain float32, and a float2* complex64.
    const std::optional<DType> wanted = uniformDType(*type.element);
    const std::optional<DType> offered = uniformDType(given);
    return type.element->dtype == DType::Record && wanted && offered && *wanted == partType(*offered);
}

/// Whether a bare number, or an integer of the same width, keeps its value.
bool convertsFaithfully(const BoundArgument& argument, DType dtype)
{
    const DType given = argument.scalar.element.dtype;
    if (given == dtype)
        return true;
    if (!argument.bare && !(isInteger(given) && isInteger(dtype) && sizeOf(given) == sizeOf(dtype)))
        return false;
    if (isFloat(dtype) || isComplex(dtype))
        return !isComplex(given) || isComplex(dtype);
    return data::elementAsComplex(data::convertScalar(argument.scalar, dtype), 0) ==
           data::elementAsComplex(argument.scalar, 0);
}

/// Fills a struct from a tuple with a number for each of its scalars. False if they do not match.
bool packTuple(const BoundArgument& tuple, const ElementType& record, Bytes& bytes)
{
    bytes.assign(static_cast<std::size_t>(record.size()), std::byte{});
    auto item = tuple.items.begin();
    for (const RecordField& field : record.fields) {
        for (std::int64_t index = 0; index < elementCount(field.shape); ++index, ++item) {
            if (item == tuple.items.end() || item->kind != ArgumentForm::Scalar ||
                !convertsFaithfully(*item, field.dtype))
                return false;
            const Bytes value = data::convertScalar(item->scalar, field.dtype).data;
            std::copy(value.begin(), value.end(), bytes.begin() + field.offset + index * sizeOf(field.dtype));
        }
    }
    return item == tuple.items.end();
}

std::string describeArgument(const BoundArgument& argument)
{
    if (argument.kind == ArgumentForm::Array)
        return fmt::format("an array of {}", data::formatElementType(argument.buffer.element));
    if (argument.kind == ArgumentForm::Tuple)
        return fmt::format("a tuple of {}", argument.items.size());
    return argument.bare ? data::elementText(argument.scalar, 0)
                         : fmt::format("a scalar of {}", dtypeName(argument.scalar.element.dtype));
}

bool passValue(const BoundArgument& argument, const std::optional<ElementType>& element, Passing& passing)
{
    if (argument.kind == ArgumentForm::Array) {
        passing.abi.element = argument.buffer.element;
        if (argument.buffer.element.dtype != DType::Record || elementCount(argument.buffer.shape) != 1 ||
            (element && !haveSameLayout(*element, argument.buffer.element)))
            return false;
        passing.value = data::materialise(argument.buffer)->data;
        return true;
    }
    if (argument.kind == ArgumentForm::Tuple) {
        passing.abi.element = element.value_or(ElementType());
        return element && element->dtype == DType::Record && packTuple(argument, *element, passing.value);
    }
    passing.abi.element = element.value_or(argument.scalar.element);
    if (passing.abi.element.dtype == DType::Record || !convertsFaithfully(argument, passing.abi.element.dtype))
        return false;
    passing.value = data::convertScalar(argument.scalar, passing.abi.element.dtype).data;
    return true;
}

/// What is wrong with the array for a parameter that is more than a pointer; empty if nothing is.
std::string indirectProblem(const BoundArgument& argument, const KernelParameter& parameter, ParameterAbi& abi)
{
    const Type& type = parameter.type;
    const ArrayLayout& layout = argument.layout;
    if (abi.passBy == PassBy::Array) {
        abi.layout = Layout::Any;
        abi.wide = needsWideIndices(layout);
        return abi.rank == type.rank ? "" : fmt::format("give it an array with {} axes", type.rank);
    }
    if (abi.passBy == PassBy::Rows)
        return abi.rank > 1 && isDense({{layout.shape.begin() + 1, layout.shape.end()},
                                        {layout.strides.begin() + 1, layout.strides.end()}},
                                       Order::C)
                   ? ""
                   : "give it an array with a dense row for each pointer, such as float32[4,1024]:zeros";
    if (!isDense(layout, Order::C))
        return "give it a dense array in row-major order";
    if (abi.passBy == PassBy::Symbol) {
        const std::int64_t room = elementCount(parameter.shape) * type.element.value_or(abi.element).size();
        return elementCount(layout.shape) * abi.element.size() <= room ? ""
                                                                       : fmt::format("give it at most {} bytes", room);
    }
    const int axes = std::max(parameter.rank, 1);
    const DType dtype = abi.element.dtype;
    abi.sampler.channels = abi.rank == axes + 1 ? static_cast<int>(std::min<std::int64_t>(layout.shape.back(), 5))
                           : abi.rank == axes   ? 1
                                                : 0;
    const bool holdsTexels = (isInteger(dtype) && sizeOf(dtype) <= 4) || dtype == DType::F32 || dtype == DType::F16;
    return holdsTexels && elementCount(layout.shape) > 0 &&
                   (abi.sampler.channels == 1 || abi.sampler.channels == 2 || abi.sampler.channels == 4)
               ? ""
               : fmt::format("give it float32, float16 or integers of up to 32 bits, with {} axes, and one more of 2 "
                             "or 4 for channels",
                             axes);
}
} // namespace

Sampler parseSampler(std::string_view text, Sampler sampler)
{
    static constexpr std::array<std::string_view, 4> kEdges{"wrap", "clamp", "mirror", "border"};
    for (const std::string_view word : data::splitAtCommas(text)) {
        if (const auto* edge = std::ranges::find(kEdges, word); edge != kEdges.end())
            sampler.edge = static_cast<Sampler::Edge>(edge - kEdges.begin());
        else if (word == "linear" || word == "point")
            sampler.interpolates = word == "linear";
        else if (word == "normalized" || word == "texels")
            sampler.unitCoordinates = word == "normalized";
        else if (word == "scaled" || word == "raw")
            sampler.unitValues = word == "scaled";
        else
            throw Error(Fault::Usage, codes::kBadArgument,
                        fmt::format("'{}' is not a setting of a texture", data::excerpt(word)),
                        "choose from point or linear; wrap, clamp, mirror or border; texels or normalized for the "
                        "coordinates; and raw or scaled for integers");
    }
    return sampler;
}

std::string formatSampler(const Sampler& sampler)
{
    return fmt::format("{},{},{},{}", sampler.interpolates ? "linear" : "point",
                       std::array{"wrap", "clamp", "mirror", "border"}.at(static_cast<std::size_t>(sampler.edge)),
                       sampler.unitCoordinates ? "normalized" : "texels", sampler.unitValues ? "scaled" : "raw");
}

Passing pass(const BoundArgument& argument, const KernelParameter& parameter)
{
    const Type& type = parameter.type;
    Passing passing{.abi = {.name = parameter.label, .read = parameter.use.mayRead, .written = parameter.use.mayWrite}};
    if (type.pointers > 2) {
        passing.problem = fmt::format("'{}' is {}, and only two levels of pointers can be passed", parameter.label,
                                      parameter.spelling);
        passing.help = "pass one flat array, and index it";
        return passing;
    }
    const std::string wanted = type.element ? data::formatElementType(*type.element) : "";
    const bool isTexture = type.passBy == PassBy::Texture || type.passBy == PassBy::Surface;
    // A number for a texture is its handle, which is enough to compile or to export the kernel.
    if (isTexture && argument.kind == ArgumentForm::Scalar && passValue(argument, ElementType{DType::U64}, passing))
        return passing;
    if (parameter.isArray() || type.passBy == PassBy::Symbol) {
        passing.abi.passBy = type.passBy != PassBy::Value ? type.passBy
                             : type.pointers == 2         ? PassBy::Rows
                                                          : PassBy::Pointer;
        passing.abi.element = argument.buffer.element;
        passing.abi.rank = static_cast<int>(argument.layout.shape.size());
        passing.abi.sampler = parameter.sampler;
        passing.abi.symbol = parameter.symbol;
        if (argument.kind == ArgumentForm::Array && (isTexture || pointerAccepts(type, argument.buffer.element))) {
            passing.help =
                passing.abi.passBy == PassBy::Pointer ? "" : indirectProblem(argument, parameter, passing.abi);
            if (!passing.help.empty())
                passing.problem =
                    fmt::format("'{}' is {}, but was given {} of shape {}", parameter.label, parameter.spelling,
                                describeArgument(argument), formatShape(argument.layout.shape));
            return passing;
        }
        const std::optional<DType> uniform = type.element ? uniformDType(*type.element) : std::nullopt;
        passing.help = wanted.empty() ? "give it an array"
                                      : fmt::format("give it an array of {}", uniform ? dtypeName(*uniform) : wanted);
    } else if (passValue(argument, type.element, passing)) {
        return passing;
    } else if (type.element && type.element->dtype != DType::Record) {
        passing.help = fmt::format("give it a scalar of {}", wanted);
    } else {
        passing.help = type.element ? "give it a tuple with a number for each field, or an array of one " + wanted
                                    : "give it a scalar, or for a struct an array of one record";
    }
    passing.problem =
        fmt::format("'{}' is {}, but was given {}", parameter.label, parameter.spelling, describeArgument(argument));
    return passing;
}
} // namespace ks::cpp
