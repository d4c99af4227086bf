// Loops and comprehensions in host code.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"
#include "core/frontend/python/sema/name_use.h"

#include <algorithm>
#include <fmt/core.h>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using syntax::Stmt;
using Kind = Value::Kind;

constexpr std::size_t kMaxClauses = 16;

/// For a call of a builtin by its name, with arguments that are neither named nor spread: that builtin.
std::string plainlyCalled(const Expr& expr, const Scope& scope)
{
    const auto isPlain = [](const Expr& item) {
        return item.kind != Expr::Kind::Keyword && item.kind != Expr::Kind::Starred;
    };
    if (expr.kind != Expr::Kind::Call || expr.items[0].kind != Expr::Kind::Name ||
        !std::ranges::all_of(expr.items, isPlain))
        return {};
    const auto callee = scope.lookup(expr.items[0].text);
    return callee && callee->is(Kind::Symbol) ? callee->text : "";
}

/// `a, b = b, a + b`, as against a swap of buffers, which tells nothing however often it is followed.
bool unpacksIntoNumber(const Stmt& stmt, const Scope& scope)
{
    return stmt.kind == Stmt::Kind::Assign && stmt.exprs[0].kind == Expr::Kind::Tuple &&
           std::ranges::any_of(stmt.exprs[0].items, [&scope](const Expr& target) {
               const auto found = target.kind == Expr::Kind::Name ? scope.names.find(target.text) : scope.names.end();
               return found != scope.names.end() && found->second.is(Kind::Number);
           });
}
} // namespace

Iteration Evaluator::beginIteration(const Expr& expr, Scope& scope, Use use)
{
    const std::vector<Expr>& items = expr.items;
    const std::string builtin = plainlyCalled(expr, scope);
    if (builtin == "reversed" && items.size() == 2)
        return Iteration::reversed(m_world, evaluateFor(use, items[1], scope));
    if (builtin == "enumerate" && (items.size() == 2 || items.size() == 3)) {
        Iteration counted = beginIteration(items[1], scope, use);
        const auto start = items.size() == 3 ? evaluate(items[2], scope).integer() : 0;
        return start ? Iteration::enumerated(std::move(counted), *start) : Iteration(m_world, counted.anyItem({}));
    }
    if (builtin == "zip" && items.size() > 1) {
        std::vector<Iteration> columns;
        for (const Expr& item : std::span(items).subspan(1))
            columns.push_back(beginIteration(item, scope, Use::Whole)); // Or a row could be of any size, unpaid.
        return Iteration::zipped(std::move(columns));
    }
    if (expr.kind == Expr::Kind::Call && items.size() == 1 && items[0].kind == Expr::Kind::Attribute &&
        isOneOf(items[0].text, {"keys", "values", "items"})) {
        using Part = Iteration::Part;
        const std::string& method = items[0].text;
        Value holder = evaluateFor(use, items[0].items[0], scope);
        if (holder.is(Kind::Dict))
            return {m_world, holder, method == "keys" ? Part::Key : method == "values" ? Part::Value : Part::Pair};
        Value result = call(member(holder, method), {}, expr.span, scope);
        settle(result, expr.span);
        return {m_world, std::move(result)};
    }
    return {m_world, evaluateFor(use, expr, scope)};
}

void Evaluator::assignItem(const Expr& target, const Iteration& iteration, std::int64_t round, Scope& scope)
{
    m_world.stepsLeft -= iteration.stepsPerItem();
    assign(target, iteration.item(round), scope);
}

bool Evaluator::updatesConstant(std::span<const Stmt> block, const Scope& scope)
{
    const auto isConstant = [this](const Value& value) {
        if (value.isConstant())
            return true;
        const Value& now = m_world.present(value);
        m_world.stepsLeft -= std::ssize(now.items) / 8;
        return now.isConstant();
    };
    return std::ranges::any_of(block, [&](const Stmt& stmt) {
        const Expr* holder = nullptr;
        if (stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::AugmentedAssign)
            holder = rootName(stmt.exprs[0]);
        if (stmt.kind == Stmt::Kind::Expression && stmt.exprs[0].kind == Expr::Kind::Call &&
            isOneOf(stmt.exprs[0].items[0].text, {"append", "extend"}))
            holder = rootName(stmt.exprs[0].items[0]);
        const auto found = holder != nullptr ? scope.names.find(holder->text) : scope.names.end();
        return (found != scope.names.end() && isConstant(found->second)) || unpacksIntoNumber(stmt, scope) ||
               updatesConstant(stmt.body, scope) || updatesConstant(stmt.orElse, scope);
    });
}

Evaluator::Exit Evaluator::runLoop(const Stmt& stmt, Scope& scope)
{
    const bool isFor = stmt.kind == Stmt::Kind::For;
    const Iteration iteration = isFor ? beginIteration(stmt.exprs[1], scope) : Iteration(m_world, {});
    const bool followed = m_uncertain == 0 && m_world.stepsLeft > 0 && updatesConstant(stmt.body, scope);
    const int jumps = m_uncertainJumps;
    for (std::int64_t round = 0; followed && jumps == m_uncertainJumps && (m_world.stepsLeft -= 8) > 0; ++round) {
        const auto more = isFor ? iteration.reaches(round) : truthOf(stmt.exprs[0], scope);
        if (more == false)
            return run(stmt.orElse, scope);
        if (!more || !updatesConstant(stmt.body, scope))
            break;
        if (isFor)
            assignItem(stmt.exprs[0], iteration, round, scope);
        const Exit exit = run(stmt.body, scope);
        if (jumps == m_uncertainJumps && (exit == Exit::Break || exit == Exit::Return))
            return exit == Exit::Return ? exit : Exit::Next;
    }
    const std::string reason =
        fmt::format("the loop on line {} {}", stmt.span.line,
                    followed && m_world.stepsLeft <= 0 ? "passes the limit on constant evaluation" : "sets it");
    if (isFor) {
        m_world.stepsLeft -= iteration.parts();
        assign(stmt.exprs[0], iteration.anyItem(reason), scope);
    }
    runUncertainLoop(stmt, scope, reason);
    runUncertain(stmt.orElse, scope, reason);
    return Exit::Next;
}

Value Evaluator::evaluateComprehension(const Expr& expr, Scope& scope)
{
    const std::size_t functions = m_world.functions.size();
    Scope& own = m_world.newScope(*scope.unit, &scope);
    // `:=` binds a name of the scope around the comprehension.
    const BindingCounts& bound = walrusesIn(expr);
    for (const auto& entry : bound) {
        if (const auto found = scope.names.find(entry.first); found != scope.names.end())
            own.names.insert(*found);
    }
    std::vector<Value> items;
    const bool finished =
        expr.text != "set" && m_probing == 0 && m_world.stepsLeft > 0 && comprehend(expr, 1, own, items);
    const char* reason = m_world.stepsLeft <= 0 ? kTooCostly : "";
    if (!finished)
        probeRounds(expr, own);
    for (const auto& entry : bound) {
        const Value& last = own.names[entry.first];
        // Whatever reads a generator may stop early.
        const bool known = finished && expr.text != "generator";
        assignName(
            entry.first,
            known ? last
                  : unknownPartOf(Value::tuple({last}), fmt::format("the loop on line {} sets it", expr.span.line)),
            scope, expr.span);
    }
    release(own, functions);
    if (!finished)
        return Value::unknown(reason);
    Value list = listOf(std::move(items));
    return expr.text == "dict" ? makeDict({{std::move(list)}}) : list;
}

bool Evaluator::comprehend(const Expr& expr, std::size_t clause, Scope& scope, std::vector<Value>& items)
{
    if (clause == expr.items.size()) {
        items.push_back(evaluate(expr.items[0], scope));
        return !items.back().is(Kind::Unknown) && items.size() <= kMaxElements;
    }
    if (clause >= kMaxClauses)
        return false;
    const std::vector<Expr>& parts = expr.items[clause].items;
    const Iteration iteration = beginIteration(parts[1], scope);
    std::int64_t round = 0;
    for (; iteration.reaches(round) == true; ++round) {
        assignItem(parts[0], iteration, round, scope);
        std::optional<bool> wanted = true;
        for (std::size_t i = 2; i < parts.size() && wanted == true; ++i)
            wanted = truthOf(parts[i], scope);
        if ((m_world.stepsLeft -= 2) < 0 || !wanted || (*wanted && !comprehend(expr, clause + 1, scope, items)))
            return false;
    }
    return iteration.reaches(round) == false;
}
} // namespace ks::sema::host
