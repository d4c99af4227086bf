// Bringing a kernel's control flow into the forms that the analyses follow.
#include "core/ir/analysis/def_use.h"
#include "core/ir/rewrite.h"
#include "core/passes/nest/inline_calls.h"
#include "core/passes/nest/lift.h"

#include <algorithm>

namespace ks::passes::nest {
namespace {
/// The most code that is copied into both sides of a branch.
constexpr int kMostCopiedCode = 200;
/// Each of these may double the copies again.
constexpr int kMostCopiedExits = 3;

bool alwaysExits(const Block& block, Kind exit)
{
    return std::ranges::any_of(block, [exit](const Stmt& stmt) {
        return stmt.kind == exit ||
               (stmt.kind == Kind::If && alwaysExits(stmt.body, exit) && alwaysExits(stmt.orElse, exit));
    });
}

bool mayExit(const Stmt& stmt, Kind exit)
{
    const auto inside = [exit](const Stmt& inner) { return mayExit(inner, exit); };
    return stmt.kind == exit || (stmt.kind == Kind::If &&
                                 (std::ranges::any_of(stmt.body, inside) || std::ranges::any_of(stmt.orElse, inside)));
}

/// For a block after which `exit` has nothing left to skip. A returned value goes to the variable `result`.
void removeExits(Block& block, Kind exit, int result)
{
    const auto exits = [exit](const Stmt& stmt) { return mayExit(stmt, exit); };
    const auto found = std::ranges::find_if(block, exits);
    if (found == block.end())
        return;
    const Block rest(found + 1, block.end());
    const bool bothGoOn =
        found->kind == Kind::If && !alwaysExits(found->body, exit) && !alwaysExits(found->orElse, exit);
    if (bothGoOn && (sizeOfCode(rest) > kMostCopiedCode || std::ranges::count_if(rest, exits) > kMostCopiedExits))
        return;
    block.erase(found + 1, block.end());
    Stmt& last = block.back();
    if (last.kind == Kind::If) {
        for (Block* side : {&last.body, &last.orElse}) {
            if (!alwaysExits(*side, exit))
                append(*side, rest);
            removeExits(*side, exit, result);
        }
    } else if (last.args.empty()) {
        block.pop_back();
    } else {
        last.kind = Kind::Assign;
        last.target = result;
    }
}

void removeExits(ir::Function& function)
{
    const bool endsOnce = std::ranges::none_of(function.body, [&function](const Stmt& stmt) {
        return mayExit(stmt, Kind::Return) && (&stmt != &function.body.back() || stmt.kind != Kind::Return);
    });
    if (function.result.isVoid()) {
        removeExits(function.body, Kind::Return, -1);
    } else if (!endsOnce) {
        const int result = ir::addVariable(function, "result", function.result, true);
        removeExits(function.body, Kind::Return, result);
        function.body.push_back(ir::statement(Kind::Return, {ir::variable(function, result)}, function.span));
    }
    ir::forEachStmt(function.body, [](Stmt& stmt) {
        if (stmt.kind == Kind::For || stmt.kind == Kind::While)
            removeExits(stmt.body, Kind::Continue, -1);
    });
}

/// A variable is zero until it is assigned, which must hold again for each point that a thread takes up.
void zeroUnsetVariables(ir::Function& function, const Symbols& given)
{
    for (const int variable : ir::exposedIn(function.body)) {
        const ir::Type& type = function.variables[variable].type;
        if (variable >= function.parameterCount && type.isScalar() && !given.has(variable))
            function.body.insert(function.body.begin(), ir::assign(variable, ir::integer(0, type.dtype)));
    }
}

/// `t = x; v = double(t)` becomes `v = double(x)` if that is all there is to t. A name whose type widens looks so.
void mergeHandovers(ir::Function& function)
{
    std::vector<int> uses(function.variables.size());
    ir::forEachStmt(function.body, [&uses](const Stmt& stmt) {
        if (stmt.kind == Kind::Assign || stmt.kind == Kind::For)
            ++uses[stmt.target];
    });
    ir::forEachExpr(function.body, [&](const Expr& expr) {
        if (expr.op == Op::Variable)
            ++uses[expr.index];
    });
    ir::forEachStmt(function.body, [&](Stmt& parent) {
        Block& block = parent.body;
        for (std::size_t k = 0; k < block.size(); ++k) {
            const Stmt& set = block[k];
            if (set.kind != Kind::Assign || uses[set.target] != 2 || ir::mayHaveEffect(set.args[0].op))
                continue;
            // Assignments that cannot change its value may come between.
            for (std::size_t next = k + 1; next < block.size() && block[next].kind == Kind::Assign; ++next) {
                Expr& value = block[next].args[0];
                Expr& source = value.op == Op::Cast ? value.args[0] : value;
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

/// `v = x if c else v` becomes `if c: v = x`, which is how a record is recognised.
void turnSelectsIntoTests(Block& block)
{
    ir::forEachStmt(block, [](Stmt& stmt) {
        if (stmt.kind != Kind::Assign || stmt.args[0].op != Op::Select ||
            !ir::isVariable(stmt.args[0].args[2], stmt.target))
            return;
        Stmt set = stmt;
        set.args = {stmt.args[0].args[1]};
        stmt = ir::ifElse(stmt.args[0].args[0], {set});
        stmt.span = set.span;
    });
}

/// The step, if the statement is `counter = counter + step`.
const Expr* stepOf(const Stmt& stmt, int counter)
{
    if (stmt.kind != Kind::Assign || stmt.target != counter || stmt.args[0].op != Op::Add)
        return nullptr;
    const Exprs& operands = stmt.args[0].args;
    return ir::isVariable(operands[0], counter) ? &operands[1] : nullptr;
}
} // namespace

void structure(Nest& nest, bool keepExits)
{
    ir::Module module{.functions = nest.module.functions};
    for (ir::Function& function : module.functions) {
        std::vector<Block*> blocks{&function.body};
        while (!blocks.empty()) {
            Block& block = *blocks.back();
            blocks.pop_back();
            std::erase_if(block, [](const Stmt& stmt) { return stmt.kind == Kind::Comment; });
            for (Stmt& stmt : block)
                blocks.insert(blocks.end(), {&stmt.body, &stmt.orElse});
        }
        if (!function.external && !(function.isKernel && keepExits))
            removeExits(function);
        zeroUnsetVariables(function, function.isKernel ? nest.symbols : Symbols());
    }
    nest.function = module.functions[nest.written.function];
    inlineCalls(module, nest.function);
    mergeHandovers(nest.function);
    turnSelectsIntoTests(nest.function.body);
}

void countWhileLoops(Nest& nest)
{
    Block& body = nest.function.body;
    for (std::size_t i = 0; i < body.size(); ++i) {
        Stmt& loop = body[i];
        if (loop.kind != Kind::While || loop.args[0].op != Op::Less || loop.body.empty() || jumpsOut(loop.body))
            continue;
        const Expr counter = loop.args[0].args[0];
        const Expr stop = loop.args[0].args[1];
        const Expr* step = counter.op == Op::Variable ? stepOf(loop.body.back(), counter.index) : nullptr;
        const std::optional<Affine> stride = step != nullptr ? nest.symbols.affine(*step) : std::nullopt;
        const std::optional<Affine> limit = nest.symbols.affine(stop);
        if (!stride || !limit || nest.symbols.range(*stride).low < 1 || !isSigned(counter.type.dtype) ||
            !nest.symbols.affine(ir::binary(Op::Add, stop, *step)) ||
            ir::assignedIn(ir::Statements(loop.body).first(loop.body.size() - 1)).contains(counter.index) ||
            ir::exposedIn(ir::Statements(body).subspan(i + 1)).contains(counter.index))
            continue;
        loop.args = {counter, stop, *step};
        loop.kind = Kind::For;
        loop.target = ir::addVariable(nest.function, nest.function.variables[counter.index].name, counter.type);
        loop.ascending = true;
        loop.body.pop_back();
        ir::substitute(loop.body, {{counter.index, nest.variable(loop.target)}});
    }
}
} // namespace ks::passes::nest
