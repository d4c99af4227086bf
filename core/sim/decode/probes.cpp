// The instructions that show a checked run's conversions and sums to the checkers.
#include "core/ir/analysis/expressions.h"
#include "core/sim/decode/routine_decoder.h"

namespace ks::sim {
namespace {
const ir::Expr& withoutCasts(const ir::Expr& expr)
{
    return expr.op == ir::Op::Cast && expr.type.isScalar() ? withoutCasts(expr.args[0]) : expr;
}

/// Whether `expr` reads the variable or the element that the statement writes.
bool readsTarget(const ir::Expr& expr, const ir::Stmt& stmt)
{
    if (stmt.kind == ir::Stmt::Kind::Assign)
        return expr.op == ir::Op::Variable && expr.index == stmt.target;
    return expr.op == ir::Op::Load &&
           std::equal(expr.args.begin(), expr.args.end(), stmt.args.begin(), stmt.args.end() - 1, ir::sameExpr);
}

/// Numba gives a mask of lanes as an int32, and people rightly keep it in a uint32.
bool makesLaneMasks(const ir::Module& module)
{
    bool found = false;
    for (const ir::Function& function : module.functions)
        ir::forEachExpr(function.body, [&found](const ir::Expr& expr) { found = found || expr.op == ir::Op::Vote; });
    return found;
}
} // namespace

bool RoutineDecoder::isWatchedConversion(const ir::Expr& expr) const
{
    const auto isReal = [](const ir::Type& type) {
        return type.isScalar() && (isInteger(type.dtype) || isFloat(type.dtype));
    };
    return m_options.checking && expr.op == ir::Op::Cast && expr.index == 1 && isReal(expr.type) &&
           isReal(expr.args[0].type) &&
           !(expr.args[0].type.is(DType::I32) && expr.type.is(DType::U32) && makesLaneMasks(m_module));
}

void RoutineDecoder::watchConversion(const ir::Expr& cast, Reg before, Reg after, const Access* store)
{
    const ConversionSite made{site(m_span), before, after, cast.args[0].type.dtype, cast.type.dtype, store};
    m_out.emit({.run = opWatchConversion, .data = &m_owner.keep(made)});
}

void RoutineDecoder::expectSum(const ir::Stmt& stmt)
{
    m_sum = {};
    const ir::Expr& whole = stmt.args.back();
    const ir::Expr& sum = withoutCasts(whole);
    if (!m_options.checking || !(whole.type.is(DType::F32) || whole.type.is(DType::F16)) ||
        (sum.op != ir::Op::Add && sum.op != ir::Op::Subtract))
        return;
    if (readsTarget(withoutCasts(sum.args[0]), stmt))
        m_sum = {&sum, 0};
    else if (sum.op == ir::Op::Add && readsTarget(withoutCasts(sum.args[1]), stmt))
        m_sum = {&sum, 1};
}

void RoutineDecoder::noteSumOperands(const ir::Expr& expr, const Value& left, const Value& right)
{
    const Value& total = m_sum.totalAt == 0 ? left : right;
    if (&expr != m_sum.expr)
        return;
    m_sum.total = total[0];
    m_sum.factors = m_sum.totalAt == 0 ? right : left;
}

void RoutineDecoder::watchSum(const ir::Expr& whole, const Value& result, const std::string& name)
{
    if (m_sum.factors.empty())
        return;
    const Reg unchanged = m_out.arith(Arith::Equal, m_sum.total, m_out.convert(result[0], m_sum.total.rep));
    const SumSite made{site(m_span, "'" + name + "'"), unchanged, m_sum.total, m_sum.factors, whole.type.dtype};
    m_out.emit({.run = opWatchSum, .data = &m_owner.keep(made)});
    m_sum = {};
}
} // namespace ks::sim
