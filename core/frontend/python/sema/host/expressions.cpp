#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/effects.h"
#include "core/frontend/python/sema/host/evaluator.h"

#include <algorithm>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using Kind = Value::Kind;

/// The cost of using the whole value. One that nests too deeply to copy safely costs more than any budget.
std::int64_t weight(const Value& value, int nesting = 0)
{
    if (nesting > kMaxValueNesting)
        return kMaxSteps;
    auto total = static_cast<std::int64_t>(1 + value.text.size() / 64);
    for (const Value& item : value.items)
        total += weight(item, nesting + 1);
    return total;
}

std::int64_t elementsIn(const Value& value)
{
    return value.array ? std::ssize(value.array->elements) : 0;
}

/// The comparisons that need not look through a container: `is`, and `in` with a dict.
std::optional<bool> compareDirectly(std::string_view op, const Value& left, const Value& right)
{
    if (op.starts_with("is") && right.is(Kind::None) && storedLength(left))
        return op != "is";
    if (op.starts_with("is") && isContainer(left) && isContainer(right))
        return (left.identity == right.identity) == (op == "is");
    const auto held = op.ends_with("in") ? dictHolds(right, left) : std::nullopt;
    return held ? std::optional(*held == (op == "in")) : std::nullopt;
}

/// Whether a name or a container holds it too, so that making it has been paid for.
bool isHeld(const Value& value)
{
    return isContainer(value) ? value.identity != 0 : value.items.areShared();
}
} // namespace

Value Evaluator::evaluateFor(Use use, const Expr& expr, Scope& scope)
{
    if (m_depth >= kMaxEvaluationDepth)
        return Value::unknown("working it out nests too deeply");
    ++m_depth;
    Value value = evaluateKind(expr, scope);
    --m_depth;
    if (ValueMeter::made > m_lastValue)
        m_world.stepsLeft = std::min<std::int64_t>(m_world.stepsLeft, -1);
    if (use == Use::Reference && isHeld(value) && !m_world.present(value).is(Kind::Unknown) && m_world.stepsLeft > 0)
        --m_world.stepsLeft;
    else
        settle(value, expr.span, expr.kind != Expr::Kind::Name && value.array.use_count() == 1 ? elementsIn(value) : 0);
    value.span = expr.kind == Expr::Kind::Name && value.is(Kind::Text) ? value.span : expr.span;
    return value;
}

std::optional<bool> Evaluator::truthOf(const Expr& expr, Scope& scope)
{
    return m_world.present(refer(expr, scope)).truth();
}

void Evaluator::settle(Value& value, const SourceSpan& span, std::int64_t extra)
{
    const bool isNew = !isHeld(value) || value.is(Kind::Unknown);
    // What tracking copies is new too.
    const bool copied = track(value) && !value.items.areShared();
    const std::int64_t cost =
        weight(value) + extra + (isNew || copied ? kStepsPerNewItem * std::ssize(value.items) : 0);
    m_world.stepsLeft -= cost;
    // Plain numbers and names stay affordable, so that costly host code does not hide the kernels after it.
    if (m_world.stepsLeft < 0 ? cost + rangeLength(value).value_or(0) > 256 : cost > kMaxParts) {
        if (!value.is(Kind::Array))
            forget(value, span);
        value = value.is(Kind::Array) ? unknownPartOf(value, kTooCostly) : Value::unknown(kTooCostly);
    }
}

void Evaluator::complete(Value& value, const SourceSpan& span)
{
    if (isHeld(value))
        settle(value, span);
}

void Evaluator::completeFor(Value& value, const Value& index, const SourceSpan& span)
{
    if (isHeld(value) && picksDirectly(m_world.present(value), index))
        value = Value(m_world.present(value));
    else
        complete(value, span);
}

Value Evaluator::evaluateKind(const Expr& expr, Scope& scope)
{
    const std::vector<Expr>& items = expr.items;
    switch (expr.kind) {
    case Expr::Kind::Name:
        return scope.lookup(expr.text).value_or(Value::unknown("'" + expr.text + "' is not defined"));
    case Expr::Kind::Integer: {
        const auto number = parseInteger(expr.text);
        return number ? Value::of(*number) : Value::unknown("it passes 126 bits");
    }
    case Expr::Kind::Float: return Value::of(Number::ofFloat(expr.number));
    case Expr::Kind::Imaginary: return Value::of(Number::ofComplex({0, expr.number}));
    case Expr::Kind::String: return Value::ofText(expr.text);
    case Expr::Kind::Bytes: return bytesOf(expr.text);
    case Expr::Kind::FString: return evaluateFString(expr, scope);
    case Expr::Kind::True:
    case Expr::Kind::False: return Value::ofBool(expr.kind == Expr::Kind::True);
    case Expr::Kind::Absent:
    case Expr::Kind::None: return Value::none();
    case Expr::Kind::Tuple:
    case Expr::Kind::List:
    case Expr::Kind::Dict:
    case Expr::Kind::Slice: return evaluateItems(expr, scope);
    case Expr::Kind::Unary: return unary(expr.text, m_world.present(refer(items[0], scope)));
    case Expr::Kind::Binary: {
        Value left = refer(items[0], scope);
        const Value right = evaluate(items[1], scope);
        complete(left, expr.span);
        return afford(elementsIn(left) + elementsIn(right), expr.text) ? binary(expr.text, left, right)
                                                                       : Value::unknown(kTooCostly);
    }
    case Expr::Kind::BoolOp:
        for (const Expr& item : items) {
            Value value = refer(item, scope);
            const auto truth = m_world.present(value).truth();
            if (&item == &items.back() || truth == (expr.text == "or"))
                return value;
            if (!truth)
                return anyOf(std::span(&item + 1, &items.back() + 1), scope, std::move(value));
        }
        return {};
    case Expr::Kind::Compare: return evaluateComparison(expr, scope);
    case Expr::Kind::Conditional: {
        const auto condition = truthOf(items[0], scope);
        return condition ? refer(items[*condition ? 1 : 2], scope) : anyOf(std::span(items).subspan(1), scope);
    }
    case Expr::Kind::Call: return evaluateCall(expr, scope);
    case Expr::Kind::Attribute: {
        const Value base = refer(items[0], scope);
        if (isChangingMethod(expr.text) && (isChangeable(base) || base.is(Kind::Array)))
            forget(base, expr.span); // The calls of `add = items.append` are not followed.
        return member(base, expr.text);
    }
    case Expr::Kind::Subscript: {
        Value base = refer(items[0], scope);
        return itemOf(std::move(base), evaluate(items[1], scope), expr.span);
    }
    case Expr::Kind::Lambda: return newFunction(functionOf(expr, scope), scope);
    case Expr::Kind::Walrus: {
        Value value = refer(items[1], scope);
        assign(items[0], value, scope);
        return value;
    }
    case Expr::Kind::Comprehension: return evaluateComprehension(expr, scope);
    default: return probe(items, scope);
    }
}

Value Evaluator::anyOf(std::span<const Expr> choices, Scope& scope, Value other)
{
    Items values{std::move(other)};
    for (const Expr& choice : choices)
        values.add(hasEffects(choice) ? probeValue(choice, scope) : evaluate(choice, scope));
    return unknownPartOf(Value::tuple(std::move(values)));
}

Value Evaluator::evaluateItems(const Expr& expr, Scope& scope)
{
    std::vector<Value> items;
    for (const Expr& item : expr.items) {
        const std::span rest(&item + 1, &expr.items.back() + 1);
        if (item.kind == Expr::Kind::Absent && expr.kind == Expr::Kind::Dict)
            return probe(rest, scope);
        if (item.kind != Expr::Kind::Starred) {
            items.push_back(evaluate(item, scope));
            continue;
        }
        const auto spread = iterate(evaluate(item.items[0], scope));
        if (!spread)
            return probe(rest, scope);
        items.insert(items.end(), spread->begin(), spread->end());
        if (kStepsPerNewItem * std::ssize(items) > kMaxParts) {
            m_world.stepsLeft -= kMaxParts;
            return probe(rest, scope, kTooCostly);
        }
    }
    switch (expr.kind) {
    case Expr::Kind::Slice: return Value::object("slice", std::move(items));
    case Expr::Kind::List: return listOf(std::move(items));
    case Expr::Kind::Dict: return dictOf(items);
    default: return Value::tuple(std::move(items));
    }
}

Value Evaluator::itemOf(Value base, const Value& index, const SourceSpan& span)
{
    completeFor(base, index, span);
    if (!afford(elementsIn(index)))
        return unknownPartOf(base, kTooCostly);
    return base.is(Kind::Function) ? Value::symbol("a launch") : subscript(base, index);
}

Value Evaluator::evaluateComparison(const Expr& expr, Scope& scope)
{
    Value left = refer(expr.items[0], scope);
    Value result;
    for (std::size_t i = 0; i < expr.operators.size(); ++i) {
        const std::string& op = expr.operators[i];
        Value right = refer(expr.items[i + 1], scope);
        const auto rest = std::span(expr.items).subspan(i + 2);
        if (!afford(elementsIn(left) + elementsIn(right), expr.text))
            return probe(rest, scope, kTooCostly);
        if (const auto direct = compareDirectly(op, m_world.present(left), m_world.present(right))) {
            m_world.stepsLeft -= op.ends_with("in") ? partsIn(left) : 0;
            result = Value::ofBool(*direct);
        } else {
            complete(left, expr.span);
            complete(right, expr.span);
            result = compare(op, left, right);
        }
        // A NumPy scalar gives NumPy's bool, for which `~` and `+` are logical.
        if (result.is(Kind::Number) && left.is(Kind::Number) && right.is(Kind::Number) && !op.starts_with("is"))
            result.number.python = left.number.python && right.number.python;
        if (!result.truth())
            probe(rest, scope);
        if (result.truth() != true)
            break;
        left = std::move(right);
    }
    return result;
}

Value Evaluator::evaluateFString(const Expr& expr, Scope& scope)
{
    std::string result;
    for (std::size_t i = 0; i < expr.items.size(); ++i) {
        const auto text = formatValue(evaluate(expr.items[i], scope), expr.operators[i]);
        if (!text || result.size() > kMaxText)
            return probe(std::span(expr.items).subspan(i + 1), scope,
                         "its f-string formats something other than a plain constant");
        result += *text;
    }
    return Value::ofText(result);
}
} // namespace ks::sema::host
