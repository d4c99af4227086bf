// Calls in host code. A function with arguments bound to it, a method included, is the Object "partial", whose items
// are the function, a tuple and a dict.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/decorators.h"
#include "core/frontend/python/sema/host/evaluator.h"

#include <algorithm>
#include <fmt/format.h>
#include <utility>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using Kind = Value::Kind;

constexpr int kCallCost = 20; ///< In levels of evaluation depth.

/// It means nothing to C++, and keeps the columns of a RawKernel's diagnostics right.
constexpr const char* kIndentationKept = "textwrap.dedent() is taken to change nothing";
/// A recursion on unknown values has no end of its own.
constexpr int kMaxSupposedRecursion = 2;

bool isUsersCode(const Value& callee)
{
    const Value& function = callee.isObject("partial") ? callee.items[0] : callee;
    return (function.is(Kind::Function) && !isCompiled(function)) || function.is(Kind::Namespace);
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
    Value holder = isMethod ? refer(function.items[0], scope) : Value{};
    const Value callee = isMethod ? member(holder, function.text, expr.span) : evaluate(function, scope);
    const bool own = isUsersCode(callee);
    const Assumption* unsure = m_read; // Of which function is called, or with which arguments.
    Arguments arguments;
    Items rest;
    for (const Expr& item : std::span(expr.items).subspan(1)) {
        const bool keyword = item.kind == Expr::Kind::Keyword;
        const bool spread = item.kind == Expr::Kind::Starred || (keyword && item.text.empty());
        const Expr& given = keyword || spread ? item.items[0] : item;
        Value value = spread ? consume(Use::Whole, given, scope)
                      : own  ? refer(given, scope)
                             : consume(Use::Reference, given, scope);
        assume(unsure, spread ? m_world.doubtOn(value) : nullptr);
        if (spread && !keyword && value.is(Kind::Tuple) && rest.empty())
            arguments.positional.insert(arguments.positional.end(), value.items.begin(), value.items.end());
        else if (spread && keyword && value.is(Kind::Dict))
            addKeywords(value, arguments);
        else if (keyword && !spread)
            arguments.keywords.emplace_back(item.text, std::move(value));
        else if (spread || !rest.empty())
            rest.add(std::move(value));
        else
            arguments.positional.push_back(std::move(value));
    }
    if (!rest.empty())
        arguments.keywords.emplace_back(kUnknownRest, unknownPartOf(Value::tuple(rest)));
    std::vector<Value>& given = arguments.positional;
    if (own) {
        Value result;
        follow(Odds::Likely, m_read = unsure, [&] { result = call(callee, arguments, expr.span, scope); });
        if (unsure != nullptr)
            expose(arguments, unsure);
        return result;
    }
    if (callee.is(Kind::Symbol) && callee.text == "len" && given.size() == 1) {
        read(given[0], Use::Reference);
        if (given[0].array)
            m_read = given[0].assumed != nullptr ? given[0].assumed : given[0].array->reshaped;
        return host::call(callee, {{m_world.present(given[0])}});
    }
    for (Value& value : given)
        complete(value, expr.span);
    for (auto& keyword : arguments.keywords)
        complete(keyword.second, expr.span);
    if (isMethod && isChangingMethod(function.text) &&
        (isContainer(holder) || holder.array || holder.is(Kind::Unknown))) {
        Value item =
            isOneOf(function.text, {"pop", "popitem", "setdefault"}) || !isContainer(holder)
                ? unknownPartOf(Value::tuple({Value::tuple(m_world.present(holder).items), Value::tuple(given)}))
                : Value::none();
        callChangingMethod(holder, rest.empty() ? function.text : "", arguments, expr.span);
        return item;
    }
    if (isMethod && storedLength(holder) && rest.empty()) {
        const bool picks = function.text == "get" && holder.is(Kind::Dict) && !given.empty();
        complete(holder, expr.span, picks ? given.data() : nullptr);
        if (Value got = picks && holder.is(Kind::Dict) ? callContainerMethod(holder, "get", arguments) : Value{};
            !got.is(Kind::Unknown))
            return got;
        if (!callee.is(Kind::Unknown))
            return call(member(holder, function.text, expr.span), arguments, expr.span, scope);
    }
    if (isMethod && callee.is(Kind::Unknown)) {
        // A method that an instance lacks comes from a base class that is not followed.
        const bool stored =
            holder.is(Kind::Namespace) && (holder.identity == 0 || findMember(*holder.scope, function.text) != nullptr);
        given.insert(given.begin(), stored ? callee : holder);
        return passOver("." + function.text, arguments, expr.span, callee.text);
    }
    return call(callee, arguments, expr.span, scope);
}

Value Evaluator::call(const Value& callee, const Arguments& arguments, const SourceSpan& span, Scope& scope)
{
    const bool allKnown = arguments.find(kUnknownRest) == nullptr;
    if (auto made = allKnown ? callDecorator(callee, arguments, span, scope, m_world, !isSupposing()) : std::nullopt) {
        if (made->isObject("text_kernel") && m_read != nullptr && m_read->reason != kIndentationKept)
            m_world.assumedTexts.try_emplace(*made->items[0].integer(), m_read);
        if (isCompiled(*made))
            assume(made->function->assumed, m_read);
        if (isCompiled(*made) && !made->function->decoration.signatures.empty())
            capture(*made->function, span); // A signature has it compiled at once.
        return std::move(*made);
    }
    if (callee.isObject("super") || callee.isObject("forall"))
        return callee.isObject("super") ? callee : Value::object("launch", callee.items.all());
    if (callee.isObject("partial")) {
        Arguments all = arguments;
        all.positional.insert(all.positional.begin(), callee.items[1].items.begin(), callee.items[1].items.end());
        addKeywords(callee.items[2], all);
        return call(callee.items[0], all, span, scope);
    }
    if (callee.is(Kind::Namespace) && callee.scope->isClass)
        return instantiate(*callee.scope, arguments, span);
    if (callee.isObject("launch") || (isCompiled(callee) && m_compiled == Compiled::Unknown))
        return callCompiled(*(isCompiled(callee) ? callee : callee.items[0]).function, arguments, span);
    if (callee.is(Kind::Function))
        return invoke(*callee.function, arguments);
    const std::string path = callee.is(Kind::Symbol) ? callee.text : "";
    if (auto result = allKnown ? callWithFunctions(path, arguments, span, scope) : std::nullopt)
        return std::move(*result);
    const bool costly = !afford(workFor(arguments.positional) + workFor(callee.items), path) ||
                        (m_world.stepsLeft < 0 && path.starts_with("np."));
    if (path == "textwrap.dedent")
        assume(m_read, because(span, kIndentationKept));
    const bool changes = path.starts_with('.') && isChangingMethod(path.substr(1));
    Value result = costly ? Value::unknown(kTooCostly) : allKnown && !changes ? host::call(callee, arguments) : Value{};
    if (!result.is(Kind::Unknown) || callee.is(Kind::Type))
        return result;
    Arguments all = arguments;
    if (path.empty() || !callee.items.empty())
        all.positional.insert(all.positional.begin(), path.empty() ? callee : callee.items[0]);
    return passOver(path, all, span, std::move(result.text));
}

Value Evaluator::passOver(const std::string& path, const Arguments& arguments, const SourceSpan& span,
                          std::string reason)
{
    Reading reading = readingOf(path);
    for (const auto& [name, value] : arguments.keywords) {
        if (name.starts_with("overwrite") || name == "inplace" || (name == kUnknownRest && reading.inputs < 4))
            reading = {};
        reading.shares = reading.shares || name == "copy";
        if (name == "out" && value.array)
            forget(value, span);
    }
    const Assumption* why = because(span, (path.empty() ? "a call" : path + "()") + " may change what it is given");
    if (path == "setattr" && !arguments.positional.empty() && arguments.positional[0].array)
        arguments.positional[0].array->reshaped = why;
    Items inputs;
    const auto pass = [&](const Value& value, bool isInput) { isInput ? inputs.add(value) : expose(value, why); };
    for (std::size_t i = 0; i < arguments.positional.size(); ++i)
        pass(arguments.positional[i], i < reading.inputs);
    for (const auto& [name, value] : arguments.keywords)
        pass(value, reading.inputs > 0 && !name.starts_with("out") && name != "file");
    if (!reading.shares)
        return Value::unknown(std::move(reason));
    Value result = unknownPartOf(Value::tuple(inputs), std::move(reason));
    for (const Value& input : inputs) {
        if (input.is(Kind::Function) || input.isObject("partial") || (input.is(Kind::Symbol) && path == "map"))
            supposeCalls(input, result, why);
    }
    return result;
}

std::optional<Value> Evaluator::callWithFunctions(const std::string& path, const Arguments& arguments,
                                                  const SourceSpan& span, Scope& scope)
{
    const std::vector<Value>& given = arguments.positional;
    const Value module{.kind = Kind::Namespace, .scope = scope.unit->globals};
    if (isOneOf(path, {"globals", "locals", "sys._getframe", "inspect.currentframe"}) ||
        (path == "vars" && given.empty()))
        return unknownPartOf(Value::tuple({module}), "it comes from calling " + path);
    if (path == "exec" || path == "eval") {
        const Assumption* why = because(span, path + "() may change any name");
        expose(Value::tuple({module, {.kind = Kind::Namespace, .scope = &scope}, Value::tuple(given)}), why);
        return Value::unknown("it comes from calling " + path);
    }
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
    auto items = path == "map" && given.size() == 2 && !isSupposing() ? iterate(given[1]) : std::nullopt;
    if (!items)
        return std::nullopt;
    follow(Odds::Likely, because(span, "what reads map() may stop early"), [&] {
        for (auto item = items->begin(); item != items->end() && (m_world.stepsLeft -= 4) >= 0; ++item) {
            *item = call(given[0], {{*item}}, span, scope);
            complete(*item, span);
        }
    });
    return m_world.stepsLeft >= 0 ? std::optional(Value::tuple(std::move(*items))) : std::nullopt;
}

void Evaluator::bindParameters(const FunctionDef& function, const Arguments& arguments, Scope& locals)
{
    const Value* rest = arguments.find(kUnknownRest);
    const std::vector<Value>& positional = arguments.positional;
    Arguments unused{{}, arguments.keywords};
    std::size_t position = 0;
    for (const Expr& parameter : function.parameters) {
        const std::string name = parameterName(parameter);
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
        } else if (fallback != function.defaults.end()) {
            value = fallback->second;
        }
        if (parameter.text.starts_with('*'))
            settle(value, parameter.span);
        const bool open = rest != nullptr && (parameter.text.starts_with('*') || !arguments.find(position - 1, name));
        if (value.is(Kind::Unknown) || open)
            value = unknownPartOf(
                Value::tuple({value, open ? *rest : Value{}}),
                fmt::format("it is a parameter of {}(), which is not called with a constant", function.name));
        std::erase_if(unused.keywords, [&name](const auto& keyword) { return keyword.first == name; });
        assignName(name, std::move(value), locals, parameter.span);
    }
}

Value Evaluator::invoke(FunctionDef& function, const Arguments& arguments)
{
    if (isSupposing() && std::ranges::count(m_supposedCalls, function.span) >= kMaxSupposedRecursion)
        return {};
    const auto [called, isNew] =
        m_invoked.try_emplace(function.body.data(), isSupposing() ? regionOver(0)->why : nullptr);
    const bool first = isSupposing() ? isNew : std::exchange(called->second, nullptr) != nullptr || isNew;
    // Calls may overdraw the steps a little, so that one costly loop does not put all that follows it in doubt.
    if (((m_world.stepsLeft -= 100) < -kMaxSteps / 8 && !first) || m_depth >= kMaxEvaluationDepth) {
        const Assumption* why = because(function.span, kTooCostly);
        if (m_skipped.insert(function.body.data()).second) {
            for (const Expr* name : outerNames(function.parameters, function.body, function.lambdaBody))
                expose(named(*name, *function.scope), why);
            BindingCounts own;
            countBindings(function.body, own);
            doubtWhatFunctionsSet(function.body, *function.scope->unit->globals, own);
            expose(arguments, why);
        }
        for (const Value& argument : arguments.positional)
            doubt(argument, why);
        return Value::unknown(kTooCostly);
    }
    const std::size_t functions = m_world.functions.size();
    Scope& locals = m_world.newScope(*function.scope->unit, function.scope);
    locals.prefix = function.aliases.front() + ".";
    if (function.owner != nullptr && function.owner->baseClass != nullptr && !arguments.positional.empty())
        locals.names["super"] = Value::object(
            "super", {{.kind = Kind::Namespace, .scope = function.owner->baseClass}, arguments.positional[0]});
    bindParameters(function, arguments, locals);
    const Assumption* outer = m_read;
    Frame frame = std::exchange(m_frame, {});
    m_depth += kCallCost;
    m_supposedCalls.push_back(isSupposing() ? function.span : SourceSpan{});
    if (function.lambdaBody != nullptr)
        m_frame.returned = refer(*function.lambdaBody, locals);
    else if (function.isLazy)
        follow(
            Odds::Likely, because(function.span, "a generator runs only as far as it is read"),
            [&] { run(function.body, locals); }, locals.identity - 1);
    else
        run(function.body, locals);
    m_supposedCalls.pop_back();
    m_depth -= kCallCost;
    std::swap(frame, m_frame);
    m_read = outer;
    release(locals, functions);
    Value& result = frame.returned;
    if (function.isLazy)
        return {.kind = Kind::None, .assumed = because(function.span, "a generator is not followed")};
    if (frame.function.undecided > 0 && !result.is(Kind::Function))
        return unknownPartOf(Value::tuple({result, Value::tuple(frame.otherResults)}),
                             "it comes from calling " + function.name);
    const auto isNone = [](const Value& other) { return other.is(Kind::None); };
    if (!isCompiled(result) || frame.otherResults.empty() || !std::ranges::all_of(frame.otherResults, isNone))
        assume(result.assumed, frame.function.why);
    if (!frame.otherResults.empty())
        expose(Value::tuple(frame.otherResults), frame.function.why);
    return std::move(result);
}

void Evaluator::release(const Scope& scope, std::size_t functions)
{
    if (&scope == &m_world.scopes.back() && m_world.functions.size() == functions)
        m_world.scopes.pop_back();
}
} // namespace ks::sema::host
