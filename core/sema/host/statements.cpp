#include "core/sema/host/constants.h"
#include "core/sema/host/evaluator.h"
#include "core/sema/name_use.h"
#include "core/sema/symbols.h"
#include "core/syntax/parser.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using syntax::Stmt;
using Kind = Value::Kind;

constexpr int kCallCost = 20; ///< In levels of evaluation depth.

bool hasDecoratedFunction(std::span<const Stmt> block)
{
    return std::any_of(block.begin(), block.end(), [](const Stmt& stmt) {
        return !stmt.decorators.empty() || hasDecoratedFunction(stmt.body) || hasDecoratedFunction(stmt.orElse);
    });
}

bool mayDefineKernels(std::span<const Stmt> block);

bool mentionsKernelMaker(const Expr& expr)
{
    static const std::set<std::string_view> makers = {
        "jit",       "rawkernel", "vectorize",         "guvectorize",    "reduce",
        "RawKernel", "RawModule", "ElementwiseKernel", "ReductionKernel"};
    return ((expr.kind == Expr::Kind::Name || expr.kind == Expr::Kind::Attribute) && makers.contains(expr.text)) ||
           std::any_of(expr.items.begin(), expr.items.end(), mentionsKernelMaker);
}

bool mayDefineKernels(std::span<const Stmt> block)
{
    return hasDecoratedFunction(block) || std::any_of(block.begin(), block.end(), [](const Stmt& stmt) {
               return std::any_of(stmt.exprs.begin(), stmt.exprs.end(), mentionsKernelMaker) ||
                      mayDefineKernels(stmt.body) || mayDefineKernels(stmt.orElse);
           });
}

/// Whether a loop's body adds to or changes something that is a constant so far. Other loops are not worth running.
bool updatesConstant(std::span<const Stmt> block, const Scope& scope)
{
    return std::any_of(block.begin(), block.end(), [&scope](const Stmt& stmt) {
        const Expr* holder = nullptr;
        if (stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::AugmentedAssign)
            holder = rootName(stmt.exprs[0]);
        if (stmt.kind == Stmt::Kind::Expression && stmt.exprs[0].kind == Expr::Kind::Call &&
            stmt.exprs[0].items[0].text == "append")
            holder = rootName(stmt.exprs[0].items[0]);
        const auto found = holder != nullptr ? scope.names.find(holder->text) : scope.names.end();
        return (found != scope.names.end() && found->second.isConstant()) || updatesConstant(stmt.body, scope) ||
               updatesConstant(stmt.orElse, scope);
    });
}

bool isData(const Value& value)
{
    return value.is(Kind::Number) || value.is(Kind::Text) || value.is(Kind::Tuple) || value.is(Kind::Dict) ||
           value.is(Kind::Array) || value.is(Kind::None) || value.is(Kind::Type);
}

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
    if (unit.index != 0)
        return unit;
    // Factories that nothing calls still define kernels. Looking into one may add more functions.
    for (std::size_t next = 0; next < m_world.functions.size();) {
        FunctionDef& function = m_world.functions[next++];
        const auto isEntry = [&function](const FunctionDef* entry) { return entry->span == function.span; };
        if (function.decoration.role == Decoration::Role::Plain && function.span.file == 0 &&
            !m_invoked.contains(function.body.data()) && mayDefineKernels(function.body) &&
            std::none_of(m_world.entries.begin(), m_world.entries.end(), isEntry))
            (void)invoke(function, {});
    }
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
    switch (stmt.kind) {
    case Stmt::Kind::Expression: (void)evaluate(exprs[0], scope); break;
    case Stmt::Kind::Assign: {
        const Value value = evaluate(exprs.back(), scope);
        for (std::size_t i = 0; i + 1 < exprs.size(); ++i)
            assign(exprs[i], value, scope);
        break;
    }
    case Stmt::Kind::AnnotatedAssign:
        if (exprs[2].kind != Expr::Kind::Absent)
            assign(exprs[0], evaluate(exprs[2], scope), scope);
        break;
    case Stmt::Kind::AugmentedAssign: {
        const Value old = evaluate(exprs[0], scope);
        Value value = binary(stmt.text, old, evaluate(exprs[1], scope));
        if (old.is(Kind::Array) && exprs[0].kind == Expr::Kind::Name)
            old.array->lost = m_uncertain > 0 || !storeInArray(*old.array, Value::tuple({}), value);
        else
            assign(exprs[0], std::move(value), scope);
        break;
    }
    case Stmt::Kind::Import:
    case Stmt::Kind::ImportFrom: import(stmt, scope); break;
    case Stmt::Kind::Function: defineFunction(stmt, scope); break;
    case Stmt::Kind::Class: defineClass(stmt, scope); break;
    case Stmt::Kind::If: return runIf(stmt, scope);
    case Stmt::Kind::For:
    case Stmt::Kind::While: return runLoop(stmt, scope);
    case Stmt::Kind::Match: runUncertain(stmt.body, scope, "it is set in a match statement"); break;
    case Stmt::Kind::With:
        for (std::size_t i = 1; i < exprs.size(); i += 2)
            assign(exprs[i], {}, scope);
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
        for (const syntax::ImportedName& name : stmt.names) {
            if (scope.unit->globals != &scope && isData(scope.lookup(name.name).value_or(Value::none())))
                assignName(name.name, Value::unknown("a function may set it"), *scope.unit->globals, stmt.span);
        }
        break;
    case Stmt::Kind::Return:
        m_returned = exprs.empty() ? Value::none() : evaluate(exprs[0], scope);
        return Exit::Return;
    case Stmt::Kind::Break: return Exit::Break;
    case Stmt::Kind::Continue: return Exit::Continue;
    default: break;
    }
    return Exit::Next;
}

Evaluator::Exit Evaluator::runIf(const Stmt& stmt, Scope& scope)
{
    if (const auto condition = evaluate(stmt.exprs[0], scope).truth())
        return run(*condition ? stmt.body : stmt.orElse, scope);
    const std::string reason = fmt::format("it depends on the condition on line {}", stmt.span.line);
    // The first branch is the one that usually holds the GPU code, so its definitions win.
    runUncertain(stmt.orElse, scope, reason);
    runUncertain(stmt.body, scope, reason);
    return Exit::Next;
}

Evaluator::Exit Evaluator::runLoop(const Stmt& stmt, Scope& scope)
{
    const bool isFor = stmt.kind == Stmt::Kind::For;
    if (m_uncertain == 0 && updatesConstant(stmt.body, scope)) {
        const auto items = isFor ? iterate(evaluate(stmt.exprs[1], scope)) : std::vector<Value>{};
        const int jumps = m_uncertainJumps;
        for (std::size_t round = 0; items && jumps == m_uncertainJumps && (m_world.stepsLeft -= 8) > 0; ++round) {
            const auto more = isFor ? std::optional(round < items->size()) : evaluate(stmt.exprs[0], scope).truth();
            if (more == false)
                return run(stmt.orElse, scope);
            if (!more || !updatesConstant(stmt.body, scope))
                break;
            if (isFor)
                assign(stmt.exprs[0], (*items)[round], scope);
            const Exit exit = run(stmt.body, scope);
            if (jumps == m_uncertainJumps && (exit == Exit::Break || exit == Exit::Return))
                return exit == Exit::Return ? exit : Exit::Next;
        }
    }
    const std::string reason = fmt::format("the loop on line {} sets it", stmt.span.line);
    if (isFor)
        assign(stmt.exprs[0], Value::unknown(reason), scope);
    runUncertain(stmt.body, scope, reason);
    runUncertain(stmt.orElse, scope, reason);
    return Exit::Next;
}

void Evaluator::runUncertain(std::span<const Stmt> block, Scope& scope, const std::string& reason)
{
    BindingCounts bound;
    countBindings(block, bound);
    std::map<std::string, Value> before;
    for (const auto& entry : bound) {
        if (const auto found = scope.names.find(entry.first); found != scope.names.end())
            before.insert(*found);
    }
    ++m_uncertain;
    m_uncertainJumps += run(block, scope) != Exit::Next ? 1 : 0;
    --m_uncertain;
    // A name that only this block sets can have no other value; one that it changes could have either.
    for (const auto& [name, old] : before) {
        Value& now = scope.names[name];
        if (isData(now) && !sameConstant(old, now))
            now = Value::unknown(reason);
    }
}

void Evaluator::assign(const Expr& target, Value value, Scope& scope)
{
    if (target.kind == Expr::Kind::Name) {
        assignName(target.text, std::move(value), scope, target.span);
    } else if (target.kind == Expr::Kind::Tuple || target.kind == Expr::Kind::List) {
        const auto items = iterate(value);
        const bool matches = items && items->size() == target.items.size();
        for (std::size_t i = 0; i < target.items.size(); ++i)
            assign(target.items[i], matches ? (*items)[i] : Value::unknown(value.is(Kind::Unknown) ? value.text : ""),
                   scope);
    } else if (target.kind == Expr::Kind::Starred) {
        assign(target.items[0], {}, scope);
    } else if (target.kind == Expr::Kind::Attribute) {
        const Value holder = evaluate(target.items[0], scope);
        if (holder.is(Kind::Namespace))
            holder.scope->names[target.text] = m_uncertain == 0 ? std::move(value) : Value{};
        else
            forgetContents(target, scope);
    } else if (target.kind == Expr::Kind::Subscript) {
        const Expr& holder = target.items[0];
        const Value array = m_uncertain == 0 && holder.kind == Expr::Kind::Name ? evaluate(holder, scope) : Value{};
        if (!array.is(Kind::Array) || !storeInArray(*array.array, evaluate(target.items[1], scope), value))
            forgetContents(target, scope);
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
    if (value.is(Kind::Function) && value.function->name != name)
        value.function->aliases.push_back(name);
    if (value.isObject("text_kernel"))
        m_world.textKernels.at(*value.items[0].integer()).aliases.push_back(name);
    if (&scope == m_world.units.front().globals && !value.is(Kind::Symbol) && m_defined.insert(name).second)
        m_world.definitions.push_back({name, span, value.is(Kind::Number) ? numberText(value.number) : "",
                                       value.is(Kind::Function) ? parameterList(*value.function) : ""});
    scope.names[name] = std::move(value);
}

void Evaluator::forgetContents(const Expr& holder, Scope& scope)
{
    const Expr* root = rootName(holder);
    for (Scope* owner = &scope; root != nullptr && owner != nullptr; owner = owner->parent) {
        const auto found = owner->names.find(root->text);
        if (found == owner->names.end())
            continue;
        Value& value = found->second;
        if (value.is(Kind::Array))
            value.array->lost = true;
        else if (value.is(Kind::Dict) || (value.is(Kind::Tuple) && value.text == "list"))
            value = Value::unknown(fmt::format("line {} changes it", holder.span.line));
        return;
    }
}

Value Evaluator::newFunction(FunctionDef function, Scope& scope)
{
    function.aliases.push_back(scope.prefix + function.name);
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
        if (callee.is(Kind::Symbol) && callee.text == "staticmethod")
            continue;
        FunctionDef& plain = *value.function;
        Value decorated = call(callee, {{value}}, decorator->span, scope);
        if (decorated.is(Kind::Function)) {
            m_invoked.insert(plain.body.data());
            value = std::move(decorated);
        } else if (plain.decoration.role == Decoration::Role::Plain) {
            plain.decoration.problems.push_back(
                {.code = "unsupported",
                 .file = scope.unit->source.path,
                 .span = decorator->span,
                 .message = fmt::format("only running this decorator would tell what it does to '{}'", stmt.text),
                 .help = "remove it, or use @cuda.jit(device=True)"});
        }
    }
    assignName(stmt.text, std::move(value), scope, stmt.span);
}

void Evaluator::defineClass(const Stmt& stmt, Scope& scope)
{
    Scope& members = m_world.newScope(*scope.unit, &scope);
    members.isClass = true;
    members.prefix = scope.prefix + stmt.text + ".";
    const std::string base = stmt.exprs.empty() ? "" : evaluate(stmt.exprs[0], scope).text;
    Value value{.kind = Kind::Namespace, .scope = &members};
    Value fields = Value::tuple({});
    BigInt last = 0;
    for (const Stmt& member : stmt.body) {
        run(member, members);
        if (member.kind == Stmt::Kind::AnnotatedAssign)
            fields.items.push_back(Value::ofText(member.exprs[0].text));
        if (member.kind != Stmt::Kind::Assign || member.exprs[0].kind != Expr::Kind::Name)
            continue;
        Value& constant = members.names[member.exprs[0].text];
        if (base.starts_with("enum.") && constant.is(Kind::Unknown) && constant.text.ends_with("enum.auto"))
            constant = Value::ofInteger(base.ends_with("Flag") && last > 0 ? 2 * last : last + 1);
        if (constant.is(Kind::Number)) {
            constant.text = stmt.text + "_" + member.exprs[0].text;
            last = fitsIn(constant.number.integer, DType::I64) ? constant.number.integer : 0;
        }
    }
    if (base == "typing.NamedTuple")
        value = host::call(Value::symbol("collections.namedtuple"), {{Value::ofText(stmt.text), fields}});
    assignName(stmt.text, std::move(value), scope, stmt.span);
}

Value Evaluator::invoke(FunctionDef& function, const Arguments& arguments)
{
    const bool first = m_invoked.insert(function.body.data()).second;
    if ((m_world.stepsLeft -= 100) < 0 && !first)
        return Value::unknown("working it out passes the limit on constant evaluation");
    Scope& locals = m_world.newScope(*function.scope->unit, function.scope);
    locals.prefix = function.aliases.front() + ".";
    for (std::size_t i = 0; i < function.parameters.size(); ++i) {
        const Expr& parameter = function.parameters[i];
        const Value* given = arguments.find(i, parameter.text);
        const auto fallback = function.defaults.find(parameter.text);
        Value value = Value::unknown(
            fmt::format("it is a parameter of {}(), which is not called with a constant", function.name));
        if (given != nullptr && !given->is(Kind::Unknown))
            value = *given;
        else if (given == nullptr && fallback != function.defaults.end())
            value = fallback->second;
        assignName(parameter.text, std::move(value), locals, parameter.span);
    }
    const int jumps = m_uncertainJumps;
    m_depth += kCallCost;
    Value result = Value::none();
    if (function.lambdaBody != nullptr)
        result = evaluate(*function.lambdaBody, locals);
    else if (run(function.body, locals) == Exit::Return)
        result = std::move(m_returned);
    m_depth -= kCallCost;
    const bool certain = std::exchange(m_uncertainJumps, jumps) == jumps;
    return certain || result.is(Kind::Function) ? result : Value::unknown("it comes from calling " + function.name);
}
} // namespace ks::sema::host
