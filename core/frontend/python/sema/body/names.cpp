#include "core/frontend/python/sema/body/names.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/body/advice.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
using State = Binding::State;

bool sameFixed(const Binding& a, const Binding& b)
{
    return a.fixed == b.fixed || (a.fixed && b.fixed && sameConstant(*a.fixed, *b.fixed));
}

bool isDeclaredArray(const Value& value)
{
    return value.is(Value::Kind::Array) || (value.is(Value::Kind::Runtime) && value.expr->op == ir::Op::StaticArray);
}

bool sameStructure(const ir::Type& a, const ir::Type& b)
{
    return a.kind == b.kind && !a.isArray() &&
           std::equal(a.items.begin(), a.items.end(), b.items.begin(), b.items.end(), sameStructure);
}
} // namespace

Names::Names(Emitter& out, const BindingCounts& bindings) : m_out(out)
{
    BindingCounts updates;
    countUpdates(out.instance.definition->body, updates);
    for (const auto& [name, count] : bindings)
        m_slots.push_back({name, count, updates[name]});
    path.bindings = Bindings(m_slots.size());
}

int Names::slotOf(std::string_view name) const
{
    const auto found = std::lower_bound(m_slots.begin(), m_slots.end(), name,
                                        [](const Slot& slot, std::string_view key) { return slot.name < key; });
    return found != m_slots.end() && found->name == name ? static_cast<int>(found - m_slots.begin()) : -1;
}

int Names::variableFor(int slot, const ir::Type& type)
{
    for (const int index : m_slots[slot].variables) {
        if (m_out.function.variables[index].type == type)
            return index;
    }
    return m_slots[slot].variables.emplace_back(ir::addVariable(m_out.function, nameOf(slot), type));
}

Value Names::read(int slot)
{
    const Binding binding = path.bindings[slot];
    const std::string& name = nameOf(slot);
    switch (binding.state) {
    case State::Unset:
        ++m_slots[slot].unsetReads;
        // Numba compiles this if another path sets the name, and reads zero.
        if (m_out.dialect() == Dialect::Numba && !m_slots[slot].variables.empty()) {
            m_out.report(m_out.diagnostic(Severity::Warning, m_out.span, codes::kMaybeUnset,
                                          fmt::format("'{}' is not set on any path that leads here", name),
                                          "give it a value before the branch or loop that sets it"));
            return Value::runtime(m_out.variable(m_slots[slot].variables[0]));
        }
        m_out.refuse(codes::kUndefinedName, fmt::format("'{}' is read before anything sets it", name),
                     "assign it first; a name that a function assigns is local to all of it");
    case State::Poisoned: throw Refusal();
    case State::Conflict:
        m_out.refuse(codes::kTypeError,
                     fmt::format("'{}' may be {} here, which have no common type", name, binding.fixed->text),
                     "give it one type on every path, or use two names");
    case State::Set: break;
    }
    if (binding.advice)
        std::copy(binding.advice->begin(), binding.advice->end(), std::back_inserter(m_out.instance.diagnostics));
    if (binding.advice || binding.maybeUnset) {
        path.bindings.edit(slot).advice.reset();
        path.bindings.edit(slot).maybeUnset = false;
    }
    if (binding.maybeUnset)
        m_out.report(m_out.diagnostic(Severity::Warning, m_out.span, codes::kMaybeUnset,
                                      fmt::format("'{}' is not set on every path that leads here", name),
                                      "give it a value before the branch or loop that sets it"));
    if (binding.variable < 0)
        return *binding.fixed;
    Value value = Value::runtime(m_out.variable(binding.variable));
    value.known = binding.fixed;
    if (m_slots[slot].isHalf && value.expr->type.is(DType::F32))
        value.nominal = DType::F16;
    value.fieldNames = binding.fieldNames;
    value.provenance = binding.provenance;
    return value;
}

void Names::bindFixed(int slot, Value value)
{
    path.bindings.edit(slot) = {.state = State::Set, .origin = value.span};
    path.bindings.edit(slot).fixed = std::make_shared<Value>(std::move(value));
}

/// In CuPy, the first assignment fixes a variable's type.
ir::Type Names::assignedType(int slot, const Value& value, const ir::Type& own)
{
    if (m_out.rules().computesAsCpp && m_slots[slot].variables.empty() && own.is(DType::F16)) {
        m_slots[slot].isHalf = true;
        return ir::Type::scalar(DType::F32);
    }
    if (!m_out.rules().fixesVariableTypes || m_slots[slot].variables.empty())
        return own;
    ir::Type first = m_out.function.variables[m_slots[slot].variables[0]].type;
    if (!sameStructure(first, own))
        return own;
    if (own.isScalar() && isWhole(first.dtype) && !isWhole(own.dtype))
        m_out.refuseAt(value.span, codes::kTypeError,
                       fmt::format("'{}' is {} from its first assignment, and CuPy cannot put a {} in it", nameOf(slot),
                                   dtypeName(first.dtype), dtypeName(own.dtype)),
                       "start it as a float, such as 0.0, or convert this value with int()");
    return first;
}

void Names::assign(int slot, Value value)
{
    if (value.is(Value::Kind::Runtime) && value.expr->op == ir::Op::StaticArray) {
        if (std::string& name = m_out.builder.module().arrays[value.expr->index].name; name.empty())
            name = nameOf(slot);
    }
    const auto own = m_out.typeOf(value);
    if (!own || (isBoundOnce(slot) && (isDeclaredArray(value) || (value.is(Value::Kind::Tuple) &&
                                                                  (value.isConstant() || value.text == "dim3"))))) {
        m_out.pin(value);
        return bindFixed(slot, std::move(value));
    }
    const ir::Type type = assignedType(slot, value, *own);
    Binding binding{
        .state = State::Set, .variable = variableFor(slot, type), .fieldNames = value.fieldNames, .origin = value.span};
    if (type == *own && (value.known || value.isConstant()) && !value.is(Value::Kind::Array))
        binding.fixed = value.known ? value.known : std::make_shared<Value>(value);
    if (type == *own && type.isScalar())
        binding.provenance = ingredientOf(m_out, value).provenance;
    if (namesOneArray(slot) && value.isRuntimeArray() && value.expr->op == ir::Op::Variable &&
        m_out.function.variables[value.expr->index].temporary && m_out.ownsAllocation.erase(value.expr->index) != 0)
        m_out.ownsAllocation.insert(binding.variable);
    m_out.settleLiteral(value, type.dtype);
    m_out.emit(ir::assign(binding.variable, m_out.lowerAs(std::move(value), type)));
    m_out.noteEffect();
    path.bindings.edit(slot) = std::move(binding);
}

void Names::poison(const BindingCounts& names)
{
    for (const auto& entry : names) {
        if (const int slot = slotOf(entry.first); slot >= 0)
            path.bindings.edit(slot) = {.state = State::Poisoned};
    }
}

std::string Names::describeBinding(const Binding& binding) const
{
    return binding.variable >= 0 ? ir::typeName(m_out.function.variables[binding.variable].type)
                                 : describe(*binding.fixed);
}

Binding Names::merge(int slot, std::span<const Edge> edges)
{
    Binding merged;
    bool maybeUnset = false;
    bool alike = true;
    std::optional<ir::Type> type;
    for (const Edge& edge : edges) {
        const Binding& binding = edge.path->bindings[slot];
        maybeUnset = maybeUnset || binding.maybeUnset || binding.state == State::Unset;
        if (binding.state == State::Conflict)
            return binding;
        if (binding.state != State::Set || merged.state != State::Set) {
            if (binding.state != State::Unset && merged.state != State::Set)
                merged = binding;
            continue;
        }
        if (binding.variable != merged.variable || (binding.variable < 0 && !sameFixed(binding, merged))) {
            if (binding.variable >= 0 && merged.variable >= 0)
                type = unify(m_out.function.variables[merged.variable].type,
                             m_out.function.variables[binding.variable].type);
            if (!type || binding.variable < 0 || merged.variable < 0)
                return {.state = State::Conflict,
                        .fixed = std::make_shared<Value>(
                            Value::ofText(describeBinding(merged) + " or " + describeBinding(binding)))};
            merged.variable = variableFor(slot, *type);
            merged.fixed.reset();
        }
        if (merged.variable >= 0 && !sameFixed(binding, merged))
            merged.fixed.reset();
        alike = alike && !type && binding.provenance == merged.provenance;
        merged.advice = merged.advice ? merged.advice : binding.advice;
    }
    merged.maybeUnset = maybeUnset && merged.state == State::Set;
    if (alike || merged.variable < 0)
        return merged;

    type = m_out.function.variables[merged.variable].type;
    std::vector<Ingredient> parts;
    for (const Edge& edge : edges) {
        const Binding& binding = edge.path->bindings[slot];
        if (binding.state != State::Set)
            continue;
        parts.push_back({m_out.function.variables[binding.variable].type.dtype, binding.provenance, binding.origin});
        if (binding.variable != merged.variable)
            m_out.into(*edge.code, [&] {
                m_out.emit(ir::assign(merged.variable, m_out.convert(m_out.variable(binding.variable), *type)));
            });
    }
    Diagnostics advice;
    merged.provenance = type->isScalar() ? adviseOnMix(m_out, parts, type->dtype, Mixing::Merge, advice) : Provenance{};
    if (!advice.empty())
        merged.advice = std::make_shared<Diagnostics>(std::move(advice));
    return merged;
}

Path Names::join(std::span<const Edge> edges)
{
    std::vector<Edge> live;
    std::copy_if(edges.begin(), edges.end(), std::back_inserter(live),
                 [](const Edge& edge) { return edge.path->reachable; });
    if (live.size() <= 1)
        return live.empty() ? *edges[0].path : *live[0].path;
    Path joined = *live[0].path;
    const int slots = static_cast<int>(m_slots.size());
    for (int first = 0; first < slots; first += Bindings::kPageSize) {
        const auto sharesPage = [&](const Edge& edge) {
            return &edge.path->bindings[first] == &joined.bindings[first];
        };
        if (std::all_of(live.begin(), live.end(), sharesPage))
            continue;
        for (int slot = first; slot < std::min(first + Bindings::kPageSize, slots); ++slot)
            joined.bindings.edit(slot) = merge(slot, live);
    }
    return joined;
}
} // namespace ks::sema
