// Host code that calls a kernel or another compiled function. The first call compiles it with the values that its
// outer names have then, whatever they become later.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sema::host {
using Kind = Value::Kind;

void Evaluator::capture(FunctionDef& function, const SourceSpan& span)
{
    const Region* region = regionOver(0);
    for (std::vector pending{&function}; !pending.empty();) {
        FunctionDef* next = pending.back();
        pending.pop_back();
        if (!m_captured.insert({next, isSupposing()}).second)
            continue;
        const Assumption* why = because(span, function.name + "() is compiled before the value changes");
        for (const syntax::Expr* name : outerNames(next->parameters, next->body, next->lambdaBody)) {
            const Value value = named(*name, *next->scope);
            m_world.stepsLeft -= 16;
            if (value.is(Kind::Function))
                pending.push_back(value.function);
            if (!value.is(Kind::Unknown) || next->scope->lookup(name->text))
                m_captures.push_back(
                    {next, name, snapshot(value), why, region != nullptr ? std::optional(region->odds) : std::nullopt});
        }
    }
}

/// Snapshots of an array share one copy of it for as long as it stays the same.
Value Evaluator::snapshot(Value value)
{
    value.assumed = m_world.doubtOn(value, true);
    track(value);
    value.identity = value.is(Kind::Namespace) ? value.identity : 0;
    if (value.is(Kind::Array)) {
        const ConstantArray& now = *value.array;
        std::shared_ptr<ConstantArray>& copy = m_copies[value.array];
        m_world.stepsLeft -= std::ssize(now.elements) / 16;
        if (!copy || copy->lost != now.lost || !std::ranges::equal(copy->elements, now.elements, sameNumber))
            copy = std::make_shared<ConstantArray>(ConstantArray{now.dtype, now.shape, now.elements, now.lost});
        value.array = copy;
    }
    for (std::size_t i = 0; i < value.items.size(); ++i) {
        if (value.items[i].array || !value.items[i].items.empty())
            value.items.edit()[i] = snapshot(value.items[i]);
    }
    return value;
}

void Evaluator::restoreCaptures()
{
    std::map<FunctionDef*, std::map<std::string, Value>> restored;
    for (Capture& then : m_captures) {
        const std::string& root = rootName(*then.name)->text;
        const Value now = snapshot(named(*then.name, *then.function->scope));
        const bool same = sameConstant(then.value, now);
        // What happens to a value after a launch that is sure to take place casts no doubt on it.
        if (same && (then.odds || now.assumed == then.value.assumed))
            continue;
        const bool usable = then.name->text == root && then.odds != Odds::Unlikely && then.value.isConstant() &&
                            !(then.value.array && then.value.array->lost) &&
                            (now.kind == then.value.kind || now.is(Kind::Unknown));
        if (same && !usable)
            continue;
        Value value = usable ? std::move(then.value) : named(*rootName(*then.name), *then.function->scope);
        assume(value.assumed, same ? nullptr : then.why);
        restored[then.function].try_emplace(root, std::move(value));
    }
    for (auto& [function, names] : restored) {
        function->scope = &m_world.newScope(*function->scope->unit, function->scope);
        function->scope->names.insert(names.begin(), names.end());
    }
}

/// Its body is supposed as if it were host code, which shows the arguments that it may write to.
Value Evaluator::callCompiled(FunctionDef& function, const Arguments& arguments, const SourceSpan& span)
{
    capture(function, span);
    const Assumption* why = because(span, function.name + "() may write to its arguments");
    Arguments objects{{}, arguments.keywords};
    std::vector<std::uint32_t> identities;
    bool holdsMore = !arguments.keywords.empty();
    for (const Value& argument : arguments.positional) {
        objects.positional.push_back(argument.is(Kind::Number) ? Value{} : argument);
        identities.push_back(m_world.doubtOn(argument) == nullptr ? identityOf(argument) : 0);
        holdsMore = holdsMore || !argument.items.empty();
        if (identities.size() > function.parameters.size()) // The outputs of a ufunc.
            expose(argument, why);
    }
    if (const Value* out = arguments.find("out"))
        expose(*out, why);
    const bool anyObject = std::ranges::any_of(identities, [](std::uint32_t identity) { return identity != 0; });
    Value result;
    if (holdsMore || (anyObject && m_launches.insert({&function, identities}).second))
        follow(Odds::Unlikely, why, [&] { result = invoke(function, objects); });
    return unknownPartOf(Value::tuple({result}), fmt::format("it comes from calling {}", function.name));
}
} // namespace ks::sema::host
