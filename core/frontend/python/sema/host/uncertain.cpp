// Host code that may not run, or may run any number of times. What it changes is unknown after it.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/decorators.h"
#include "core/frontend/python/sema/host/effects.h"
#include "core/frontend/python/sema/host/evaluator.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using syntax::Stmt;
using Kind = Value::Kind;

/// A recursion on unknown values has no end of its own.
constexpr int kMaxProbedRecursion = 2;

bool isData(const Value& value)
{
    return value.is(Kind::Number) || value.is(Kind::Text) || value.is(Kind::Tuple) || value.is(Kind::Dict) ||
           value.is(Kind::Array) || value.is(Kind::None) || value.is(Kind::Type);
}

/// For a name that code which may not run has set. Other things, such as functions and modules, keep their new value.
bool mayBeEither(const Value& old, const Value& now)
{
    if (now.identity != 0 && now.identity == old.identity)
        return false;
    const auto isOfItsClass = [&now](const Value& other) {
        return other.is(Kind::Namespace) && other.scope->baseClass == now.scope->baseClass;
    };
    if (now.is(Kind::Namespace) && now.identity != 0)
        return old.is(Kind::Unknown) ? std::ranges::any_of(old.items, isOfItsClass) : isOfItsClass(old);
    return isData(now) || now.is(Kind::Unknown);
}
} // namespace

void Evaluator::followUncertain(const BindingCounts& bound, Scope& scope, const SourceSpan& span,
                                const std::string& reason, const std::function<void()>& follow)
{
    std::map<std::string, Value> before;
    for (const auto& entry : bound) {
        if (const auto found = scope.names.find(entry.first); found != scope.names.end())
            before.insert(*found);
    }
    ++m_uncertain;
    const std::uint32_t older = std::exchange(m_olderIdentities, m_world.lastIdentity);
    follow();
    m_olderIdentities = older;
    --m_uncertain;
    // A name that only this code sets can have no other value; one that it changes could have either.
    for (auto& [name, old] : before) {
        Value& now = scope.names[name];
        if (!mayBeEither(old, now))
            continue;
        complete(old, span);
        complete(now, span);
        if (sameConstant(old, now))
            continue;
        now = unknownPartOf(Value::tuple({old, now}), now.is(Kind::Unknown) ? now.text : reason);
        m_world.stepsLeft -= 2 * std::ssize(now.items); // They pile up from round to round.
    }
}

void Evaluator::runUncertain(std::span<const Stmt> block, Scope& scope, const std::string& reason)
{
    if (block.empty())
        return;
    BindingCounts bound;
    countBindings(block, bound);
    followUncertain(bound, scope, block.front().span, reason,
                    [&] { m_uncertainJumps += run(block, scope) != Exit::Next ? 1 : 0; });
}

void Evaluator::runUncertainLoop(const Stmt& loop, Scope& scope, const std::string& reason)
{
    const std::span condition = std::span(loop.exprs).first(loop.kind == Stmt::Kind::While ? 1 : 0);
    bool repeats = true;
    const auto round = [&] {
        probe(condition, scope);
        const Exit exit = run(loop.body, scope);
        m_uncertainJumps += exit != Exit::Next ? 1 : 0;
        repeats = exit == Exit::Next || exit == Exit::Continue;
    };
    BindingCounts bound;
    countBindings(loop.body, bound);
    for (const Expr& expr : condition)
        countWalruses(expr, bound);
    followUncertain(bound, scope, loop.span, reason, round);
    if (repeats && !definesKernels(loop.body))
        followLaterRounds(bound, scope, loop.span, reason, round);
}

void Evaluator::followLaterRounds(const BindingCounts& bound, Scope& scope, const SourceSpan& span,
                                  const std::string& reason, const std::function<void()>& round)
{
    if (m_world.stepsLeft <= 0)
        return;
    const bool nested = std::exchange(m_inLaterRounds, true);
    if (!nested)
        std::swap(m_world.stepsLeft, m_stepsForLaterRounds);
    const auto isKnown = [&scope](const auto& entry) {
        const auto found = scope.names.find(entry.first);
        return found != scope.names.end() && !found->second.is(Kind::Unknown);
    };
    // Half the steps are kept for finishing a round, as running out of them loses every large value in it.
    for (bool lostName = true; lostName && m_world.stepsLeft > kStepsForLaterRounds / 2;) {
        m_world.stepsLeft -= 8 + std::ssize(bound);
        std::map<std::string, Value> kept; // Functions, modules and instances stay those of the first round.
        for (const auto& entry : bound) {
            if (isKnown(entry) && !isData(scope.names[entry.first]))
                kept[entry.first] = scope.names[entry.first];
        }
        const auto known = std::ranges::count_if(bound, isKnown);
        followUncertain(bound, scope, span, reason, round);
        for (auto& [name, value] : kept)
            scope.names[name] = std::move(value);
        lostName = std::ranges::count_if(bound, isKnown) < known;
    }
    if (!nested)
        std::swap(m_world.stepsLeft, m_stepsForLaterRounds);
    m_inLaterRounds = nested;
}

void Evaluator::forgetOuterNames(const Stmt& stmt, Scope& scope)
{
    for (const syntax::ImportedName& name : stmt.names) {
        Scope* owner = stmt.kind == Stmt::Kind::Global ? scope.unit->globals : scope.parent;
        while (owner != nullptr && owner->parent != nullptr && !owner->names.contains(name.name))
            owner = owner->parent;
        if (owner != nullptr && owner != &scope && isData(scope.lookup(name.name).value_or(Value::none())))
            assignName(name.name, Value::unknown("a function may set it"), *owner, stmt.span);
    }
}

const BindingCounts& Evaluator::walrusesIn(const Expr& expr)
{
    const auto [entry, isNew] = m_walruses.try_emplace(&expr);
    if (isNew)
        countWalruses(expr, entry->second);
    m_world.stepsLeft -= std::ssize(entry->second);
    return entry->second;
}

void Evaluator::probeWith(const BindingCounts& bound, Scope& scope, const SourceSpan& span, Runs runs,
                          const std::function<void()>& follow)
{
    const std::string reason = fmt::format("line {} may set it", span.line);
    ++m_probing;
    followUncertain(bound, scope, span, reason, follow);
    if (runs == Runs::Repeatedly)
        followLaterRounds(bound, scope, span, reason, follow);
    --m_probing;
}

bool Evaluator::isWorthProbing(const Expr& expr, const Scope& scope)
{
    std::int64_t work = 0;
    const bool worth = mayChangeConstants(expr, scope, work);
    m_world.stepsLeft -= work / 8;
    return worth;
}

bool Evaluator::definesKernels(std::span<const Stmt> block)
{
    const auto [entry, isNew] = m_definesKernels.try_emplace(block.data());
    if (isNew)
        entry->second = mayDefineKernels(block);
    return entry->second;
}

bool Evaluator::isPassedOver(const FunctionDef& function)
{
    return !mayDefine() &&
           (definesKernels(function.body) || std::ranges::count(m_probedCalls, function.span) >= kMaxProbedRecursion);
}

Value Evaluator::probeValue(const Expr& expr, Scope& scope)
{
    Value value;
    probeWith(walrusesIn(expr), scope, expr.span, Runs::AtMostOnce, [&] { value = evaluate(expr, scope); });
    return value;
}

Value Evaluator::probe(std::span<const Expr> exprs, Scope& scope, std::string reason)
{
    Items values;
    m_world.stepsLeft -= std::ssize(exprs) / 8;
    for (const Expr& expr : exprs) {
        if (isWorthProbing(expr, scope))
            values.add(probeValue(expr, scope));
    }
    return unknownPartOf(Value::tuple(std::move(values)), std::move(reason));
}

void Evaluator::probeRounds(const Expr& comprehension, Scope& own)
{
    if (!isWorthProbing(comprehension, own))
        return;
    probeWith(walrusesIn(comprehension), own, comprehension.span, Runs::Repeatedly, [&] {
        for (const Expr& clause : std::span(comprehension.items).subspan(1)) {
            const Iteration iteration = beginIteration(clause.items[1], own);
            m_world.stepsLeft -= iteration.parts();
            assign(clause.items[0], iteration.anyItem({}), own);
            for (const Expr& condition : std::span(clause.items).subspan(2))
                (void)refer(condition, own);
        }
        (void)refer(comprehension.items[0], own);
    });
}

void Evaluator::probeCalls(const Value& callee, std::span<const Value> iterables, const SourceSpan& span, Scope& scope)
{
    if (!callee.is(Kind::Function) && !callee.isObject("partial"))
        return;
    Arguments arguments;
    for (const Value& iterable : iterables)
        arguments.positional.push_back(unknownPartOf(iterable));
    probeWith({}, scope, span, Runs::Repeatedly, [&] { (void)call(callee, arguments, span, scope); });
}
} // namespace ks::sema::host
