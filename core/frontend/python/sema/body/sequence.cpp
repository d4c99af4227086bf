#include "core/frontend/python/sema/body/sequence.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/body/arrays.h"
#include "core/frontend/python/sema/body/operators.h"

#include <fmt/format.h>

namespace ks::sema {
namespace {
using Keep = std::function<void(Value&)>;

Sequence rangeSequence(Emitter& out, const Value& range)
{
    const auto bound = [&](int i) { return out.temporary(ir::cast(out.lowerInteger(range.items[i]), DType::I64)); };
    const ir::Expr start = bound(0);
    const ir::Expr stop = bound(1);
    const ir::Expr step = bound(2);
    ir::Expr rounds =
        ir::unary(ir::Op::Negate, ir::binary(ir::Op::FloorDivide, ir::binary(ir::Op::Subtract, start, stop), step));
    return {out.temporary(ir::binary(ir::Op::Maximum, std::move(rounds), ir::integer(0)), "count"),
            [start, step](const ir::Expr& at) {
                return Value::runtime(ir::binary(ir::Op::Add, start, ir::binary(ir::Op::Multiply, at, step)));
            }};
}

Sequence zipSequence(Emitter& out, const Value& zip, const Keep& keep)
{
    std::vector<Sequence> parts;
    ir::Expr length = ir::integer(0);
    for (const Value& item : zip.items) {
        parts.push_back(sequenceOf(out, item, keep));
        length =
            parts.size() == 1 ? parts[0].length : ir::binary(ir::Op::Minimum, std::move(length), parts.back().length);
    }
    return {std::move(length), [parts](const ir::Expr& at) {
                Value row = Value::tuple({});
                for (const Sequence& part : parts)
                    row.items.add(part.item(at));
                return row;
            }};
}

/// The indices of the element at a row-major position.
std::vector<ir::Expr> unravel(ir::Expr position, const std::vector<ir::Expr>& extents)
{
    std::vector<ir::Expr> indices(extents.size());
    for (std::size_t axis = extents.size(); axis-- > 0;) {
        indices[axis] = axis == 0 ? position : ir::binary(ir::Op::Remainder, position, extents[axis]);
        position = ir::binary(ir::Op::Divide, std::move(position), extents[axis]);
    }
    return indices;
}

Sequence flatSequence(Emitter& out, Value flat, const Keep& keep)
{
    keep(flat);
    const ir::Expr array = named(out, *flat.items[0].expr);
    std::vector<ir::Expr> extents;
    extents.reserve(array.type.rank);
    for (int axis = 0; axis < array.type.rank; ++axis)
        extents.push_back(out.lower(extentOf(out, array, axis)));
    return {out.lower(sizeOfArray(out, array)),
            [array, extents](const ir::Expr& at) { return read(placeAt(array, unravel(at, extents))); }};
}

Sequence objectSequence(Emitter& out, Value object, const Keep& keep)
{
    if (object.text == "range")
        return rangeSequence(out, object);
    if (object.text == "zip")
        return zipSequence(out, object, keep);
    if (object.text == "flat")
        return flatSequence(out, std::move(object), keep);
    if (object.text != "enumerate" && object.text != "reversed")
        out.refuseValue(object, "a range, an array or a tuple");
    const Sequence inner = sequenceOf(out, object.items[0], keep);
    if (object.text == "reversed") {
        const ir::Expr last = ir::binary(ir::Op::Subtract, inner.length, ir::integer(1));
        return {inner.length,
                [inner, last](const ir::Expr& at) { return inner.item(ir::binary(ir::Op::Subtract, last, at)); }};
    }
    keep(object.items.edit()[1]);
    const ir::Expr first = ir::cast(out.lowerInteger(object.items[1]), DType::I64);
    return {inner.length, [inner, first](const ir::Expr& at) {
                return Value::tuple(
                    {Value::runtime(ir::constantInteger(first) == 0 ? at : ir::binary(ir::Op::Add, at, first)),
                     inner.item(at)});
            }};
}
} // namespace

Sequence sequenceOf(Emitter& out, Value iterable, const Keep& keep)
{
    if (iterable.is(Value::Kind::Object))
        return objectSequence(out, std::move(iterable), keep);
    const auto type = out.typeOf(iterable);
    if (!type || type->isScalar() || (type->isArray() && type->rank == 0))
        out.refuseValue(iterable, "a range, an array or a tuple", "to count up to a number, write range(n)");
    if (type->isArray()) {
        iterable = Value::runtime(named(out, out.lower(std::move(iterable))));
        keep(iterable);
        const ir::Expr array = *iterable.expr;
        return {out.lower(extentOf(out, array, 0)), [array](const ir::Expr& at) { return read(placeAt(array, {at})); }};
    }
    ir::Type common = type->items[0];
    for (const ir::Type& item : type->items) {
        auto wider = unify(common, item);
        if (!wider)
            out.refuseValue(iterable, "a tuple whose items have one type",
                            "loop over the tuple itself, without enumerate or zip");
        common = std::move(*wider);
    }
    const FieldNames fieldNames = iterable.items.empty() ? nullptr : iterable.items[0].fieldNames;
    const ir::Expr items = out.temporary(
        out.lowerAs(std::move(iterable), ir::Type::tuple(std::vector(type->items.size(), common))), "items");
    return {ir::integer(std::ssize(type->items)), [items, common, fieldNames](const ir::Expr& at) {
                Value item = Value::runtime(ir::node(ir::Op::TupleAt, common, ir::operands(items, at)));
                item.fieldNames = fieldNames;
                return item;
            }};
}

std::vector<Value> unpack(Emitter& out, Value value, std::size_t count)
{
    if (auto items = out.tupleItems(value)) {
        if (items->size() != count)
            out.refuseAt(value.span, codes::kTypeError,
                         fmt::format("{} values cannot be unpacked into {} names", items->size(), count),
                         "match the numbers; for an array's shape, check how many dimensions the argument has");
        for (Value& item : *items)
            item.span = item.span.line != 0 ? item.span : value.span;
        return std::move(*items);
    }
    const auto type = out.typeOf(value);
    if (!type || !type->isArray() || type->rank == 0)
        out.refuseValue(value, fmt::format("a tuple of {} items", count));
    const ir::Expr array = named(out, out.lower(std::move(value)));
    out.emitFailure(out.truth(comparison(out, "!=", extentOf(out, array, 0), Value::ofInteger(count))),
                    "ValueError: wrong number of values to unpack");
    std::vector<Value> items;
    for (std::size_t i = 0; i < count; ++i)
        items.push_back(read(placeAt(array, {ir::integer(static_cast<std::int64_t>(i))})));
    return items;
}
} // namespace ks::sema
