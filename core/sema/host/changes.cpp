// Objects that host code changes in place. Values are copied freely, so a list or a dict carries an identity under
// which its present contents are kept; a change that cannot be followed leaves it unknown under every name.
#include "core/sema/host/constants.h"
#include "core/sema/host/evaluator.h"

#include <cmath>
#include <fmt/core.h>
#include <utility>

namespace ks::sema::host {
namespace {
using Kind = Value::Kind;

Value changedOnLine(const SourceSpan& span)
{
    return Value::unknown(fmt::format("line {} changes it", span.line));
}
} // namespace

void Evaluator::track(Value& value, int nesting)
{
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
    }
    for (Value& item : value.items)
        track(item, nesting + 1);
}

void Evaluator::trackEveryName()
{
    if (m_world.changed.empty())
        return;
    m_world.stepsLeft = std::max(m_world.stepsLeft, kMaxSteps / 16);
    for (Scope& scope : m_world.scopes) {
        for (auto& entry : scope.names)
            track(entry.second);
    }
    for (FunctionDef& function : m_world.functions) {
        for (auto& entry : function.defaults)
            track(entry.second);
    }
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

void Evaluator::change(const Value& container, Value contents, const SourceSpan& span)
{
    if (!isCertainFor(container) || contents.is(Kind::Unknown))
        contents = unknownPartOf(Value::tuple({Value::tuple(container.items), Value::tuple(contents.items)}),
                                 changedOnLine(span).text);
    contents.identity = container.identity;
    if (container.identity != 0)
        m_world.changed[container.identity] = std::move(contents);
}

void Evaluator::storeItem(const Value& holder, const Value& index, Value value, const SourceSpan& span)
{
    if (isContainer(holder))
        change(holder, withItem(holder, index, std::move(value)), span);
    else if (holder.is(Kind::Array) && m_uncertain == 0 && m_world.stepsLeft > 0)
        m_world.stepsLeft -= storeInArray(*holder.array, index, value);
    else if (!holder.is(Kind::Tuple))
        forget(holder, span);
}

void Evaluator::callChangingMethod(const Value& holder, std::string_view method, const Arguments& arguments,
                                   const SourceSpan& span)
{
    if (isContainer(holder))
        change(holder, afterMethod(holder, method, arguments), span);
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
    if (isContainer(value) && value.identity != 0)
        (m_world.changed[value.identity] = changedOnLine(span)).identity = value.identity;
    for (const Value& item : value.items)
        forget(item, span, nesting + 1);
    if (!value.is(Kind::Namespace) || value.identity == 0)
        return;
    // The instance may now hide what its class defines, too. Emptying each name first ends any cycle.
    for (const Scope* owner = value.scope; owner != nullptr; owner = owner->baseClass) {
        for (const auto& [name, held] : owner->names) {
            if (held.is(Kind::Function) || name.starts_with('<'))
                continue;
            Value old = std::exchange(value.scope->names[name], changedOnLine(span));
            track(old);
            forget(old, span, nesting + 1);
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
