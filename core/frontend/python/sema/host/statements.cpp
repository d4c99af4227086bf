#include "core/base/codes.h"
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/decorators.h"
#include "core/frontend/python/sema/host/evaluator.h"
#include "core/frontend/python/sema/symbols.h"
#include "core/frontend/python/syntax/parser.h"

#include <algorithm>
#include <fmt/format.h>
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

bool isLiteral(const Expr& expr)
{
    using enum Expr::Kind;
    const Expr::Kind kind = expr.kind;
    return kind == Integer || kind == Float || kind == String || kind == True || kind == False || kind == None;
}

/// Whether a statement that has just been followed is sure to have raised nothing. CuPy may well not be installed.
bool cannotRaise(const Stmt& stmt, const Scope& scope)
{
    if (stmt.kind == Stmt::Kind::Assign)
        return stmt.exprs[0].kind == Expr::Kind::Name && stmt.exprs.size() == 2 && isLiteral(stmt.exprs[1]);
    const bool from = stmt.kind == Stmt::Kind::ImportFrom;
    return (from || stmt.kind == Stmt::Kind::Import) &&
           std::ranges::all_of(stmt.names, [&](const syntax::ImportedName& each) {
               const std::string& module = from ? stmt.text : each.name;
               const auto got =
                   scope.lookup(each.alias.empty() ? each.name.substr(0, each.name.find('.')) : each.alias);
               return got && (got->is(Kind::Symbol)
                                  ? isLibrary(module) && !module.starts_with("cupy") && (!from || isKnownMember(*got))
                                  : !got->is(Kind::Unknown));
           });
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
    Frame importer = std::exchange(m_frame, {});
    run(unit.tree.body, *unit.globals);
    m_frame = std::move(importer);
    // Factories that nothing calls still define kernels. Looking into one may add more functions.
    for (std::size_t next = 0; unit.index == 0 && next < m_world.functions.size();) {
        FunctionDef& function = m_world.functions[next++];
        const auto isEntry = [&function](const FunctionDef* entry) { return entry->span == function.span; };
        const auto called = m_invoked.find(function.body.data());
        if (function.decoration.role != Decoration::Role::Plain || function.span.file != 0 ||
            function.assumed != nullptr || (called != m_invoked.end() && called->second == nullptr) ||
            !mayDefineKernels(function.body) || std::ranges::any_of(m_world.entries, isEntry))
            continue;
        for (auto& [name, value] : function.defaults)
            assume(value.assumed,
                   called != m_invoked.end() && !m_world.defines.contains(name) ? called->second : nullptr);
        follow(Odds::Likely, because(function.span, function.name + "() is taken to be called"),
               [&] { (void)invoke(function, {}); });
    }
    if (unit.index == 0) {
        // Whoever was handed a function may call it when the names that it reads have their last values.
        for (std::size_t i = 0, count = m_world.functions.size(); i < count; ++i) {
            if (const auto found = m_exposedFunctions.find(&m_world.functions[i]); found != m_exposedFunctions.end())
                supposeCalls({.kind = Kind::Function, .function = found->first}, {}, found->second);
        }
        for (Unit& each : m_world.units)
            doubtWhatFunctionsSet(each.tree.body, *each.globals);
    }
    if (m_depth == 0) {
        trackEveryName();
        restoreCaptures();
    }
    return unit;
}

/// After a jump that may have been taken, the rest of the loop or the function may not run.
Evaluator::Exit Evaluator::run(Block block, Scope& scope)
{
    Exit exit = Exit::Next;
    ++m_depth;
    for (; !block.empty() && exit == Exit::Next; block = block.subspan(1)) {
        if (m_frame.loop.why != nullptr)
            follow(Odds::Likely, m_frame.loop.why, [&] { exit = run(block[0], scope); });
        else if (m_frame.function.why != nullptr) // A return would end the function's own names too.
            follow(
                Odds::Likely, m_frame.function.why, [&] { exit = run(block[0], scope); }, scope.identity - 1);
        else
            exit = run(block[0], scope);
    }
    if (exit == Exit::Return)
        assume(m_frame.function.why, m_frame.loop.why);
    if (!block.empty() && m_depth < kMaxEvaluationDepth)
        perhaps(Odds::Unlikely, exit == Exit::Return ? m_frame.function.why : m_frame.loop.why, block, scope);
    --m_depth;
    return exit;
}

Evaluator::Exit Evaluator::run(const Stmt& stmt, Scope& scope)
{
    const std::vector<Expr>& exprs = stmt.exprs;
    const Use use = scope.isClass ? Use::Whole : Use::Reference; // An enum's members are compared with each other.
    m_read = nullptr;
    switch (stmt.kind) {
    case Stmt::Kind::Expression: (void)refer(exprs[0], scope); break;
    case Stmt::Kind::Assign: {
        const bool unpacks = exprs.size() == 2 && exprs[0].kind == Expr::Kind::Tuple;
        const Value value = unpacks ? consume(use, exprs.back(), scope) : evaluateFor(use, exprs.back(), scope);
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
            if (target.kind == Expr::Kind::Subscript || target.kind == Expr::Kind::Attribute)
                forget(refer(target.items[0], scope), stmt.span);
            else if (target.kind == Expr::Kind::Name)
                doubtName(scope, target.text, because(stmt.span, "it is deleted"));
            else
                assign(target, {}, scope);
        }
        break;
    case Stmt::Kind::Import:
    case Stmt::Kind::ImportFrom: import(stmt, scope); break;
    case Stmt::Kind::Function: defineFunction(stmt, scope); break;
    case Stmt::Kind::Class: defineClass(stmt, scope); break;
    case Stmt::Kind::If: return runIf(stmt, scope);
    case Stmt::Kind::For:
    case Stmt::Kind::While: return runLoop(stmt, scope);
    case Stmt::Kind::Try: return runTry(stmt, scope);
    case Stmt::Kind::Assert: (void)suppose(std::span(exprs).first(1), scope); break;
    case Stmt::Kind::Match: {
        const Assumption* why = because(stmt.span, "only running the file would tell which case matches");
        expose(suppose(exprs, scope), why);
        return perhaps(Odds::Undecided, why, stmt.body, scope);
    }
    case Stmt::Kind::Clause: {
        const Assumption* why = because(stmt.span, "only running the file would tell whether the case matches");
        std::set<std::string> captured;
        collectNames(exprs[0], captured);
        for (const std::string& name : captured) {
            if (const auto old = scope.lookup(name); old && !old->is(Kind::Namespace) && !old->is(Kind::Symbol))
                doubtName(scope, name, why);
        }
        (void)suppose(std::span(exprs).subspan(1), scope);
        if (const Exit exit = perhaps(Odds::Likely, why, stmt.body, scope); exit != Exit::Next)
            return exit;
        break;
    }
    case Stmt::Kind::With: {
        const Assumption* why = nullptr;
        for (std::size_t i = 0; i + 1 < exprs.size(); i += 2) {
            const Value callee = named(exprs[i].items.empty() ? exprs[i] : exprs[i].items[0], scope);
            if (!callee.is(Kind::Symbol) || callee.text.starts_with("contextlib") || callee.text.starts_with("pytest"))
                why = because(stmt.span, "the context manager may swallow an exception");
            Value manager = suppose(std::span(exprs).subspan(i, 1), scope);
            expose(manager, because(stmt.span, "a context manager is entered"));
            assign(exprs[i + 1], std::move(manager), scope);
        }
        return perhaps(Odds::Likely, why, stmt.body, scope);
    }
    case Stmt::Kind::Global:
    case Stmt::Kind::Nonlocal:
        for (const syntax::ImportedName& each : stmt.names) {
            Scope* owner = stmt.kind == Stmt::Kind::Global ? scope.unit->globals : scope.parent;
            while (owner != nullptr && owner->parent != nullptr && !owner->names.contains(each.name))
                owner = owner->parent;
            if (owner != nullptr && owner != &scope)
                scope.outer[each.name] = owner;
        }
        break;
    case Stmt::Kind::Return:
        m_frame.returned = exprs.empty() ? Value::none() : refer(exprs[0], scope);
        return Exit::Return;
    case Stmt::Kind::Break: return Exit::Break;
    case Stmt::Kind::Continue: return Exit::Continue;
    // An exception ends the program, or is left to runTry.
    case Stmt::Kind::Raise:
    case Stmt::Kind::Pass:
    case Stmt::Kind::TypeAlias:
    case Stmt::Kind::Invalid: break;
    }
    return Exit::Next;
}

/// The body is taken to succeed. From its first statement that could fail, that is an assumption.
Evaluator::Exit Evaluator::runTry(const Stmt& stmt, Scope& scope)
{
    const bool catches = !stmt.orElse.empty() && stmt.orElse[0].text == "except";
    const Assumption* why = nullptr;
    Exit exit = Exit::Next;
    for (auto each = stmt.body.begin(); each != stmt.body.end() && exit == Exit::Next; ++each) {
        const Assumption* own = because(each->span, "an exception may be raised and caught");
        const bool simple = each->kind == Stmt::Kind::Assign && cannotRaise(*each, scope);
        exit = perhaps(Odds::Likely, catches && (why != nullptr || !simple) ? own : nullptr, {&*each, 1}, scope);
        if (catches && !cannotRaise(*each, scope))
            assume(why, own);
    }
    for (const Stmt& clause : stmt.orElse) {
        if (clause.text == "else" && exit == Exit::Next)
            exit = perhaps(Odds::Likely, why, clause.body, scope);
    }
    for (const Stmt& clause : stmt.orElse) {
        if (clause.text == "except")
            perhaps(Odds::Unlikely, why, clause.body, scope);
        else if (const Exit last = clause.text == "finally" ? run(clause.body, scope) : Exit::Next; last != Exit::Next)
            exit = last;
    }
    return exit;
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
                : isMember ? member(holder, target.text, target.span)
                           : refer(target, scope);
    if (old.array.use_count() == 1)
        m_world.stepsLeft -= std::ssize(old.array->elements);
    if (isContainer(old) && old.identity == 0)
        settle(old, target.span);
    const Value operand = consume(Use::Whole, stmt.exprs[1], scope);
    if (isChangeable(old) && index.isObject("slice"))
        return storeItem(holder, index, operand, target.span); // The slice is a copy, and storing one is not followed.
    if (isChangeable(old) && stmt.text == "+")
        return callChangingMethod(old, "extend", {{operand}}, stmt.span);
    complete(old, stmt.span);
    const auto apply = [&](Value& list) { return replaceItems(list, binary(stmt.text, old, operand)); };
    if (isChangeable(old))
        return change(old, apply, {{operand}}, stmt.span);
    if (old.is(Kind::Unknown) && !old.items.empty())
        forget(old, stmt.span);
    const auto elements = [](const Value& value) { return value.array ? std::ssize(value.array->elements) : 0; };
    Value value = afford(elements(old) + elements(operand), stmt.text) ? binary(stmt.text, old, operand)
                                                                       : Value::unknown(kTooCostly);
    value.assumed = m_read;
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
    const auto condition = truthOf(refer(stmt.exprs[0], scope));
    if (const Assumption* why = m_read; condition) {
        const Exit exit = perhaps(Odds::Likely, why, *condition ? stmt.body : stmt.orElse, scope);
        perhaps(Odds::Unlikely, why, *condition ? stmt.orElse : stmt.body, scope);
        return exit;
    }
    const Assumption* why = because(stmt.span, "only running the file would decide the condition");
    // The first branch is the one that usually holds the GPU code, so its definitions win.
    perhaps(Odds::Undecided, why, stmt.orElse, scope);
    return perhaps(Odds::Undecided, why, stmt.body, scope);
}

void Evaluator::assign(const Expr& target, Value value, Scope& scope)
{
    if (target.kind == Expr::Kind::Name) {
        assignName(target.text, std::move(value), scope, target.span);
    } else if (target.kind == Expr::Kind::Tuple || target.kind == Expr::Kind::List) {
        if (isContainer(value) || value.items.size() != target.items.size())
            settle(value, target.span);
        read(value, Use::Reference);
        const auto items = iterate(value);
        const bool matches = items && items->size() == target.items.size();
        for (std::size_t i = 0; i < target.items.size(); ++i) {
            Value item = matches ? (*items)[i] : unknownPartOf(value, value.is(Kind::Unknown) ? value.text : "");
            assume(item.assumed, m_world.doubtOn(value));
            assign(target.items[i], std::move(item), scope);
        }
    } else if (target.kind == Expr::Kind::Starred) {
        assign(target.items[0], unknownPartOf(Value::tuple({std::move(value)})), scope);
    } else if (target.kind == Expr::Kind::Attribute) {
        storeMember(refer(target.items[0], scope), target.text, std::move(value), target.span);
    } else if (target.kind == Expr::Kind::Subscript) {
        const Value holder = refer(target.items[0], scope);
        complete(value, target.span);
        storeItem(holder, evaluate(target.items[1], scope), value, target.span);
    }
}

void Evaluator::assignName(const std::string& name, Value value, Scope& scope, const SourceSpan& span)
{
    const auto outer = scope.outer.find(name);
    if (outer != scope.outer.end())
        value.assumed = because(span, fmt::format("a function sets '{}' whenever it is called", name), name);
    if (const auto define = m_world.defines.find(name); define != m_world.defines.end() && scope.unit->index == 0) {
        const bool typed = value.is(Kind::Number) && !value.number.python && define->second.is(Kind::Number);
        const auto converted = typed ? convertNumber(define->second.number, value.number.dtype) : std::nullopt;
        value = converted ? Value::of(*converted) : define->second;
    }
    if (value.is(Kind::Number) || value.is(Kind::Array))
        value.text = name;
    if (value.is(Kind::Function) && value.function->name != name && !isSupposing())
        value.function->aliases.push_back(name);
    if (value.isObject("text_kernel") && !isSupposing())
        m_world.textKernels.at(*value.items[0].integer()).aliases.push_back(name);
    if (&scope == m_world.units.front().globals && !value.is(Kind::Symbol) && !isSupposing() &&
        m_defined.insert(name).second)
        m_world.definitions.push_back({name, span, value.is(Kind::Number) ? numberText(value.number) : "",
                                       value.is(Kind::Function) ? parameterList(*value.function) : ""});
    bind(outer != scope.outer.end() ? *outer->second : scope, name, std::move(value));
}

Value Evaluator::newFunction(FunctionDef function, Scope& scope)
{
    function.aliases.push_back(scope.prefix + function.name);
    function.owner = scope.isClass ? &scope : nullptr;
    function.assumed = isSupposing() ? regionOver(0)->why : nullptr;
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
    value.function->isLazy = stmt.isAsync || anyExpression(stmt.body, false, [this](const Expr& expr) {
                                 m_world.stepsLeft -= expr.kind == Expr::Kind::Name && m_depth > 1 ? 1 : 0;
                                 return expr.kind == Expr::Kind::Yield;
                             });
    for (auto decorator = stmt.decorators.rbegin(); decorator != stmt.decorators.rend(); ++decorator) {
        m_read = value.assumed;
        const Value callee = evaluate(*decorator, scope);
        FunctionDef& plain = *value.function;
        if (callee.is(Kind::Symbol) &&
            isOneOf(callee.text, {"staticmethod", "classmethod", "property", "functools.cached_property"})) {
            using Binding = FunctionDef::Binding;
            plain.binding = callee.text == "staticmethod"  ? Binding::Static
                            : callee.text == "classmethod" ? Binding::Class
                            : callee.text == "property"    ? Binding::Property
                                                           : Binding::CachedProperty;
            continue;
        }
        const bool wraps = callee.is(Kind::Unknown) && callee.text.ends_with("functools.wraps");
        Value decorated = wraps ? Value{} : call(callee, {{value}}, decorator->span, scope);
        if (decorated.is(Kind::Function)) {
            if (!isSupposing())
                m_invoked[plain.body.data()] = nullptr;
            value = std::move(decorated);
            assume(value.assumed, m_read);
            continue;
        }
        assume(value.assumed, wraps ? nullptr : because(decorator->span, "a decorator is not followed"));
        if (plain.decoration.role == Decoration::Role::Plain) {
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
