#include "core/passes/nest/accumulators.h"

#include "core/ir/analysis/effects.h"
#include "core/ir/build.h"

#include <algorithm>
#include <cmath>

namespace ks::passes::nest {
namespace {
/// Whether the body sets the variable in one place and never reads it.
bool isOnlySetOnce(ir::Statements body, int variable)
{
    int uses = 0;
    ir::forEachStmt(body, [&](const ir::Stmt& stmt) {
        uses += stmt.kind == ir::Stmt::Kind::Assign && stmt.target == variable ? 1 : 0;
    });
    ir::forEachExpr(body, [&](const ir::Expr& expr) { uses += ir::isVariable(expr, variable) ? 1 : 0; });
    return uses == 1;
}

bool isExtreme(ir::Op op)
{
    return op == ir::Op::Minimum || op == ir::Op::Maximum;
}

class AccumulatorMatcher {
public:
    explicit AccumulatorMatcher(int variable) : m_variable(variable) {}

    bool matches(ir::Statements block)
    {
        return std::all_of(block.begin(), block.end(), [this](const ir::Stmt& stmt) { return matches(stmt); });
    }

    [[nodiscard]] std::optional<Accumulator> found() const
    {
        // Truncating an integer does not keep its order.
        return m_found && isExtreme(m_found->op) && m_truncates ? std::nullopt : m_found;
    }

private:
    bool matches(const ir::Stmt& stmt)
    {
        if (stmt.kind == ir::Stmt::Kind::Assign && stmt.target == m_variable)
            return isFlag(stmt.args[0]) || isUpdate(stmt.args[0], stmt.args[0].type.dtype);
        if (std::any_of(stmt.args.begin(), stmt.args.end(),
                        [this](const auto& arg) { return ir::mentions(arg, m_variable); }))
            return stmt.kind == ir::Stmt::Kind::If && isRecordTest(stmt);
        return matches(stmt.body) && matches(stmt.orElse);
    }

    /// A float must equal itself and nothing else, which rules out NaN and the zeros.
    bool isFlag(const ir::Expr& value)
    {
        const std::optional<ir::Expr> constant = ir::foldedConstant(value);
        const DType dtype = value.type.dtype;
        return constant && (isWhole(dtype) || (isFloat(dtype) && std::abs(constant->value.real) > 0)) &&
               agree({.variable = m_variable, .op = ir::Op::Equal, .raised = constant->value});
    }

    /// The variable, under any number of operations of one kind whose other operands do not use it.
    bool isUpdate(const ir::Expr& expr, DType own)
    {
        if (ir::isVariable(expr, m_variable))
            return true;
        if (!expr.type.isScalar() || sizeOf(expr.type.dtype) < sizeOf(own) ||
            isFloat(expr.type.dtype) != isFloat(own) || isInteger(expr.type.dtype) != isInteger(own))
            return false;
        if (expr.op == ir::Op::Cast) {
            m_truncates = m_truncates || isInteger(own);
            return isUpdate(expr.args[0], own);
        }
        const ir::Op op = expr.op == ir::Op::Subtract ? ir::Op::Add
                          : expr.op == ir::Op::And    ? ir::Op::BitAnd
                          : expr.op == ir::Op::Or     ? ir::Op::BitOr
                                                      : expr.op;
        if (!ir::isCalculation(op) || !ir::traitsOf(op).commutative)
            return false;
        const bool onLeft = ir::mentions(expr.args[0], m_variable);
        if (onLeft == ir::mentions(expr.args[1], m_variable) || (!onLeft && expr.op == ir::Op::Subtract))
            return false;
        return agree({m_variable, op, isExtreme(op) ? expr.index : 0}) && isUpdate(expr.args[onLeft ? 0 : 1], own);
    }

    /// `if x > best: best = x`, with any comparison either way round, and perhaps `at = i` beside it.
    bool isRecordTest(const ir::Stmt& stmt)
    {
        const ir::Expr& test = stmt.args[0];
        if (!isOrdering(test.op) || !stmt.orElse.empty())
            return false;
        const bool onRight = ir::isVariable(test.args[1], m_variable);
        const ir::Expr& candidate = test.args[onRight ? 0 : 1];
        if (!ir::isVariable(test.args[onRight ? 1 : 0], m_variable) || ir::mentions(candidate, m_variable))
            return false;
        Accumulator record{m_variable, onRight ? test.op : mirrored(test.op)};
        bool sets = false;
        for (const ir::Stmt& inner : stmt.body) {
            if (inner.kind == ir::Stmt::Kind::Comment)
                continue;
            if (inner.kind != ir::Stmt::Kind::Assign || !inner.args[0].type.isScalar() ||
                ir::mentions(inner.args[0], m_variable) ||
                (inner.target == m_variable && !ir::sameExpr(candidate, inner.args[0])))
                return false;
            if (inner.target == m_variable)
                sets = true;
            else
                record.companions.push_back(inner.target);
        }
        return sets && (record.companions.empty() || !m_found) && agree(record);
    }

    bool agree(const Accumulator& accumulator)
    {
        if (!m_found)
            m_found = accumulator;
        return m_found == accumulator;
    }

    int m_variable;
    bool m_truncates = false;
    std::optional<Accumulator> m_found;
};
} // namespace

bool Accumulator::idempotent() const
{
    return op != ir::Op::Add && op != ir::Op::Multiply && op != ir::Op::BitXor;
}

ir::Expr Accumulator::identity(DType dtype) const
{
    // Adding +0.0 would turn a sum of -0.0 into +0.0.
    return op == ir::Op::Multiply ? ir::integer(1, dtype)
           : isFloat(dtype)       ? ir::real(-0.0, dtype)
                                  : ir::integer(0, dtype);
}

ir::Expr Accumulator::combine(const ir::Expr& total, const ir::Expr& other) const
{
    if (op == ir::Op::Equal)
        return ir::select(ir::binary(op, other, {.type = total.type, .value = raised}), other, total);
    if (isOrdering(op))
        return ir::select(ir::binary(op, other, total), other, total);
    ir::Expr result = ir::binary(op, total, other);
    result.index = nanRule;
    return result;
}

std::optional<Accumulator> findAccumulator(ir::Statements body, int variable)
{
    AccumulatorMatcher matcher(variable);
    std::optional<Accumulator> found = matcher.matches(body) ? matcher.found() : std::nullopt;
    const auto isPlain = [&](int companion) { return isOnlySetOnce(body, companion); };
    return found && std::all_of(found->companions.begin(), found->companions.end(), isPlain) ? found : std::nullopt;
}
} // namespace ks::passes::nest
