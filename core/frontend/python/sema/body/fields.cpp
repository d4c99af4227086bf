#include "core/frontend/python/sema/body/fields.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/meanings.h"
#include "core/ir/build.h"
#include "core/ir/print.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
constexpr const char* kFieldPath = "field of records";

/// Whether the field of every record can be reached with strides that count the field's own elements.
bool hasStridedView(const ElementType& record, const RecordField& field)
{
    const int size = sizeOf(field.dtype);
    return field.shape.empty() && field.meaning.empty() && field.offset % size == 0 && record.size() % size == 0;
}

bool isNested(const ElementType& record, const std::string& name)
{
    return std::ranges::any_of(record.fields,
                               [&name](const RecordField& field) { return field.name.starts_with(name + "."); });
}

std::pair<ir::Expr, std::string> stepAlong(Emitter& out, const Value& path, const Value& index)
{
    if (index.is(Value::Kind::Text))
        return {*path.items[0].expr, path.items[1].text + "." + index.text};
    return {locate(out, *path.items[0].expr, index).array, path.items[1].text};
}
} // namespace

bool hasField(Emitter& out, const ir::Type& records, const std::string& name)
{
    const ElementType record = out.builder.elementOf(records);
    return std::ranges::count(record.fields, name, &RecordField::name) > 0 || isNested(record, name);
}

bool isFieldPath(const Value& value)
{
    return value.isObject(kFieldPath);
}

Place locateField(Emitter& out, ir::Expr record, const std::string& name)
{
    const ElementType element = out.builder.elementOf(record.type);
    const std::vector<RecordField>& fields = element.fields;
    const auto found = std::ranges::find(fields, name, &RecordField::name);
    if (found == fields.end()) {
        std::string names;
        for (const RecordField& field : fields)
            names += (names.empty() ? "" : ", ") + field.name;
        out.refuse(codes::kTypeError,
                   isNested(element, name) ? fmt::format("the nested record '{}' cannot be assigned as a whole", name)
                                           : fmt::format("{} has no field '{}'", ir::typeName(record.type), name),
                   names.empty() ? "load the argument from a file with a structured dtype" : "its fields are " + names);
    }
    if (record.type.rank != 0 && !hasStridedView(element, *found))
        out.refuse(codes::kUnsupported, "this field of a whole array cannot be assigned at once",
                   fmt::format("index first: a[i]['{}']", name));
    if (record.type.rank != 0)
        return {laneOf(out, std::move(record), found->dtype, found->offset / sizeOf(found->dtype))};
    ir::Type type = record.type;
    type.dtype = found->dtype;
    type.rank = static_cast<int>(found->shape.size());
    type.record = -1;
    type.layout = Layout::C;
    Place place = placeAt(ir::node(ir::Op::Field, std::move(type), ir::operands(std::move(record)),
                                   static_cast<int>(found - fields.begin())),
                          {});
    place.meaning = found->meaning;
    return place;
}

Value fieldOf(Emitter& out, ir::Expr records, const std::string& name)
{
    const ElementType element = out.builder.elementOf(records.type);
    const auto found = std::ranges::find(element.fields, name, &RecordField::name);
    if (found == element.fields.end() ? isNested(element, name)
                                      : records.type.rank > 0 && !hasStridedView(element, *found))
        return Value::object(kFieldPath, {Value::runtime(std::move(records)), Value::ofText(name)});
    return readMeant(out, locateField(out, std::move(records), name));
}

Value followPath(Emitter& out, const Value& path, const Value& index)
{
    if (index.is(Value::Kind::Text) && (index.text == "shape" || index.text == "size") &&
        path.items[0].expr->type.rank > 0)
        return attribute(out, path.items[0], index.text);
    auto [records, name] = stepAlong(out, path, index);
    return fieldOf(out, std::move(records), name);
}

Place locateOnPath(Emitter& out, const Value& path, const Value& index)
{
    auto [records, name] = stepAlong(out, path, index);
    return locateField(out, std::move(records), name);
}
} // namespace ks::sema
