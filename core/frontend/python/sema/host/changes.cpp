// Objects that host code changes in place. Values are copied freely, so a list or a dict carries an identity under
// which its present contents are kept; a change that cannot be followed leaves it unknown under every name.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <utility>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;

/// A list of unknown contents keeps note of this many lists and arrays that it may hold. Past that, they are forgotten.
constexpr std::size_t kMaxPossibleParts = 64;

Value changedOnLine(const SourceSpan& span)
{
    return Value::unknown(fmt::format("line {} changes it", span.line));
}
} // namespace

bool Evaluator::track(Value& value, int nesting)
{
    bool changed = true;
    if (const auto found = m_world.changed.find(value.identity); found != m_world.changed.end()) {
        // A list can hold itself, or another list many times over.
        const std::int64_t size = partsIn(found->second);
        const bool affordable =
            nesting <= kMaxValueNesting && ((m_world.stepsLeft -= size) > 0 || (nesting == 0 && size < 64));
        if (!affordable)
            found->second = Value::unknown(kTooCostly);
        value = found->second;
    } else if (value.identity == 0 && isContainer(value)) {
        value.identity = ++m_world.lastIdentity;
    } else {
        changed = false;
    }
    for (std::size_t i = 0; i < value.items.size(); ++i) {
        if (value.items[i].items.empty() && !isContainer(value.items[i]))
            continue;
        if (Value item = value.items[i]; track(item, nesting + 1)) {
            value.items.edit()[i] = std::move(item);
            changed = true;
        }
    }
    return changed;
}

void Evaluator::trackEveryName()
{
    if (m_world.changed.empty())
        return;
    m_world.stepsLeft = std::max(m_world.stepsLeft, kMaxSteps / 16);
    // Any number of names may refer to one object. Keeping its old items keeps their address from being used again.
    std::map<std::pair<std::uint32_t, const Value*>, std::pair<Items, Value>> done;
    const auto trackOnce = [this, &done](Value& value) {
        if (value.items.empty() && !isContainer(value))
            return;
        const auto [entry, isNew] =
            done.try_emplace({value.identity, value.identity == 0 ? value.items.begin() : nullptr}, value.items, value);
        Value& tracked = entry->second.second;
        if (isNew)
            track(tracked);
        if (value.identity != 0)
            value = tracked;
        else
            value.items = tracked.items;
    };
    for (Scope& scope : m_world.scopes)
        std::ranges::for_each(scope.names, trackOnce, &decltype(scope.names)::value_type::second);
    for (FunctionDef& function : m_world.functions)
        std::ranges::for_each(function.defaults, trackOnce, &decltype(function.defaults)::value_type::second);
}

bool Evaluator::isCertainFor(const Value& object) const
{
    return m_uncertain == 0 || object.identity > m_olderIdentities;
}

bool Evaluator::afford(std::int64_t elements, std::string_view operation)
{
    if (isOneOf(operation, {"@", ".dot", "np.dot", "np.matmul"}))
        elements *= std::llround(std::sqrt(elements));
    m_world.stepsLeft -= elements / 2;
    return m_world.stepsLeft >= 0 || elements <= 256;
}

void Evaluator::change(const Value& container, const std::function<bool(Value&)>& edit, const Arguments& given,
                       const SourceSpan& span)
{
    Value& contents = m_world.changed.try_emplace(container.identity, container).first->second;
    const bool wasKnown = isContainer(contents);
    std::string reason = !wasKnown ? contents.text : m_world.stepsLeft <= 0 ? kTooCostly : "";
    if (wasKnown && isCertainFor(container)) {
        if (contents.items.areShared())
            m_world.stepsLeft -= kStepsPerNewItem * std::ssize(contents.items);
        const bool followed = edit(contents);
        if (followed && storedLength(contents) <= kMaxElements)
            return;
        if (followed)
            reason = kTooManyItems;
    }
    Items held{Value::tuple(contents.items), Value::tuple(given.positional)};
    for (const auto& keyword : given.keywords)
        held.add(keyword.second);
    contents = unknownPartOf(Value::tuple(std::move(held)), reason.empty() ? changedOnLine(span).text : reason);
    contents.identity = container.identity;
    if (!wasKnown && contents.items.size() > kMaxPossibleParts)
        forget(container, span);
}

void Evaluator::storeItem(const Value& holder, const Value& index, const Value& value, const SourceSpan& span)
{
    const auto store = [&](Value& contents) {
        m_world.stepsLeft -= picksDirectly(contents, index) ? 0 : partsIn(contents);
        return setItem(contents, index, value);
    };
    if (isChangeable(holder))
        change(holder, store, {{value}}, span);
    else if (holder.is(Kind::Array) && m_uncertain == 0 && m_world.stepsLeft > 0)
        m_world.stepsLeft -= storeInArray(*holder.array, index, value);
    else if (!holder.is(Kind::Tuple))
        forget(holder, span);
}

void Evaluator::callChangingMethod(const Value& holder, std::string_view method, const Arguments& arguments,
                                   const SourceSpan& span)
{
    const auto apply = [&](Value& contents) {
        m_world.stepsLeft -= isOneOf(method, {"sort", "reverse"}) ? kStepsPerNewItem * std::ssize(contents.items) : 0;
        return applyMethod(contents, method, arguments);
    };
    Arguments given = arguments;
    for (Value& argument : given.positional) {
        if (isOneOf(method, {"extend", "update"}) && isChangeable(argument))
            argument = Value::tuple(argument.items); // Only its items go in.
    }
    if (isChangeable(holder))
        change(holder, apply, given, span);
    else if (holder.is(Kind::Array) && method == "fill" && arguments.positional.size() == 1)
        storeItem(holder, Value::tuple({}), arguments.positional[0], span);
    else
        forget(holder, span);
}

void Evaluator::forget(const Value& value, const SourceSpan& span, int nesting)
{
    if (nesting > 2 * kMaxValueNesting)
        return;
    if (value.is(Kind::Array))
        loseArray(*value.array);
    // Emptying each list, and below each name, before looking into it ends any cycle.
    const Items parts = m_world.present(value).items;
    if (value.identity != 0 && !value.is(Kind::Namespace)) {
        const Value& now = m_world.present(value);
        Value lost = now.is(Kind::Unknown) ? Value::unknown(now.text) : changedOnLine(span);
        lost.identity = value.identity;
        m_world.changed[value.identity] = std::move(lost);
    }
    m_world.stepsLeft -= parts.empty() ? 0 : 1 + std::ssize(parts) / 8;
    for (const Value& item : parts)
        forget(item, span, nesting + 1);
    if (!value.is(Kind::Namespace) || value.identity == 0)
        return;
    // The instance may now hide what its class defines, too.
    for (const Scope* owner = value.scope; owner != nullptr; owner = owner->baseClass) {
        for (const auto& [name, held] : owner->names) {
            if (held.is(Kind::Function) || name.starts_with('<'))
                continue;
            forget(std::exchange(value.scope->names[name], changedOnLine(span)), span, nesting + 1);
        }
    }
}

void Evaluator::forget(const Arguments& arguments, const SourceSpan& span)
{
    for (const Value& value : arguments.positional)
        forget(value, span);
    for (const auto& keyword : arguments.keywords)
        forget(keyword.second, span);
}
} // namespace ks::sema::host
