// Code that may or may not run, and code that is not followed at all. Both put in doubt whatever they could reach.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"

#include <algorithm>
#include <fmt/format.h>
#include <utility>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using syntax::Stmt;
using Kind = Value::Kind;

bool isCode(const Value& value)
{
    return value.is(Kind::Function) || value.is(Kind::Symbol) || value.is(Kind::Namespace) || value.is(Kind::Object) ||
           value.is(Kind::Signature);
}

/// Whether undecided code leaves the name Unknown. Of two functions, modules or kinds of instance the last one set is
/// assumed, so that a file with a GPU path and a fallback can be opened.
bool isEither(const Value& old, const Value& now)
{
    const auto isOfItsClass = [&now](const Value& other) {
        return other.is(Kind::Namespace) && other.scope->baseClass == now.scope->baseClass;
    };
    if (now.is(Kind::Namespace) && now.identity != 0)
        return old.is(Kind::Unknown) ? std::ranges::any_of(old.items, isOfItsClass) : isOfItsClass(old);
    return !isCode(now);
}

/// Whether `other` only stands in where there is no GPU, so that no kernel would be compiled with it.
bool isFallback(const Value& other, const Value& kept)
{
    if (kept.is(Kind::Symbol) && isOneOf(kept.text, {"cuda", "numba", "np", "cupy", "jit", "cuda.jit", "numba.njit"}))
        return true;
    return (other.is(Kind::None) && (isCode(kept) || kept.is(Kind::Type))) ||
           (isCompiled(kept) && other.is(Kind::Function) && !isCompiled(other));
}
} // namespace

const Assumption* Evaluator::because(const SourceSpan& span, std::string reason, std::string lastingName)
{
    return &*m_world.assumptions.insert({span, std::move(reason), std::move(lastingName)}).first;
}

bool Evaluator::follow(Odds odds, const Assumption* why, const std::function<void()>& code, std::uint32_t older)
{
    if (why == nullptr) {
        code();
        return false;
    }
    const int supposed = odds == Odds::Unlikely ? 1 : 0;
    m_regions.push_back({odds, why, older != 0 ? older : m_world.lastIdentity});
    m_supposing += supposed;
    code();
    m_supposing -= supposed;
    const Region region = std::move(m_regions.back());
    m_regions.pop_back();
    bool news = false;
    for (const auto& [place, old] : region.before) {
        const auto& [scope, name] = place;
        Value now = std::exchange(scope->names[name], old.value_or(Value{}));
        if (!old)
            scope->names.erase(name);
        // A name that only this code sets can have no other value, unless it hides one.
        if (const Value* hidden = findMember(*scope, name)) {
            const bool wasSure = hidden->assumed == nullptr && !hidden->is(Kind::Unknown);
            now = merge(*hidden, std::move(now), region);
            news = news || (wasSure && now.assumed != nullptr);
        } else if (supposed != 0 && scope->lookup(name)) {
            continue;
        } else if (supposed != 0 || (scope->isClass && scope->lookup(name))) {
            assume(now.assumed, why);
        }
        bind(*scope, name, std::move(now));
    }
    return news;
}

Value Evaluator::merge(Value old, Value now, const Region& region)
{
    const Assumption* why = region.why;
    const bool oneObject = now.identity != 0 && now.identity == old.identity;
    for (Value* value : {&old, &now}) {
        if (!oneObject && (isContainer(*value) || !value->items.empty()))
            settle(*value, why->span);
    }
    const bool same = oneObject || sameConstant(old, now) ||
                      (old.is(Kind::Function) && now.is(Kind::Function) && old.function->span == now.function->span &&
                       old.function->scope == now.function->scope && isCompiled(old) == isCompiled(now));
    const bool supposed = region.odds == Odds::Unlikely;
    Value& kept = supposed ? old : now;
    const Value& other = supposed ? now : old;
    if (!same && (kept.is(Kind::Unknown) || (region.odds == Odds::Undecided && isEither(old, now)))) {
        Value either = unknownPartOf(Value::tuple({old, now}), kept.is(Kind::Unknown) ? kept.text : why->text());
        m_world.stepsLeft -= 2 * std::ssize(either.items); // They pile up from round to round.
        return either;
    }
    if (same || (other.assumed != nullptr && !other.assumed->lastingName.empty()))
        kept.assumed = other.assumed != nullptr ? other.assumed : kept.assumed;
    if (oneObject || (same && !isContainer(kept)) || isFallback(other, kept))
        return std::move(kept);
    // A later change through this name may be one to the other object.
    expose(other, why);
    if (!same)
        assume(kept.assumed, why);
    if (isCompiled(kept) && isCompiled(other) && (!m_repeating || kept.function->span != other.function->span))
        assume(kept.function->assumed, why);
    return std::move(kept);
}

Evaluator::Exit Evaluator::perhaps(Odds odds, const Assumption* why, Block block, Scope& scope)
{
    if (block.empty() || why == nullptr)
        return odds == Odds::Likely ? run(block, scope) : Exit::Next;
    Exit exit = Exit::Next;
    Value returned = m_frame.returned;
    const std::pair undecided(m_frame.loop.undecided, m_frame.function.undecided);
    follow(odds, why, [&] { exit = run(block, scope); });
    if (odds == Odds::Unlikely)
        std::tie(m_frame.loop.undecided, m_frame.function.undecided) = undecided;
    if (exit == Exit::Next)
        return exit;
    Jump& jump = exit == Exit::Return ? m_frame.function : m_frame.loop;
    assume(jump.why, why);
    jump.undecided += odds == Odds::Undecided ? 1 : 0;
    if (odds != Odds::Likely && exit == Exit::Return)
        m_frame.otherResults.add(std::exchange(m_frame.returned, std::move(returned)));
    return odds == Odds::Likely ? exit : Exit::Next;
}

void Evaluator::repeat(const Assumption* why, const std::function<void()>& round)
{
    // The outermost loop repeats those inside it, or the work would double with each level.
    if (std::exchange(m_repeating, true))
        return;
    for (bool news = true; news;) {
        const std::uint32_t older = m_world.lastIdentity;
        m_oldestDoubted = older + 1;
        news = (follow(Odds::Unlikely, why, round) || m_oldestDoubted <= older) && m_world.stepsLeft > -kMaxSteps / 8;
    }
    m_repeating = false;
}

const Evaluator::Region* Evaluator::regionOver(std::uint32_t identity) const
{
    const Region* found = nullptr;
    for (const Region& region : m_regions) {
        if (identity <= region.older &&
            (found == nullptr || static_cast<int>(region.odds) > static_cast<int>(found->odds)))
            found = &region;
    }
    return found;
}

void Evaluator::bind(Scope& scope, const std::string& name, Value value)
{
    const auto [entry, isNew] = scope.names.try_emplace(name);
    const auto region = std::find_if(m_regions.rbegin(), m_regions.rend(),
                                     [&scope](const Region& each) { return scope.identity <= each.older; });
    if (region != m_regions.rend())
        region->before.try_emplace({&scope, name}, isNew ? std::nullopt : std::optional(entry->second));
    if (const Assumption* old = entry->second.assumed; old != nullptr && old->lastingName == name)
        value.assumed = old;
    entry->second = std::move(value);
}

void Evaluator::doubtName(Scope& scope, const std::string& name, const Assumption* why)
{
    const auto found = scope.names.find(name);
    if (found != scope.names.end() && !(scope.unit->index == 0 && m_world.defines.contains(name)))
        assume(found->second.assumed, why);
}

void Evaluator::doubt(const Value& object, const Assumption* why)
{
    const std::uint32_t identity = identityOf(object);
    if (why != nullptr && identity != 0 && m_world.doubts.try_emplace(identity, why).second)
        m_oldestDoubted = std::min(m_oldestDoubted, identity);
}

void Evaluator::expose(const Value& value, const Assumption* why)
{
    const std::uint32_t identity = identityOf(value);
    const bool isModule = value.is(Kind::Namespace) && value.scope == value.scope->unit->globals;
    if (m_depth > 2 * kMaxEvaluationDepth || (identity != 0 && !m_exposed.insert(identity).second))
        return;
    m_depth += 4;
    doubt(value, why);
    const Items parts = m_world.present(value).items;
    m_world.stepsLeft -= std::ssize(parts) / 8;
    for (const Value& part : parts)
        expose(part, why);
    if (value.is(Kind::Function) && !isCompiled(value)) {
        m_exposedFunctions.try_emplace(value.function, why);
        supposeCalls(value, {}, why);
    }
    if (value.is(Kind::Namespace)) {
        for (const auto& [name, held] : decltype(value.scope->names)(value.scope->names)) {
            m_world.stepsLeft -= 4;
            if (!held.is(Kind::Symbol) && name != "__name__" && name != "super")
                doubtName(*value.scope, name, why);
            if (!isModule || (!held.is(Kind::Function) && !(held.scope && held.scope == held.scope->unit->globals)))
                expose(held, why);
        }
        if (value.scope->baseClass != nullptr)
            expose({.kind = Kind::Namespace, .scope = value.scope->baseClass}, why);
    }
    if (isModule)
        m_exposed.erase(identity); // It may have new names by the next time.
    m_depth -= 4;
}

void Evaluator::expose(const Arguments& arguments, const Assumption* why)
{
    for (const Value& value : arguments.positional)
        expose(value, why);
    for (const auto& keyword : arguments.keywords)
        expose(keyword.second, why);
}

void Evaluator::supposeCalls(const Value& callee, const Value& arguments, const Assumption* why)
{
    const auto once = [&] {
        expose(call(callee, {{}, {{kUnknownRest, arguments}}}, why->span, *m_world.units.front().globals), why);
    };
    const Assumption* outer = m_read;
    follow(Odds::Unlikely, why, once);
    repeat(why, once);
    m_read = outer;
}

void Evaluator::doubtWhatFunctionsSet(Block block, Scope& scope, const BindingCounts& locals, bool followed)
{
    for (const Stmt& stmt : block) {
        if (stmt.kind == Stmt::Kind::Function) {
            BindingCounts own = locals;
            countBindings(stmt.body, own);
            for (const Expr& parameter : stmt.exprs)
                ++own[parameterName(parameter)];
            doubtWhatFunctionsSet(stmt.body, scope, own, m_invoked.contains(stmt.body.data()));
            continue;
        }
        for (const syntax::ImportedName& named : stmt.names) {
            if (stmt.kind == Stmt::Kind::Global && locals.contains(named.name))
                doubtName(scope, named.name, because(stmt.span, "a function takes it as a global, and sets it"));
        }
        const bool stores = stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::AugmentedAssign;
        const bool calls = stmt.kind == Stmt::Kind::Expression && stmt.exprs[0].kind == Expr::Kind::Call &&
                           isChangingMethod(stmt.exprs[0].items[0].text);
        const Expr* target = stores ? stmt.exprs.data() : calls ? stmt.exprs[0].items.data() : nullptr;
        if (const Expr* root = target != nullptr && !followed ? rootName(*target) : nullptr;
            root != nullptr && root != target && !locals.contains(root->text)) {
            const Assumption* why = because(stmt.span, "a function that this file does not call changes it");
            const Value holder = named(target->items[0], scope);
            if (holder.is(Kind::Namespace) && stores)
                doubtName(*holder.scope, target->text, why);
            else
                expose(holder.is(Kind::Unknown) ? named(*root, scope) : holder, why);
        }
        doubtWhatFunctionsSet(stmt.body, scope, locals, followed);
        doubtWhatFunctionsSet(stmt.orElse, scope, locals, followed);
    }
}
} // namespace ks::sema::host
