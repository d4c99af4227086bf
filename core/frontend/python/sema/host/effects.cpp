#include "core/frontend/python/sema/host/effects.h"

#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/tables.h"

#include <algorithm>

namespace ks::sema::host {
namespace {
using syntax::Expr;
using Kind = Value::Kind;

bool hasStores(std::span<const syntax::Stmt> block)
{
    using StmtKind = syntax::Stmt::Kind;
    return std::ranges::any_of(block, [](const syntax::Stmt& stmt) {
        const bool assigns = stmt.kind == StmtKind::Assign || stmt.kind == StmtKind::AugmentedAssign;
        return (assigns && stmt.exprs[0].kind != Expr::Kind::Name) ||
               (stmt.kind == StmtKind::Expression && stmt.exprs[0].kind == Expr::Kind::Call) || hasStores(stmt.body) ||
               hasStores(stmt.orElse);
    });
}

/// What a name or a dotted name stands for. Unlike evaluating it, this calls no property.
Value named(const Expr& expr, const Scope& scope)
{
    if (expr.kind == Expr::Kind::Attribute) {
        const Value base = named(expr.items[0], scope);
        return base.is(Kind::Symbol) || base.is(Kind::Namespace) ? attribute(base, expr.text) : Value{};
    }
    return expr.kind == Expr::Kind::Name ? scope.lookup(expr.text).value_or(Value{}) : Value{};
}

bool isUsersCode(const Expr& expr, const Scope& scope)
{
    const Value value = named(expr, scope);
    return expr.kind == Expr::Kind::Lambda || value.is(Kind::Function) || value.isObject("partial") ||
           (value.is(Kind::Namespace) && value.scope->isClass);
}

bool mayChangeByCalling(const Expr& call, const Scope& scope)
{
    const Expr& function = call.items[0];
    const Value callee = named(function, scope);
    if (function.kind == Expr::Kind::Subscript || isUsersCode(function, scope))
        return true;
    if (!callee.is(Kind::Symbol))
        return false;
    if (isOneOf(callee.text, {"map", "filter"}))
        return call.items.size() > 1 && isUsersCode(call.items[1], scope);
    const std::size_t inputs = ufuncInputs(callee);
    return mayChangeArguments(callee) || (inputs > 0 && call.items.size() > inputs + 1);
}
} // namespace

bool hasEffects(const Expr& expr)
{
    return expr.kind == Expr::Kind::Call || expr.kind == Expr::Kind::Walrus ||
           std::ranges::any_of(expr.items, hasEffects);
}

bool mayChangeConstants(const Expr& expr, const Scope& scope, std::int64_t& work)
{
    work += expr.kind == Expr::Kind::Call ? 32 : 1;
    return expr.kind == Expr::Kind::Walrus || (expr.kind == Expr::Kind::Keyword && expr.text == "out") ||
           (expr.kind == Expr::Kind::Attribute && isChangingMethod(expr.text)) ||
           (expr.kind == Expr::Kind::Call && mayChangeByCalling(expr, scope)) ||
           std::ranges::any_of(expr.items, [&](const Expr& item) { return mayChangeConstants(item, scope, work); });
}

bool mayChangeArguments(const Value& callee)
{
    if (callee.is(Kind::Function))
        return hasStores(callee.function->body);
    if (!callee.is(Kind::Symbol))
        return !callee.is(Kind::Type) && !callee.isObject("namedtuple");
    return callee.text.ends_with(".at") ||
           isOneOf(callee.text, {"np.copyto", "np.put", "np.place", "np.putmask", "np.fill_diagonal",
                                 "np.random.shuffle", "random.shuffle", "setattr", "vars"});
}

std::size_t ufuncInputs(const Value& callee)
{
    const Value one = Value::ofInteger(1);
    for (std::size_t count = 1; count <= 2 && callee.is(Kind::Symbol) && callee.text.starts_with("np."); ++count) {
        if (callElementwise(callee.text.substr(3), {std::vector(count, one)}))
            return callee.text.ends_with("round") ? 2 : count;
    }
    return 0;
}

bool isChangingMethod(std::string_view name)
{
    return isOneOf(name, {"append", "extend", "insert", "pop", "popitem", "remove", "clear", "sort", "reverse",
                          "update", "fill", "put", "resize", "partition", "setdefault"});
}
} // namespace ks::sema::host
