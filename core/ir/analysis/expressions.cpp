#include "core/ir/analysis/expressions.h"

#include <algorithm>

namespace ks::ir {
bool isVariable(const Expr& expr, int variable)
{
    return expr.op == Op::Variable && expr.index == variable;
}

bool mentions(const Expr& expr, int variable)
{
    return isVariable(expr, variable) ||
           std::any_of(expr.args.begin(), expr.args.end(), [&](const Expr& arg) { return mentions(arg, variable); });
}

bool sameExpr(const Expr& a, const Expr& b)
{
    return a.op == b.op && a.index == b.index && a.type == b.type && a.value == b.value && a.text == b.text &&
           std::equal(a.args.begin(), a.args.end(), b.args.begin(), b.args.end(), sameExpr);
}

bool isConstantTree(const Expr& expr)
{
    return expr.op == Op::Constant || (isOperator(expr.op) && std::ranges::all_of(expr.args, isConstantTree));
}
} // namespace ks::ir
