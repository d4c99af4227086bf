#include "core/passes/array/accumulators.h"

#include "core/ir/build.h"
#include "core/passes/array/effects.h"

#include <algorithm>

namespace ks::passes::array {
namespace {
bool isOrdering(ir::Op op)
{
    return op >= ir::Op::Less && op <= ir::Op::GreaterEqual;
}

bool isExtreme(ir::Op op)
{
    return op == ir::Op::Minimum || op == ir::Op::Maximum;
}

class AccumulatorMatcher {
public:
    explicit AccumulatorMatcher(int variable) : m_variable(variable) {}

    bool matches(Statements block)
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
            return isUpdate(stmt.args[0], stmt.args[0].type.dtype);
        if (std::any_of(stmt.args.begin(), stmt.args.end(),
                        [this](const auto& arg) { return mentions(arg, m_variable); }))
            return stmt.kind == ir::Stmt::Kind::If && isRecordTest(stmt);
        return matches(stmt.body) && matches(stmt.orElse);
    }

    /// The variable, under any number of operations of one kind whose other operands do not use it.
    bool isUpdate(const ir::Expr& expr, DType own)
    {
        if (isVariable(expr, m_variable))
            return true;
        if (!expr.type.isScalar() || sizeOf(expr.type.dtype) < sizeOf(own) ||
            isFloat(expr.type.dtype) != isFloat(own) || isInteger(expr.type.dtype) != isInteger(own))
            return false;
        if (expr.op == ir::Op::Cast) {
            m_truncates = m_truncates || isInteger(own);
            return isUpdate(expr.args[0], own);
        }
        const ir::Op op = expr.op == ir::Op::Subtract ? ir::Op::Add : expr.op;
        if (op != ir::Op::Add && op != ir::Op::Multiply && !isExtreme(op) &&
            (op < ir::Op::BitAnd || op > ir::Op::BitXor))
            return false;
        const bool onLeft = mentions(expr.args[0], m_variable);
        if (onLeft == mentions(expr.args[1], m_variable) || (!onLeft && expr.op == ir::Op::Subtract))
            return false;
        return agree({m_variable, op, isExtreme(op) ? expr.index : 0}) && isUpdate(expr.args[onLeft ? 0 : 1], own);
    }

    /// `if x > best: best = x`, with any comparison either way round.
    bool isRecordTest(const ir::Stmt& stmt)
    {
        const ir::Expr& test = stmt.args[0];
        std::vector<const ir::Stmt*> body;
        for (const ir::Stmt& inner : stmt.body) {
            if (inner.kind != ir::Stmt::Kind::Comment)
                body.push_back(&inner);
        }
        if (!isOrdering(test.op) || !stmt.orElse.empty() || body.size() != 1 ||
            body[0]->kind != ir::Stmt::Kind::Assign || body[0]->target != m_variable)
            return false;
        const bool onRight = isVariable(test.args[1], m_variable);
        const ir::Expr& candidate = test.args[onRight ? 0 : 1];
        if (!isVariable(test.args[onRight ? 1 : 0], m_variable) || mentions(candidate, m_variable) ||
            !sameExpr(candidate, body[0]->args[0]))
            return false;
        const bool greater = (test.op == ir::Op::Greater || test.op == ir::Op::GreaterEqual) == onRight;
        return agree({m_variable, greater ? ir::Op::Greater : ir::Op::Less});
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
    if (isOrdering(op))
        return ir::select(ir::binary(op, other, total), other, total);
    ir::Expr result = ir::binary(op, total, other);
    result.index = nanRule;
    return result;
}

std::optional<Accumulator> findAccumulator(Statements body, int variable)
{
    AccumulatorMatcher matcher(variable);
    return matcher.matches(body) ? matcher.found() : std::nullopt;
}
} // namespace ks::passes::array
