#include "core/sim/decode/routine_decoder.h"

#include <algorithm>

namespace ks::sim {
void RoutineDecoder::decodeBlock(const ir::Block& block, bool outermost)
{
    const SourceSpan outer = m_span;
    // One line of source may be several statements, but is one step of a trace.
    int steppedLine = &block == &m_function.body ? 0 : outer.line;
    for (std::size_t index = 0; index < block.size(); ++index) {
        const ir::Stmt& stmt = block[index];
        if (stmt.kind == ir::Stmt::Kind::Comment)
            continue;
        m_part += outermost ? 1 : 0;
        m_span = stmt.span.line != 0 ? stmt.span : m_span;
        m_isOutermost = outermost;
        m_following = std::span(block).subspan(index + 1);
        if (m_span.line != steppedLine && stmt.kind != ir::Stmt::Kind::While)
            traceStep();
        steppedLine = m_span.line;
        const Emitter::Mark mark = m_out.mark();
        decodeStatement(stmt);
        m_out.releaseTemporaries(mark);
    }
    m_span = outer;
}

void RoutineDecoder::decodeStatement(const ir::Stmt& stmt)
{
    using Kind = ir::Stmt::Kind;
    m_target = stmt.kind == Kind::Assign ? stmt.target : -1;
    if (stmt.kind != Kind::While)
        startTally(true);
    switch (stmt.kind) {
    case Kind::Assign: return decodeAssign(stmt);
    case Kind::Store: return store(stmt);
    case Kind::Evaluate: return changeReferences(opRelease, stmt.args[0].type, ownedValue(stmt.args[0]));
    case Kind::If: return decodeIf(stmt);
    case Kind::While: return decodeWhile(stmt);
    case Kind::For: return decodeFor(stmt);
    case Kind::Break: return m_out.jump(m_loops.back()->end);
    case Kind::Continue: return m_out.jump(m_loops.back()->next);
    case Kind::Return: return decodeReturn(stmt.args.empty() ? nullptr : stmt.args.data());
    case Kind::Fail: return m_out.emit({.run = opFail, .data = &m_owner.keep(site(stmt.span, stmt.text))});
    case Kind::Comment: return;
    }
}

void RoutineDecoder::changeReferences(Handler change, const ir::Type& type, const Value& value)
{
    if (type.isArray() && type.counted && !value[0].known)
        m_out.emit({.run = change, .a = value[0].at});
    auto next = value.begin();
    for (const ir::Type& item : type.items) {
        const auto first = next;
        next += static_cast<std::ptrdiff_t>(registerCount(item));
        changeReferences(change, item, Value(first, next));
    }
}

Value RoutineDecoder::ownedValue(const ir::Expr& expr)
{
    if (expr.op == ir::Op::Call)
        return call(expr);
    if (expr.op == ir::Op::Allocate)
        return allocation(expr);
    if (expr.op == ir::Op::Cast && expr.type.isArray())
        return ownedValue(expr.args[0]);
    Value result = value(expr);
    changeReferences(opRetain, expr.type, result);
    return result;
}

void RoutineDecoder::setVariable(int index, const Value& value)
{
    Value& registers = m_variables[index];
    for (std::size_t part = 0; m_facts[index].isFixed() && part < value.size(); ++part) {
        if (value[part].known)
            registers.at(part) = value[part];
    }
    m_out.assign(registers, value);
    traceVariable(index);
}

void RoutineDecoder::decodeAssign(const ir::Stmt& stmt)
{
    const int target = stmt.target;
    const ir::Expr& expr = stmt.args[0];
    const ir::Variable& variable = m_function.variables[target];
    if (m_options.checking && expr.op == ir::Op::Wrap && variable.temporary && m_facts[target].isFixed())
        return assignWrappedIndex(target, expr);
    expectSum(stmt);
    const Value result = ownedValue(expr);
    watchSum(expr, result, variable.name);
    changeReferences(opRelease, variable.type, m_variables[target]);
    setVariable(target, result);
}

void RoutineDecoder::decodeIf(const ir::Stmt& stmt)
{
    const Emitter::Mark mark = m_out.mark();
    const Reg condition = scalar(stmt.args[0]);
    const auto doesNothing = [](const ir::Stmt& later) {
        return later.kind == ir::Stmt::Kind::Comment || later.kind == ir::Stmt::Kind::Return;
    };
    if (m_isKernel && m_isOutermost && stmt.orElse.empty() &&
        std::all_of(m_following.begin(), m_following.end(), doesNothing))
        return decodeFinalGuard(stmt, condition);
    m_out.releaseTemporaries(mark);
    if (condition.known)
        return decodeBlock(condition.bits != 0 ? stmt.body : stmt.orElse);
    Label otherwise;
    m_out.jumpUnless(condition, otherwise);
    decodeBlock(stmt.body);
    if (stmt.orElse.empty())
        return m_out.join(otherwise);
    Label end;
    m_out.jump(end);
    m_out.place(otherwise);
    decodeBlock(stmt.orElse);
    m_out.join(end);
}

/// An `if` that ends the kernel is an early return for the threads that fail it, so barriers inside do not miss them.
void RoutineDecoder::decodeFinalGuard(const ir::Stmt& stmt, Reg condition)
{
    Label inside;
    m_out.jumpUnless(m_out.arith(Arith::Not, condition), inside);
    decodeReturn(nullptr);
    m_out.place(inside);
    decodeBlock(stmt.body, true);
}

void RoutineDecoder::decodeLoopBody(const ir::Stmt& stmt, LoopLabels& labels)
{
    m_loops.push_back(&labels);
    decodeBlock(stmt.body);
    m_loops.pop_back();
    if (!labels.next.jumps.empty())
        m_out.join(labels.next);
}

void RoutineDecoder::decodeWhile(const ir::Stmt& stmt)
{
    const LoopFacts facts = loopFacts(m_module, stmt);
    LoopSite& loop = m_owner.keep(LoopSite{site(stmt.span), {}, facts.readsMemory, facts.hasAtomics});
    m_owner.kernel.mayWait |= facts.hasAtomics;
    const Reg watch = m_out.variable(Rep::Mask);
    m_out.emit({.run = opStartWhile, .a = watch.at});
    const std::size_t top = m_out.here();
    traceStep();
    startTally(true);
    LoopLabels labels;
    const Emitter::Mark mark = m_out.mark();
    m_out.jumpUnless(scalar(stmt.args[0]), labels.end);
    m_out.releaseTemporaries(mark);
    decodeLoopBody(stmt, labels);
    for (const int index : facts.assigned)
        loop.variables.insert(loop.variables.end(), m_variables[index].begin(), m_variables[index].end());
    m_out.jumpBack({.run = opRepeatWhile, .a = watch.at, .data = &loop}, top);
    m_out.join(labels.end);
}

Reg RoutineDecoder::rangeContinues(const ir::Stmt& stmt, Reg counter, Reg stop, Reg step)
{
    const Reg zero = m_out.constant(step.rep, 0);
    const Reg rises = stmt.ascending ? m_out.constant(Rep::Mask, 1) : m_out.arith(Arith::Less, zero, step);
    if (rises.known && rises.bits != 0)
        return m_out.arith(Arith::Less, counter, stop);
    const Reg falls = m_out.arith(Arith::Less, step, zero);
    const Reg above = m_out.arith(Arith::Less, stop, counter);
    if (falls.known)
        return falls.bits != 0 ? above : falls;
    const Reg below = m_out.arith(Arith::Less, counter, stop);
    return m_out.select(rises, below, m_out.arith(Arith::And, falls, above));
}

void RoutineDecoder::decodeFor(const ir::Stmt& stmt)
{
    const Reg stop = scalar(stmt.args[1]);
    const Reg step = scalar(stmt.args[2]);
    const Value counter = m_variables[stmt.target];
    m_out.assign(counter, value(stmt.args[0]));
    LoopLabels labels;
    m_out.jumpUnless(rangeContinues(stmt, counter[0], stop, step), labels.end);
    const std::size_t top = m_out.here();
    traceVariable(stmt.target);
    decodeLoopBody(stmt, labels);
    traceStep();
    startTally(true);
    // The compiler unrolls a loop of known length. Any other has to count, test and branch.
    if (m_options.counting && !stop.known)
        m_owner.kernel.tallies[m_tally].demand.instructions += 2;
    m_out.assign(counter, {fitted(m_out.arith(Arith::Add, counter[0], step), stmt.args[0].type.dtype)});
    m_out.jumpBack({.run = opRepeatIf, .a = rangeContinues(stmt, counter[0], stop, step).at}, top);
    m_out.join(labels.end);
}

void RoutineDecoder::decodeReturn(const ir::Expr* result)
{
    Value returned = result ? ownedValue(*result) : zeros(m_function.result);
    for (std::size_t index = 0; index < m_variables.size(); ++index)
        changeReferences(opRelease, m_function.variables[index].type, m_variables[index]);
    if (m_isKernel)
        m_out.emit({.run = opExit, .index = m_part});
    else
        m_out.emit({.run = opReturn, .data = &m_owner.keep(std::move(returned))});
}
} // namespace ks::sim
