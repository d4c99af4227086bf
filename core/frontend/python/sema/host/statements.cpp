#include "core/base/codes.h"
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/decorators.h"
#include "core/frontend/python/sema/host/evaluator.h"
#include "core/frontend/python/sema/symbols.h"
#include "core/frontend/python/syntax/parser.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using syntax::Stmt;
using Kind = Value::Kind;

std::string parameterList(const FunctionDef& function)
{
    std::string text;
    for (const Expr& parameter : function.parameters)
        text += (text.empty() ? "" : ", ") + parameter.text;
    return function.name + "(" + text + ")";
}
} // namespace

Unit& Evaluator::load(SourceFile source)
{
    Unit& unit = m_world.units.emplace_back();
    unit.index = static_cast<int>(m_world.units.size()) - 1;
    unit.source = std::move(source);
    unit.tree = syntax::parseModule(unit.source, unit.index);
    unit.globals = &m_world.newScope(unit, nullptr);
    unit.globals->names["__name__"] = Value::ofText(unit.index == 0 ? "__main__" : "module");
    if (unit.index == 0)
        unit.globals->names.insert(m_world.defines.begin(), m_world.defines.end());
    run(unit.tree.body, *unit.globals);
    // Factories that nothing calls still define kernels. Looking into one may add more functions.
    for (std::size_t next = 0; unit.index == 0 && next < m_world.functions.size();) {
        FunctionDef& function = m_world.functions[next++];
        const auto isEntry = [&function](const FunctionDef* entry) { return entry->span == function.span; };
        if (function.decoration.role == Decoration::Role::Plain && function.span.file == 0 &&
            !m_invoked.contains(function.body.data()) && mayDefineKernels(function.body) &&
            std::none_of(m_world.entries.begin(), m_world.entries.end(), isEntry))
            (void)invoke(function, {});
    }
    if (m_depth == 0)
        trackEveryName();
    return unit;
}

Evaluator::Exit Evaluator::run(std::span<const Stmt> block, Scope& scope)
{
    Exit exit = Exit::Next;
    ++m_depth;
    for (auto stmt = block.begin(); stmt != block.end() && exit == Exit::Next; ++stmt)
        exit = run(*stmt, scope);
    --m_depth;
    return exit;
}

Evaluator::Exit Evaluator::run(const Stmt& stmt, Scope& scope)
{
    const std::vector<Expr>& exprs = stmt.exprs;
    const Use use = scope.isClass ? Use::Whole : Use::Reference; // An enum's members are compared with each other.
    switch (stmt.kind) {
    case Stmt::Kind::Expression: (void)refer(exprs[0], scope); break;
    case Stmt::Kind::Assign: {
        const Value value = evaluateFor(use, exprs.back(), scope);
        for (std::size_t i = 0; i + 1 < exprs.size(); ++i)
            assign(exprs[i], value, scope);
        break;
    }
    case Stmt::Kind::AnnotatedAssign:
        if (exprs[2].kind != Expr::Kind::Absent)
            assign(exprs[0], evaluateFor(use, exprs[2], scope), scope);
        break;
    case Stmt::Kind::AugmentedAssign: runAugmented(stmt, scope); break;
    case Stmt::Kind::Delete:
        for (const Expr& target : exprs) {
            if (target.kind == Expr::Kind::Subscript)
                forget(evaluate(target.items[0], scope), stmt.span);
        }
        break;
    case Stmt::Kind::Import:
    case Stmt::Kind::ImportFrom: import(stmt, scope); break;
    case Stmt::Kind::Function: defineFunction(stmt, scope); break;
    case Stmt::Kind::Class: defineClass(stmt, scope); break;
    case Stmt::Kind::If: return runIf(stmt, scope);
    case Stmt::Kind::For:
    case Stmt::Kind::While: return runLoop(stmt, scope);
    case Stmt::Kind::Assert: probe(std::span(exprs).first(1), scope); break;
    case Stmt::Kind::Match:
        probe(exprs, scope);
        runUncertain(stmt.body, scope, "it is set in a match statement");
        break;
    case Stmt::Kind::With:
        for (std::size_t i = 1; i < exprs.size(); i += 2)
            assign(exprs[i], probe(std::span(exprs).subspan(i - 1, 1), scope), scope);
        return run(stmt.body, scope);
    case Stmt::Kind::Try: {
        // Imports are taken to succeed, so the handlers do not run.
        Exit exit = run(stmt.body, scope);
        for (const Stmt& clause : stmt.orElse)
            exit = exit == Exit::Next && clause.text != "except" ? run(clause.body, scope) : exit;
        return exit;
    }
    case Stmt::Kind::Clause: return run(stmt.body, scope);
    case Stmt::Kind::Global:
    case Stmt::Kind::Nonlocal: forgetOuterNames(stmt, scope); break;
    case Stmt::Kind::Return: m_returned = exprs.empty() ? Value::none() : refer(exprs[0], scope); return Exit::Return;
    case Stmt::Kind::Break: return Exit::Break;
    case Stmt::Kind::Continue: return Exit::Continue;
    default: break;
    }
    return Exit::Next;
}

/// An array or a list is changed in place, for every name that it has.
void Evaluator::runAugmented(const Stmt& stmt, Scope& scope)
{
    const Expr& target = stmt.exprs[0];
    const bool isItem = target.kind == Expr::Kind::Subscript;
    const bool isMember = target.kind == Expr::Kind::Attribute;
    const Value holder = isItem || isMember ? refer(target.items[0], scope) : Value{};
    const Value index = isItem ? evaluate(target.items[1], scope) : Value{};
    Value old = isItem     ? itemOf(holder, index, target.span)
                : isMember ? member(holder, target.text)
                           : refer(target, scope);
    if (old.array.use_count() == 1)
        m_world.stepsLeft -= std::ssize(old.array->elements);
    if (isContainer(old) && old.identity == 0)
        settle(old, target.span);
    const Value operand = evaluate(stmt.exprs[1], scope);
    if (isChangeable(old) && index.isObject("slice"))
        return storeItem(holder, index, operand, target.span); // The slice is a copy, and storing one is not followed.
    if (isChangeable(old) && stmt.text == "+")
        return callChangingMethod(old, "extend", {{operand}}, stmt.span);
    complete(old, stmt.span);
    const auto apply = [&](Value& list) { return replaceItems(list, binary(stmt.text, old, operand)); };
    if (isChangeable(old))
        return change(old, apply, {{operand}}, stmt.span);
    if (old.is(Kind::Unknown))
        forget(old, stmt.span);
    const auto elements = [](const Value& value) { return value.array ? std::ssize(value.array->elements) : 0; };
    Value value = afford(elements(old) + elements(operand), stmt.text) ? binary(stmt.text, old, operand)
                                                                       : Value::unknown(kTooCostly);
    if (old.is(Kind::Array))
        storeItem(old, Value::tuple({}), std::exchange(value, old), stmt.span);
    if (!value.items.empty())
        settle(value, stmt.span);
    if (isItem)
        storeItem(holder, index, value, target.span);
    else if (isMember && !old.is(Kind::Array))
        storeMember(holder, target.text, std::move(value), target.span);
    else if (!old.is(Kind::Array))
        assign(target, std::move(value), scope);
}

Evaluator::Exit Evaluator::runIf(const Stmt& stmt, Scope& scope)
{
    if (const auto condition = truthOf(stmt.exprs[0], scope))
        return run(*condition ? stmt.body : stmt.orElse, scope);
    const std::string reason = fmt::format("it depends on the condition on line {}", stmt.span.line);
    // The first branch is the one that usually holds the GPU code, so its definitions win.
    runUncertain(stmt.orElse, scope, reason);
    runUncertain(stmt.body, scope, reason);
    return Exit::Next;
}

void Evaluator::assign(const Expr& target, Value value, Scope& scope)
{
    if (target.kind == Expr::Kind::Name) {
        assignName(target.text, std::move(value), scope, target.span);
    } else if (target.kind == Expr::Kind::Tuple || target.kind == Expr::Kind::List) {
        if (isContainer(value) || value.items.size() != target.items.size())
            settle(value, target.span);
        const auto items = iterate(value);
        const bool matches = items && items->size() == target.items.size();
        for (std::size_t i = 0; i < target.items.size(); ++i)
            assign(target.items[i],
                   matches ? (*items)[i] : unknownPartOf(value, value.is(Kind::Unknown) ? value.text : ""), scope);
    } else if (target.kind == Expr::Kind::Starred) {
        assign(target.items[0], {}, scope);
    } else if (target.kind == Expr::Kind::Attribute) {
        storeMember(evaluate(target.items[0], scope), target.text, std::move(value), target.span);
    } else if (target.kind == Expr::Kind::Subscript) {
        const Value holder = refer(target.items[0], scope);
        complete(value, target.span);
        storeItem(holder, evaluate(target.items[1], scope), value, target.span);
    }
}

void Evaluator::assignName(const std::string& name, Value value, Scope& scope, const SourceSpan& span)
{
    if (const auto define = m_world.defines.find(name); define != m_world.defines.end() && scope.unit->index == 0) {
        const bool typed = value.is(Kind::Number) && !value.number.python && define->second.is(Kind::Number);
        const auto converted = typed ? convertNumber(define->second.number, value.number.dtype) : std::nullopt;
        value = converted ? Value::of(*converted) : define->second;
    }
    if (value.is(Kind::Number) || value.is(Kind::Array))
        value.text = name;
    if (value.is(Kind::Function) && value.function->name != name && mayDefine())
        value.function->aliases.push_back(name);
    if (value.isObject("text_kernel") && mayDefine())
        m_world.textKernels.at(*value.items[0].integer()).aliases.push_back(name);
    if (&scope == m_world.units.front().globals && !value.is(Kind::Symbol) && m_defined.insert(name).second)
        m_world.definitions.push_back({name, span, value.is(Kind::Number) ? numberText(value.number) : "",
                                       value.is(Kind::Function) ? parameterList(*value.function) : ""});
    scope.names[name] = std::move(value);
}

Value Evaluator::newFunction(FunctionDef function, Scope& scope)
{
    function.aliases.push_back(scope.prefix + function.name);
    function.owner = scope.isClass ? &scope : nullptr;
    while (function.scope->isClass)
        function.scope = function.scope->parent;
    for (const Expr& parameter : function.parameters) {
        if (parameter.items[0].kind != Expr::Kind::Absent)
            function.defaults[parameter.text] = evaluate(parameter.items[0], scope);
    }
    return {.kind = Kind::Function, .function = &m_world.functions.emplace_back(std::move(function))};
}

void Evaluator::defineFunction(const Stmt& stmt, Scope& scope)
{
    Value value = newFunction(functionOf(stmt, scope), scope);
    for (auto decorator = stmt.decorators.rbegin(); decorator != stmt.decorators.rend(); ++decorator) {
        const Value callee = evaluate(*decorator, scope);
        FunctionDef& plain = *value.function;
        if (callee.is(Kind::Symbol) &&
            isOneOf(callee.text, {"staticmethod", "classmethod", "property", "functools.cached_property"})) {
            using Binding = FunctionDef::Binding;
            plain.binding = callee.text == "staticmethod"  ? Binding::Static
                            : callee.text == "classmethod" ? Binding::Class
                                                           : Binding::Property;
            continue;
        }
        Value decorated = call(callee, {{value}}, decorator->span, scope);
        if (decorated.is(Kind::Function)) {
            m_invoked.insert(plain.body.data());
            value = std::move(decorated);
        } else if (plain.decoration.role == Decoration::Role::Plain) {
            plain.decoration.problems.push_back(
                {.code = codes::kUnsupported,
                 .file = scope.unit->source.path,
                 .span = decorator->span,
                 .message = fmt::format("only running this decorator would tell what it does to '{}'", stmt.text),
                 .help = "remove it, or use @cuda.jit(device=True)"});
        }
    }
    assignName(stmt.text, std::move(value), scope, stmt.span);
}
} // namespace ks::sema::host
