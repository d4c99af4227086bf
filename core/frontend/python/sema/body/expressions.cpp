#include "core/base/codes.h"
#include "core/frontend/python/sema/body/array_expressions.h"
#include "core/frontend/python/sema/body/body.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/body/sequence.h"
#include "core/frontend/python/sema/host/constants.h"

#include <algorithm>
#include <fmt/format.h>
#include <numeric>

namespace ks::sema {
namespace {
using ExprKind = syntax::Expr::Kind;

[[noreturn]] void refuseExpression(Emitter& out, const syntax::Expr& expr)
{
    const auto [what, help] =
        expr.kind == ExprKind::Comprehension ? std::pair("a comprehension", "write a for loop over a local array")
        : expr.kind == ExprKind::Dict || expr.kind == ExprKind::Set
            ? std::pair("a dict or a set", "use a tuple or a local array")
        : expr.kind == ExprKind::Yield ? std::pair("a generator", "write the loop in the caller")
                                       : std::pair("this kind of expression", "use numbers, arrays and tuples");
    out.refuse(codes::kUnsupported, fmt::format("{} is not supported in device code", what), help);
}

constexpr std::size_t kMaxTupleItems = 4096;

std::size_t itemsIn(const ir::Type& type)
{
    return std::transform_reduce(type.items.begin(), type.items.end(), std::size_t{1}, std::plus(),
                                 [](const ir::Type& item) { return itemsIn(item); });
}

/// Constants weigh less, so that a table can be as large as the module can make it.
double weightOf(const Value& value)
{
    const double own = value.is(Value::Kind::Runtime) ? static_cast<double>(itemsIn(value.expr->type)) : 1.0 / 32;
    return std::transform_reduce(value.items.begin(), value.items.end(), own, std::plus(), weightOf);
}

bool isBoolean(const Value& value)
{
    return value.is(Value::Kind::Number) ? value.number.dtype == DType::Bool
                                         : value.is(Value::Kind::Runtime) && value.expr->type.is(DType::Bool);
}

Value truthValue(ir::Expr truth)
{
    const auto certain = ir::constantInteger(truth);
    return certain ? Value::ofBool(*certain != 0) : Value::runtime(std::move(truth));
}

/// Whether it gives a bool whatever its operands are.
bool isPredicate(const syntax::Expr& expr)
{
    return expr.kind == ExprKind::Compare || (expr.kind == ExprKind::Unary && expr.text == "not") ||
           (expr.kind == ExprKind::BoolOp && std::all_of(expr.items.begin(), expr.items.end(), isPredicate));
}
} // namespace

Value Body::evaluate(const syntax::Expr& expr)
{
    Value value = evaluateLazily(expr);
    if (!isArrayExpression(value))
        return value;
    const SourceSpan outer = std::exchange(m_out.span, expr.span);
    value = materialised(m_out, std::move(value));
    m_out.span = outer;
    value.span = expr.span;
    return value;
}

Value Body::evaluateLazily(const syntax::Expr& expr)
{
    const SourceSpan outer = m_out.span;
    if (expr.span.line != 0)
        m_out.span = expr.span;
    if (!m_out.builder.mayGoOn())
        m_out.refuseAt(m_definition.span, codes::kTooComplex,
                       "this function is too large or nests too deeply to be typed",
                       "split it into smaller functions and statements");
    const bool keepsNone = &expr == m_mayBeNone;
    Value value = evaluateKind(expr);
    if (mayBeNone(value.fieldNames) && !keepsNone) {
        const std::vector<Value> parts = m_out.tupleItems(value).value_or(std::vector(2, value));
        m_out.emitFailure(negation(m_out.truth(parts[1])), "TypeError: this value is None");
        value = parts[0];
    }
    if (!value.items.empty() && weightOf(value) > kMaxTupleItems)
        m_out.refuse(codes::kTooComplex,
                     fmt::format("this tuple has more than {} items, counting nested ones", kMaxTupleItems),
                     "use an array");
    m_out.span = outer;
    value.span = expr.span;
    if (value.expr)
        value.expr->span = expr.span;
    if (expr.span.file == 0 && (!value.is(Value::Kind::Number) || literalType(m_out.dialect(), value.number)) &&
        !value.is(Value::Kind::Tuple)) {
        if (const auto type = m_out.typeOf(value))
            m_out.builder.noteType(expr.span, ir::typeName(*type));
    }
    return value;
}

/// From left to right: an effect in a later expression does not change an earlier one's value.
std::vector<Value> Body::evaluateAll(std::span<const syntax::Expr> exprs, bool lazily)
{
    std::vector<Value> values;
    std::vector<Emitter::Mark> marks;
    values.reserve(exprs.size());
    marks.reserve(exprs.size());
    for (const syntax::Expr& expr : exprs) {
        if (expr.kind != ExprKind::Starred) {
            values.push_back(expr.kind == ExprKind::Keyword ? evaluate(expr.items[0])
                             : lazily                       ? evaluateLazily(expr)
                                                            : evaluate(expr));
        } else {
            const Value spread = evaluate(expr.items[0]);
            auto items = m_out.tupleItems(spread);
            if (!items)
                m_out.refuseValue(spread, "a tuple");
            std::move(items->begin(), items->end(), std::back_inserter(values));
        }
        marks.resize(values.size(), m_out.mark());
    }
    for (std::size_t i = values.size(); i-- > 0;)
        m_out.keepBefore(values[i], marks[i]);
    return values;
}

Value Body::evaluateKind(const syntax::Expr& expr)
{
    switch (expr.kind) {
    case ExprKind::Name: return evaluateName(expr);
    case ExprKind::Integer: {
        const auto number = parseInteger(expr.text);
        if (!number)
            m_out.refuse(codes::kTypeError, "this integer does not fit in 64 bits", "write it as a float");
        return Value::of(*number);
    }
    case ExprKind::Float: return Value::of(Number::ofFloat(expr.number));
    case ExprKind::Imaginary: return Value::of(Number::ofComplex({0, expr.number}));
    case ExprKind::String: return Value::ofText(expr.text);
    case ExprKind::Bytes: return host::bytesOf(expr.text);
    case ExprKind::True:
    case ExprKind::False: return Value::ofBool(expr.kind == ExprKind::True);
    case ExprKind::Absent:
    case ExprKind::None: return Value::none();
    case ExprKind::Ellipsis: return Value::object("ellipsis");
    case ExprKind::Tuple:
    case ExprKind::List:
        return {.kind = Value::Kind::Tuple,
                .text = expr.kind == ExprKind::List ? "list" : "",
                .items = evaluateAll(expr.items)};
    case ExprKind::Slice: return Value::object("slice", evaluateAll(expr.items));
    case ExprKind::FString:
        if (std::any_of(expr.operators.begin(), expr.operators.end(),
                        [](const std::string& format) { return !format.empty(); }))
            m_out.refuse(codes::kUnsupported, "formats in an f-string are not supported in device code",
                         "write a plain {value}");
        return Value::object("f-string", evaluateAll(expr.items));
    case ExprKind::Unary:
        return expr.text == "not" ? truthValue(negation(condition(expr.items[0])))
                                  : unaryOperator(m_out, expr.text, evaluateLazily(expr.items[0]));
    case ExprKind::Binary: {
        std::vector<Value> sides = evaluateAll(expr.items, true);
        if (sides.size() != 2)
            refuseExpression(m_out, expr);
        return binaryOperator(m_out, expr.text, std::move(sides[0]), std::move(sides[1]));
    }
    case ExprKind::BoolOp:
        return m_out.rules().computesAsCpp || isPredicate(expr) ? truthValue(condition(expr)) : evaluateBoolOp(expr, 0);
    case ExprKind::Compare:
        if (expr.operators[0].starts_with("is") && expr.items[1].kind == ExprKind::None)
            m_mayBeNone = expr.items.data();
        return evaluateComparison(expr, 0, evaluate(expr.items[0]));
    case ExprKind::Conditional:
        return choose(
            condition(expr.items[0]), [&] { return evaluate(expr.items[1]); }, [&] { return evaluate(expr.items[2]); });
    case ExprKind::Call: return evaluateCall(expr);
    case ExprKind::Attribute: return attribute(m_out, evaluateLazily(expr.items[0]), expr.text);
    case ExprKind::Subscript: {
        std::vector<Value> parts = evaluateAll(expr.items);
        if (parts.size() != 2 || parts[0].is(Value::Kind::Function))
            m_out.refuse(codes::kUnsupported, "a kernel cannot launch another kernel",
                         "call a device function, or chain the launches in the set-up");
        return subscript(m_out, std::move(parts[0]), parts[1]);
    }
    case ExprKind::Lambda: return defineInner(functionOf(expr, *m_scope));
    case ExprKind::Walrus: assign(expr.items[0], evaluate(expr.items[1])); return evaluateName(expr.items[0]);
    default: refuseExpression(m_out, expr);
    }
}

Value Body::evaluateName(const syntax::Expr& expr)
{
    if (const int slot = m_names.slotOf(expr.text); slot >= 0) {
        Value local = m_names.read(slot);
        if (const Provenance& provenance = local.provenance; provenance.literal.line != 0)
            m_out.builder.precisionUses().note(m_instance.function, expr.span, provenance.literal,
                                               provenance.holdsSingle);
        return local;
    }
    std::optional<Value> value = m_scope->lookup(expr.text);
    if (!value)
        m_out.refuse(codes::kUndefinedName, fmt::format("'{}' is not defined", expr.text),
                     "check the spelling, or import or assign it");
    return onDevice(m_out, std::move(*value), expr.text);
}

Value Body::evaluateCall(const syntax::Expr& expr)
{
    std::vector<Value> values = evaluateAll(expr.items, true);
    for (Value& argument : std::span(values).subspan(values[0].is(Value::Kind::Symbol) ? values.size() : 0)) {
        argument = materialised(m_out, std::move(argument));
        if (&argument == values.data() || !argument.is(Value::Kind::Function) || !argument.function->capturesVariables)
            continue;
        Value closure = Value::object(kClosure);
        auto names = std::make_shared<std::vector<std::string>>();
        for (auto& [name, value] : capturesOf(*argument.function)) {
            names->push_back(name);
            closure.items.add(std::move(value));
        }
        closure.function = argument.function;
        closure.fieldNames = std::move(names);
        argument = std::move(closure);
    }
    Arguments arguments;
    for (auto item = expr.items.rbegin(); item->kind == ExprKind::Keyword; ++item) {
        if (item->text.empty())
            m_out.refuseAt(item->span, codes::kUnsupported, "**keywords are not supported in device code",
                           "name each argument");
        arguments.keywords.emplace_back(item->text, std::move(values.back()));
        values.pop_back();
    }
    const auto isKeyword = [](const syntax::Expr& item) { return item.kind == ExprKind::Keyword; };
    if (std::count_if(expr.items.begin(), expr.items.end(), isKeyword) != std::ssize(arguments.keywords))
        m_out.refuse(codes::kUnsupported, "*arguments after a keyword are not supported in device code",
                     "put the keywords last");
    Value callee = std::move(values[0]);
    values.erase(values.begin());
    arguments.positional = std::move(values);
    const FunctionDef* inner =
        callee.is(Value::Kind::Function) && callee.function->capturesVariables ? callee.function : nullptr;
    if (inner != nullptr && (inner->enclosing == &m_definition || inner->enclosing == m_definition.enclosing))
        return callFunction(m_out, *inner, std::move(arguments), capturesOf(*inner));
    if (!callee.isObject(kChosenFunction))
        return callValue(m_out, std::move(callee), std::move(arguments));
    Value index = callee.items[1];
    m_out.pin(index);
    for (Value& argument : arguments.positional)
        m_out.pin(argument);
    const Value count = Value::ofInteger(callee.items[0].items.size());
    m_out.emitFailure(logical(ir::Op::Or, m_out.truth(comparison(m_out, "<", index, Value::ofInteger(0))),
                              m_out.truth(comparison(m_out, ">=", index, count))),
                      "IndexError: tuple index out of range");
    return callChosen(callee.items[0], index, 0, arguments);
}

Value Body::callChosen(const Value& functions, const Value& index, std::size_t first, const Arguments& arguments)
{
    const auto call = [&] {
        Value result = callValue(m_out, functions.items[first], arguments);
        return result.is(Value::Kind::None) ? Value::ofBool(false) : result;
    };
    if (first + 1 == functions.items.size())
        return call();
    return choose(m_out.truth(comparison(m_out, "==", index, Value::ofInteger(first))), call,
                  [&] { return callChosen(functions, index, first + 1, arguments); });
}

Value Body::evaluateComparison(const syntax::Expr& expr, std::size_t link, Value left)
{
    const Emitter::Mark before = m_out.mark();
    Value right = evaluate(expr.items[link + 1]);
    m_out.keepBefore(left, before);
    if (link + 1 == expr.operators.size())
        return comparison(m_out, expr.operators[link], std::move(left), std::move(right));
    m_out.share(right);
    ir::Expr first = m_out.truth(comparison(m_out, expr.operators[link], std::move(left), right));
    return truthValue(shortCircuit(ir::Op::And, std::move(first),
                                   [&] { return m_out.truth(evaluateComparison(expr, link + 1, right)); }));
}

/// Numba's `a and b` is one of the operands.
Value Body::evaluateBoolOp(const syntax::Expr& expr, std::size_t first)
{
    Value value = evaluate(expr.items[first]);
    if (first + 1 == expr.items.size())
        return value;
    if (!m_out.builder.mayGoOn())
        m_out.refuse(codes::kTooComplex, "this expression is too long to be typed", "split it");
    const bool boolean = isBoolean(value);
    if (!boolean)
        m_out.share(value);
    const bool isAnd = expr.text == "and";
    const std::function<Value()> own = [&] { return boolean ? Value::ofBool(!isAnd) : value; };
    const std::function<Value()> rest = [&] { return evaluateBoolOp(expr, first + 1); };
    Value result = choose(m_out.truth(value), isAnd ? rest : own, isAnd ? own : rest);
    if (boolean && isBoolean(result) && result.expr && result.expr->op == ir::Op::Select)
        return Value::runtime(logical(isAnd ? ir::Op::And : ir::Op::Or, std::move(result.expr->args[0]),
                                      std::move(result.expr->args[isAnd ? 1 : 2])));
    return result;
}

ir::Expr Body::condition(const syntax::Expr& expr)
{
    if (expr.kind != ExprKind::BoolOp)
        return m_out.truth(evaluate(expr));
    // Each operand deepens the tree, which later passes walk by recursion.
    constexpr std::size_t kMaxOperands = 400;
    if (expr.items.size() > kMaxOperands)
        m_out.refuseAt(expr.span, codes::kTooComplex,
                       fmt::format("this condition has more than {} parts", kMaxOperands),
                       "split it into several statements");
    ir::Expr result = condition(expr.items[0]);
    for (const syntax::Expr& item : std::span(expr.items).subspan(1))
        result = shortCircuit(expr.text == "and" ? ir::Op::And : ir::Op::Or, std::move(result),
                              [&] { return condition(item); });
    return result;
}

ir::Expr Body::shortCircuit(ir::Op op, ir::Expr first, const std::function<ir::Expr()>& second)
{
    const bool isAnd = op == ir::Op::And;
    const std::function<Value()> own = [isAnd] { return Value::ofBool(!isAnd); };
    const std::function<Value()> rest = [&] { return truthValue(second()); };
    const bool certain = ir::constantInteger(first).has_value();
    ir::Expr result = m_out.truth(choose(std::move(first), isAnd ? rest : own, isAnd ? own : rest));
    if (certain || result.op != ir::Op::Select)
        return result;
    return logical(op, std::move(result.args[0]), std::move(result.args[isAnd ? 1 : 2]));
}

Value Body::choose(ir::Expr test, const std::function<Value()>& whenTrue, const std::function<Value()>& whenFalse)
{
    if (const auto certain = ir::constantInteger(test))
        return *certain != 0 ? whenTrue() : whenFalse();
    Value sides[2];
    Path first = m_names.path;
    ir::Block code[2];
    m_out.into(code[0], [&] { sides[0] = whenTrue(); });
    std::swap(first, m_names.path);
    m_out.into(code[1], [&] { sides[1] = whenFalse(); });
    Provenance provenance;
    const FieldNames fieldNames = sides[0].fieldNames;
    ir::Type type = chooseBetween(m_out, sides[0], sides[1], provenance);
    const DType nominal = type.dtype;
    const bool promoted = m_out.rules().computesAsCpp && isInteger(nominal) &&
                          (sides[0].nominal == nominal || sides[1].nominal == nominal);
    if (promoted)
        type.dtype = DType::I32;
    ir::Expr lowered[2];
    for (int side = 0; side < 2; ++side)
        m_out.into(code[side], [&] { lowered[side] = m_out.lowerAs(std::move(sides[side]), type); });
    Value result;
    if (code[0].empty() && code[1].empty()) {
        result = Value::runtime(ir::select(std::move(test), std::move(lowered[0]), std::move(lowered[1])));
    } else {
        const int chosen = m_out.newTemporary(type, type.is(DType::Bool) ? "holds" : "chosen");
        for (int side = 0; side < 2; ++side)
            m_out.into(code[side], [&] { m_out.emit(ir::assign(chosen, std::move(lowered[side]))); });
        const Edge edges[] = {{&first, &code[0]}, {&m_names.path, &code[1]}};
        m_names.path = m_names.join(edges);
        m_out.emit(ir::ifElse(std::move(test), std::move(code[0]), std::move(code[1])));
        result = Value::runtime(m_out.variable(chosen));
    }
    if (promoted)
        result.nominal = nominal;
    result.provenance = provenance;
    result.fieldNames = fieldNames;
    return result;
}
} // namespace ks::sema
