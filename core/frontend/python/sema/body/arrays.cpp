#include "core/frontend/python/sema/body/arrays.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/body/array_expressions.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/fields.h"
#include "core/frontend/python/sema/body/meanings.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/host/constants.h"

#include <algorithm>
#include <fmt/format.h>
#include <limits>

namespace ks::sema {
namespace {
const ir::Expr& rootOf(const ir::Expr& array)
{
    const bool view = array.op == ir::Op::Cast || ir::groupOf(array.op) == ir::OpGroup::View;
    return view ? rootOf(array.args[0]) : array;
}

/// In the array's index type, looking through the views that leave an extent as it is.
ir::Expr plainExtent(Emitter& out, const ir::Expr& array, int axis)
{
    const ir::Module& module = out.builder.module();
    if (array.op == ir::Op::Subarray)
        return plainExtent(out, array.args[0], axis < array.index ? axis : axis + 1);
    if (array.op == ir::Op::Slice && axis != array.index)
        return plainExtent(out, array.args[0], axis);
    if (array.op == ir::Op::Transpose)
        return plainExtent(out, array.args[0], array.type.rank - 1 - axis);
    if (array.op == ir::Op::Field)
        return ir::integer(module.records[array.args[0].type.record].fields[array.index].shape[axis],
                           array.type.indexType());
    if (array.op == ir::Op::StaticArray && module.arrays[array.index].space != ir::Space::DynamicShared)
        return ir::integer(module.arrays[array.index].shape[axis], array.type.indexType());
    return ir::extent(array, axis);
}

ir::Expr wrappedIndex(Emitter& out, ir::Expr index, ir::Expr extent)
{
    const auto constant = ir::constantInteger(index);
    if (!out.rules().wrapsNegativeIndices || isUnsigned(index.type.dtype) || constant >= 0)
        return index;
    const DType dtype = higherRanked(index.type.dtype, extent.type.dtype);
    if (const auto length = ir::constantInteger(extent); constant && length)
        return ir::integer(*constant + *length, dtype);
    return ir::binary(ir::Op::Wrap, ir::cast(std::move(index), dtype), ir::cast(std::move(extent), dtype));
}

ir::Expr sliced(Emitter& out, ir::Expr array, int axis, const Value& slice)
{
    const auto isAbsent = [](const Value& bound) { return bound.is(Value::Kind::None); };
    if (std::all_of(slice.items.begin(), slice.items.end(), isAbsent))
        return array;
    const auto bound = [&out](const Value& given) { return ir::cast(out.lowerInteger(given), DType::I64); };
    const ir::Expr step = isAbsent(slice.items[2]) ? ir::integer(1) : out.share(bound(slice.items[2]));
    const auto constantStep = ir::constantInteger(step);
    if (constantStep == 0)
        out.refuseAt(slice.items[2].span, codes::kTypeError, "a slice's step cannot be 0",
                     "use a positive or a negative step");
    const auto beyond = [&](bool end) {
        ir::Expr forwards =
            ir::integer(end ? std::numeric_limits<std::int64_t>::max() : std::numeric_limits<std::int64_t>::min());
        ir::Expr backwards = ir::integer(~forwards.value.integer);
        if (constantStep)
            return *constantStep > 0 ? forwards : backwards;
        return ir::select(ir::binary(ir::Op::Greater, step, ir::integer(0)), std::move(forwards), std::move(backwards));
    };
    ir::Type type = array.type;
    const bool outermost =
        (type.layout == Layout::C && axis == 0) || (type.layout == Layout::F && axis == type.rank - 1);
    if (constantStep != 1 || !outermost)
        type.layout = Layout::Any;
    return ir::node(ir::Op::Slice, std::move(type),
                    ir::operands(std::move(array), isAbsent(slice.items[0]) ? beyond(false) : bound(slice.items[0]),
                                 isAbsent(slice.items[1]) ? beyond(true) : bound(slice.items[1]), step),
                    axis);
}

/// One item for each axis that the index mentions.
std::vector<Value> indexItems(Emitter& out, const Value& index, int rank)
{
    std::vector<Value> items = out.tupleItems(index).value_or(std::vector<Value>{});
    if (items.empty() && !index.is(Value::Kind::Tuple))
        items.push_back(index);
    const auto ellipsis =
        std::find_if(items.begin(), items.end(), [](const Value& item) { return item.isObject("ellipsis"); });
    if (ellipsis != items.end()) {
        const int spare = std::max(0, rank + 1 - static_cast<int>(items.size()));
        items.insert(items.erase(ellipsis), spare, Value::object("slice", std::vector(3, Value::none())));
    }
    if (static_cast<int>(items.size()) > rank)
        out.refuse(codes::kTypeError,
                   fmt::format("{} indices are given, but the array has {} dimension{}", items.size(), rank,
                               rank == 1 ? "" : "s"),
                   fmt::format("use fewer indices, or give the argument a shape with {} extents", items.size()));
    return items;
}

Value tupleSubscript(Emitter& out, Value base, const Value& index)
{
    const Value& certain = index.known ? *index.known : index;
    if (certain.isConstant()) {
        const Value whole = Value::tuple(*out.tupleItems(base));
        Value item = host::subscript(whole, certain);
        if (item.is(Value::Kind::Unknown))
            out.refuse(codes::kTypeError,
                       fmt::format("this index does not fit a tuple of {} item{}", whole.items.size(),
                                   whole.items.size() == 1 ? "" : "s"),
                       "check the index; for an array's shape, check how many dimensions the argument has");
        return item;
    }
    if (!base.items.empty() &&
        std::ranges::all_of(base.items, [](const Value& item) { return item.is(Value::Kind::Function); })) {
        const ir::Expr count = ir::integer(static_cast<std::int64_t>(base.items.size()));
        return Value::object(kChosenFunction,
                             {std::move(base), Value::runtime(wrappedIndex(out, out.lowerInteger(index), count))});
    }
    const auto type = out.typeOf(base);
    std::optional<ir::Type> common = type ? std::optional(type->items[0]) : std::nullopt;
    for (std::size_t i = 1; common && i < type->items.size(); ++i)
        common = unify(*common, type->items[i]);
    if (!common)
        out.refuse(codes::kTypeError, "this tuple's items have no common type, so its index must be a constant",
                   "use a constant index, or loop over the tuple");
    const std::size_t count = type->items.size();
    ir::Expr whole = out.lowerAs(std::move(base), ir::Type::tuple(std::vector(count, *common)));
    ir::Expr position =
        wrappedIndex(out, out.lowerInteger(index), ir::integer(static_cast<std::int64_t>(count), DType::I32));
    return Value::runtime(ir::node(ir::Op::TupleAt, *common, ir::operands(std::move(whole), std::move(position))));
}

void copyRecord(Emitter& out, ir::Expr target, const Value& value)
{
    if (!value.isRuntimeArray() || value.expr->type.record != target.type.record || value.expr->type.rank != 0)
        out.refuseValue(value, "a record of the same type", "assign its fields one by one");
    target = named(out, std::move(target));
    const ir::Expr source = named(out, *value.expr);
    for (const RecordField& field : out.builder.elementOf(target.type).fields) {
        const Place to = locateField(out, target, field.name);
        const Place from = locateField(out, source, field.name);
        forEachElement(out, to.array, [&](const std::vector<ir::Expr>& at) {
            out.emit(ir::store(to.array, at, ir::load(from.array, at)));
        });
    }
}

/// Whether storing to an element of `target` could change another element of `source`.
bool mayOverlap(Emitter& out, const ir::Expr& target, const ir::Expr& source)
{
    if (target.op == ir::Op::Subarray && source.op == ir::Op::Subarray && target.index == source.index)
        return mayOverlap(out, target.args[0], source.args[0]);
    const ir::Expr& a = rootOf(target);
    const ir::Expr& b = rootOf(source);
    if (a.op == b.op && a.index == b.index)
        return &a != &target || &b != &source;
    const auto isOwn = [&out](const ir::Expr& root) {
        if (root.op == ir::Op::StaticArray)
            return declarationOf(out, root)->space != ir::Space::DynamicShared;
        const bool outermost = out.instance.caller.line == 0;
        return root.op == ir::Op::Variable && outermost && root.index < out.function.parameterCount &&
               !out.reassignedParameters.contains(root.index);
    };
    const auto isOlder = [&out](const ir::Expr& root) {
        return root.op == ir::Op::StaticArray ||
               (root.op == ir::Op::Variable && root.index < out.function.parameterCount &&
                !out.reassignedParameters.contains(root.index));
    };
    const auto isFresh = [&out](const ir::Expr& root) {
        return root.op == ir::Op::Variable && out.ownsAllocation.contains(root.index);
    };
    const bool apart =
        (isOwn(a) && isOwn(b)) || (isFresh(a) && (isFresh(b) || isOlder(b))) || (isFresh(b) && isOlder(a));
    return !apart;
}

void assignView(Emitter& out, ir::Expr target, Value value)
{
    const auto same = [](std::vector<Value> items) { return std::move(items[0]); };
    if (auto items = target.type.rank > 0 && meaningOf(value).empty() ? out.tupleItems(value) : std::nullopt) {
        for (Value& item : *items)
            out.pin(item);
        target = named(out, std::move(target));
        out.emitFailure(out.truth(comparison(out, "!=", extentOf(out, target, 0), Value::ofInteger(items->size()))),
                        "ValueError: the slice and the tuple differ in length");
        for (std::size_t i = 0; i < items->size(); ++i)
            write(out, placeAt(target, ir::operands(ir::integer(static_cast<std::int64_t>(i)))),
                  std::move((*items)[i]));
        return;
    }
    mapInto(out, std::move(target), {std::move(value)}, same);
}

Value copyOfArray(Emitter& out, const ir::Expr& source)
{
    std::vector<ir::Expr> extents;
    extents.reserve(source.type.rank);
    for (int axis = 0; axis < source.type.rank; ++axis)
        extents.push_back(plainExtent(out, source, axis));
    const ir::Expr copy = allocate(out, out.builder.elementOf(source.type), std::move(extents));
    forEachElement(out, copy,
                   [&](const std::vector<ir::Expr>& at) { write(out, placeAt(copy, at), read(placeAt(source, at))); });
    return Value::runtime(copy);
}

std::vector<Value> extentsOf(Emitter& out, const ir::Expr& array)
{
    std::vector<Value> extents(array.type.rank);
    for (int axis = 0; axis < array.type.rank; ++axis)
        extents[axis] = extentOf(out, array, axis);
    return extents;
}

void checkBroadcast(Emitter& out, const std::vector<Value>& extents, const Value& operand)
{
    const auto rank = static_cast<int>(extents.size());
    const int skipped = rank - operand.expr->type.rank;
    if (skipped < 0)
        out.refuseValue(operand, fmt::format("an array of at most {} dimensions", rank), "index it further");
    for (int axis = skipped; axis < rank; ++axis) {
        const Value extent = extentOf(out, *operand.expr, axis - skipped);
        out.emitFailure(logical(ir::Op::And, out.truth(comparison(out, "!=", extent, extents[axis])),
                                out.truth(comparison(out, "!=", extent, Value::ofInteger(1)))),
                        "ValueError: the arrays' shapes differ");
    }
}

Value broadcastElement(Emitter& out, const Value& operand, const std::vector<ir::Expr>& at)
{
    if (!operand.isRuntimeArray())
        return operand;
    std::vector<ir::Expr> indices(at.end() - operand.expr->type.rank, at.end());
    for (int axis = 0; axis < operand.expr->type.rank; ++axis) {
        ir::Expr repeated = out.truth(comparison(out, "==", extentOf(out, *operand.expr, axis), Value::ofInteger(1)));
        if (ir::constantInteger(repeated) != 0)
            indices[axis] = ir::select(std::move(repeated), ir::integer(0), std::move(indices[axis]));
    }
    return read(placeAt(*operand.expr, std::move(indices)));
}
} // namespace

Place placeAt(ir::Expr array, std::vector<ir::Expr> indices)
{
    if (static_cast<int>(indices.size()) == array.type.rank && array.type.dtype != DType::Record)
        return {std::move(array), std::move(indices), true};
    for (ir::Expr& index : indices)
        array = ir::subarray(std::move(array), 0, std::move(index));
    return {std::move(array)};
}

Place locate(Emitter& out, ir::Expr array, const Value& index)
{
    if (index.is(Value::Kind::Text))
        return locateField(out, std::move(array), index.text);
    if (array.type.dtype == DType::Record && array.type.rank == 0 && index.integer()) {
        const ElementType element = out.builder.elementOf(array.type);
        const std::int64_t position = *index.integer() + (*index.integer() < 0 ? std::ssize(element.fields) : 0);
        if (position >= 0 && position < std::ssize(element.fields))
            return locateField(out, std::move(array), element.fields[position].name);
    }
    std::vector<Value> items = indexItems(out, index, array.type.rank);
    if (!array.args.empty())
        array = out.share(std::move(array));
    std::vector<ir::Expr> indices;
    bool slices = false;
    for (int axis = 0; axis < std::ssize(items); ++axis) {
        slices = slices || items[axis].isObject("slice");
        if (items[axis].isRuntimeArray() || items[axis].is(Value::Kind::None))
            out.refuseAt(items[axis].span, codes::kUnsupported,
                         "indexing with an array or with None is not supported in a kernel",
                         "index with integers and slices");
        indices.push_back(items[axis].isObject("slice") ? ir::Expr{}
                                                        : wrappedIndex(out, out.lowerInteger(std::move(items[axis])),
                                                                       plainExtent(out, array, axis)));
    }
    if (!slices)
        return placeAt(std::move(array), std::move(indices));
    int axis = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (indices[i].type.isVoid())
            array = sliced(out, std::move(array), axis++, items[i]);
        else
            array = ir::subarray(std::move(array), axis, std::move(indices[i]));
    }
    return {std::move(array)};
}

Place locateElement(Emitter& out, const Value& array, const Value& index)
{
    Place place = locate(out, out.lowerArray(array), index);
    if (!place.isElement)
        out.refuseAt(index.span, codes::kTypeError,
                     fmt::format("this index does not pick one number of {}", describe(array)),
                     "give a tuple with one index for each dimension");
    return place;
}

ir::Expr laneOf(Emitter& out, ir::Expr array, DType dtype, int lane)
{
    array = named(out, std::move(array));
    const int lanes = out.builder.elementOf(array.type).size() / sizeOf(dtype);
    ir::Type type = array.type;
    type.wide = type.wide || (lanes > 2 && declarationOf(out, array) == nullptr);
    type.dtype = dtype;
    type.record = -1;
    type.layout = Layout::Any;
    ++type.rank;
    std::vector<ir::Expr> operands = ir::operands(array, ir::integer(0));
    for (int axis = 0; axis < array.type.rank; ++axis)
        operands.push_back(ir::extent(array, axis));
    operands.push_back(ir::integer(lanes));
    for (int axis = 0; axis < array.type.rank; ++axis)
        operands.push_back(
            ir::binary(ir::Op::Multiply, ir::cast(ir::stride(array, axis), DType::I64), ir::integer(lanes)));
    operands.push_back(ir::integer(1));
    return ir::subarray(ir::node(ir::Op::Reinterpret, std::move(type), std::move(operands)), array.type.rank,
                        ir::integer(lane));
}

Value read(Place place)
{
    return Value::runtime(place.isElement ? ir::load(std::move(place.array), std::move(place.indices))
                                          : std::move(place.array));
}

const ir::StaticArray* declarationOf(Emitter& out, const ir::Expr& array)
{
    const ir::Expr& root = rootOf(array);
    return root.op == ir::Op::StaticArray ? &out.builder.module().arrays[root.index] : nullptr;
}

void requireWritable(Emitter& out, const ir::Expr& array)
{
    if (const ir::StaticArray* declared = declarationOf(out, array);
        declared != nullptr && declared->space == ir::Space::Constant)
        out.refuse(codes::kTypeError, "an array made by the module is read-only in a kernel",
                   "pass it as an argument, or copy it into a local array");
}

void write(Emitter& out, Place place, Value value)
{
    requireWritable(out, place.array);
    if (writeMeant(out, place, value))
        return;
    if (place.isElement) {
        out.settleLiteral(value, place.array.type.dtype);
        ir::Expr stored = out.lowerImplicitly(std::move(value), place.array.type.dtype);
        out.emit(ir::store(std::move(place.array), std::move(place.indices), std::move(stored)));
    } else if (place.array.type.dtype == DType::Record && place.array.type.rank == 0) {
        copyRecord(out, std::move(place.array), value);
    } else {
        assignView(out, std::move(place.array), std::move(value));
    }
}

Value subscript(Emitter& out, Value base, const Value& index)
{
    if (base.is(Value::Kind::Tuple) || (base.is(Value::Kind::Runtime) && base.expr->type.isTuple()))
        return tupleSubscript(out, std::move(base), index);
    const bool folds =
        base.isConstant() && index.isConstant() && (out.rules().pythonFoldsConstants || !base.is(Value::Kind::Array));
    if (Value item = folds ? host::subscript(base, index) : Value{}; !item.is(Value::Kind::Unknown))
        return item;
    if (base.is(Value::Kind::Dict))
        out.refuse(codes::kUnsupported, "a dict can be used in a kernel only with a constant key that it has",
                   "use a tuple or an array");
    if (base.is(Value::Kind::Namespace) && index.is(Value::Kind::Text))
        return attribute(out, std::move(base), index.text); // An enum's member, by its name.
    if (isFieldPath(base))
        return followPath(out, base, index);
    ir::Expr array = out.lowerArray(std::move(base));
    return index.is(Value::Kind::Text) ? fieldOf(out, std::move(array), index.text)
                                       : readMeant(out, locate(out, std::move(array), index));
}

Value extentOf(Emitter& out, const ir::Expr& array, int axis)
{
    ir::Expr extent = ir::cast(plainExtent(out, array, axis), DType::I64);
    return extent.op == ir::Op::Constant ? Value::of(numberOf(extent)) : Value::runtime(std::move(extent));
}

Value sizeOfArray(Emitter& out, const ir::Expr& array)
{
    Value size = array.type.rank == 0 ? Value::of(numberOf(ir::integer(1))) : extentOf(out, array, 0);
    for (int axis = 1; axis < array.type.rank; ++axis)
        size = binaryOperator(out, "*", std::move(size), extentOf(out, array, axis));
    return size;
}

ir::Expr named(Emitter& out, ir::Expr array)
{
    return array.args.empty() ? std::move(array) : out.temporary(std::move(array), "view");
}

ir::Expr allocate(Emitter& out, const ElementType& element, std::vector<ir::Expr> extents)
{
    ir::Type type = out.builder.arrayType(element, static_cast<int>(extents.size()));
    type.counted = true;
    ir::Expr array = *out.effect(ir::node(ir::Op::Allocate, std::move(type), std::move(extents))).expr;
    out.ownsAllocation.insert(array.index);
    return array;
}

void forEachBroadcast(Emitter& out, const std::vector<Value>& extents, const std::vector<Value>& operands,
                      const std::function<void(std::vector<Value>, const std::vector<ir::Expr>&)>& visit)
{
    for (const Value& operand : operands) {
        if (operand.isRuntimeArray())
            checkBroadcast(out, extents, operand);
    }
    std::vector<ir::Expr> at(extents.size());
    for (ir::Expr& index : at)
        index = out.variable(out.newTemporary(ir::Type::scalar(DType::I64), "k"));
    ir::Block nest = out.capture([&] {
        std::vector<Value> elements;
        elements.reserve(operands.size() + 1);
        for (const Value& operand : operands)
            elements.push_back(broadcastElement(out, operand, at));
        visit(std::move(elements), at);
    });
    for (std::size_t axis = extents.size(); axis-- > 0;) {
        ir::Stmt loop =
            ir::forRange(at[axis].index, ir::integer(0), out.lower(extents[axis]), ir::integer(1), std::move(nest));
        nest = out.capture([&] { out.emit(std::move(loop)); });
    }
    std::move(nest.begin(), nest.end(), std::back_inserter(out.block()));
}

void forEachElement(Emitter& out, const ir::Expr& array, const std::function<void(const std::vector<ir::Expr>&)>& visit)
{
    forEachBroadcast(out, extentsOf(out, array), {},
                     [&visit](const std::vector<Value>&, const std::vector<ir::Expr>& at) { visit(at); });
}

void mapInto(Emitter& out, ir::Expr target, std::vector<Value> operands,
             std::function<Value(std::vector<Value>)> compute, bool updates)
{
    compute = expandExpressions(out, operands, std::move(compute));
    requireWritable(out, target);
    for (Value& operand : operands) {
        if (operand.isRuntimeArray() || operand.is(Value::Kind::Array)) {
            const SourceSpan span = operand.span;
            ir::Expr source = out.lower(std::move(operand));
            const bool overlaps = source.type.rank > 0 && mayOverlap(out, target, source);
            source = named(out, std::move(source));
            operand = overlaps ? copyOfArray(out, source) : Value::runtime(std::move(source));
            operand.span = span;
        } else {
            out.share(operand);
        }
    }
    target = named(out, std::move(target));
    forEachBroadcast(out, extentsOf(out, target), operands,
                     [&](std::vector<Value> elements, const std::vector<ir::Expr>& at) {
                         if (updates)
                             elements.push_back(read(placeAt(target, at)));
                         write(out, placeAt(target, at), compute(std::move(elements)));
                     });
}
} // namespace ks::sema
