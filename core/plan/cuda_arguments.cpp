#include "core/plan/cuda_arguments.h"

#include "core/data/arguments.h"
#include "core/data/elements.h"

#include <algorithm>
#include <fmt/core.h>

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
} // namespace

Passing pass(const BoundArgument& argument, const KernelParameter& parameter)
{
    const Type& type = parameter.type;
    Passing passing{.abi = {.name = parameter.label, .read = parameter.use.mayRead, .written = parameter.use.mayWrite}};
    if (type.pointers > 1) {
        passing.problem =
            fmt::format("'{}' is {}, and arrays of pointers cannot be passed", parameter.label, parameter.spelling);
        passing.help = "pass one flat array, and index it";
        return passing;
    }
    const std::string wanted = type.element ? data::formatElementType(*type.element) : "";
    if (type.pointers == 1) {
        passing.abi.passBy = PassBy::Pointer;
        passing.abi.element = argument.buffer.element;
        passing.abi.rank = static_cast<int>(argument.layout.shape.size());
        if (argument.kind == ArgumentForm::Array && pointerAccepts(type, argument.buffer.element))
            return passing;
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
