#include "core/ir/build.h"

#include "core/model/half.h"

#include <algorithm>
#include <cmath>

namespace ks::ir {
namespace {
std::int64_t wrapToWidth(std::int64_t value, DType dtype)
{
    const int spare = 64 - 8 * sizeOf(dtype);
    const std::uint64_t top = static_cast<std::uint64_t>(value) << spare;
    return isUnsigned(dtype) ? static_cast<std::int64_t>(top >> spare) : static_cast<std::int64_t>(top) >> spare;
}

double roundToType(double value, DType dtype)
{
    if (isNarrowFloat(dtype))
        return narrowToFloat(doubleToNarrow(value, dtype), dtype);
    return partType(dtype) == DType::F32 ? static_cast<float>(value) : value;
}

template <class Integer>
double integerToType(Integer value, DType dtype)
{
    return partType(dtype) == DType::F32 ? static_cast<float>(value) : roundToType(static_cast<double>(value), dtype);
}

/// Nothing for a float outside the integer's range, where only the device knows the answer.
std::optional<Constant> convertConstant(const Constant& value, DType from, DType to)
{
    const bool whole = isWhole(from);
    if (to == DType::Bool)
        return Constant{.integer = (whole ? value.integer != 0 : value.real != 0 || value.imag != 0) ? 1 : 0};
    if (isInteger(to) && whole)
        return Constant{.integer = wrapToWidth(value.integer, to)};
    if (isInteger(to)) {
        if (!(std::fabs(value.real) < 0x1p63))
            return std::nullopt;
        const auto truncated = static_cast<std::int64_t>(value.real);
        if (wrapToWidth(truncated, to) != truncated || (truncated < 0 && isUnsigned(to)))
            return std::nullopt;
        return Constant{.integer = truncated};
    }
    if (from == DType::U64)
        return Constant{.real = integerToType(static_cast<std::uint64_t>(value.integer), to)};
    if (whole)
        return Constant{.real = integerToType(value.integer, to)};
    return Constant{.real = roundToType(value.real, to), .imag = isComplex(to) ? roundToType(value.imag, to) : 0};
}

SourceSpan firstSpan(const std::vector<Expr>& args)
{
    const auto found = std::find_if(args.begin(), args.end(), [](const Expr& arg) { return arg.span.line != 0; });
    return found == args.end() ? SourceSpan{} : found->span;
}
} // namespace

Expr node(Op op, Type type, std::vector<Expr> args, int index)
{
    const SourceSpan span = firstSpan(args);
    return {.op = op, .index = index, .type = std::move(type), .args = std::move(args), .span = span};
}

Expr integer(std::int64_t value, DType dtype)
{
    return cast({.type = Type::scalar(DType::I64), .value = {.integer = value}}, dtype);
}

Expr real(double value, DType dtype)
{
    return cast({.type = Type::scalar(DType::F64), .value = {.real = value}}, dtype);
}

Expr boolean(bool value)
{
    return integer(value ? 1 : 0, DType::Bool);
}

Expr variable(const Function& function, int index)
{
    return {.op = Op::Variable, .index = index, .type = function.variables.at(index).type};
}

Expr special(Special which)
{
    return {.op = Op::Special, .index = static_cast<int>(which), .type = Type::scalar(DType::I32)};
}

Expr cast(Expr value, DType dtype)
{
    if (value.type.is(dtype))
        return value;
    if (value.op == Op::Constant && value.text.empty()) {
        if (const auto converted = convertConstant(value.value, value.type.dtype, dtype))
            return {.type = Type::scalar(dtype), .value = *converted, .span = value.span};
    }
    return node(Op::Cast, Type::scalar(dtype), operands(std::move(value)));
}

Expr binary(Op op, Expr a, Expr b)
{
    Type type = isComparison(op) ? Type::scalar(DType::Bool) : a.type;
    return node(op, std::move(type), operands(std::move(a), std::move(b)));
}

Expr unary(Op op, Expr a)
{
    Type type = op == Op::RealPart || op == Op::ImagPart ? Type::scalar(partType(a.type.dtype)) : a.type;
    return node(op, std::move(type), operands(std::move(a)));
}

Expr select(Expr condition, Expr whenTrue, Expr whenFalse)
{
    Type type = whenTrue.type;
    return node(Op::Select, std::move(type), operands(std::move(condition), std::move(whenTrue), std::move(whenFalse)));
}

Expr tuple(std::vector<Expr> items)
{
    std::vector<Type> types;
    types.reserve(items.size());
    for (const Expr& item : items)
        types.push_back(item.type);
    return node(Op::MakeTuple, Type::tuple(std::move(types)), std::move(items));
}

Expr tupleItem(Expr tuple, int index)
{
    if (tuple.op == Op::MakeTuple)
        return std::move(tuple.args.at(index));
    Type type = tuple.type.items.at(index);
    return node(Op::TupleItem, std::move(type), operands(std::move(tuple)), index);
}

Expr extent(Expr array, int axis)
{
    const DType dtype = array.type.indexType();
    return node(Op::Extent, Type::scalar(dtype), operands(std::move(array)), axis);
}

Expr stride(Expr array, int axis)
{
    const DType dtype = array.type.indexType();
    return node(Op::Stride, Type::scalar(dtype), operands(std::move(array)), axis);
}

Expr load(Expr array, std::vector<Expr> indices)
{
    const DType dtype = array.type.dtype;
    indices.insert(indices.begin(), std::move(array));
    return node(Op::Load, Type::scalar(dtype), std::move(indices));
}

Expr subarray(Expr array, int axis, Expr index)
{
    Type type = array.type;
    const bool dense = (type.layout == Layout::C && axis == 0) || (type.layout == Layout::F && axis == type.rank - 1);
    --type.rank;
    if (type.rank == 0 || (dense && type.rank == 1))
        type.layout = Layout::C;
    else if (!dense)
        type.layout = Layout::Any;
    return node(Op::Subarray, std::move(type), operands(std::move(array), std::move(index)), axis);
}

Expr staticArray(const Module& module, int index)
{
    const StaticArray& array = module.arrays.at(index);
    Type type = Type::array(array.element.dtype, static_cast<int>(array.shape.size()));
    if (type.dtype == DType::Record)
        type.record = static_cast<int>(std::find(module.records.begin(), module.records.end(), array.element) -
                                       module.records.begin());
    return {.op = Op::StaticArray, .index = index, .type = std::move(type), .span = array.span};
}

std::optional<Expr> foldedConstant(const Expr& expr)
{
    if (expr.op == Op::Constant)
        return Expr{.type = expr.type, .value = expr.value, .span = expr.span};
    if (expr.op != Op::Cast || !expr.type.isScalar())
        return std::nullopt;
    std::optional<Expr> inner = foldedConstant(expr.args[0]);
    if (inner)
        inner = cast(std::move(*inner), expr.type.dtype);
    return inner && inner->op == Op::Constant ? inner : std::nullopt;
}

std::optional<std::int64_t> constantInteger(const Expr& expr)
{
    if (!expr.type.isScalar() || !isWhole(expr.type.dtype))
        return std::nullopt;
    const std::optional<Expr> folded = foldedConstant(expr);
    return folded ? std::optional(folded->value.integer) : std::nullopt;
}

int addVariable(Function& function, std::string name, Type type, bool temporary)
{
    function.variables.push_back({std::move(name), std::move(type), temporary});
    return static_cast<int>(function.variables.size()) - 1;
}

Stmt statement(Stmt::Kind kind, std::vector<Expr> args, SourceSpan span)
{
    if (span.line == 0)
        span = firstSpan(args);
    return {.kind = kind, .args = std::move(args), .span = span};
}

Stmt assign(int target, Expr value)
{
    Stmt stmt = statement(Stmt::Kind::Assign, operands(std::move(value)));
    stmt.target = target;
    return stmt;
}

Stmt store(Expr array, std::vector<Expr> indices, Expr value)
{
    indices.insert(indices.begin(), std::move(array));
    indices.push_back(std::move(value));
    return statement(Stmt::Kind::Store, std::move(indices));
}

Stmt evaluate(Expr effect)
{
    return statement(Stmt::Kind::Evaluate, operands(std::move(effect)));
}

Stmt ifElse(Expr condition, Block body, Block orElse)
{
    Stmt stmt = statement(Stmt::Kind::If, operands(std::move(condition)));
    stmt.body = std::move(body);
    stmt.orElse = std::move(orElse);
    return stmt;
}

Stmt forRange(int target, Expr start, Expr stop, Expr step, Block body)
{
    Stmt stmt = statement(Stmt::Kind::For, operands(std::move(start), std::move(stop), std::move(step)));
    stmt.target = target;
    stmt.body = std::move(body);
    return stmt;
}
} // namespace ks::ir
