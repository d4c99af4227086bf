#include "core/passes/emitter.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace ks::passes {
namespace {
Expr exactBinary(ir::Op op, Expr a, Expr b)
{
    const DType dtype = higherRanked(a.type.dtype, b.type.dtype);
    Expr result = ir::binary(op, ir::cast(std::move(a), dtype), ir::cast(std::move(b), dtype));
    result.exact = result.type.dtype != DType::Bool;
    return result;
}

bool equalsConstant(const Expr& expr, std::int64_t value)
{
    return expr.op == ir::Op::Constant && expr.value.integer == value;
}

Expr constantLike(const Expr& other, std::int64_t value)
{
    return ir::integer(value, other.type.dtype);
}
} // namespace

int powerOfTwoFor(std::int64_t value, int limit)
{
    return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(std::clamp<std::int64_t>(value, 1, limit))));
}

Expr operator+(Expr a, Expr b)
{
    if (a.type == b.type && (equalsConstant(a, 0) || equalsConstant(b, 0)))
        return equalsConstant(a, 0) ? b : a;
    return exactBinary(ir::Op::Add, std::move(a), std::move(b));
}

Expr operator-(Expr a, Expr b)
{
    return exactBinary(ir::Op::Subtract, std::move(a), std::move(b));
}

Expr operator*(Expr a, Expr b)
{
    if (a.type == b.type && (equalsConstant(a, 0) || equalsConstant(b, 1)))
        return a;
    if (a.type == b.type && (equalsConstant(a, 1) || equalsConstant(b, 0)))
        return b;
    return exactBinary(ir::Op::Multiply, std::move(a), std::move(b));
}

Expr operator/(Expr a, Expr b)
{
    return exactBinary(ir::Op::Divide, std::move(a), std::move(b));
}

Expr operator+(Expr a, std::int64_t b)
{
    if (a.op == ir::Op::Constant)
        return constantLike(a, a.value.integer + b);
    Expr constant = constantLike(a, std::abs(b));
    return b < 0 ? std::move(a) - std::move(constant) : std::move(a) + std::move(constant);
}

Expr operator*(Expr a, std::int64_t b)
{
    Expr constant = constantLike(a, b);
    return std::move(a) * std::move(constant);
}

Expr less(Expr a, Expr b)
{
    return exactBinary(ir::Op::Less, std::move(a), std::move(b));
}

Expr atMost(Expr a, Expr b)
{
    return exactBinary(ir::Op::LessEqual, std::move(a), std::move(b));
}

Expr isZero(Expr a)
{
    Expr zero = constantLike(a, 0);
    return ir::binary(ir::Op::Equal, std::move(a), std::move(zero));
}

Expr both(Expr a, Expr b)
{
    return ir::binary(ir::Op::And, std::move(a), std::move(b));
}

Expr remainder(Expr a, int powerOfTwo)
{
    Expr mask = constantLike(a, powerOfTwo - 1);
    return powerOfTwo == 1 ? mask : ir::binary(ir::Op::BitAnd, std::move(a), std::move(mask));
}

Expr threadIndex()
{
    return ir::special(ir::Special::ThreadX);
}

Expr wholeWarp()
{
    return ir::integer(0xffffffff, DType::U32);
}

Expr shuffle(ir::ShuffleKind kind, Expr mask, Expr value, Expr lane, int width)
{
    ir::Type type = value.type;
    Exprs args = ir::operands(std::move(mask), std::move(value), std::move(lane), ir::integer(width, DType::I32));
    return ir::node(ir::Op::Shuffle, std::move(type), std::move(args), static_cast<int>(kind));
}

Expr loadVector(Expr array, Exprs index, int count)
{
    ir::Type type = ir::Type::tuple(std::vector<ir::Type>(count, ir::Type::scalar(array.type.dtype)));
    index.insert(index.begin(), std::move(array));
    return ir::node(ir::Op::LoadVector, std::move(type), std::move(index));
}

void Emitter::emit(ir::Stmt stmt)
{
    if (stmt.span.line == 0) {
        stmt.span = m_span;
        for (Expr& arg : stmt.args)
            ir::forEachNode(arg, [this](Expr& expr) { expr.span = expr.span.line == 0 ? m_span : expr.span; });
    }
    m_block.push_back(std::move(stmt));
}

void Emitter::emit(ir::Block block)
{
    for (ir::Stmt& stmt : block)
        emit(std::move(stmt));
}

Expr Emitter::declare(const std::string& name, ir::Type type)
{
    const auto taken = [this](const std::string& candidate) {
        return std::any_of(m_function.variables.begin(), m_function.variables.end(),
                           [&](const ir::Variable& variable) { return variable.name == candidate; });
    };
    std::string unique = name;
    for (int number = 2; taken(unique); ++number)
        unique = name + "_" + std::to_string(number);
    return ir::variable(m_function, ir::addVariable(m_function, unique, std::move(type)));
}

Expr Emitter::let(const std::string& name, Expr value)
{
    Expr variable = declare(name, value.type);
    set(variable, std::move(value));
    return variable;
}

Expr Emitter::named(const std::string& name, Expr value)
{
    return value.op == ir::Op::Variable || value.op == ir::Op::Constant ? value : let(name, std::move(value));
}

void Emitter::set(const Expr& variable, Expr value)
{
    emit(ir::assign(variable.index, std::move(value)));
}

void Emitter::when(Expr condition, const Body& body, const Body& orElse)
{
    ir::Block whenTrue = capture(body);
    ir::Block whenFalse = orElse ? capture(orElse) : ir::Block{};
    if (!whenTrue.empty() || !whenFalse.empty())
        emit(ir::ifElse(std::move(condition), std::move(whenTrue), std::move(whenFalse)));
}

void Emitter::loop(const std::string& name, Expr start, Expr stop, std::int64_t step,
                   const std::function<void(const Expr&)>& body, std::string pragma)
{
    const DType dtype = higherRanked(start.type.dtype, stop.type.dtype);
    const Expr index = declare(name, ir::Type::scalar(dtype));
    ir::Stmt stmt = ir::forRange(index.index, ir::cast(std::move(start), dtype), ir::cast(std::move(stop), dtype),
                                 ir::integer(step, dtype), capture([&] { body(index); }));
    stmt.ascending = step > 0;
    stmt.text = std::move(pragma);
    emit(std::move(stmt));
}

void Emitter::blockBarrier()
{
    emit(ir::evaluate(ir::node(ir::Op::Barrier, {}, {}, static_cast<int>(ir::BarrierKind::Block))));
}

ir::Block Emitter::capture(const Body& body)
{
    ir::Block outer = std::exchange(m_block, {});
    body();
    return std::exchange(m_block, std::move(outer));
}
} // namespace ks::passes
