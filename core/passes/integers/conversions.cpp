#include "core/passes/integers/conversions.h"

#include "core/ir/analysis/array_usage.h"
#include "core/ir/build.h"

#include <algorithm>

namespace ks::passes {
namespace {
/// Whether converting the value to `dtype` takes no instruction.
bool castsAwayTo(const ir::Expr& value, DType dtype)
{
    if (value.op == ir::Op::Select)
        return castsAwayTo(value.args[1], dtype) && castsAwayTo(value.args[2], dtype);
    if (value.op != ir::Op::Cast)
        return value.op == ir::Op::Constant && value.text.empty() && (isFloat(dtype) || isInteger(value.type.dtype));
    const DType wider = value.type.dtype;
    return value.args[0].type.is(dtype) && isFloat(dtype) == isFloat(wider) && canCastSafely(dtype, wider);
}

void castAway(ir::Expr& value, DType dtype)
{
    if (value.op == ir::Op::Select) {
        castAway(value.args[1], dtype);
        castAway(value.args[2], dtype);
        value.type.dtype = dtype;
    } else {
        ir::Expr inner = value.op == ir::Op::Cast ? std::move(value.args[0]) : ir::cast(std::move(value), dtype);
        value = std::move(inner);
    }
}

bool mentionsVariable(const ir::Stmt& stmt, int variable)
{
    bool found = stmt.kind == ir::Stmt::Kind::Assign && stmt.target == variable;
    for (const ir::Expr& arg : stmt.args)
        ir::forEachNode(arg,
                        [&](const ir::Expr& expr) { found |= expr.op == ir::Op::Variable && expr.index == variable; });
    return found;
}

/// `mentions` counts each variable's assignments and reads.
void mergeWithin(ir::Block& block, const ir::Function& function, const std::vector<int>& mentions)
{
    using Kind = ir::Stmt::Kind;
    for (auto copy = block.begin(); copy != block.end(); ++copy) {
        mergeWithin(copy->body, function, mentions);
        mergeWithin(copy->orElse, function, mentions);
        if (copy->kind != Kind::Assign || !copy->args[0].type.isScalar())
            continue;
        const ir::Expr& read = copy->args[0].op == ir::Op::Cast ? copy->args[0].args[0] : copy->args[0];
        if (read.op != ir::Op::Variable || mentions[read.index] != 2 || read.index < function.parameterCount ||
            function.variables[read.index].name != function.variables[copy->target].name)
            continue;
        for (auto first = copy; first != block.begin();) {
            --first;
            if (first->kind == Kind::Assign && first->target == read.index && !ir::mayHaveEffect(first->args[0].op)) {
                first->target = copy->target;
                first->args[0] = ir::cast(std::move(first->args[0]), copy->args[0].type.dtype);
                copy = std::prev(block.erase(copy));
                break;
            }
            if ((first->kind > Kind::Evaluate && first->kind != Kind::Comment) ||
                mentionsVariable(*first, copy->target))
                break;
        }
    }
}
} // namespace

void castInsideChoice(ir::Expr& cast)
{
    const DType dtype = cast.type.dtype;
    if (cast.args[0].op != ir::Op::Select || isComplex(cast.args[0].type.dtype) || !castsAwayTo(cast.args[0], dtype))
        return;
    ir::Expr choice = std::move(cast.args[0]);
    castAway(choice, dtype);
    cast = std::move(choice);
}

void mergeRetypedVariables(ir::Function& function)
{
    std::vector<int> mentions(function.variables.size());
    ir::forEachStmt(function.body, [&mentions](const ir::Stmt& stmt) {
        if (stmt.kind == ir::Stmt::Kind::Assign || stmt.kind == ir::Stmt::Kind::For)
            ++mentions[stmt.target];
    });
    ir::forEachExpr(function.body, [&mentions](const ir::Expr& expr) {
        if (expr.op == ir::Op::Variable)
            ++mentions[expr.index];
    });
    mergeWithin(function.body, function, mentions);
}
} // namespace ks::passes
