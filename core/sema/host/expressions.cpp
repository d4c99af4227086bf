#include "core/sema/host/constants.h"
#include "core/sema/host/decorators.h"
#include "core/sema/host/evaluator.h"
#include "core/sema/name_use.h"

#include <algorithm>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using Kind = Value::Kind;

constexpr int kMaxEvaluationDepth = 600;
constexpr int kMaxValueNesting = 32;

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

/// Whether calling it may change an array that it is given.
bool mayChangeArguments(const Value& callee)
{
    if (!callee.is(Kind::Symbol))
        return !callee.is(Kind::Type);
    static const std::set<std::string_view> changers = {
        "np.copyto", "np.put", "np.place", "np.putmask", "np.fill_diagonal", "np.random.shuffle", "random.shuffle"};
    return changers.contains(callee.text) || callee.text.ends_with(".at");
}

bool isChangingMethod(std::string_view name)
{
    static const std::set<std::string_view> methods = {"append", "extend", "insert",    "pop",    "remove",
                                                       "clear",  "sort",   "reverse",   "update", "fill",
                                                       "put",    "resize", "setdefault"};
    return methods.contains(name);
}
} // namespace

Value Evaluator::evaluate(const Expr& expr, Scope& scope)
{
    if (m_depth >= kMaxEvaluationDepth)
        return Value::unknown("working it out nests too deeply");
    ++m_depth;
    Value value = evaluateKind(expr, scope);
    --m_depth;
    const bool made = expr.kind != Expr::Kind::Name && value.array;
    const std::int64_t cost = weight(value) + (made ? static_cast<std::int64_t>(value.array->elements.size()) : 0);
    m_world.stepsLeft -= cost;
    // Plain numbers and names stay affordable, so that costly host code does not hide the kernels after it.
    if (m_world.stepsLeft < 0 && cost > 256)
        value = Value::unknown("working it out passes the limit on constant evaluation");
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
        return binary(expr.text, left, evaluate(items[1], scope));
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
    case Expr::Kind::Attribute: return attribute(evaluate(items[0], scope), expr.text);
    case Expr::Kind::Subscript: {
        const Value base = evaluate(items[0], scope);
        const Value index = evaluate(items[1], scope);
        return base.is(Kind::Function) ? Value::symbol("a launch") : subscript(base, index);
    }
    case Expr::Kind::Lambda: return newFunction(functionOf(expr, scope), scope);
    case Expr::Kind::Walrus: {
        Value value = evaluate(items[1], scope);
        assign(items[0], value, scope);
        return value;
    }
    case Expr::Kind::Comprehension: {
        Value list{.kind = Kind::Tuple, .text = "list"};
        const bool sequence = expr.text == "list" || expr.text == "generator";
        return sequence && m_world.stepsLeft > 0 &&
                       comprehend(expr, 1, m_world.newScope(*scope.unit, &scope), list.items)
                   ? list
                   : Value{};
    }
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

Value Evaluator::evaluateComparison(const Expr& expr, Scope& scope)
{
    Value left = evaluate(expr.items[0], scope);
    for (std::size_t i = 0; i < expr.operators.size(); ++i) {
        Value right = evaluate(expr.items[i + 1], scope);
        if (Value result = compare(expr.operators[i], left, right); result.truth() != true)
            return result;
        left = std::move(right);
    }
    return Value::ofBool(true);
}

Value Evaluator::evaluateFString(const Expr& expr, Scope& scope)
{
    std::string result;
    for (const Expr& part : expr.items) {
        // The tree keeps no conversions or format specifications, so only a bare {expression} is followed.
        const SourceSpan after{part.span.endLine, part.span.endColumn, part.span.endLine, part.span.endColumn + 1};
        const bool bare = part.kind == Expr::Kind::String || scope.unit->textOf(after) == "}";
        const auto text = bare ? toText(evaluate(part, scope)) : std::nullopt;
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
    if (!values)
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

Value Evaluator::evaluateCall(const Expr& expr, Scope& scope)
{
    const Expr& function = expr.items[0];
    const Value callee = evaluate(function, scope);
    Arguments arguments;
    bool complete = true;
    for (const Expr& item : std::span(expr.items).subspan(1)) {
        const bool keyword = item.kind == Expr::Kind::Keyword;
        const bool starred = item.kind == Expr::Kind::Starred;
        const Expr& operand = keyword || starred ? item.items[0] : item;
        Value value = evaluate(operand, scope);
        if ((keyword && item.text == "out") || (!callee.is(Kind::Function) && mayChangeArguments(callee)))
            forgetContents(operand, scope);
        if (starred && value.is(Kind::Tuple)) {
            arguments.positional.insert(arguments.positional.end(), value.items.begin(), value.items.end());
        } else if (keyword && item.text.empty() && value.is(Kind::Dict)) {
            for (std::size_t i = 0; i + 1 < value.items.size(); i += 2)
                arguments.keywords.emplace_back(value.items[i].text, value.items[i + 1]);
        } else if (starred || (keyword && item.text.empty())) {
            complete = false;
        } else if (keyword) {
            arguments.keywords.emplace_back(item.text, std::move(value));
        } else {
            arguments.positional.push_back(std::move(value));
        }
    }
    if (function.kind == Expr::Kind::Attribute && isChangingMethod(function.text)) {
        const Expr& holder = function.items[0];
        const auto list = holder.kind == Expr::Kind::Name ? scope.names.find(holder.text) : scope.names.end();
        if (function.text == "append" && m_uncertain == 0 && arguments.positional.size() == 1 &&
            list != scope.names.end() && list->second.is(Kind::Tuple))
            list->second.items.push_back(arguments.positional[0]);
        else
            forgetContents(holder, scope);
        return {};
    }
    return complete ? call(callee, arguments, expr.span, scope) : Value{};
}

Value Evaluator::call(const Value& callee, const Arguments& arguments, const SourceSpan& span, Scope& scope)
{
    if (auto decorated = callDecorator(callee, arguments, span, scope, m_world))
        return std::move(*decorated);
    if (callee.is(Kind::Function))
        return callee.function->decoration.role == Decoration::Role::Plain ? invoke(*callee.function, arguments)
                                                                           : Value{};
    if (m_world.stepsLeft < 0 && callee.text.starts_with("np."))
        return Value::unknown("working it out passes the limit on constant evaluation");
    return host::call(callee, arguments);
}
} // namespace ks::sema::host
