// Numba's @overload: a function of the arguments' types chooses the code that is compiled in place of a stub.
#include "core/base/codes.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/host/evaluator.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
Value typeValue(const Builder& builder, const ir::Type& type)
{
    if (!type.isTuple()) {
        DeclaredType declared{builder.elementOf(type), type.isArray() && type.rank > 0 ? type.rank : -1};
        if (declared.rank > 0 && type.layout != Layout::Any)
            declared.order = type.layout == Layout::C ? Order::C : Order::F;
        return Value::ofType(std::move(declared));
    }
    Value tuple{.kind = Value::Kind::Type};
    for (const ir::Type& item : type.items)
        tuple.items.add(typeValue(builder, item));
    return tuple;
}

/// A Function, None if the overload declines these types, or an Unknown value.
Value choice(Emitter& out, Overload& overload, Arguments arguments)
{
    Items key;
    const auto toType = [&](Value& value) {
        const auto type = out.typeOf(value);
        value = type                          ? typeValue(out.builder, *type)
                : value.is(Value::Kind::None) ? Value{.kind = Value::Kind::Type}
                                              : value;
        key.add(value);
    };
    std::ranges::for_each(arguments.positional, toType);
    for (auto& [name, value] : arguments.keywords) {
        key.add(Value::ofText(name));
        toType(value);
    }
    for (const auto& [types, chosen] : overload.choices) {
        if (sameConstant(types, Value::tuple(key)))
            return chosen;
    }
    Value chosen = host::Evaluator(out.builder.world()).invoke(*overload.chooser, arguments);
    if (chosen.is(Value::Kind::Function) && overload.stub.is(Value::Kind::Function) &&
        chosen.function->scope->parent != nullptr)
        chosen.function->name = overload.stub.function->name;
    return overload.choices.emplace_back(Value::tuple(key), std::move(chosen)).second;
}

/// Whether it does more than hold a docstring, pass or raise.
bool hasCodeOfItsOwn(const Value& stub)
{
    return stub.is(Value::Kind::Function) && std::ranges::any_of(stub.function->body, [](const syntax::Stmt& stmt) {
               return stmt.kind != syntax::Stmt::Kind::Pass && stmt.kind != syntax::Stmt::Kind::Raise &&
                      (stmt.kind != syntax::Stmt::Kind::Expression || stmt.exprs[0].kind == syntax::Expr::Kind::Call);
           });
}
} // namespace

Value resolveOverload(Emitter& out, Value callee, const Arguments& arguments)
{
    std::vector<Overload*> candidates;
    for (Overload& overload : out.builder.world().overloads) {
        if (sameConstant(overload.stub, callee) && !isCompiled(callee))
            candidates.push_back(&overload);
    }
    if (candidates.empty())
        return callee;
    std::stable_partition(candidates.begin(), candidates.end(), [](const Overload* each) { return each->forCuda; });
    const std::string name = callee.function != nullptr ? callee.function->name : callee.text;
    std::string problem = fmt::format("no overload of {}() takes these types", name);
    for (Overload* overload : candidates) {
        Value chosen = overload->chooser != nullptr ? choice(out, *overload, arguments) : Value{};
        if (chosen.is(Value::Kind::Function))
            return onDevice(out, std::move(chosen), name);
        if (!chosen.is(Value::Kind::None)) {
            problem = fmt::format("Numba compiles the code that line {} gives for {}(), and only running it would tell "
                                  "what that is",
                                  overload->span.line, name);
            break;
        }
    }
    const char* help = "write it as a @cuda.jit(device=True) function";
    if (!hasCodeOfItsOwn(callee))
        out.refuse(codes::kOverloadStub, problem, help);
    out.report(out.diagnostic(Severity::Warning, out.span, codes::kOverloadStub,
                              problem + "; its Python body is compiled instead", help));
    return callee;
}
} // namespace ks::sema
