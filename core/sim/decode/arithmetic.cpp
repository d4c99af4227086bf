#include "core/ir/build.h"
#include "core/sim/decode/routine_decoder.h"

namespace ks::sim {
namespace {
Arith arithOf(const ir::Expr& expr)
{
    using ir::Op;
    switch (expr.op) {
    case Op::Add: return Arith::Add;
    case Op::Subtract: return Arith::Subtract;
    case Op::Multiply: return Arith::Multiply;
    case Op::Divide: return Arith::Divide;
    case Op::Negate: return Arith::Negate;
    case Op::Remainder: return Arith::Remainder;
    case Op::FloorDivide: return expr.index == 1 ? Arith::FloorDivideWrapping : Arith::FloorDivide;
    case Op::FloorModulo: return Arith::FloorModulo;
    case Op::Abs: return Arith::Abs;
    case Op::Minimum: return expr.index == 1 ? Arith::MinimumNan : Arith::Minimum;
    case Op::Maximum: return expr.index == 1 ? Arith::MaximumNan : Arith::Maximum;
    case Op::MultiplyAdd: return Arith::MultiplyAdd;
    case Op::BitAnd: return Arith::And;
    case Op::BitOr: return Arith::Or;
    case Op::BitXor: return Arith::Xor;
    case Op::BitNot:
    case Op::Not: return Arith::Not;
    case Op::ShiftLeft: return Arith::ShiftLeft;
    case Op::ShiftRight: return Arith::ShiftRight;
    case Op::Wrap: return Arith::Wrap;
    default: throw std::logic_error("the simulator lacks an operation of the IR");
    }
}

/// The GPU's compiler works out a product of constants before it looks for sums to fuse.
bool isRunTimeProduct(const ir::Expr& expr)
{
    return expr.op == ir::Op::Multiply && !(ir::foldedConstant(expr.args[0]) && ir::foldedConstant(expr.args[1]));
}

constexpr std::pair<std::string_view, Arith> kVectorisedLibrary[] = {
    {"sqrt", Arith::SquareRoot}, {"sqrtf", Arith::SquareRoot}, {"fabs", Arith::Abs},     {"fabsf", Arith::Abs},
    {"fmin", Arith::Minimum},    {"fminf", Arith::Minimum},    {"fmax", Arith::Maximum}, {"fmaxf", Arith::Maximum},
    {"fma", Arith::MultiplyAdd}, {"fmaf", Arith::MultiplyAdd},
};
} // namespace

Reg RoutineDecoder::fitted(Reg reg, DType dtype)
{
    if (isNarrowFloat(dtype))
        return m_out.compute(narrowRoundingHandler(dtype, reg.rep, m_out.target()), Rep::F32, {reg});
    if (isInteger(dtype) && sizeOf(dtype) < 4)
        return m_out.compute(narrowHandler(dtype, m_out.target()), repOf(dtype), {reg});
    return reg;
}

std::optional<Reg> RoutineDecoder::fusedSum(const ir::Expr& expr)
{
    const DType dtype = expr.type.dtype;
    const bool adds = expr.op == ir::Op::Add;
    if (!m_options.fuse || (dtype != DType::F32 && dtype != DType::F64) || (!adds && expr.op != ir::Op::Subtract))
        return std::nullopt;
    const bool productFirst = isRunTimeProduct(expr.args[0]);
    if (!productFirst && !isRunTimeProduct(expr.args[1]))
        return std::nullopt;
    const Value factors = values(expr.args[productFirst ? 0 : 1].args);
    const Reg term = scalar(expr.args[productFirst ? 1 : 0]);
    countFlops(dtype, 2);
    noteSumOperands(expr, productFirst ? factors : Value{term}, productFirst ? Value{term} : factors);
    const Arith op = adds ? Arith::MultiplyAdd : productFirst ? Arith::MultiplySubtract : Arith::SubtractProduct;
    return m_out.arith(op, factors[0], factors[1], term);
}

Value RoutineDecoder::arithmetic(const ir::Expr& expr)
{
    const DType dtype = expr.type.dtype;
    if (isComplex(dtype))
        return complexArithmetic(expr);
    if (const std::optional<Reg> fused = fusedSum(expr))
        return {*fused};
    Value operands = values(expr.args);
    noteSumOperands(expr, {operands.front()}, {operands.back()});
    countWideDivision(expr);
    Arith op = arithOf(expr);
    if (op != Arith::Negate && op != Arith::Abs)
        countFlops(dtype, op == Arith::MultiplyAdd ? 2 : 1);
    if (isNarrowFloat(dtype) && op == Arith::MultiplyAdd) {
        for (Reg& operand : operands)
            operand = m_out.convert(operand, Rep::F64);
    }
    // Hardware division goes a lane at a time; a shift or a mask does not.
    const Reg last = operands.back();
    if (isInteger(dtype) && last.known && last.integer() > 0 && std::has_single_bit(last.bits)) {
        if (expr.op == ir::Op::FloorDivide || (op == Arith::Divide && isUnsigned(dtype))) {
            op = Arith::ShiftRight;
            operands.back() = m_out.constant(last.rep, std::countr_zero(last.bits));
        } else if (op == Arith::FloorModulo || (op == Arith::Remainder && isUnsigned(dtype))) {
            op = Arith::And;
            operands.back() = m_out.constant(last.rep, last.bits - 1);
        }
    }
    Reg result = m_out.arith(op, operands[0], operands[1 % operands.size()], operands.back());
    if (op == Arith::FloorDivide && isSigned(dtype) && sizeOf(dtype) < 4) {
        const Reg beyond = m_out.constant(Rep::I32, std::uint64_t{1} << (8 * sizeOf(dtype) - 1));
        result = m_out.select(m_out.arith(Arith::Equal, result, beyond), m_out.constant(Rep::I32, 0), result);
    }
    return {fitted(result, dtype)};
}

Value RoutineDecoder::complexArithmetic(const ir::Expr& expr)
{
    const Value x = values(expr.args);
    const Arith op = arithOf(expr);
    if (op == Arith::Negate)
        return {m_out.arith(op, x[0]), m_out.arith(op, x[1])};
    countFlops(expr.type.dtype, op == Arith::Divide ? 9 : op == Arith::Multiply ? 6 : 2);
    if (op == Arith::Divide)
        return hostCall({.function = findComplexFunction("divide")}, x, expr.type);
    if (op != Arith::Multiply)
        return {m_out.arith(op, x[0], x[2]), m_out.arith(op, x[1], x[3])};
    const Reg imagImag = m_out.arith(op, x[1], x[3]);
    const Reg imagReal = m_out.arith(op, x[1], x[2]);
    if (m_options.fuse)
        return {m_out.arith(Arith::MultiplySubtract, x[0], x[2], imagImag),
                m_out.arith(Arith::MultiplyAdd, x[0], x[3], imagReal)};
    return {m_out.arith(Arith::Subtract, m_out.arith(op, x[0], x[2]), imagImag),
            m_out.arith(Arith::Add, m_out.arith(op, x[0], x[3]), imagReal)};
}

Value RoutineDecoder::power(const ir::Expr& expr)
{
    const DType dtype = expr.type.dtype;
    Value operands = values(expr.args);
    const Reg exponent = operands.back();
    if (exponent.known && exponent.integer() > 0 && !isComplex(dtype)) {
        std::optional<Reg> result;
        const auto times = [&](Reg a, Reg b) {
            countFlops(dtype, 1);
            return fitted(m_out.arith(Arith::Multiply, a, b), dtype);
        };
        Reg square = operands[0];
        for (std::uint64_t rest = exponent.bits;; rest /= 2) {
            if (rest == 1)
                return {result ? times(*result, square) : square};
            if (rest % 2 != 0)
                result = result ? times(*result, square) : square;
            square = times(square, square);
        }
    }
    countFlops(dtype, 1);
    if (isInteger(dtype)) {
        const bool least = expr.index != 1 && isSigned(dtype);
        operands.push_back(m_out.constant(Rep::I64, least ? ~std::uint64_t{0} << (8 * sizeOf(dtype) - 1) : 0));
    }
    const HostFunction function = findPowerFunction(dtype, isUnsigned(expr.args[1].type.dtype));
    Value result = hostCall({.function = function}, operands, expr.type);
    result[0] = fitted(result[0], dtype);
    return result;
}

Reg RoutineDecoder::comparison(const ir::Expr& expr)
{
    const Value x = values(expr.args);
    switch (expr.op) {
    case ir::Op::Less: return m_out.arith(Arith::Less, x[0], x[1]);
    case ir::Op::LessEqual: return m_out.arith(Arith::LessEqual, x[0], x[1]);
    case ir::Op::Greater: return m_out.arith(Arith::Less, x[1], x[0]);
    case ir::Op::GreaterEqual: return m_out.arith(Arith::LessEqual, x[1], x[0]);
    default: break;
    }
    const Arith op = expr.op == ir::Op::Equal ? Arith::Equal : Arith::NotEqual;
    if (x.size() == 2)
        return m_out.arith(op, x[0], x[1]);
    const Reg real = m_out.arith(op, x[0], x[2]);
    return m_out.arith(op == Arith::Equal ? Arith::And : Arith::Or, real, m_out.arith(op, x[1], x[3]));
}

Reg RoutineDecoder::castReal(Reg from, DType dtype)
{
    if (isNarrowFloat(dtype))
        return fitted(from.rep == Rep::F64 ? from : m_out.convert(from, Rep::F32), dtype);
    return fitted(m_out.convert(from, repOf(dtype)), dtype);
}

Value RoutineDecoder::cast(const ir::Expr& expr)
{
    Value from = value(expr.args[0]);
    const DType dtype = expr.type.dtype;
    if (!expr.type.isScalar())
        return from;
    Value result;
    for (const Reg& part : from)
        result.push_back(castReal(part, partType(dtype)));
    if (isWatchedConversion(expr))
        watchConversion(expr, from[0], result[0]);
    if (dtype == DType::Bool && result.size() == 2)
        return {m_out.arith(Arith::Or, result[0], result[1])};
    result.resize(isComplex(dtype) ? 2 : 1, m_out.constant(repOf(dtype), 0));
    return result;
}

Reg RoutineDecoder::toBits(Reg reg, DType dtype)
{
    if (isNarrowFloat(dtype))
        return m_out.compute(narrowToBitsHandler(dtype), Rep::U32, {reg});
    return dtype == DType::Bool ? m_out.convert(reg, Rep::U32)
                                : m_out.relabel(reg, isWide(reg.rep) ? Rep::U64 : Rep::U32);
}

Reg RoutineDecoder::fromBits(Reg bits, DType dtype)
{
    if (isNarrowFloat(dtype))
        return m_out.compute(narrowFromBitsHandler(dtype), Rep::F32, {bits});
    return dtype == DType::Bool ? m_out.convert(bits, Rep::Mask) : m_out.relabel(bits, repOf(dtype));
}

Value RoutineDecoder::library(const ir::Expr& expr)
{
    const Value operands = values(expr.args);
    if (expr.type.isScalar() && !expr.text.starts_with("fabs"))
        countFlops(expr.type.dtype, expr.args.size() == 3 ? 2 : 1);
    for (const auto& [name, op] : kVectorisedLibrary) {
        if (name == expr.text)
            return {m_out.arith(op, operands[0], operands[1 % operands.size()], operands.back())};
    }
    return hostCall(findLibraryCall(expr.text), operands, expr.type);
}

Value RoutineDecoder::hostCall(HostCall call, Value operands, const ir::Type& result)
{
    if (!call.function)
        throw std::logic_error("the simulator lacks a function that the IR calls");
    call.flushToZero = m_out.target().flushToZero;
    call.operands = std::move(operands);
    call.results = allocate(result, true);
    const HostCall& kept = m_owner.keep(std::move(call));
    m_out.emit({.run = opHostCall, .data = &kept});
    return kept.results;
}
} // namespace ks::sim
