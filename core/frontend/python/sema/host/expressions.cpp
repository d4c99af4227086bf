#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using Kind = Value::Kind;

constexpr std::int64_t kValuesPerStep = 8;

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
    if (op.starts_with("is") && right.is(Kind::None) && (storedLength(left) || left.array))
        return op != "is";
    if (op.starts_with("is") && left.is(Kind::Number) && right.is(Kind::Number))
        return (sameNumber(left.number, right.number) && left.scope == right.scope) == (op == "is");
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

/// Whether `==` and `in` treat it as Python does. A member of a plain enum equals only members of that enum.
bool comparesExactly(const Value& value, const Scope* enumeration)
{
    if (value.is(Kind::Tuple))
        return std::ranges::all_of(value.items, [&](const Value& item) { return comparesExactly(item, enumeration); });
    return value.is(Kind::Number) ? value.scope == enumeration
                                  : value.is(Kind::Text) || value.is(Kind::None) || value.is(Kind::Type) ||
                                        value.array || value.function != nullptr || value.elementType();
}

/// An iterator is worked out at once and in full, which is right only if it is then gone through at once.
bool makesIterator(const Expr& expr, const Scope& scope)
{
    if (expr.kind != Expr::Kind::Call)
        return expr.kind == Expr::Kind::Comprehension && expr.text == "generator";
    const Expr& callee = expr.items[0];
    return callee.kind == Expr::Kind::Attribute
               ? isOneOf(callee.text, {"keys", "values", "items"})
               : isOneOf(named(callee, scope).text, {"zip", "map", "enumerate", "reversed"});
}
} // namespace

Value Evaluator::evaluateFor(Use use, const Expr& expr, Scope& scope)
{
    if (m_depth >= kMaxEvaluationDepth)
        return Value::unknown("working it out nests too deeply");
    const bool consumed = m_consumed == &expr;
    const Assumption* outer = std::exchange(m_read, nullptr);
    ++m_depth;
    Value value = evaluateKind(expr, scope);
    --m_depth;
    assume(value.assumed, std::exchange(m_read, outer));
    if (value.is(Kind::Tuple) && !consumed && makesIterator(expr, scope))
        assume(value.assumed, because(expr.span, "an iterator is kept, whose items depend on when it is read"));
    // Charging for the Values made leaves no operation free, whatever it does.
    const std::int64_t due = (ValueMeter::made - m_valuesPaidFor) / kValuesPerStep;
    m_valuesPaidFor += due * kValuesPerStep;
    m_world.stepsLeft -= due;
    if (use == Use::Reference && isHeld(value) && !m_world.present(value).is(Kind::Unknown) && m_world.stepsLeft > 0)
        --m_world.stepsLeft;
    else
        settle(value, expr.span, expr.kind != Expr::Kind::Name && value.array.use_count() == 1 ? elementsIn(value) : 0);
    value.span = expr.kind == Expr::Kind::Name && value.is(Kind::Text) ? value.span : expr.span;
    if (use == Use::Whole)
        read(value, use);
    else
        assume(m_read, m_world.doubtOn(value));
    return value;
}

Value Evaluator::consume(Use use, const Expr& expr, Scope& scope)
{
    m_consumed = &expr;
    return evaluateFor(use, expr, scope);
}

void Evaluator::read(const Value& value, Use use)
{
    if (value.is(Kind::Namespace) && value.identity != 0 && findMember(*value.scope, "<special>") != nullptr)
        expose(value, findMember(*value.scope, "<special>")->assumed);
    assume(m_read, m_world.doubtOn(value));
    for (const Value* item = value.items.begin(); use == Use::Whole && item != value.items.end(); ++item)
        read(*item, use);
}

std::optional<bool> Evaluator::truthOf(const Value& value)
{
    read(value, Use::Reference);
    if (value.is(Kind::Number) && value.scope != nullptr && !value.number.isTrue())
        assume(m_read, because(value.span, "a member of an enum is taken for its value"));
    return m_world.present(value).truth();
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
    if (m_world.stepsLeft < 0 ? cost + rangeLength(value).value_or(0) > kFewItems : cost > kMaxParts) {
        if (!value.array)
            expose(value, because(span, kTooCostly));
        value = value.array ? unknownPartOf(value, kTooCostly) : Value::unknown(kTooCostly);
    }
}

void Evaluator::complete(Value& value, const SourceSpan& span, const Value* index)
{
    read(value, Use::Reference);
    if (isHeld(value) && index != nullptr && picksDirectly(m_world.present(value), *index))
        value = Value(m_world.present(value));
    else if (isHeld(value))
        settle(value, span);
    if (index == nullptr)
        read(value, Use::Whole);
}

bool Evaluator::afford(std::int64_t elements, std::string_view operation)
{
    if (isOneOf(operation, {"@", ".dot", "np.dot", "np.matmul"}))
        elements *= std::llround(std::sqrt(elements));
    // Supposed code is followed for what it changes, which large results do not bear on.
    m_world.stepsLeft -= isSupposing() ? 0 : elements / 2;
    return (m_world.stepsLeft >= 0 && !isSupposing()) || elements <= kFewItems;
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
    case Expr::Kind::FString: {
        std::string result;
        for (std::size_t i = 0; i < items.size(); ++i) {
            const auto text = formatValue(evaluate(items[i], scope), expr.operators[i]);
            if (!text || result.size() > kMaxText)
                return suppose(std::span(items).subspan(i + 1), scope, {},
                               "its f-string formats something other than a plain constant");
            result += *text;
        }
        return Value::ofText(result);
    }
    case Expr::Kind::True:
    case Expr::Kind::False: return Value::ofBool(expr.kind == Expr::Kind::True);
    case Expr::Kind::Ellipsis: return Value::object("ellipsis");
    case Expr::Kind::Absent:
    case Expr::Kind::None: return Value::none();
    case Expr::Kind::Tuple:
    case Expr::Kind::List:
    case Expr::Kind::Dict:
    case Expr::Kind::Slice: return evaluateItems(expr, scope);
    case Expr::Kind::Unary: {
        const Value operand = refer(items[0], scope);
        (void)truthOf(operand);
        return unary(expr.text, m_world.present(operand));
    }
    case Expr::Kind::Binary: {
        Value left = refer(items[0], scope);
        const Value right = evaluate(items[1], scope);
        complete(left, expr.span);
        Value result = afford(elementsIn(left) + elementsIn(right), expr.text) ? binary(expr.text, left, right)
                                                                               : Value::unknown(kTooCostly);
        // Joined or repeated sequences hold the items of their operands.
        if (result.is(Kind::Unknown) && (storedLength(left) || storedLength(right)))
            return unknownPartOf(Value::tuple({Value::tuple(left.items), Value::tuple(right.items)}), result.text);
        return result;
    }
    case Expr::Kind::BoolOp:
    case Expr::Kind::Conditional: return choose(expr, scope);
    case Expr::Kind::Compare: return evaluateComparison(expr, scope);
    case Expr::Kind::Call: return evaluateCall(expr, scope);
    case Expr::Kind::Attribute: {
        const Value base = refer(items[0], scope);
        if (isChangingMethod(expr.text) && (isChangeable(base) || base.array))
            forget(base, expr.span); // The calls of `add = items.append` are not followed.
        if (base.array && isOneOf(expr.text, {"shape", "size", "ndim", "dtype", "itemsize", "nbytes"}))
            m_read = base.assumed != nullptr ? base.assumed : base.array->reshaped;
        return member(base, expr.text, expr.span);
    }
    case Expr::Kind::Subscript: {
        Value base = refer(items[0], scope);
        return itemOf(std::move(base), evaluate(items[1], scope), expr.span);
    }
    case Expr::Kind::Lambda: return newFunction(functionOf(expr, scope), scope);
    case Expr::Kind::Walrus: {
        Value value = refer(items[1], scope);
        Scope* owner = &scope;
        while (owner->isComprehension)
            owner = owner->parent;
        assign(items[0], value, *owner);
        return value;
    }
    case Expr::Kind::Comprehension: return evaluateComprehension(expr, scope);
    default:
        if (Value parts = suppose(items, scope); !parts.items.empty())
            expose(parts, because(expr.span, "it is passed on in a way that is not followed"));
        return {};
    }
}

Value Evaluator::suppose(std::span<const Expr> exprs, Scope& scope, Value other, std::string reason)
{
    Items values{std::move(other)};
    const Assumption* outer = m_read;
    for (const Expr& expr : exprs) {
        const Expr& inner = expr.kind == Expr::Kind::Starred ? expr.items[0] : expr;
        if (inner.items.empty())
            values.add(refer(inner, scope));
        else
            follow(Odds::Unlikely, because(expr.span, "an expression may or may not be worked out"),
                   [&] { values.add(refer(inner, scope)); });
    }
    m_read = outer;
    return unknownPartOf(Value::tuple(std::move(values)), std::move(reason));
}

/// `a if test else b`, `a and b` or `a or b`.
Value Evaluator::choose(const Expr& expr, Scope& scope)
{
    const bool conditional = expr.kind == Expr::Kind::Conditional;
    std::span rest = std::span(expr.items).subspan(1);
    Value value = refer(expr.items[0], scope);
    while (!rest.empty()) {
        const auto truth = truthOf(value);
        const Assumption* why = m_read;
        if (!truth)
            return suppose(rest, scope, std::move(value));
        if (!conditional && *truth == (expr.text == "or"))
            break;
        if (why != nullptr && !conditional)
            expose(value, why);
        follow(Odds::Likely, why, [&] { value = refer(rest[conditional && !*truth ? 1 : 0], scope); });
        rest = conditional && !*truth ? rest.first(1) : rest.subspan(1);
        m_read = why;
        if (conditional)
            break;
    }
    if (m_read != nullptr)
        expose(suppose(rest, scope), m_read);
    return value;
}

Value Evaluator::evaluateItems(const Expr& expr, Scope& scope)
{
    std::vector<Value> items;
    const Assumption* layout = nullptr; // Each item carries its own assumption; this is of their number and keys.
    for (const Expr& item : expr.items) {
        const std::span rest(&item + 1, &expr.items.back() + 1);
        const bool starred = item.kind == Expr::Kind::Starred;
        if (item.kind == Expr::Kind::Absent && expr.kind == Expr::Kind::Dict)
            return suppose(rest, scope, Value::tuple(std::move(items)));
        m_read = nullptr;
        Value value = starred ? consume(Use::Whole, item.items[0], scope) : evaluate(item, scope);
        if (starred || (expr.kind == Expr::Kind::Dict && items.size() % 2 == 0))
            assume(layout, m_read);
        if (const auto spread = starred ? iterate(value) : std::nullopt) {
            items.insert(items.end(), spread->begin(), spread->end());
        } else {
            items.push_back(std::move(value));
            if (starred)
                return suppose(rest, scope, Value::tuple(std::move(items)));
        }
        if (starred && kStepsPerNewItem * std::ssize(items) > kMaxParts) {
            m_world.stepsLeft -= kMaxParts;
            return suppose(rest, scope, Value::tuple(std::move(items)), kTooCostly);
        }
    }
    m_read = layout;
    switch (expr.kind) {
    case Expr::Kind::Slice: return Value::object("slice", std::move(items));
    case Expr::Kind::List: return listOf(std::move(items));
    case Expr::Kind::Dict: return dictOf(items);
    default: return Value::tuple(std::move(items));
    }
}

Value Evaluator::itemOf(Value base, const Value& index, const SourceSpan& span)
{
    if (base.is(Kind::Function))
        return Value::object("launch", {std::move(base)});
    // A change to the item may be one to another item.
    if (const Assumption* why = m_world.doubtOn(index, true); why != nullptr && !base.array)
        expose(unknownPartOf(m_world.present(base)), why);
    complete(base, span, &index);
    Value item = afford(elementsIn(index)) ? subscript(base, index) : unknownPartOf(base, kTooCostly);
    assume(m_read, m_world.doubtOn(item));
    return item;
}

Value Evaluator::evaluateComparison(const Expr& expr, Scope& scope)
{
    Value left = refer(expr.items[0], scope);
    Value result;
    for (std::size_t i = 0; i < expr.operators.size(); ++i) {
        const std::string& op = expr.operators[i];
        Value right = consume(Use::Reference, expr.items[i + 1], scope);
        const auto rest = std::span(expr.items).subspan(i + 2);
        if (!afford(elementsIn(left) + elementsIn(right), expr.text))
            return suppose(rest, scope, {}, kTooCostly);
        if (const auto direct = compareDirectly(op, m_world.present(left), m_world.present(right))) {
            m_world.stepsLeft -= op.ends_with("in") ? partsIn(left) : 0;
            result = Value::ofBool(*direct);
            if (op.starts_with("is") && right.is(Kind::None) && i == 0)
                m_read = left.assumed != nullptr ? left.assumed : right.assumed;
        } else {
            complete(left, expr.span);
            complete(right, expr.span);
            result = compare(op, left, right);
            const bool exact =
                op.starts_with("is")
                    ? left.kind != right.kind || !(left.is(Kind::Tuple) || left.is(Kind::Text))
                    : comparesExactly(left, left.scope) &&
                          (comparesExactly(right, left.scope) || (op.ends_with("in") && !right.is(Kind::Tuple)));
            if (!exact && !result.is(Kind::Unknown))
                assume(m_read, because(expr.span, "objects are compared that have rules of their own"));
        }
        // A NumPy scalar gives NumPy's bool, for which `~` and `+` are logical.
        if (result.is(Kind::Number) && left.is(Kind::Number) && right.is(Kind::Number) && !op.starts_with("is"))
            result.number.python = left.number.python && right.number.python;
        if (!result.truth() || (m_read != nullptr && result.truth() == false))
            (void)suppose(rest, scope);
        if (result.truth() != true)
            break;
        left = std::move(right);
    }
    return result;
}

} // namespace ks::sema::host
