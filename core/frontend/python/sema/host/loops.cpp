// Loops and comprehensions in host code.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"
#include "core/frontend/python/sema/name_use.h"

#include <algorithm>
#include <utility>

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
        return Iteration::reversed(m_world, consume(use, items[1], scope));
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
        Value result = call(member(holder, method, expr.span), {}, expr.span, scope);
        settle(result, expr.span);
        return {m_world, std::move(result)};
    }
    Value source = consume(use, expr, scope);
    read(source, Use::Reference);
    return {m_world, std::move(source)};
}

void Evaluator::assignItem(const Expr& target, const Iteration& iteration, std::int64_t round, Scope& scope)
{
    m_world.stepsLeft -= iteration.stepsPerItem();
    Value item = iteration.item(round);
    assume(m_read, iteration.doubt());
    assume(item.assumed, m_read);
    assign(target, std::move(item), scope);
}

bool Evaluator::updatesConstant(Block block, const Scope& scope)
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
    const Jump outer = std::exchange(m_frame.loop, {.why = m_read});
    const Jump returned = m_frame.function;
    const Region* region = regionOver(0);
    const bool followed = (region == nullptr || region->odds == Odds::Likely) && m_world.stepsLeft > 0 &&
                          updatesConstant(stmt.body, scope);
    const auto isDecided = [&] {
        return m_frame.loop.undecided == 0 && m_frame.function.undecided == returned.undecided;
    };
    std::optional<Exit> end;
    for (std::int64_t round = 0; followed && !end && isDecided() && (m_world.stepsLeft -= 4) > 0; ++round) {
        m_read = isFor ? m_frame.loop.why : nullptr;
        const auto more = isFor ? iteration.reaches(round) : truthOf(refer(stmt.exprs[0], scope));
        assume(m_frame.loop.why, isFor ? iteration.doubt() : m_read);
        if (more == false)
            end = Exit::Next;
        if (more != true || !updatesConstant(stmt.body, scope))
            break;
        if (isFor)
            assignItem(stmt.exprs[0], iteration, round, scope);
        if (const Exit exit = run(stmt.body, scope); isDecided() && (exit == Exit::Break || exit == Exit::Return))
            end = exit;
    }
    // Null if the loop is sure to have gone as it was followed.
    const Assumption* why =
        !end ? because(stmt.span, followed && m_world.stepsLeft <= 0 ? "a loop passes the limit on constant evaluation"
                                                                     : "a loop is not followed round by round")
        : m_frame.loop.why != nullptr || end != Exit::Return ? m_frame.loop.why
                                                             : m_frame.function.why;
    bool repeats = true;
    const auto anyRound = [&] {
        m_frame.loop = {};
        m_world.stepsLeft -= iteration.parts();
        if (isFor)
            assign(stmt.exprs[0], iteration.anyItem(why->text()), scope);
        else
            (void)refer(stmt.exprs[0], scope);
        Value result = m_frame.returned;
        const Exit exit = run(stmt.body, scope);
        repeats = exit == Exit::Next || exit == Exit::Continue || m_frame.loop.why != nullptr;
        if (exit == Exit::Return) {
            assume(m_frame.function.why, why);
            ++m_frame.function.undecided;
            m_frame.otherResults.add(std::exchange(m_frame.returned, std::move(result)));
        }
    };
    if (!end)
        follow(Odds::Undecided, why, anyRound);
    const int undecided = m_frame.function.undecided;
    if (end && why != nullptr)
        follow(Odds::Unlikely, why, anyRound);
    if (why != nullptr && repeats)
        repeat(why, anyRound);
    m_frame.function.undecided = undecided;
    m_frame.loop = outer;
    const Exit exit = perhaps(!end                ? Odds::Undecided
                              : end == Exit::Next ? Odds::Likely
                                                  : Odds::Unlikely,
                              why, stmt.orElse, scope);
    return end == Exit::Return ? Exit::Return : exit;
}

Value Evaluator::evaluateComprehension(const Expr& expr, Scope& scope)
{
    const std::size_t functions = m_world.functions.size();
    const Assumption* why = because(expr.span, "only running the file would tell how far a comprehension goes");
    std::vector<Value> items;
    bool finished = false;
    Scope& own = m_world.newScope(*scope.unit, &scope);
    own.isComprehension = true;
    // Whatever reads a generator may stop early.
    follow(
        Odds::Likely, expr.text == "generator" ? why : nullptr,
        [&] { finished = expr.text != "set" && m_world.stepsLeft > 0 && comprehend(expr, 1, own, items); },
        own.identity - 1);
    const char* reason = m_world.stepsLeft <= 0 ? kTooCostly : "";
    Value any;
    const auto anyRound = [&] {
        for (const Expr& clause : std::span(expr.items).subspan(1)) {
            const Iteration iteration = beginIteration(clause.items[1], own);
            m_world.stepsLeft -= iteration.parts();
            assign(clause.items[0], iteration.anyItem({}), own);
            for (const Expr& condition : std::span(clause.items).subspan(2))
                (void)refer(condition, own);
        }
        any = refer(expr.items[0], own);
    };
    if (!finished || m_read != nullptr) {
        const Assumption* met = m_read;
        follow(Odds::Unlikely, why, anyRound, own.identity - 1);
        repeat(why, anyRound);
        m_read = met;
    }
    release(own, functions);
    if (!finished)
        return unknownPartOf(Value::tuple({any}), reason);
    Value list = listOf(std::move(items));
    return expr.text == "dict" ? makeDict({{std::move(list)}}) : list;
}

bool Evaluator::comprehend(const Expr& expr, std::size_t clause, Scope& scope, std::vector<Value>& items)
{
    if (clause == expr.items.size()) {
        items.push_back(evaluate(expr.items[0], scope));
        return !items.back().is(Kind::Unknown) && std::ssize(items) <= (isSupposing() ? kFewItems : kMaxElements);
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
            wanted = truthOf(refer(parts[i], scope));
        if ((m_world.stepsLeft -= 2) < 0 || !wanted || (*wanted && !comprehend(expr, clause + 1, scope, items)))
            return false;
    }
    return iteration.reaches(round) == false;
}
} // namespace ks::sema::host
