#include "core/sema/host/constants.h"
#include "core/sema/host/evaluator.h"

#include <algorithm>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using Kind = Value::Kind;

/// The cost of making the value. One that nests too deeply to copy safely costs more than any budget.
std::int64_t weight(const Value& value, int nesting = 0)
{
    if (nesting > kMaxValueNesting)
        return kMaxSteps;
    auto total = static_cast<std::int64_t>(1 + value.text.size() / 64);
    for (const Value& item : value.items)
        total += 4 * (nesting == 0 ? 1 : 0) + weight(item, nesting + 1);
    return total;
}

std::int64_t elementsIn(const Value& value)
{
    return value.array ? std::ssize(value.array->elements) : 0;
}
} // namespace

Value Evaluator::evaluate(const Expr& expr, Scope& scope)
{
    if (m_depth >= kMaxEvaluationDepth)
        return Value::unknown("working it out nests too deeply");
    ++m_depth;
    Value value = evaluateKind(expr, scope);
    --m_depth;
    track(value);
    const bool made = expr.kind != Expr::Kind::Name && value.array.use_count() == 1;
    const std::int64_t cost = weight(value) + (made ? elementsIn(value) : 0);
    m_world.stepsLeft -= cost;
    if (ValueMeter::made > m_lastValue)
        m_world.stepsLeft = std::min<std::int64_t>(m_world.stepsLeft, -1);
    // Plain numbers and names stay affordable, so that costly host code does not hide the kernels after it.
    if (m_world.stepsLeft < 0 ? cost + rangeLength(value).value_or(0) > 256 : cost > kMaxParts) {
        if (!value.is(Kind::Array))
            forget(value, expr.span);
        value = value.is(Kind::Array) ? unknownPartOf(value, kTooCostly) : Value::unknown(kTooCostly);
    }
    value.span = expr.kind == Expr::Kind::Name && value.is(Kind::Text) ? value.span : expr.span;
    return value;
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
    case Expr::Kind::Unary: return unary(expr.text, evaluate(items[0], scope));
    case Expr::Kind::Binary: {
        const Value left = evaluate(items[0], scope);
        const Value right = evaluate(items[1], scope);
        return afford(elementsIn(left) + elementsIn(right), expr.text) ? binary(expr.text, left, right)
                                                                       : Value::unknown(kTooCostly);
    }
    case Expr::Kind::BoolOp:
        for (const Expr& item : items) {
            Value value = evaluate(item, scope);
            if (&item == &items.back() || value.truth() == (expr.text == "or"))
                return value;
            if (!value.truth())
                break;
        }
        return {};
    case Expr::Kind::Compare: return evaluateComparison(expr, scope);
    case Expr::Kind::Conditional: {
        const auto condition = evaluate(items[0], scope).truth();
        return condition ? evaluate(items[*condition ? 1 : 2], scope) : Value{};
    }
    case Expr::Kind::Call: return evaluateCall(expr, scope);
    case Expr::Kind::Attribute: return member(evaluate(items[0], scope), expr.text);
    case Expr::Kind::Subscript: {
        const Value base = evaluate(items[0], scope);
        const Value index = evaluate(items[1], scope);
        if (!afford(elementsIn(index) + (base.is(Kind::Text) ? 16 * std::ssize(base.text) : 0)))
            return unknownPartOf(base, kTooCostly);
        return base.is(Kind::Function) ? Value::symbol("a launch") : subscript(base, index);
    }
    case Expr::Kind::Lambda: return newFunction(functionOf(expr, scope), scope);
    case Expr::Kind::Walrus: {
        Value value = evaluate(items[1], scope);
        assign(items[0], value, scope);
        return value;
    }
    case Expr::Kind::Comprehension: return evaluateComprehension(expr, scope);
    default: return {};
    }
}

Value Evaluator::evaluateItems(const Expr& expr, Scope& scope)
{
    Value result = expr.kind == Expr::Kind::Slice ? Value::object("slice") : Value::tuple({});
    if (expr.kind == Expr::Kind::List)
        result.text = "list";
    if (expr.kind == Expr::Kind::Dict)
        result.kind = Kind::Dict;
    for (const Expr& item : expr.items) {
        if (item.kind == Expr::Kind::Absent && expr.kind == Expr::Kind::Dict)
            return {};
        if (item.kind != Expr::Kind::Starred) {
            result.items.push_back(evaluate(item, scope));
            continue;
        }
        const auto spread = iterate(evaluate(item.items[0], scope));
        if (!spread)
            return {};
        result.items.insert(result.items.end(), spread->begin(), spread->end());
    }
    return result;
}

Value Evaluator::evaluateComprehension(const Expr& expr, Scope& scope)
{
    Value list = listOf({});
    if (expr.text == "set")
        return {};
    const std::size_t functions = m_world.functions.size();
    Scope& own = m_world.newScope(*scope.unit, &scope);
    const bool complete = m_world.stepsLeft > 0 && comprehend(expr, 1, own, list.items);
    release(own, functions);
    if (!complete)
        return m_world.stepsLeft <= 0 ? Value::unknown(kTooCostly) : Value{};
    return expr.text == "dict" ? makeDict({{list}}) : list;
}

Value Evaluator::evaluateComparison(const Expr& expr, Scope& scope)
{
    Value left = evaluate(expr.items[0], scope);
    Value result;
    for (std::size_t i = 0; i < expr.operators.size(); ++i) {
        Value right = evaluate(expr.items[i + 1], scope);
        if (!afford(elementsIn(left) + elementsIn(right), expr.text))
            return Value::unknown(kTooCostly);
        result = compare(expr.operators[i], left, right);
        // A NumPy scalar gives NumPy's bool, for which `~` and `+` are logical.
        if (result.is(Kind::Number) && left.is(Kind::Number) && right.is(Kind::Number) &&
            !expr.operators[i].starts_with("is"))
            result.number.python = left.number.python && right.number.python;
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
            return Value::unknown("its f-string formats something other than a plain constant");
        result += *text;
    }
    return Value::ofText(result);
}

bool Evaluator::comprehend(const Expr& expr, std::size_t clause, Scope& scope, std::vector<Value>& items)
{
    if (clause == expr.items.size()) {
        items.push_back(evaluate(expr.items[0], scope));
        return !items.back().is(Kind::Unknown) && items.size() <= kMaxElements;
    }
    const std::vector<Expr>& parts = expr.items[clause].items;
    const auto values = clause < 16 ? iterate(evaluate(parts[1], scope)) : std::nullopt;
    if (!values || (m_world.stepsLeft -= std::ssize(*values)) < 0)
        return false;
    for (const Value& value : *values) {
        assign(parts[0], value, scope);
        std::optional<bool> wanted = true;
        for (std::size_t i = 2; i < parts.size() && wanted == true; ++i)
            wanted = evaluate(parts[i], scope).truth();
        if (--m_world.stepsLeft < 0 || !wanted || (*wanted && !comprehend(expr, clause + 1, scope, items)))
            return false;
    }
    return true;
}
} // namespace ks::sema::host
