#include "core/sim/decode/emitter.h"

#include "core/sim/run/warp.h"

#include <algorithm>
#include <stdexcept>

namespace ks::sim {
namespace {
constexpr std::array<std::uint32_t, 3> kRegisterBytes = {64, 4 * kLanes, 8 * kLanes};

int widthClass(Rep rep)
{
    return rep == Rep::Mask ? 0 : isWide(rep) ? 2 : 1;
}

bool isFloatRep(Rep rep)
{
    return rep == Rep::F32 || rep == Rep::F64;
}

/// Runs the handler on one lane, so a folded result cannot differ from a computed one.
std::uint64_t foldedBits(Handler handler, Rep result, std::initializer_list<Reg> operands)
{
    constexpr std::uint32_t kSlot = kRegisterBytes.back();
    alignas(64) std::array<std::byte, std::size_t{4} * kSlot> registers{};
    std::uint32_t at = 0;
    for (const Reg& operand : operands)
        setLaneBits(registers.data(), {at += kSlot, operand.rep}, 0, operand.bits);
    Warp warp;
    warp.registers = registers.data();
    warp.mask = 1;
    const Instr instr{.run = handler, .d = 0, .a = kSlot, .b = 2 * kSlot, .c = 3 * kSlot};
    handler(warp, &instr);
    return warp.bits({0, result}, 0);
}
} // namespace

Rep repOf(DType dtype)
{
    switch (partType(dtype)) {
    case DType::Bool: return Rep::Mask;
    case DType::I64: return Rep::I64;
    case DType::U64: return Rep::U64;
    case DType::F64: return Rep::F64;
    default: return isFloat(partType(dtype)) ? Rep::F32 : isSigned(dtype) ? Rep::I32 : Rep::U32;
    }
}

Reg Emitter::constant(Rep rep, std::uint64_t bits)
{
    const std::uint64_t raw = rep == Rep::Mask ? (bits != 0 ? 1 : 0) : isWide(rep) ? bits : bits & 0xFFFFFFFFU;
    const auto [entry, isNew] = m_constants.try_emplace({widthClass(rep), raw});
    if (isNew)
        entry->second = variable(rep).at;
    const Reg reg{entry->second, rep, true,
                  rep == Rep::I32 ? static_cast<std::uint64_t>(std::int64_t{static_cast<std::int32_t>(raw)}) : raw};
    if (isNew)
        m_routine.constants.push_back(reg);
    return reg;
}

Reg Emitter::real(Rep rep, double value)
{
    return constant(rep, rep == Rep::F64 ? std::bit_cast<std::uint64_t>(value)
                                         : std::bit_cast<std::uint32_t>(static_cast<float>(value)));
}

Reg Emitter::variable(Rep rep)
{
    const Reg reg{m_routine.frameBytes, rep};
    m_routine.frameBytes += kRegisterBytes[widthClass(rep)];
    return reg;
}

Reg Emitter::temporary(Rep rep)
{
    const int width = widthClass(rep);
    if (m_used[width] == m_temporaries[width].size())
        m_temporaries[width].push_back(variable(rep).at);
    return {m_temporaries[width][m_used[width]++], rep};
}

Reg Emitter::compute(Handler handler, Rep result, std::initializer_list<Reg> operands)
{
    if (!handler)
        throw std::logic_error("the IR applies an operation to a type that lacks it");
    if (std::all_of(operands.begin(), operands.end(), [](const Reg& operand) { return operand.known; }))
        return constant(result, foldedBits(handler, result, operands));
    const auto operand = [&operands](std::size_t index) { return operands.begin()[index % operands.size()].at; };
    const Reg reg = temporary(result);
    emit({.run = handler, .d = reg.at, .a = operand(0), .b = operand(1), .c = operand(2)});
    offerResult(m_routine.code.back().d);
    return reg;
}

Reg Emitter::arith(Arith op, Reg a, Reg b, Reg c)
{
    if (a.rep != Rep::Mask && !isFloatRep(a.rep) && (op == Arith::Add || op == Arith::Multiply)) {
        const std::uint64_t identity = op == Arith::Add ? 0 : 1;
        if (a.known && a.bits == identity)
            return b;
        if (b.known && b.bits == identity)
            return a;
    }
    if (op == Arith::Wrap && a.known && a.integer() >= 0)
        return a;
    return compute(arithmeticHandler(op, a.rep, m_target), op >= Arith::Equal ? Rep::Mask : a.rep, {a, b, c});
}

Reg Emitter::select(Reg condition, Reg whenTrue, Reg whenFalse)
{
    if (condition.known || whenTrue.at == whenFalse.at)
        return condition.bits != 0 ? whenTrue : whenFalse;
    return compute(selectHandler(whenTrue.rep, m_target), whenTrue.rep, {condition, whenTrue, whenFalse});
}

Reg Emitter::relabel(Reg from, Rep to)
{
    return from.known ? constant(to, from.bits) : Reg{from.at, to};
}

Reg Emitter::convert(Reg from, Rep to)
{
    if (from.rep == to)
        return from;
    if (to == Rep::Mask)
        return arith(Arith::NotEqual, from, constant(from.rep, 0));
    if (from.rep == Rep::Mask)
        return select(from, isFloatRep(to) ? real(to, 1) : constant(to, 1), constant(to, 0));
    if (!isFloatRep(from.rep) && !isFloatRep(to) && isWide(from.rep) == isWide(to))
        return relabel(from, to);
    return compute(convertHandler(from.rep, to, m_target), to, {from});
}

void Emitter::move(Reg to, Reg from)
{
    if (to.at != from.at && !to.known)
        emit({.run = moveHandler(to.rep, m_target), .d = to.at, .a = from.at});
}

void Emitter::assign(const Value& to, Value from)
{
    if (to.size() != from.size())
        throw std::logic_error("the IR assigns a value of another type");
    if (to.size() == 1 && m_lastResult && *m_lastResult == from[0].at) {
        *m_lastResult = to[0].at;
        m_lastResult = nullptr;
        return;
    }
    for (std::size_t index = 1; index < from.size(); ++index) {
        const auto overwrites = [&](const Reg& earlier) { return !earlier.known && earlier.at == from[index].at; };
        if (std::any_of(to.begin(), to.begin() + static_cast<std::ptrdiff_t>(index), overwrites)) {
            const Reg copy = temporary(from[index].rep);
            move(copy, from[index]);
            from[index] = copy;
        }
    }
    for (std::size_t index = 0; index < from.size(); ++index)
        move(to[index], from[index]);
}

void Emitter::emit(const Instr& instr)
{
    m_routine.code.push_back(instr);
    m_lastResult = nullptr;
}

void Emitter::jump(Label& label)
{
    label.jumps.push_back(here());
    emit({.run = opJump});
}

void Emitter::jumpUnless(Reg condition, Label& label)
{
    if (condition.known && condition.bits != 0)
        return;
    label.jumps.push_back(here());
    emit({.run = opJumpUnless, .a = condition.at});
}

void Emitter::jumpBack(Instr instr, std::size_t to)
{
    instr.jump = -static_cast<std::int32_t>(here() - to);
    emit(instr);
}

void Emitter::place(Label& label)
{
    for (const std::size_t from : label.jumps)
        m_routine.code[from].jump = static_cast<std::int32_t>(here() - from);
    m_lastResult = nullptr;
}

void Emitter::join(Label& label)
{
    emit({.run = opJoin});
    place(label);
}
} // namespace ks::sim
