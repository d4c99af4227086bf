// Objects that host code changes in place. Values are copied freely, so a list or a dict carries an identity under
// which its present contents are kept; a change that cannot be followed leaves it unknown under every name.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <utility>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;

/// A list of unknown contents keeps note of this many lists and arrays that it may hold. Past that, they are exposed.
constexpr std::size_t kMaxPossibleParts = 64;
} // namespace

bool Evaluator::track(Value& value, int nesting)
{
    if (value.array && identityOf(value) == 0)
        (value.array->base ? value.array->base : value.array)->identity = ++m_world.lastIdentity;
    bool changed = true;
    if (const auto found = m_world.changed.find(value.identity); found != m_world.changed.end()) {
        // A list can hold itself, or another list many times over.
        const std::int64_t size = partsIn(found->second);
        const bool affordable =
            nesting <= kMaxValueNesting && ((m_world.stepsLeft -= size) > 0 || (nesting == 0 && size < 64));
        if (!affordable)
            found->second = Value::unknown(kTooCostly);
        const Assumption* own = value.assumed;
        value = found->second;
        value.assumed = own;
    } else if (value.identity == 0 && isContainer(value)) {
        value.identity = ++m_world.lastIdentity;
    } else {
        changed = false;
    }
    for (std::size_t i = 0; i < value.items.size(); ++i) {
        if (value.items[i].items.empty() && !isContainer(value.items[i]) && !value.items[i].array)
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
        tracked.assumed = value.assumed;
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

void Evaluator::change(const Value& object, const std::function<bool(Value&)>& edit, const Arguments& given,
                       const SourceSpan& span)
{
    const std::uint32_t identity = identityOf(object);
    const Region* region = regionOver(identity);
    const Odds odds = region != nullptr ? region->odds : Odds::Likely;
    const bool known = object.array || isContainer(m_world.present(object));
    doubt(object, region != nullptr ? region->why : m_read);
    if (!object.array && !isChangeable(object))
        return expose(object, because(span, "a change is made that may reach it"));
    if (!object.array && (m_exposed.contains(identity) || (known && odds == Odds::Unlikely)))
        expose(given, m_world.doubts.at(identity));
    if (known && odds == Odds::Unlikely)
        return;
    if (object.array) {
        if (Value same = object; odds == Odds::Undecided || m_world.stepsLeft <= 0 || !edit(same))
            loseArray(*object.array);
        return;
    }
    Value& contents = m_world.changed.try_emplace(identity, object).first->second;
    std::string reason = !known                   ? contents.text
                         : m_world.stepsLeft <= 0 ? kTooCostly
                                                  : fmt::format("line {} changes it", span.line);
    if (known && odds == Odds::Likely) {
        m_world.stepsLeft -= contents.items.areShared() ? kStepsPerNewItem * std::ssize(contents.items) : 0;
        const bool followed = edit(contents);
        if (followed && storedLength(contents) <= kMaxElements)
            return;
        reason = followed ? kTooManyItems : reason;
    }
    Items held{Value::tuple(contents.items), Value::tuple(given.positional)};
    for (const auto& keyword : given.keywords)
        held.add(keyword.second);
    contents = unknownPartOf(Value::tuple(std::move(held)), std::move(reason));
    contents.identity = identity;
    if (!known && contents.items.size() > kMaxPossibleParts)
        expose(Value::tuple(std::exchange(contents.items, {})), because(span, "a change is made that may reach it"));
}

void Evaluator::forget(const Value& object, const SourceSpan& span)
{
    change(
        object, [](Value&) { return false; }, {}, span);
}

void Evaluator::storeItem(const Value& holder, const Value& index, const Value& value, const SourceSpan& span)
{
    const auto store = [&](Value& contents) {
        if (contents.array)
            m_world.stepsLeft -= storeInArray(*contents.array, index, value);
        else
            m_world.stepsLeft -= picksDirectly(contents, index) ? 0 : partsIn(contents);
        return contents.array || setItem(contents, index, value);
    };
    // What is given an array at a position or a slice is taken to be an array too, which copies the elements.
    if (!holder.array && !isChangeable(holder) &&
        (index.is(Kind::Text) || holder.is(Kind::Namespace) ||
         (!value.array && !value.is(Kind::Unknown) && index.items.empty())))
        expose(value, because(span, "it is stored in an object that is not followed"));
    change(holder, store, {{value}}, span);
}

void Evaluator::callChangingMethod(const Value& holder, std::string_view method, const Arguments& arguments,
                                   const SourceSpan& span)
{
    if (holder.array && method == "fill" && arguments.positional.size() == 1)
        return storeItem(holder, Value::tuple({}), arguments.positional[0], span);
    if (holder.array && method == "resize")
        holder.array->reshaped = because(span, "an array is resized");
    if (!holder.array && !isChangeable(holder))
        expose(arguments, because(span, "it is stored in an object that is not followed"));
    const auto apply = [&](Value& contents) {
        m_world.stepsLeft -= isOneOf(method, {"sort", "reverse"}) ? kStepsPerNewItem * std::ssize(contents.items) : 0;
        return !contents.array && applyMethod(contents, method, arguments);
    };
    Arguments given = arguments;
    for (Value& argument : given.positional) {
        if (isOneOf(method, {"extend", "update"}) && isContainer(argument))
            argument = Value::tuple(argument.items); // Only its items go in.
    }
    if (const Value* key = arguments.find("key"); key != nullptr && method == "sort")
        supposeCalls(*key, unknownPartOf(m_world.present(holder)), because(span, "a function is called to sort by"));
    change(holder, apply, given, span);
}
} // namespace ks::sema::host
