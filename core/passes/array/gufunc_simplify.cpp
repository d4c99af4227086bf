#include "core/ir/analysis/array_usage.h"
#include "core/ir/build.h"
#include "core/passes/array/gufunc_body.h"
#include "core/passes/array/inline_loops.h"

#include <algorithm>

namespace ks::passes::array {
namespace {
/// Whether the value is the same wherever in the function it is computed.
bool isFixed(const ir::Expr& expr, const ir::Function& function, const std::vector<int>& assignments)
{
    if (expr.op == ir::Op::Variable)
        return expr.index < function.parameterCount && expr.type.isArray() && assignments[expr.index] == 0;
    const bool plain = expr.op == ir::Op::Constant || expr.op == ir::Op::Extent || expr.op == ir::Op::MakeTuple ||
                       (expr.op == ir::Op::Cast && expr.type.isScalar());
    return plain && std::all_of(expr.args.begin(), expr.args.end(),
                                [&](const ir::Expr& arg) { return isFixed(arg, function, assignments); });
}

void substitute(ir::Block& block, int variable, const ir::Expr& value)
{
    ir::forEachExpr(block, [&](ir::Expr& expr) {
        if (expr.op == ir::Op::TupleItem && ir::isVariable(expr.args[0], variable))
            expr = ir::tupleItem(value, expr.index);
        else if (ir::isVariable(expr, variable))
            expr = value;
    });
}

std::vector<int> countAssignments(const ir::Function& function)
{
    std::vector<int> assignments(function.variables.size());
    ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
        if (stmt.kind == ir::Stmt::Kind::Assign || stmt.kind == ir::Stmt::Kind::For)
            ++assignments[stmt.target];
    });
    return assignments;
}

/// Replaces the variables that are set once, to an array parameter or to its extents.
void propagateShapes(ir::Function& function)
{
    const std::vector<int> assignments = countAssignments(function);
    ir::Variables replaced;
    ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
        if (stmt.kind != ir::Stmt::Kind::Assign || stmt.target < function.parameterCount ||
            assignments[stmt.target] != 1 || ir::foldedConstant(stmt.args[0]) ||
            !isFixed(stmt.args[0], function, assignments))
            return;
        substitute(function.body, stmt.target, ir::Expr(stmt.args[0]));
        replaced.insert(stmt.target);
    });
    const auto dropAssignments = [&](ir::Block& block) {
        std::erase_if(block, [&](const ir::Stmt& stmt) {
            return stmt.kind == ir::Stmt::Kind::Assign && replaced.contains(stmt.target);
        });
    };
    dropAssignments(function.body);
    ir::forEachStmt(function.body, [&](ir::Stmt& stmt) {
        dropAssignments(stmt.body);
        dropAssignments(stmt.orElse);
    });
}

/// In a loop that begins `i = counter` and leaves `i` alone, uses the counter itself.
void propagateCounters(ir::Function& function)
{
    ir::forEachStmt(function.body, [](ir::Stmt& loop) {
        for (std::size_t k = 0; loop.kind == ir::Stmt::Kind::For && k < loop.body.size(); ++k) {
            const ir::Stmt& copy = loop.body[k];
            if (copy.kind != ir::Stmt::Kind::Assign || !isLoopIndex(copy.args[0], loop) ||
                ir::exposedIn(loop.body).contains(copy.target))
                continue;
            const ir::Statements body = loop.body;
            if (!ir::assignedIn(body.first(k)).contains(copy.target) &&
                !ir::assignedIn(body.subspan(k + 1)).contains(copy.target))
                substitute(loop.body, copy.target, ir::Expr(copy.args[0]));
        }
    });
}

/// `t = x; v = double(t)` becomes `v = double(x)` if that is all there is to t. A name whose type widens looks so.
void mergeHandovers(ir::Function& function)
{
    std::vector<int> uses = countAssignments(function);
    ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
        if (expr.op == ir::Op::Variable)
            ++uses[expr.index];
    });
    ir::forEachStmt(function.body, [&](ir::Stmt& parent) {
        ir::Block& block = parent.body;
        for (std::size_t k = 0; k < block.size(); ++k) {
            const ir::Stmt& set = block[k];
            if (set.kind != ir::Stmt::Kind::Assign || uses[set.target] != 2 || ir::mayHaveEffect(set.args[0].op))
                continue;
            // Assignments that cannot change its value may come between.
            for (std::size_t next = k + 1; next < block.size() && block[next].kind == ir::Stmt::Kind::Assign; ++next) {
                ir::Expr& value = block[next].args[0];
                ir::Expr& source = value.op == ir::Op::Cast ? value.args[0] : value;
                if (ir::isVariable(source, set.target)) {
                    source = set.args[0];
                    block.erase(block.begin() + static_cast<std::ptrdiff_t>(k--));
                    break;
                }
                if (ir::mayHaveEffect(value.op) || ir::mentions(set.args[0], block[next].target))
                    break;
            }
        }
    });
}

/// `v = x if c else v` becomes `if c: v = x`.
void turnSelectsIntoTests(ir::Block& block)
{
    ir::forEachStmt(block, [](ir::Stmt& stmt) {
        if (stmt.kind != ir::Stmt::Kind::Assign || stmt.args[0].op != ir::Op::Select ||
            !ir::isVariable(stmt.args[0].args[2], stmt.target))
            return;
        ir::Stmt set = stmt;
        set.args = {stmt.args[0].args[1]};
        stmt = ir::ifElse(stmt.args[0].args[0], {set});
        stmt.span = set.span;
    });
}

bool isElementZero(const ir::Expr& index)
{
    return index.op == ir::Op::Wrap ? isElementZero(index.args[0]) : ir::constantInteger(index) == 0;
}

void promoteScalarOutput(ir::Function& function, int output)
{
    const std::vector<ir::ElementAccess> accesses = ir::accessesIn(function.body);
    bool inLoop = false;
    ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
        inLoop = inLoop || (stmt.kind == ir::Stmt::Kind::For && ir::touches(stmt.body, output));
    });
    const bool onlyElementZero = std::all_of(accesses.begin(), accesses.end(), [&](const ir::ElementAccess& access) {
        return access.array != output || isElementZero(access.index[0]);
    });
    if (!inLoop || !onlyElementZero || !ir::overwrites(function.body, output) || ir::mayLeave(function.body))
        return;
    const ir::Expr array = ir::variable(function, output);
    const int value =
        ir::addVariable(function, function.variables[output].name + "_value", ir::Type::scalar(array.type.dtype));
    ir::redirectAccesses(function.body, output, [&](const ir::Expr&) { return ir::variable(function, value); });
    function.body.push_back(ir::store(array, {ir::integer(0, DType::I32)}, ir::variable(function, value)));
    function.body.back().span = function.span;
}
} // namespace

bool isLoopIndex(const ir::Expr& index, const ir::Stmt& loop)
{
    if (index.op == ir::Op::Wrap) {
        // A negative index would meet a positive one again.
        return ir::constantInteger(loop.args[0]).value_or(-1) >= 0 &&
               ir::constantInteger(loop.args[2]).value_or(0) > 0 && isLoopIndex(index.args[0], loop);
    }
    if (index.op == ir::Op::Cast)
        return index.type.is(DType::I64) && isLoopIndex(index.args[0], loop);
    return ir::isVariable(index, loop.target);
}

ir::Function simplifiedBody(const ir::Module& module, int body, const ir::Variables& scalarOutputs)
{
    ir::Function function = module.functions[body];
    if (!function.body.empty() && function.body.back().kind == ir::Stmt::Kind::Return)
        function.body.pop_back();
    inlineArrayLoops(module, function);
    propagateShapes(function);
    propagateCounters(function);
    mergeHandovers(function);
    for (const int output : scalarOutputs) {
        if (!usesViewOf(function, output))
            promoteScalarOutput(function, output);
    }
    turnSelectsIntoTests(function.body);
    return function;
}

bool usesViewOf(const ir::Function& function, int array)
{
    int uses = 0;
    ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
        const bool plainUse =
            (expr.op == ir::Op::Load || expr.op == ir::Op::Extent) && ir::isVariable(expr.args[0], array);
        uses += ir::isVariable(expr, array) ? 1 : plainUse ? -1 : 0;
    });
    ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
        uses -= stmt.kind == ir::Stmt::Kind::Store && ir::isVariable(stmt.args[0], array) ? 1 : 0;
    });
    return uses > 0 || ir::assignedIn(function.body).contains(array);
}
} // namespace ks::passes::array
