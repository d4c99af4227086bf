#include "core/sim/decode/routine_decoder.h"

namespace ks::sim {
CollectiveSite& RoutineDecoder::collectiveSite(const ir::Expr& expr)
{
    CollectiveSite made{site(expr.span), expr.op, expr.index};
    made.value = m_out.constant(Rep::Mask, 0);
    return m_owner.keep(std::move(made));
}

Value RoutineDecoder::barrier(const ir::Expr& expr)
{
    const auto kind = static_cast<ir::BarrierKind>(expr.index);
    CollectiveSite& made = collectiveSite(expr);
    m_readsSinceBarrier.clear();
    if (kind == ir::BarrierKind::Warp) {
        made.mask = scalar(expr.args.at(0));
        m_out.emit({.run = opCollective, .data = &made});
        return {};
    }
    m_owner.kernel.hasGridBarrier |= kind == ir::BarrierKind::Grid;
    Value result;
    if (kind != ir::BarrierKind::Block && kind != ir::BarrierKind::Grid) {
        made.value = scalar(expr.args.at(0));
        result = {made.result = m_out.temporary(Rep::I32)};
    }
    m_out.emit({.run = kind == ir::BarrierKind::Grid ? opGridBarrier : opBlockBarrier, .data = &made});
    return result;
}

Value RoutineDecoder::shuffle(const ir::Expr& expr)
{
    const Reg mask = scalar(expr.args.at(0));
    Value parts = value(expr.args.at(1));
    const Reg source = scalar(expr.args.at(2));
    const Reg width = scalar(expr.args.at(3));
    for (Reg& part : parts) {
        CollectiveSite& made = collectiveSite(expr);
        made.mask = mask;
        made.value = part;
        made.source = source;
        made.width = width;
        made.resultAlwaysUsed = m_target >= 0 && alwaysUses(m_following, m_target);
        part = made.result = m_out.temporary(part.rep);
        m_out.emit({.run = opCollective, .data = &made});
    }
    return parts;
}

Value RoutineDecoder::vote(const ir::Expr& expr)
{
    const Reg result = m_out.temporary(repOf(expr.type.dtype));
    if (static_cast<ir::VoteKind>(expr.index) == ir::VoteKind::ActiveMask) {
        m_out.emit({.run = opActiveMask, .d = result.at});
        return {result};
    }
    CollectiveSite& made = collectiveSite(expr);
    made.mask = scalar(expr.args.at(0));
    made.value = scalar(expr.args.at(1));
    made.result = result;
    m_out.emit({.run = opCollective, .data = &made});
    return {result};
}

Value RoutineDecoder::effect(const ir::Expr& expr)
{
    Value operands = values(expr.args);
    if (expr.op == ir::Op::Fence) {
        m_owner.kernel.hasFences = m_justFenced = true;
        m_updatedSinceFence.clear();
        m_out.emit({.run = opFence, .index = expr.index});
    } else if (expr.op == ir::Op::Print) {
        m_out.emit(
            {.run = opPrint, .data = &m_owner.keep(TextSite{site(expr.span, expr.text), {}, std::move(operands)})});
    }
    return {};
}
} // namespace ks::sim
