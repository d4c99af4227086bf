// Calls in host code. A function with arguments bound to it, a method included, is the Object "partial", whose items
// are the function, a tuple and a dict.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/decorators.h"
#include "core/frontend/python/sema/host/effects.h"
#include "core/frontend/python/sema/host/evaluator.h"
#include "core/frontend/python/sema/host/tables.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using Kind = Value::Kind;

constexpr int kCallCost = 20; ///< In levels of evaluation depth.

/// Whether it only passes its arguments on, or counts their items.
bool takesReferences(const Value& callee)
{
    const Value& function = callee.isObject("partial") ? callee.items[0] : callee;
    return (function.is(Kind::Function) && function.function->decoration.role == Decoration::Role::Plain) ||
           function.is(Kind::Namespace) || (callee.is(Kind::Symbol) && callee.text == "len");
}

void addKeywords(const Value& dict, Arguments& arguments)
{
    for (std::size_t i = 0; i + 1 < dict.items.size(); i += 2) {
        if (arguments.find(dict.items[i].text) == nullptr)
            arguments.keywords.emplace_back(dict.items[i].text, dict.items[i + 1]);
    }
}

/// The work of a library's function is taken to be in proportion to this.
std::int64_t workFor(std::span<const Value> values)
{
    std::int64_t count = 0;
    for (const Value& value : values) {
        count += value.array ? std::ssize(value.array->elements) : workFor(value.items);
        count += rangeLength(value).value_or(0);
    }
    return count;
}
} // namespace

Value Evaluator::evaluateCall(const Expr& expr, Scope& scope)
{
    const Expr& function = expr.items[0];
    const bool isMethod = function.kind == Expr::Kind::Attribute;
    const Value holder = isMethod ? refer(function.items[0], scope) : Value{};
    const Value callee = isMethod ? member(holder, function.text) : evaluate(function, scope);
    Arguments arguments;
    bool allKnown = true;
    for (const Expr& item : std::span(expr.items).subspan(1)) {
        const bool keyword = item.kind == Expr::Kind::Keyword;
        const bool starred = item.kind == Expr::Kind::Starred;
        Value value = evaluateFor(starred || (keyword && item.text.empty()) ? Use::Whole : Use::Reference,
                                  keyword || starred ? item.items[0] : item, scope);
        if (keyword && item.text == "out" && callee.is(Kind::Symbol))
            forget(value, expr.span);
        if (starred && value.is(Kind::Tuple) && allKnown) {
            arguments.positional.insert(arguments.positional.end(), value.items.begin(), value.items.end());
        } else if (keyword && item.text.empty() && value.is(Kind::Dict)) {
            addKeywords(value, arguments);
        } else if (keyword && !item.text.empty()) {
            arguments.keywords.emplace_back(item.text, std::move(value));
        } else if (starred || keyword || !allKnown) {
            allKnown = false;
            arguments.keywords.emplace_back(kUnknownRest, std::move(value));
        } else {
            arguments.positional.push_back(std::move(value));
        }
    }
    if (!takesReferences(callee)) {
        for (Value& value : arguments.positional)
            complete(value, expr.span);
        for (auto& keyword : arguments.keywords)
            complete(keyword.second, expr.span);
    }
    if (isMethod && isChangingMethod(function.text) &&
        (isContainer(holder) || holder.is(Kind::Array) || holder.is(Kind::Unknown))) {
        callChangingMethod(holder, allKnown ? function.text : "", arguments, expr.span);
        return isContainer(holder) && !isOneOf(function.text, {"pop", "popitem", "setdefault"})
                   ? Value::none()
                   : unknownPartOf(m_world.present(holder));
    }
    if (allKnown && storedLength(holder) && callee.is(Kind::Symbol) && callee.text == "." + function.text)
        return callMethodOf(holder, expr, arguments, scope);
    if (allKnown || callee.is(Kind::Function) || callee.is(Kind::Namespace) || callee.isObject("partial"))
        return call(callee, arguments, expr.span, scope);
    if (m_probing == 0)
        forget(arguments, expr.span);
    return {};
}

Value Evaluator::callMethodOf(Value holder, const Expr& expr, const Arguments& arguments, Scope& scope)
{
    const std::string& method = expr.items[0].text;
    if (method == "get" && holder.is(Kind::Dict) && !arguments.positional.empty()) {
        completeFor(holder, arguments.positional[0], expr.span);
        if (holder.is(Kind::Dict))
            return callContainerMethod(holder, method, arguments);
    }
    complete(holder, expr.span);
    return call(member(holder, method), arguments, expr.span, scope);
}

Value Evaluator::call(const Value& callee, const Arguments& arguments, const SourceSpan& span, Scope& scope)
{
    if (auto decorated = mayDefine() ? callDecorator(callee, arguments, span, scope, m_world) : std::nullopt)
        return std::move(*decorated);
    if (callee.isObject("super"))
        return callee;
    if (callee.isObject("partial")) {
        Arguments all = arguments;
        all.positional.insert(all.positional.begin(), callee.items[1].items.begin(), callee.items[1].items.end());
        addKeywords(callee.items[2], all);
        return call(callee.items[0], all, span, scope);
    }
    if (callee.is(Kind::Namespace) && callee.scope->isClass)
        return instantiate(*callee.scope, arguments, span);
    if (callee.is(Kind::Function) && callee.function->decoration.role == Decoration::Role::Plain)
        return invoke(*callee.function, arguments);
    if (callee.is(Kind::Symbol) && callee.text == "len" && !arguments.positional.empty())
        return host::call(callee, {{m_world.present(arguments.positional[0])}});
    // A probe goes by changes that it sees: a check such as `assert close(out, compiled_reference(TABLE))` makes none.
    if (mayChangeArguments(callee) && (m_probing == 0 || callee.is(Kind::Symbol)))
        forget(arguments, span);
    if (const std::size_t inputs = ufuncInputs(callee); inputs > 0 && arguments.positional.size() > inputs)
        forget(arguments.positional[inputs], span);
    if (auto result = callee.is(Kind::Symbol) ? callWithFunctions(callee.text, arguments, span, scope) : std::nullopt)
        return std::move(*result);
    const bool costly = !afford(workFor(arguments.positional) + workFor(callee.items), callee.text);
    if (costly || (m_world.stepsLeft < 0 && callee.text.starts_with("np.")))
        return Value::unknown(kTooCostly);
    Value result = host::call(callee, arguments);
    // What is not followed may be a view, as that of np.squeeze or a.view is.
    if (result.is(Kind::Unknown) && callee.is(Kind::Symbol) &&
        (callee.text.starts_with('.') || callee.text.starts_with("np."))) {
        const std::vector<Value>& operands = callee.items.empty() ? arguments.positional : callee.items.all();
        if (isOneOf(callee.text.substr(callee.text.rfind('.') + 1),
                    {"view", "squeeze", "reshape", "swapaxes", "moveaxis", "expand_dims", "asarray"}))
            return unknownPartOf(Value::tuple(operands), result.text);
    }
    return result;
}

std::optional<Value> Evaluator::callWithFunctions(const std::string& path, const Arguments& arguments,
                                                  const SourceSpan& span, Scope& scope)
{
    const std::vector<Value>& given = arguments.positional;
    if (path == "functools.partial" && !given.empty())
        return Value::object("partial", {given[0], Value::tuple(std::vector(given.begin() + 1, given.end())),
                                         makeDict({{}, arguments.keywords})});
    if (path == "dataclasses.field")
        return Value::object("field", {makeDict({{}, arguments.keywords})});
    if (path == "types.SimpleNamespace" && given.empty()) {
        Value instance = newInstance(scope, nullptr);
        instance.scope->names.insert(arguments.keywords.begin(), arguments.keywords.end());
        return instance;
    }
    if (!isOneOf(path, {"map", "filter"}) || given.size() < 2)
        return std::nullopt;
    auto items = path == "map" && given.size() == 2 ? iterate(given[1]) : std::nullopt;
    if (!items) {
        probeCalls(given[0], std::span(given).subspan(1), span, scope);
        return std::nullopt;
    }
    for (Value& item : *items) {
        if ((m_world.stepsLeft -= 4) < 0)
            return Value::unknown(kTooCostly);
        item = call(given[0], {{item}}, span, scope);
        complete(item, span);
    }
    return Value::tuple(std::move(*items));
}

void Evaluator::bindParameters(const FunctionDef& function, const Arguments& arguments, Scope& locals)
{
    const bool allKnown = arguments.find(kUnknownRest) == nullptr;
    const std::vector<Value>& positional = arguments.positional;
    Arguments unused{{}, arguments.keywords};
    std::size_t position = 0;
    for (const Expr& parameter : function.parameters) {
        const std::string name =
            parameter.text.substr(std::min(parameter.text.find_first_not_of('*'), parameter.text.size()));
        const auto fallback = function.defaults.find(name);
        Value value;
        if (parameter.text.starts_with("**")) {
            value = makeDict(unused);
        } else if (parameter.text.starts_with('*')) {
            value = Value::tuple(
                std::vector(positional.begin() + static_cast<std::ptrdiff_t>(std::min(position, positional.size())),
                            positional.end()));
            position = positional.size();
        } else if (const Value* given = arguments.find(position++, name)) {
            value = *given;
        } else if (allKnown && fallback != function.defaults.end()) {
            value = fallback->second;
        }
        if (parameter.text.starts_with('*'))
            settle(value, parameter.span);
        if (value.is(Kind::Unknown) || (!allKnown && parameter.text.starts_with('*')))
            value = unknownPartOf(
                value, fmt::format("it is a parameter of {}(), which is not called with a constant", function.name));
        std::erase_if(unused.keywords, [&name](const auto& keyword) { return keyword.first == name; });
        assignName(name, std::move(value), locals, parameter.span);
    }
}

Value Evaluator::invoke(FunctionDef& function, const Arguments& arguments)
{
    if (isPassedOver(function))
        return {};
    const bool first = mayDefine() && m_invoked.insert(function.body.data()).second;
    if (((m_world.stepsLeft -= 100) < 0 && !first) || m_depth >= kMaxEvaluationDepth) {
        forget(arguments, function.span);
        return Value::unknown(kTooCostly);
    }
    const std::size_t functions = m_world.functions.size();
    Scope& locals = m_world.newScope(*function.scope->unit, function.scope);
    locals.prefix = function.aliases.front() + ".";
    if (function.owner != nullptr && function.owner->baseClass != nullptr && !arguments.positional.empty())
        locals.names["super"] = Value::object(
            "super", {{.kind = Kind::Namespace, .scope = function.owner->baseClass}, arguments.positional[0]});
    bindParameters(function, arguments, locals);
    const int jumps = m_uncertainJumps;
    m_depth += kCallCost;
    if (m_probing > 0)
        m_probedCalls.push_back(function.span);
    Value result = Value::none();
    if (function.lambdaBody != nullptr)
        result = refer(*function.lambdaBody, locals);
    else if (run(function.body, locals) == Exit::Return)
        result = std::move(m_returned);
    if (m_probing > 0)
        m_probedCalls.pop_back();
    m_depth -= kCallCost;
    release(locals, functions);
    const bool certain = std::exchange(m_uncertainJumps, jumps) == jumps;
    return certain || result.is(Kind::Function) ? result : Value::unknown("it comes from calling " + function.name);
}

void Evaluator::release(const Scope& scope, std::size_t functions)
{
    if (&scope == &m_world.scopes.back() && m_world.functions.size() == functions)
        m_world.scopes.pop_back();
}
} // namespace ks::sema::host
