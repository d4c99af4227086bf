// Reductions over arrays, reshaping, and allocation inside a kernel.
#include "core/base/codes.h"
#include "core/frontend/python/sema/body/array_expressions.h"
#include "core/frontend/python/sema/body/arrays.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/meanings.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
Value accumulate(Emitter& out, const ir::Expr& array, ir::Expr start,
                 const std::function<Value(Value, const std::vector<ir::Expr>&)>& step)
{
    const DType dtype = start.type.dtype;
    const ir::Expr total = out.temporary(std::move(start), "total");
    forEachElement(out, array, [&](const std::vector<ir::Expr>& at) {
        out.emit(ir::assign(total.index, out.lowerAs(step(Value::runtime(total), at), dtype)));
    });
    return Value::runtime(total);
}

ir::Expr numericArray(Emitter& out, const Value& value)
{
    ir::Expr array = named(out, out.lowerArray(value));
    if (array.type.dtype == DType::Record)
        out.refuseValue(value, "an array of numbers", "loop over the records");
    return array;
}

/// NumPy sums integers in 64 bits and floats in their own type.
Value sumStart(Emitter& out, const Value& array, int start)
{
    const DType dtype = out.lowerArray(array).type.dtype;
    return Value::of(numberOf(ir::integer(start, dtype == DType::Record ? DType::I64
                                                 : !isWhole(dtype)      ? dtype
                                                 : isUnsigned(dtype)    ? DType::U64
                                                                        : DType::I64)));
}

Value meanOf(Emitter& out, std::vector<Value>& given)
{
    const Value array = Value::runtime(numericArray(out, given[0]));
    const DType dtype = isWhole(array.expr->type.dtype) ? DType::F64 : array.expr->type.dtype;
    Value total = foldElements(out, array, "+", Value::of(numberOf(ir::integer(0, dtype))), true);
    return binaryOperator(out, "/", std::move(total), explicitCast(out, sizeOfArray(out, *array.expr), dtype));
}

Value dotProduct(Emitter& out, std::vector<Value>& given)
{
    const ir::Expr a = numericArray(out, given[0]);
    const ir::Expr b = numericArray(out, given[1]);
    if (a.type.rank != 1 || b.type.rank != 1)
        out.refuse(codes::kUnsupported, "dot() takes only 1-D arrays in a kernel", "write the matrix product as loops");
    out.emitFailure(out.truth(comparison(out, "!=", extentOf(out, a, 0), extentOf(out, b, 0))),
                    "ValueError: the arrays' lengths differ");
    return accumulate(out, a, ir::integer(0, promoteTypes(a.type.dtype, b.type.dtype)),
                      [&](Value total, const auto& at) {
                          return binaryOperator(out, "+", std::move(total),
                                                binaryOperator(out, "*", read(placeAt(a, at)), read(placeAt(b, at))));
                      });
}

std::vector<Value> extentsIn(Emitter& out, const Value& shape)
{
    std::vector<Value> extents = out.tupleItems(shape).value_or(std::vector{shape});
    if (extents.size() > 32)
        out.refuseValue(shape, "a shape of at most 32 extents");
    return extents;
}

ir::Expr denseArray(Emitter& out, const Value& value)
{
    ir::Expr array = named(out, out.lowerArray(value));
    if (array.type.layout != Layout::C)
        out.refuseValue(value, "a contiguous row-major array",
                        "compute the indices yourself, or pass a row-major array");
    return array;
}

Value reshaped(Emitter& out, std::vector<Value>& given)
{
    const ir::Expr array = denseArray(out, given[0]);
    std::vector<Value> extents =
        given.size() == 2 ? extentsIn(out, given[1]) : std::vector(given.begin() + 1, given.end());
    Value known = Value::of(numberOf(ir::integer(1)));
    for (Value& extent : extents) {
        out.share(extent);
        if (extent.integer() != -1)
            known = binaryOperator(out, "*", std::move(known), Value::runtime(out.lowerInteger(extent)));
    }
    const Value size = sizeOfArray(out, array);
    const auto isFree = [](const Value& extent) { return extent.integer() == -1; };
    if (std::count_if(extents.begin(), extents.end(), isFree) > 1)
        out.refuse(codes::kBadCall, "only one extent can be -1", "give the others");
    const auto free = std::find_if(extents.begin(), extents.end(), isFree);
    if (free != extents.end())
        *free = binaryOperator(out, "//", size, known);
    out.emitFailure(
        out.truth(free != extents.end() ? binaryOperator(out, "%", size, known) : comparison(out, "!=", size, known)),
        "ValueError: the new shape has another size");
    ir::Type type = array.type;
    type.rank = static_cast<int>(extents.size());
    std::vector<ir::Expr> operands = ir::operands(array, ir::integer(0));
    for (Value& extent : extents)
        operands.push_back(out.lowerInteger(std::move(extent)));
    return Value::runtime(ir::node(ir::Op::Reinterpret, std::move(type), std::move(operands)));
}

Value flattened(Emitter& out, std::vector<Value>& given)
{
    const ir::Expr array = denseArray(out, given[0]);
    ir::Type type = array.type;
    type.rank = 1;
    return Value::runtime(ir::node(ir::Op::Reinterpret, std::move(type),
                                   ir::operands(array, ir::integer(0), out.lower(sizeOfArray(out, array)))));
}

Value viewedAs(Emitter& out, std::vector<Value>& given)
{
    const ElementType element = requireElementType(out, given[1]);
    const int oldSize = out.builder.elementOf(out.lowerArray(given[0]).type).size();
    const ir::Expr array = oldSize == element.size() ? named(out, out.lowerArray(given[0])) : denseArray(out, given[0]);
    if (array.type.rank == 0 && oldSize != element.size())
        out.refuseValue(given[0], "an array with at least one dimension");
    ir::Type type = array.type;
    type.dtype = element.dtype;
    type.record = out.builder.arrayType(element, 0).record;
    type.wide = type.wide || (element.size() < oldSize && declarationOf(out, array) == nullptr);
    std::vector<ir::Expr> operands = ir::operands(array, ir::integer(0));
    for (int axis = 0; axis < type.rank; ++axis)
        operands.push_back(out.lower(extentOf(out, array, axis)));
    if (oldSize != element.size())
        operands.back() =
            ir::binary(ir::Op::Divide, ir::binary(ir::Op::Multiply, operands.back(), ir::integer(oldSize)),
                       ir::integer(element.size()));
    for (int axis = 0; axis < type.rank && type.layout == Layout::Any; ++axis)
        operands.push_back(ir::stride(array, axis));
    return Value::runtime(ir::node(ir::Op::Reinterpret, std::move(type), std::move(operands)));
}

Value bitsAs(Emitter& out, std::vector<Value>& given)
{
    const DType from = out.dtypeOf(given[0]);
    const DType to = requireElementType(out, given[1]).dtype;
    if (sizeOf(from) != sizeOf(to) || isComplex(from) || isComplex(to) || from == DType::Bool || to == DType::Bool)
        out.refuse(codes::kTypeError, fmt::format("a {} cannot be viewed as a {}", dtypeName(from), dtypeName(to)),
                   "view it as a real type of the same size");
    return from == to
               ? given[0]
               : Value::runtime(ir::node(ir::Op::BitCast, ir::Type::scalar(to), ir::operands(out.lower(given[0]))));
}

/// `contents` is None to leave the array unset.
Value newArray(Emitter& out, const Value& shape, const ElementType& element, Value contents)
{
    out.pin(contents);
    std::vector<ir::Expr> extents;
    for (Value& extent : extentsIn(out, shape))
        extents.push_back(out.lowerInteger(std::move(extent)));
    const ir::Expr array = allocate(out, element, std::move(extents));
    if (contents.isRuntimeArray())
        forEachElement(out, array,
                       [&](const auto& at) { write(out, placeAt(array, at), read(placeAt(*contents.expr, at))); });
    else if (!contents.is(Value::Kind::None))
        write(out, {array}, std::move(contents));
    return Value::runtime(array);
}

ElementType elementOr(Emitter& out, const Value& dtype, const ElementType& fallback)
{
    return dtype.is(Value::Kind::None) ? fallback : requireElementType(out, dtype);
}

Value arrayOf(Emitter& out, std::vector<Value>& given)
{
    if (given[0].isRuntimeArray() || given[0].is(Value::Kind::Array)) {
        const Value source = Value::runtime(named(out, out.lower(given[0])));
        given.resize(2, Value::none());
        return newArray(out, attribute(out, source, "shape"),
                        elementOr(out, given[1], out.builder.elementOf(source.expr->type)), source);
    }
    const auto items = out.tupleItems(given[0]);
    if (!items || items->empty())
        out.refuseValue(given[0], "an array or a tuple of numbers");
    DType dtype = DType::Bool;
    for (const Value& item : *items)
        dtype = promoteTypes(dtype, out.dtypeOf(item));
    return newArray(out, Value::ofInteger(items->size()), elementOr(out, given[1], {dtype}), Value::tuple(*items));
}

Value arrayRange(Emitter& out, std::vector<Value>& given)
{
    if (given[1].is(Value::Kind::None))
        given[1] = std::exchange(given[0], Value::ofInteger(0));
    if (given[2].is(Value::Kind::None))
        given[2] = Value::ofInteger(1);
    DType dtype = DType::I64;
    for (Value& bound : std::span(given).first(3)) {
        dtype = isWhole(out.dtypeOf(bound)) ? dtype : DType::F64;
        out.pin(bound);
    }
    const Value steps =
        binaryOperator(out, "/", binaryOperator(out, "-", explicitCast(out, given[1], dtype), given[0]), given[2]);
    ir::Expr count = ir::binary(
        ir::Op::Maximum, ir::cast(realFunction("ceil", {out.lowerAs(steps, DType::F64)}), DType::I64), ir::integer(0));
    Value array = newArray(out, Value::runtime(std::move(count)), elementOr(out, given[3], {dtype}), Value::none());
    forEachElement(out, *array.expr, [&](const auto& at) {
        write(out, placeAt(*array.expr, at),
              binaryOperator(out, "+", given[0], binaryOperator(out, "*", Value::runtime(at[0]), given[2])));
    });
    return array;
}

void addAllocation(IntrinsicTable& table)
{
    for (const auto& entry : {std::pair("empty", Value::none()), std::pair("zeros", Value::ofInteger(0)),
                              std::pair("ones", Value::ofInteger(1))}) {
        table.add("np.", entry.first, "shape, dtype=", [contents = entry.second](Emitter& out, auto& given) {
            return newArray(out, given[0], elementOr(out, given[1], {DType::F64}), contents);
        });
        table.add("np.", entry.first + std::string("_like"),
                  "a, dtype=", [contents = entry.second](Emitter& out, auto& given) {
                      const ir::Expr model = out.lowerArray(given[0]);
                      return newArray(out, attribute(out, given[0], "shape"),
                                      elementOr(out, given[1], out.builder.elementOf(model.type)), contents);
                  });
    }
    table.add("np.", "full", "shape, fill_value, dtype=", [](Emitter& out, auto& given) {
        return newArray(out, given[0], elementOr(out, given[2], {out.dtypeOf(given[1])}), given[1]);
    });
    table.add("np.", "full_like", "a, fill_value, dtype=", [](Emitter& out, auto& given) {
        (void)out.dtypeOf(given[1]);
        return newArray(out, attribute(out, given[0], "shape"),
                        elementOr(out, given[2], out.builder.elementOf(out.lowerArray(given[0]).type)), given[1]);
    });
    table.add("np.", "arange", "start, stop=, step=, dtype=", arrayRange);
    table.add("", "np.array array.astype", "object, dtype=", arrayOf);
    table.add("", "np.copy array.copy", "a", [](Emitter& out, auto& given) {
        (void)out.lowerArray(given[0]);
        return arrayOf(out, given);
    });
}
} // namespace

Value foldElements(Emitter& out, const Value& array, std::string_view op, const Value& start, bool nanWins)
{
    const ir::Expr elements = numericArray(out, array);
    const bool picks = op == "min" || op == "max";
    const bool tests = op == "and" || op == "or";
    ir::Expr first;
    if (picks) {
        out.emitFailure(out.truth(comparison(out, "==", sizeOfArray(out, elements), Value::ofInteger(0))),
                        fmt::format("ValueError: {}() of an empty array", op));
        first = ir::load(elements, std::vector(elements.type.rank, ir::integer(0)));
    } else {
        first = out.lowerAs(start,
                            tests ? DType::Bool
                                  : arithmeticType(out.dialect(), op, out.operandType(start), {elements.type.dtype}));
    }
    return accumulate(out, elements, std::move(first), [&](Value total, const auto& at) {
        Value item = read(placeAt(elements, at));
        if (tests)
            return Value::runtime(logical(op == "and" ? ir::Op::And : ir::Op::Or, out.truth(total), out.truth(item)));
        return picks ? extremum(out, op == "min" ? ir::Op::Minimum : ir::Op::Maximum, std::move(total), std::move(item),
                                nanWins)
                     : binaryOperator(out, op, std::move(total), std::move(item));
    });
}

void addArrays(IntrinsicTable& table)
{
    const auto supported = [](std::string_view name) {
        return [name](Emitter& out, std::vector<Value>& given) {
            if (name == "count_nonzero" && given[0].is(Value::Kind::Array) && given[0].array->elements.empty() &&
                !given[0].array->lost)
                return Value::ofInteger(0);
            if (name == "count_nonzero" && given[0].isScalar())
                return explicitCast(out, Value::runtime(out.truth(given[0])), DType::I64);
            return callSupport(out, "array_" + std::string(name), {Value::runtime(numericArray(out, given[0]))});
        };
    };
    for (const std::string_view name : splitWords("nansum nanprod nanmin nanmax nanmean count_nonzero"))
        table.add("np.", name, "a", supported(name));
    table.add("array.", "sort", "a", supported("sort"));
    table.add("np.", "linalg.norm", "a", supported("norm"));
    table.add("cffi.", "from_buffer", "a",
              [](Emitter& out, auto& given) { return Value::runtime(out.lowerArray(given[0])); });
    for (const bool isDate : {false, true}) {
        table.add("np.", isDate ? "datetime64" : "timedelta64", "count, *unit", [isDate](Emitter& out, auto& given) {
            Value time = timeOf(isDate, given);
            if (time.is(Value::Kind::Unknown))
                out.refuseValue(given[0], "a number and a unit, or a date such as '2024-02-29'");
            return time;
        });
    }
    for (const char* owner : {"array.", "np."}) {
        table.add(owner, "sum", "a", [](Emitter& out, auto& given) {
            return isArrayExpression(given[0]) ? sumOfExpression(out, std::move(given[0]))
                                               : foldElements(out, given[0], "+", sumStart(out, given[0], 0), true);
        });
        table.add(owner, "prod", "a", [](Emitter& out, auto& given) {
            return foldElements(out, given[0], "*", sumStart(out, given[0], 1), true);
        });
        for (const char* op : {"min", "max"})
            table.add(owner, op, "a",
                      [op](Emitter& out, auto& given) { return foldElements(out, given[0], op, Value::none(), true); });
        table.add(owner, "all", "a", [](Emitter& out, auto& given) {
            return foldElements(out, given[0], "and", Value::ofBool(true), true);
        });
        table.add(owner, "any", "a", [](Emitter& out, auto& given) {
            return foldElements(out, given[0], "or", Value::ofBool(false), true);
        });
        table.add(owner, "mean", "a", meanOf);
        for (const std::string_view name : splitWords("var std argmin argmax"))
            table.add(owner, name, "a", supported(name));
        table.add(owner, "dot", "a, b", dotProduct);
        table.add(owner, "reshape", "a, shape, *extents", reshaped);
        table.add(owner, "ravel", "a", flattened);
        table.add(owner, "transpose", "a", [](Emitter& out, auto& given) { return attribute(out, given[0], "T"); });
    }
    table.add("array.", "view", "a, dtype", viewedAs);
    table.add("number.", "view", "x, dtype", bitsAs);
    table.add("array.", "fill", "a, value", [](Emitter& out, auto& given) {
        write(out, {out.lowerArray(given[0])}, given[1]);
        return Value::none();
    });
    addAllocation(table);
}
} // namespace ks::sema
