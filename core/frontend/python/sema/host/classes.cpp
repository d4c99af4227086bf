// Classes, enums, dataclasses and their instances. What the evaluator notes about a class goes by names in angle
// brackets, which no Python name can meet.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"

#include "core/frontend/python/sema/symbols.h"
#include <algorithm>
#include <fmt/format.h>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using syntax::Stmt;
using Kind = Value::Kind;

bool mentionsClassVar(const Expr& annotation)
{
    return annotation.text.find("ClassVar") != std::string::npos ||
           std::ranges::any_of(annotation.items, mentionsClassVar);
}

void addField(Value& fields, const Stmt& stmt)
{
    const std::string& name = stmt.exprs[0].text;
    if (!mentionsClassVar(stmt.exprs[1]) &&
        std::ranges::none_of(fields.items, [&name](const Value& field) { return field.text == name; }))
        fields.items.add(Value::ofText(name));
}

void addEnumMember(Value& constant, bool flag, std::vector<Value>& members)
{
    BigInt last = members.empty() ? 0 : INT64_MIN;
    for (const Value& member : constant.is(Kind::Unknown) ? members : std::span<Value>())
        last = std::max<BigInt>(last, member.integer().value_or(0));
    if (constant.is(Kind::Unknown) && constant.text.ends_with("enum.auto"))
        constant = Value::ofInteger(flag && last > 0 ? 2 * last : last + 1);
    if (std::ranges::none_of(members, [&constant](const Value& member) { return sameConstant(member, constant); }))
        members.push_back(constant);
}

Value namedTupleOf(const Stmt& stmt, const Value& fields, const Scope& members)
{
    Value defaults = Value::tuple({});
    for (const Value& field : fields.items) {
        if (const Value* value = findMember(members, field.text))
            defaults.items.add(*value);
    }
    return call(Value::symbol("collections.namedtuple"),
                {{Value::ofText(stmt.text), fields}, {{"defaults", defaults}}});
}

/// Whether making an instance, or setting an attribute of one, may do more than is followed here.
bool hasHiddenBehaviour(const Scope& type)
{
    return std::ranges::any_of(std::array{"<hidden>", "<members>", "__new__", "__setattr__", "__getattribute__"},
                               [&type](const char* name) { return findMember(type, name) != nullptr; });
}

/// Whether it is a method that an operator, a test or a builtin would call, and that changes what they give.
bool isSpecialMethod(const Stmt& stmt)
{
    return stmt.kind == Stmt::Kind::Function && stmt.text.starts_with("__") && stmt.text.ends_with("__") &&
           !isOneOf(stmt.text, {"__init__", "__post_init__", "__repr__", "__str__"});
}
} // namespace

void Evaluator::defineClass(const Stmt& stmt, Scope& scope)
{
    Scope& members = m_world.newScope(*scope.unit, &scope);
    members.isClass = true;
    members.prefix = scope.prefix + stmt.text + ".";
    const Value base = stmt.exprs.empty() ? Value{} : evaluate(stmt.exprs[0], scope);
    if (base.is(Kind::Namespace))
        members.baseClass = base.scope;
    const bool isEnum = base.text.starts_with("enum.") ||
                        (stmt.exprs.size() == 2 && evaluate(stmt.exprs[1], scope).text.starts_with("enum."));
    const bool foreign =
        !stmt.exprs.empty() && members.baseClass == nullptr && !isOneOf(base.text, {"object", "abc.ABC"});
    if (stmt.exprs.size() > 1)
        members.names["<hidden>"] = {};
    if (foreign || std::ranges::any_of(stmt.body, isSpecialMethod))
        members.names["<special>"].assumed = because(stmt.span, "a class has special methods, which are not followed");
    // Each of these may rewrite the class, or change where its members are looked for.
    bool rewritten = m_read != nullptr || findMember(members, "__init_subclass__") != nullptr ||
                     (!stmt.exprs.empty() && stmt.exprs.back().kind == Expr::Kind::Keyword) ||
                     (stmt.exprs.size() > 1 && members.baseClass != nullptr && members.baseClass->baseClass != nullptr);
    const Value* inherited = findMember(members, "<fields>");
    Value fields = inherited != nullptr ? *inherited : Value::tuple({});
    std::vector<Value> enumMembers;
    for (const Stmt& member : stmt.body) {
        run(member, members);
        if (member.kind == Stmt::Kind::AnnotatedAssign)
            addField(fields, member);
        if (member.kind != Stmt::Kind::Assign || member.exprs[0].kind != Expr::Kind::Name)
            continue;
        Value& constant = members.names[member.exprs[0].text];
        if (isEnum)
            addEnumMember(constant, base.text.ends_with("Flag"), enumMembers);
        if (constant.is(Kind::Number) && isEnum && stmt.exprs.size() == 1 && !base.text.starts_with("enum.Int"))
            constant.scope = base.text.ends_with("Flag") ? nullptr : &members;
        if (constant.is(Kind::Number))
            constant.text = stmt.text + "_" + member.exprs[0].text;
    }
    if (isEnum && !base.text.ends_with("Flag"))
        members.names["<members>"] = Value::tuple(std::move(enumMembers));
    else if (isEnum)
        members.names["<hidden>"] = {};
    for (const Expr& decorator : stmt.decorators) {
        const Value callee = evaluate(decorator.kind == Expr::Kind::Call ? decorator.items[0] : decorator, scope);
        members.names[callee.text == "dataclasses.dataclass" ? "<fields>" : "<hidden>"] = fields;
        if (!isOneOf(callee.text, {"dataclasses.dataclass", "enum.unique", "functools.total_ordering"})) {
            rewritten = true;
            expose(callee, because(decorator.span, "a decorator is not followed"));
        }
    }
    const Value type{.kind = Kind::Namespace, .scope = &members};
    if (rewritten || (isEnum && (members.names.contains("__new__") || members.names.contains("_generate_next_value_"))))
        expose(type, because(stmt.span, "a class is made in a way that is not followed"));
    assignName(stmt.text, base.text == "typing.NamedTuple" ? namedTupleOf(stmt, fields, members) : type, scope,
               stmt.span);
}

Value Evaluator::newInstance(Scope& scope, Scope* baseClass)
{
    Scope& members = m_world.newScope(*scope.unit, nullptr);
    members.baseClass = baseClass;
    return {.kind = Kind::Namespace, .identity = members.identity, .scope = &members};
}

Value Evaluator::instantiate(Scope& type, const Arguments& arguments, const SourceSpan& span)
{
    if ((m_world.stepsLeft -= 100) < -kMaxSteps / 8 || m_depth >= kMaxEvaluationDepth)
        return passOver({}, arguments, span, kTooCostly);
    Value instance =
        hasHiddenBehaviour(type) ? Value::unknown("only running its class would tell") : newInstance(type, &type);
    for (const char* name : {"__new__", "__setattr__", "__getattribute__", "__del__"}) {
        if (const Value* method = findMember(type, name))
            expose(Value(*method), because(span, "a class has special methods, which are not followed"));
    }
    const Value* constructor = findMember(type, "__init__");
    if (constructor != nullptr && constructor->is(Kind::Function) &&
        (constructor->function->owner == &type || !type.names.contains("<fields>"))) {
        Arguments all = arguments;
        all.positional.insert(all.positional.begin(), instance);
        (void)invoke(*constructor->function, all);
    } else if (instance.is(Kind::Namespace) && findMember(type, "<fields>") != nullptr) {
        fillFields(instance, arguments, span);
    } else if (!arguments.positional.empty() || !arguments.keywords.empty()) {
        // A base class from elsewhere takes them.
        const Assumption* why = because(span, "a constructor is not followed");
        expose(instance, why);
        expose(arguments, why);
    }
    return instance;
}

void Evaluator::fillFields(const Value& instance, const Arguments& arguments, const SourceSpan& span)
{
    Scope& members = *instance.scope;
    std::size_t position = 0;
    ++m_depth;
    for (const Value& field : Items(attribute(instance, "<fields>").items)) {
        Value value = attribute(instance, field.text);
        const Value options = value.isObject("field") ? value.items[0] : makeDict({{}, {{"default", value}}});
        const auto option = [&options](const char* name) { return subscript(options, Value::ofText(name)); };
        const bool byPosition = option("init").truth() != false && option("kw_only").truth() != true;
        if (const Value* given = byPosition ? arguments.find(position++, field.text) : arguments.find(field.text))
            value = *given;
        else if (arguments.find(kUnknownRest) != nullptr)
            value = Value::unknown("the call that sets it has arguments that are not known");
        else if (const Value factory = option("default_factory"); !factory.is(Kind::Unknown))
            value = call(factory, {}, span, members);
        else
            value = option("default");
        if (isContainer(value) && value.identity == 0)
            track(value);
        members.names[field.text] = std::move(value);
    }
    if (findMember(members, "__post_init__") != nullptr)
        (void)call(member(instance, "__post_init__", span), {}, span, members);
    --m_depth;
}

Value Evaluator::member(const Value& base, const std::string& name, const SourceSpan& span)
{
    const bool viaSuper = base.isObject("super");
    const Value& self = viaSuper ? base.items[1] : base;
    Value found = attribute(viaSuper ? base.items[0] : base, name);
    const Value module{.kind = Kind::Namespace, .scope = m_world.units[span.file].globals};
    if (isCompiled(base) && name == "forall")
        return Value::object("forall", {base});
    if ((found.is(Kind::Symbol) && found.text == "sys.modules") || name == "__globals__")
        return unknownPartOf(Value::tuple({module}));
    // These lead back to the object, as do `table.ctypes.data` and `kernel.py_func`.
    if (found.is(Kind::Unknown) ? base.is(Kind::Function) || (self.is(Kind::Namespace) && name.starts_with("__"))
                                : base.is(Kind::Symbol) && !base.items.empty())
        return name == "__name__" ? found : unknownPartOf(Value::tuple({self}));
    if (!self.is(Kind::Namespace))
        return found;
    assume(m_read, m_world.doubtOn(found));
    if (found.is(Kind::Namespace) && findMember(*found.scope, "__get__") != nullptr)
        read(found, Use::Reference);
    if (findMember(*self.scope, name) == nullptr && findMember(*self.scope, "__getattr__") != nullptr)
        read(self, Use::Reference);
    const bool isInstance = self.identity != 0;
    if (!found.is(Kind::Function) || found.function->owner == nullptr ||
        found.function->decoration.role != Decoration::Role::Plain ||
        (isInstance && !viaSuper && self.scope->names.contains(name)))
        return found;
    using Binding = FunctionDef::Binding;
    const Binding binding = found.function->binding;
    if (binding == Binding::Static || (!isInstance && binding != Binding::Class))
        return found;
    if (binding == Binding::Property || binding == Binding::CachedProperty) {
        Value result = invoke(*found.function, {{self}});
        if (binding == Binding::CachedProperty)
            bind(*self.scope, name, result);
        return result;
    }
    const Value first =
        binding == Binding::Class && isInstance ? Value{.kind = Kind::Namespace, .scope = self.scope->baseClass} : self;
    if (first.scope == nullptr)
        return {};
    return Value::object("partial", {found, Value::tuple({first}), makeDict({})});
}

void Evaluator::storeMember(const Value& holder, const std::string& name, Value value, const SourceSpan& span)
{
    const Scope* type = holder.is(Kind::Namespace) && holder.identity != 0 ? holder.scope->baseClass : nullptr;
    const Value* inherited = type != nullptr ? findMember(*type, name) : nullptr;
    // What the class has of that name may be a property or another descriptor.
    const bool intercepted =
        name.starts_with("__") ||
        (inherited != nullptr && (inherited->is(Kind::Function) || inherited->is(Kind::Namespace)));
    if (!holder.is(Kind::Namespace) || intercepted) {
        const Assumption* why = because(span, fmt::format("setting '{}' is not followed", name));
        if (name != "writeable")
            expose(Value::tuple({holder.is(Kind::Function) ? Value{} : holder, value}), why);
        if (holder.array)
            holder.array->reshaped = why;
        for (auto& each : m_world.units[span.file].globals->names) {
            if ((holder.is(Kind::Function) ? intercepted
                                           : holder.is(Kind::Symbol) && isKnownMember(attribute(holder, name))) &&
                sameConstant(each.second, holder))
                assume(each.second.assumed, why);
        }
        if (!holder.is(Kind::Namespace))
            return;
    }
    if (value.is(Kind::Number) || value.is(Kind::Array))
        value.text = name;
    assume(value.assumed, holder.assumed);
    bind(*holder.scope, name, std::move(value));
}
} // namespace ks::sema::host
