#include "core/frontend/python/sema/body/emitter.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/body/advice.h"
#include "core/frontend/python/sema/body/array_expressions.h"
#include "core/frontend/python/sema/body/operators.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
constexpr int kMaxSharedNodes = 16;

ir::Expr constantOf(const Value& value, DType dtype)
{
    const Number number = convertNumber(value.number, dtype).value_or(value.number);
    return {.type = ir::Type::scalar(dtype),
            .value = {static_cast<std::int64_t>(number.integer), number.real, number.imag},
            .text = value.text,
            .span = value.span};
}

/// `x if c else 0` is a float64 in Numba even where it is only stored as x's float32 again.
ir::Expr castThroughChoice(ir::Expr expr, DType dtype)
{
    const auto wasNarrow = [dtype](const ir::Expr& side) {
        return side.op == ir::Op::Cast && side.args[0].type.is(dtype);
    };
    if (expr.op != ir::Op::Select || !isFloat(dtype) || !expr.type.is(DType::F64) ||
        !(wasNarrow(expr.args[1]) || wasNarrow(expr.args[2])))
        return ir::cast(std::move(expr), dtype);
    for (ir::Expr& side : std::span(expr.args).subspan(1))
        side = wasNarrow(side) ? ir::Expr(std::move(side.args[0])) : ir::cast(std::move(side), dtype);
    expr.type.dtype = dtype;
    return expr;
}
} // namespace

bool readsMemory(const ir::Expr& expr)
{
    return expr.op == ir::Op::Load || expr.op == ir::Op::Call ||
           std::any_of(expr.args.begin(), expr.args.end(), readsMemory);
}

Diagnostic Emitter::diagnostic(Severity severity, const SourceSpan& where, std::string code, std::string message,
                               std::string help) const
{
    const SourceSpan& place = where.line != 0 ? where : span;
    return {severity, std::move(code),    builder.world().units[place.file].source.path,
            place,    std::move(message), std::move(help)};
}

void Emitter::refuseAt(const SourceSpan& where, std::string code, std::string message, std::string help)
{
    report(diagnostic(Severity::Error, where, std::move(code), std::move(message), std::move(help)));
    throw Refusal();
}

void Emitter::refuse(std::string code, std::string message, std::string help)
{
    refuseAt(span, std::move(code), std::move(message), std::move(help));
}

void Emitter::refuseValue(const Value& value, std::string_view expected, std::string help)
{
    if (help.empty())
        help = value.isRuntimeArray() ? "index the array to get one element, or loop over it"
                                      : fmt::format("use {}", expected);
    refuseAt(value.span, codes::kTypeError, fmt::format("expected {} here, but this is {}", expected, describe(value)),
             std::move(help));
}

std::optional<ir::Type> Emitter::typeOf(const Value& value)
{
    switch (value.kind) {
    case Value::Kind::Number: return ir::Type::scalar(dtypeOf(value));
    case Value::Kind::Runtime: return value.nominal ? ir::Type::scalar(*value.nominal) : value.expr->type;
    case Value::Kind::Array: return ir::Type::array(value.array->dtype, static_cast<int>(value.array->shape.size()));
    case Value::Kind::Tuple: break;
    default: return std::nullopt;
    }
    std::vector<ir::Type> items;
    for (const Value& item : value.items) {
        auto type = typeOf(item);
        if (!type)
            return std::nullopt;
        items.push_back(std::move(*type));
    }
    return items.empty() ? std::nullopt : std::optional(ir::Type::tuple(std::move(items)));
}

DType Emitter::dtypeOf(const Value& scalar)
{
    if (isArrayExpression(scalar))
        refuseAt(scalar.span, codes::kTypeError, "expected a number here, but this is arithmetic on a whole array",
                 "index the array to get one element, or loop over it; if it is a parameter that should be a number, "
                 "make the argument "
                 "a scalar");
    if (!scalar.isScalar())
        refuseValue(scalar, "a number");
    if (scalar.is(Value::Kind::Runtime))
        return scalar.nominal.value_or(scalar.expr->type.dtype);
    const auto dtype = literalType(dialect(), scalar.number);
    if (!dtype)
        refuseAt(scalar.span, codes::kTypeError, fmt::format("{} does not fit in 64 bits", numberText(scalar.number)),
                 "write it as a float, or keep its low bits with & 0xFFFFFFFFFFFFFFFF");
    return *dtype;
}

OperandType Emitter::operandType(const Value& scalar)
{
    const bool literal = scalar.is(Value::Kind::Number) && scalar.number.python;
    return {dtypeOf(scalar), literal, literal && builder.isFused()};
}

ir::Expr Emitter::lower(Value value)
{
    switch (value.kind) {
    case Value::Kind::Number:
        return value.expr ? ir::cast(std::move(*value.expr), dtypeOf(value)) : constantOf(value, dtypeOf(value));
    case Value::Kind::Runtime:
        return value.nominal ? ir::cast(std::move(*value.expr), *value.nominal) : std::move(*value.expr);
    case Value::Kind::Array: {
        if (value.array->lost || value.array->elements.empty())
            refuseAt(value.span, codes::kNotConstant,
                     "this array is empty, or host code changes it in a way that only running would show",
                     "pass it to the kernel as an argument");
        ir::Expr array = builder.constantArray(value);
        array.span = value.span;
        return array;
    }
    default: break;
    }
    if (!value.is(Value::Kind::Tuple) || value.items.empty())
        refuseValue(value, "a number, an array or a tuple of those");
    std::vector<ir::Expr> items;
    items.reserve(value.items.size());
    for (Value& item : value.items.editEach())
        items.push_back(lower(std::move(item)));
    return ir::tuple(std::move(items));
}

ir::Expr Emitter::lowerAs(Value scalar, DType dtype)
{
    const DType from = dtypeOf(scalar);
    if (isComplex(from) && !isComplex(dtype) && dtype != DType::Bool)
        refuseAt(scalar.span, codes::kTypeError,
                 fmt::format("a {} cannot become a {}", dtypeName(from), dtypeName(dtype)),
                 "take its .real part or its abs()");
    if (scalar.known)
        adviseOnLiteral(*this, *scalar.known, dtype);
    // CuPy gives a literal the type of the operation, with no detour through its own.
    if (rules().literalsAdapt && scalar.is(Value::Kind::Number) && !scalar.number.isWhole() && !isWhole(dtype))
        return constantOf(scalar, dtype);
    // Numba converts a float16 to the nearest integer, where it truncates every other float.
    if (from == DType::F16 && isInteger(dtype) && !rules().computesAsCpp)
        return ir::cast(realFunction("rint", ir::operands(lowerAs(std::move(scalar), DType::F32))), dtype);
    scalar.nominal.reset();
    return castThroughChoice(lower(std::move(scalar)), dtype);
}

ir::Expr Emitter::lowerImplicitly(Value scalar, DType dtype)
{
    const bool converts = dtypeOf(scalar) != dtype;
    ir::Expr result = lowerAs(std::move(scalar), dtype);
    if (converts && result.op == ir::Op::Cast)
        result.index = 1;
    return result;
}

ir::Expr Emitter::lowerAs(Value value, const ir::Type& type)
{
    if (type.isScalar())
        return lowerAs(std::move(value), type.dtype);
    if (auto items = type.isTuple() && typeOf(value) != type ? tupleItems(value) : std::nullopt;
        items && items->size() == type.items.size()) {
        std::vector<ir::Expr> converted;
        for (std::size_t i = 0; i < items->size(); ++i)
            converted.push_back(lowerAs(std::move((*items)[i]), type.items[i]));
        return ir::tuple(std::move(converted));
    }
    const auto own = typeOf(value);
    if (!own || unify(*own, type) != type)
        refuseValue(value, ir::typeName(type), "give both the same type");
    return convert(lower(std::move(value)), type);
}

void Emitter::settleLiteral(Value& value, DType target)
{
    if (dialect() != Dialect::CupyCuda || !value.is(Value::Kind::Number) || value.number.isWhole())
        return;
    adviseOnLiteral(*this, value, target);
    value.number = *convertNumber(value.number, dtypeOf(value));
}

ir::Expr Emitter::lowerArray(Value value)
{
    if (!value.isRuntimeArray() && !value.is(Value::Kind::Array))
        refuseValue(value, "an array", "if it is a parameter, make the argument an array");
    return lower(std::move(value));
}

ir::Expr Emitter::lowerInteger(Value value)
{
    if (!value.isScalar())
        refuseValue(value, "an integer");
    const DType dtype = dtypeOf(value);
    // Python's floor and ceil give integers; Numba's give floats, which it then refuses here.
    const std::string_view called =
        value.expr && value.expr->op == ir::Op::Library ? value.expr->text : std::string_view();
    if (!isWhole(dtype) && !called.starts_with("floor") && !called.starts_with("ceil") && !called.starts_with("trunc"))
        refuseValue(value, "an integer",
                    "convert it with int(), divide with // rather than /, or give the argument an integer type");
    value.nominal.reset();
    return isInteger(dtype) ? lower(std::move(value)) : lowerAs(std::move(value), DType::I64);
}

ir::Expr Emitter::truth(Value value)
{
    if (value.isScalar())
        return lowerAs(std::move(value), DType::Bool);
    if (!value.truth())
        refuseValue(value, "a number or a bool");
    return ir::boolean(*value.truth());
}

ir::Expr Emitter::convert(ir::Expr expr, const ir::Type& type)
{
    if (expr.type == type)
        return expr;
    if (type.isScalar())
        return ir::cast(std::move(expr), type.dtype);
    if (type.isArray())
        return ir::node(ir::Op::Cast, type, ir::operands(std::move(expr)));
    if (expr.op != ir::Op::MakeTuple)
        expr = share(std::move(expr));
    std::vector<ir::Expr> items;
    for (std::size_t i = 0; i < type.items.size(); ++i)
        items.push_back(convert(ir::tupleItem(expr, static_cast<int>(i)), type.items[i]));
    return ir::tuple(std::move(items));
}

std::optional<std::vector<Value>> Emitter::tupleItems(const Value& value)
{
    if (value.is(Value::Kind::Tuple))
        return value.items.all();
    if (!value.is(Value::Kind::Runtime) || !value.expr->type.isTuple())
        return std::nullopt;
    const bool simple = value.expr->op == ir::Op::MakeTuple || value.expr->op == ir::Op::Variable;
    const ir::Expr whole = simple ? *value.expr : temporary(*value.expr);
    std::vector<Value> items;
    for (std::size_t i = 0; i < whole.type.items.size(); ++i) {
        Value& item = items.emplace_back(Value::runtime(ir::tupleItem(whole, static_cast<int>(i))));
        item.span = value.span;
        if (value.known)
            item.known = std::make_shared<Value>(value.known->items.all().at(i));
    }
    return items;
}

void Emitter::emit(ir::Stmt stmt)
{
    if (stmt.kind == ir::Stmt::Kind::Store || stmt.kind == ir::Stmt::Kind::Fail) {
        instance.hasEffects = true;
        ++m_effects;
    }
    stmt.span = span;
    m_block->push_back(std::move(stmt));
}

void Emitter::emitFailure(ir::Expr condition, std::string text)
{
    const auto fail = [&] { emit({.kind = ir::Stmt::Kind::Fail, .text = std::move(text)}); };
    if (const auto certain = ir::constantInteger(condition); !certain)
        emit(ir::ifElse(std::move(condition), capture(fail)));
    else if (*certain != 0)
        fail();
}

Value Emitter::effect(ir::Expr operation)
{
    instance.hasEffects = true;
    ++m_effects;
    operation.span = span;
    if (!operation.type.isVoid())
        return Value::runtime(temporary(std::move(operation)));
    emit(ir::evaluate(std::move(operation)));
    return Value::none();
}

int Emitter::newTemporary(ir::Type type, std::string name)
{
    return ir::addVariable(function, std::move(name), std::move(type), true);
}

ir::Expr Emitter::temporary(ir::Expr expr, std::string name)
{
    const int index = newTemporary(expr.type, std::move(name));
    emit(ir::assign(index, std::move(expr)));
    ir::Expr result = variable(index);
    result.span = span;
    return result;
}

ir::Expr Emitter::share(ir::Expr expr)
{
    int nodes = 0;
    ir::forEachNode(expr, [&nodes](const ir::Expr& part) {
        nodes += part.op == ir::Op::Library || part.op == ir::Op::ComplexMath ? kMaxSharedNodes : 1;
    });
    return nodes > kMaxSharedNodes || readsMemory(expr) ? temporary(std::move(expr)) : expr;
}

void Emitter::share(Value& value)
{
    if (value.is(Value::Kind::Runtime))
        value.expr = share(std::move(*value.expr));
    for (Value& item : value.items.editEach())
        share(item);
}

bool Emitter::canChange(const ir::Expr& expr) const
{
    if (expr.op == ir::Op::Variable)
        return !function.variables[expr.index].temporary;
    return expr.op == ir::Op::Load || expr.op == ir::Op::Call ||
           std::any_of(expr.args.begin(), expr.args.end(), [this](const ir::Expr& arg) { return canChange(arg); });
}

void Emitter::pin(Value& value)
{
    if (value.is(Value::Kind::Runtime) && canChange(*value.expr))
        value.expr = temporary(std::move(*value.expr), "held");
    for (Value& item : value.items.editEach())
        pin(item);
}

std::optional<ir::Expr> Emitter::reclaim(const Value& value)
{
    if (!value.is(Value::Kind::Runtime) || value.nominal || value.expr->op != ir::Op::Variable || m_block->empty())
        return std::nullopt;
    ir::Stmt& last = m_block->back();
    if (last.kind != ir::Stmt::Kind::Assign || last.target != value.expr->index ||
        !function.variables[last.target].temporary ||
        std::pair(last.span.line, last.span.column) < std::pair(span.line, span.column))
        return std::nullopt;
    ir::Expr computed = std::move(last.args[0]);
    m_block->pop_back();
    return computed;
}

void Emitter::keepBefore(Value& value, const Mark& point)
{
    if (m_effects == point.effects)
        return;
    for (Value& item : value.items.editEach())
        keepBefore(item, point);
    if (!value.is(Value::Kind::Runtime))
        return;
    bool changes = readsMemory(*value.expr);
    const std::span later = std::span(*m_block).subspan(point.position);
    ir::forEachNode(*value.expr, [&](const ir::Expr& part) {
        if (part.op == ir::Op::Variable)
            ir::forEachStmt(later, [&](const ir::Stmt& stmt) {
                changes |= stmt.kind == ir::Stmt::Kind::Assign && stmt.target == part.index;
            });
    });
    if (!changes)
        return;
    ir::Block early = capture([&] { value.expr = temporary(std::move(*value.expr)); });
    m_block->insert(m_block->begin() + static_cast<std::ptrdiff_t>(point.position), std::move(early[0]));
}
} // namespace ks::sema
