// Classes, enums, dataclasses and their instances. What the evaluator notes about a class goes by names in angle
// brackets, which no Python name can meet.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"

#include <algorithm>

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
    BigInt last = members.empty() ? 0 : members.back().integer().value_or(0);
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
    if (stmt.exprs.size() > 1)
        members.names["<hidden>"] = {};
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
        if (constant.is(Kind::Number))
            constant.text = stmt.text + "_" + member.exprs[0].text;
    }
    if (isEnum && !base.text.ends_with("Flag"))
        members.names["<members>"] = Value::tuple(std::move(enumMembers));
    else if (isEnum)
        members.names["<hidden>"] = {};
    for (const Expr& decorator : stmt.decorators) {
        const Value callee = evaluate(decorator.kind == Expr::Kind::Call ? decorator.items[0] : decorator, scope);
        members.names[callee.is(Kind::Symbol) && callee.text == "dataclasses.dataclass" ? "<fields>" : "<hidden>"] =
            fields;
    }
    assignName(stmt.text,
               base.text == "typing.NamedTuple" ? namedTupleOf(stmt, fields, members)
                                                : Value{.kind = Kind::Namespace, .scope = &members},
               scope, stmt.span);
}

Value Evaluator::newInstance(Scope& scope, Scope* baseClass)
{
    Scope& members = m_world.newScope(*scope.unit, nullptr);
    members.baseClass = baseClass;
    return {.kind = Kind::Namespace, .identity = ++m_world.lastIdentity, .scope = &members};
}

Value Evaluator::instantiate(Scope& type, const Arguments& arguments, const SourceSpan& span)
{
    if ((m_world.stepsLeft -= 100) < 0 || m_depth >= kMaxEvaluationDepth)
        return Value::unknown(kTooCostly);
    Value instance =
        hasHiddenBehaviour(type) ? Value::unknown("only running its class would tell") : newInstance(type, &type);
    const Value* constructor = findMember(type, "__init__");
    if (constructor != nullptr && constructor->is(Kind::Function) &&
        (constructor->function->owner == &type || !type.names.contains("<fields>"))) {
        Arguments all = arguments;
        all.positional.insert(all.positional.begin(), instance);
        (void)invoke(*constructor->function, all);
    } else if (instance.is(Kind::Namespace) && findMember(type, "<fields>") != nullptr) {
        fillFields(instance, arguments, span);
    } else if (!arguments.positional.empty() || !arguments.keywords.empty()) {
        forget(instance, span); // A base class from elsewhere takes them.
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
        (void)call(member(instance, "__post_init__"), {}, span, members);
    --m_depth;
}

Value Evaluator::member(const Value& base, const std::string& name)
{
    const bool viaSuper = base.isObject("super");
    const Value& self = viaSuper ? base.items[1] : base;
    Value found = attribute(viaSuper ? base.items[0] : base, name);
    if (!self.is(Kind::Namespace))
        return found;
    if (name == "__dict__")
        return unknownPartOf(Value::tuple({self}));
    const bool isInstance = self.identity != 0;
    if (!found.is(Kind::Function) || found.function->owner == nullptr ||
        found.function->decoration.role != Decoration::Role::Plain ||
        (isInstance && !viaSuper && self.scope->names.contains(name)))
        return found;
    using Binding = FunctionDef::Binding;
    const Binding binding = found.function->binding;
    if (binding == Binding::Static || (!isInstance && binding != Binding::Class))
        return found;
    if (binding == Binding::Property)
        return invoke(*found.function, {{self}});
    const Value first =
        binding == Binding::Class && isInstance ? Value{.kind = Kind::Namespace, .scope = self.scope->baseClass} : self;
    if (first.scope == nullptr)
        return {};
    return Value::object("partial", {found, Value::tuple({first}), makeDict({})});
}

void Evaluator::storeMember(const Value& holder, const std::string& name, Value value, const SourceSpan& span)
{
    if (!holder.is(Kind::Namespace))
        return holder.is(Kind::Function) ? void() : forget(holder, span);
    // A method of that name may be a property's setter.
    const Scope* type = holder.identity != 0 ? holder.scope->baseClass : nullptr;
    if (const Value* method = type != nullptr ? findMember(*type, name) : nullptr;
        method != nullptr && method->is(Kind::Function)) {
        forget(holder, span);
        value = {};
    }
    if (value.is(Kind::Number) || value.is(Kind::Array))
        value.text = name;
    Value& stored = holder.scope->names[name];
    if (!isCertainFor(holder)) {
        Value either = Value::tuple({stored, std::move(value)});
        settle(either, span);
        value = unknownPartOf(either, "it is set in code that may not run");
    }
    stored = std::move(value);
}
} // namespace ks::sema::host
