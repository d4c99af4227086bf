#include "core/sim/decode/instructions.h"
#include "core/sim/decode/routine_decoder.h"

namespace ks::sim {
namespace {
Value partOf(const Value& whole, std::size_t first, std::size_t count)
{
    const auto begin = whole.begin() + static_cast<std::ptrdiff_t>(first);
    return {begin, begin + static_cast<std::ptrdiff_t>(count)};
}
} // namespace

Value RoutineDecoder::value(const ir::Expr& expr)
{
    using ir::Op;
    if (m_options.counting && !m_owner.kernel.tallies.empty())
        m_owner.kernel.tallies[m_tally].demand.add(instructionsOf(expr));
    switch (expr.op) {
    case Op::Constant: return constant(expr.type.dtype, expr.value);
    case Op::Variable: return m_variables.at(expr.index);
    case Op::Special: return {special(static_cast<ir::Special>(expr.index))};
    case Op::IntegerPower: return power(expr);
    case Op::Equal:
    case Op::NotEqual:
    case Op::Less:
    case Op::LessEqual:
    case Op::Greater:
    case Op::GreaterEqual: return {comparison(expr)};
    case Op::And:
    case Op::Or:
    case Op::Select: return choice(expr);
    case Op::Cast: return cast(expr);
    case Op::BitCast: {
        const Reg bits = toBits(scalar(expr.args[0]), expr.args[0].type.dtype);
        return {fitted(fromBits(bits, expr.type.dtype), expr.type.dtype)};
    }
    case Op::MakeComplex:
    case Op::MakeTuple: return values(expr.args);
    case Op::RealPart: return {value(expr.args[0]).at(0)};
    case Op::ImagPart: return {value(expr.args[0]).at(1)};
    case Op::Library: return library(expr);
    case Op::ComplexMath:
        countFlops(expr.type.dtype, 2);
        return hostCall({.function = findComplexFunction(expr.text)}, values(expr.args), expr.type);
    case Op::Call: {
        // Inside an expression it cannot have allocated, so one of this function's variables keeps its result alive.
        Value result = call(expr);
        changeReferences(opRelease, expr.type, result);
        return result;
    }
    case Op::TupleItem:
    case Op::TupleAt: return tupleItem(expr);
    case Op::Allocate: return allocation(expr);
    case Op::Address:
    case Op::Extent:
    case Op::Stride: return {arrayProperty(expr)};
    case Op::Load:
    case Op::LoadVector: return load(expr);
    case Op::StaticArray:
    case Op::Subarray:
    case Op::Slice:
    case Op::Transpose:
    case Op::Reinterpret:
    case Op::Field: return array(expr);
    case Op::Atomic: return atomic(expr);
    case Op::Barrier: return barrier(expr);
    case Op::Shuffle: return shuffle(expr);
    case Op::Vote: return vote(expr);
    case Op::Fence:
    case Op::Sleep:
    case Op::Print: return effect(expr);
    default: return arithmetic(expr);
    }
}

Value RoutineDecoder::values(std::span<const ir::Expr> exprs)
{
    Value all;
    for (const ir::Expr& expr : exprs) {
        const Value part = value(expr);
        all.insert(all.end(), part.begin(), part.end());
    }
    return all;
}

Value RoutineDecoder::constant(DType dtype, const ir::Constant& constant)
{
    const Rep rep = repOf(dtype);
    if (isComplex(dtype))
        return {m_out.real(rep, constant.real), m_out.real(rep, constant.imag)};
    return {isFloat(dtype) ? m_out.real(rep, constant.real)
                           : m_out.constant(rep, static_cast<std::uint64_t>(constant.integer))};
}

Reg RoutineDecoder::special(ir::Special which)
{
    const Dim3& block = m_owner.launch.block;
    const Dim3& grid = m_owner.launch.grid;
    const std::array<std::int64_t, 6> extents = {block.x, block.y, block.z, grid.x, grid.y, grid.z};
    const auto index = static_cast<std::size_t>(which);
    if (which >= ir::Special::BlockDimX && which <= ir::Special::GridDimZ)
        return m_out.constant(Rep::I32, extents[index - extents.size()]);
    if (which <= ir::Special::BlockZ && extents[index] == 1)
        return m_out.constant(Rep::I32, 0);
    const Reg result = m_out.temporary(Rep::I32);
    m_out.emit({.run = specialHandler(m_out.target()), .d = result.at, .index = static_cast<std::int32_t>(which)});
    return result;
}

Value RoutineDecoder::choice(const ir::Expr& expr)
{
    const Reg condition = scalar(expr.args[0]);
    const auto arm = [&](bool taken) {
        if (expr.op == ir::Op::Select)
            return value(expr.args[taken ? 1 : 2]);
        return taken == (expr.op == ir::Op::And) ? value(expr.args[1])
                                                 : Value{m_out.constant(Rep::Mask, taken ? 1 : 0)};
    };
    if (condition.known)
        return arm(condition.bits != 0);

    if (!m_options.counting && isCheap(expr.args[1]) && isCheap(expr.args.back())) {
        Value result = arm(true);
        const Value other = arm(false);
        for (std::size_t part = 0; part < result.size(); ++part)
            result[part] = m_out.select(condition, result[part], other[part]);
        return result;
    }

    Value result = allocate(expr.type, true);
    const std::size_t tally = m_tally;
    Label otherwise;
    Label end;
    m_out.jumpUnless(condition, otherwise);
    startTally(false);
    m_out.assign(result, arm(true));
    m_out.jump(end);
    m_out.place(otherwise);
    startTally(false);
    m_out.assign(result, arm(false));
    m_out.join(end);
    m_tally = tally;
    return result;
}

Value RoutineDecoder::tupleItem(const ir::Expr& expr)
{
    const Value whole = value(expr.args[0]);
    const std::vector<ir::Type>& items = expr.args[0].type.items;
    const std::size_t count = registerCount(expr.type);
    if (expr.op == ir::Op::TupleItem) {
        std::size_t first = 0;
        for (int item = 0; item < expr.index; ++item)
            first += registerCount(items.at(item));
        return partOf(whole, first, count);
    }
    const Reg index = wideInteger(expr.args[1]);
    Value result = partOf(whole, 0, count);
    for (std::size_t item = 1; item < items.size(); ++item) {
        const Reg chosen = m_out.arith(Arith::Equal, index, m_out.constant(Rep::I64, item));
        for (std::size_t part = 0; part < count; ++part)
            result[part] = m_out.select(chosen, whole[item * count + part], result[part]);
    }
    return result;
}

Value RoutineDecoder::call(const ir::Expr& expr)
{
    CallSite made{site(expr.span), nullptr, values(expr.args), allocate(expr.type, true)};
    made.callee = &m_owner.routine(expr.index, openedLine(m_span));
    made.text = made.callee->name;
    if (made.arguments.size() != made.callee->parameters.size())
        throw std::logic_error("the IR calls a function with arguments of other types");
    const CallSite& kept = m_owner.keep(std::move(made));
    m_out.emit({.run = opCall, .data = &kept});
    return kept.results;
}
} // namespace ks::sim
