#include "core/passes/array/effects.h"

#include <algorithm>

namespace ks::passes::array {
namespace {
template <class Test>
bool anyReachableStmt(const ir::Module& module, int function, const Test& test)
{
    std::vector<int> reached{function};
    bool found = false;
    for (std::size_t next = 0; next < reached.size() && !found; ++next) {
        const ir::Block& body = module.functions[reached[next]].body;
        ir::forEachStmt(body, [&](const ir::Stmt& stmt) { found = found || test(stmt); });
        ir::forEachExpr(body, [&](const ir::Expr& expr) {
            if (expr.op == ir::Op::Call && std::find(reached.begin(), reached.end(), expr.index) == reached.end())
                reached.push_back(expr.index);
        });
    }
    return found;
}

const ir::Expr& beneathCasts(const ir::Expr& expr)
{
    return expr.op == ir::Op::Cast ? beneathCasts(expr.args[0]) : expr;
}
} // namespace

bool isEffect(ir::Op op)
{
    return op >= ir::Op::Atomic || op == ir::Op::Allocate;
}

bool hasEffects(const ir::Module& module, int function)
{
    return anyReachableStmt(module, function, [](const ir::Stmt& stmt) {
        return stmt.kind == ir::Stmt::Kind::Store || stmt.kind == ir::Stmt::Kind::Fail ||
               (!stmt.args.empty() && isEffect(stmt.args[0].op));
    });
}

bool hasLoops(const ir::Module& module, int function)
{
    return anyReachableStmt(module, function, [](const ir::Stmt& stmt) {
        return stmt.kind == ir::Stmt::Kind::For || stmt.kind == ir::Stmt::Kind::While;
    });
}

bool sameExpr(const ir::Expr& a, const ir::Expr& b)
{
    return a.op == b.op && a.index == b.index && a.type == b.type && a.value == b.value && a.text == b.text &&
           std::equal(a.args.begin(), a.args.end(), b.args.begin(), b.args.end(), sameExpr);
}

bool isCommutative(const ir::Function& function)
{
    const auto first = std::find_if(function.body.begin(), function.body.end(),
                                    [](const ir::Stmt& stmt) { return stmt.kind != ir::Stmt::Kind::Comment; });
    if (first == function.body.end() || first->kind != ir::Stmt::Kind::Return || first->args.empty())
        return false;
    const ir::Expr& result = beneathCasts(first->args[0]);
    constexpr ir::Op symmetric[] = {ir::Op::Add,    ir::Op::Multiply, ir::Op::Minimum, ir::Op::Maximum,
                                    ir::Op::BitAnd, ir::Op::BitOr,    ir::Op::BitXor};
    if (std::find(std::begin(symmetric), std::end(symmetric), result.op) == std::end(symmetric))
        return false;
    ir::Expr swapped = result.args[1];
    ir::forEachNode(swapped, [](ir::Expr& expr) {
        if (expr.op == ir::Op::Variable && expr.index < 2)
            expr.index = 1 - expr.index;
    });
    return sameExpr(result.args[0], swapped);
}
} // namespace ks::passes::array
