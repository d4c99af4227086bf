#include "core/store/setup_json.h"

#include "core/base/diagnostic.h"
#include "core/data/elements.h"
#include "core/data/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::store {
namespace {
[[noreturn]] void rejectStored(const StoredArgument& argument, std::string_view cause)
{
    throw JsonMismatch(fmt::format("argument '{}': {}", data::excerpt(argument.name), cause));
}

std::optional<ElementType> storedElement(const StoredArgument& stored)
{
    if (stored.dtype.empty())
        return std::nullopt;
    try {
        if (stored.dtype != dtypeName(DType::Record))
            return data::parseElementType(stored.dtype);
        ElementType record{DType::Record, stored.fields, stored.recordSize};
        if (const std::string problem = data::recordProblem(record); !problem.empty())
            rejectStored(stored, problem);
        return record;
    } catch (const Error& error) {
        rejectStored(stored, error.diagnostic().message);
    }
}
} // namespace

std::vector<StoredArgument> toStored(const std::vector<Argument>& arguments)
{
    std::vector<StoredArgument> list;
    for (const Argument& argument : arguments) {
        StoredArgument stored{.name = argument.name,
                              .shape = argument.shape,
                              .order = argument.order,
                              .seed = argument.seed,
                              .file = argument.path,
                              .key = argument.key,
                              .view = argument.view,
                              .hint = argument.intent,
                              .shares = argument.shares,
                              .numpy = argument.expression,
                              .fill = argument.fill,
                              .namedShape = argument.namedShape,
                              .sampler = argument.sampler};
        if (argument.element) {
            stored.dtype = dtypeName(argument.element->dtype);
            stored.fields = argument.element->fields;
            stored.recordSize = argument.element->recordSize;
        }
        if (!argument.isArray)
            stored.value = argument.value;
        const Contents implied =
            argument.path.empty() && argument.expression.empty() ? Contents::Zeros : Contents::File;
        if (argument.contents != implied || (argument.isArray && implied == Contents::Zeros))
            stored.contents = argument.contents;
        list.push_back(std::move(stored));
    }
    return list;
}

std::vector<Argument> fromStored(const std::vector<StoredArgument>& stored)
{
    std::vector<Argument> arguments;
    for (const StoredArgument& item : stored) {
        if (std::any_of(item.shape.begin(), item.shape.end(), [](std::int64_t extent) { return extent < 0; }))
            rejectStored(item, "an extent is negative");
        arguments.push_back({.name = item.name,
                             .isArray = !item.value,
                             .element = storedElement(item),
                             .value = item.value.value_or(""),
                             .shape = item.shape,
                             .order = item.order,
                             .contents = item.contents.value_or(
                                 item.file.empty() && item.numpy.empty() ? Contents::Zeros : Contents::File),
                             .seed = item.seed,
                             .path = item.file,
                             .key = item.key,
                             .view = item.view,
                             .intent = item.hint,
                             .shares = item.shares,
                             .expression = item.numpy,
                             .fill = item.fill,
                             .namedShape = item.namedShape,
                             .sampler = item.sampler});
    }
    return arguments;
}
} // namespace ks::store
