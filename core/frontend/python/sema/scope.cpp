#include "core/frontend/python/sema/scope.h"

#include "core/base/utf8.h"
#include "core/frontend/python/sema/symbols.h"

namespace ks::sema {
std::string_view Unit::textOf(const SourceSpan& span) const
{
    if (span.line == 0 || span.line != span.endLine)
        return {};
    std::string_view line = source.text;
    for (int skipped = 1; skipped < span.line; ++skipped) {
        const std::size_t end = line.find('\n');
        if (end == std::string_view::npos)
            return {};
        line.remove_prefix(end + 1);
    }
    line = line.substr(0, line.find('\n'));
    const std::size_t start = byteOffset(line, 1, span.column);
    return line.substr(start, byteOffset(line, 1, span.endColumn) - start);
}

std::optional<Value> Scope::lookup(const std::string& name) const
{
    for (const Scope* scope = this; scope != nullptr; scope = scope->parent) {
        if (const auto found = scope->names.find(name); found != scope->names.end())
            return found->second;
        for (auto library = scope->starImports.rbegin(); library != scope->starImports.rend(); ++library) {
            if (Value member = libraryMember(*library, name); isKnownMember(member))
                return member;
        }
    }
    return impliedName(name);
}

const Value& World::present(const Value& value) const
{
    const auto found = value.identity != 0 ? changed.find(value.identity) : changed.end();
    return found != changed.end() ? found->second : value;
}

const Assumption* World::doubtOn(const Value& value, bool deep) const
{
    if (assumptions.empty() || value.is(Value::Kind::Unknown))
        return nullptr;
    const Assumption* why = value.assumed;
    const auto consider = [&](std::uint32_t identity) {
        const auto found = identity != 0 ? doubts.find(identity) : doubts.end();
        assume(why, found != doubts.end() ? found->second : nullptr);
    };
    consider(identityOf(value));
    for (const Scope* type = value.scope; type != nullptr; type = type->baseClass)
        consider(type->identity);
    for (const Value* item = value.items.begin(); deep && why == nullptr && item != value.items.end(); ++item)
        why = doubtOn(*item, true);
    return why;
}

Scope& World::newScope(Unit& unit, Scope* parent)
{
    return scopes.emplace_back(Scope{.unit = &unit, .parent = parent, .identity = ++lastIdentity});
}

FunctionDef functionOf(const syntax::Stmt& definition, Scope& scope)
{
    return {.name = definition.text,
            .span = definition.span,
            .parameters = std::span(definition.exprs).first(definition.exprs.size() - 1),
            .body = definition.body,
            .scope = &scope};
}

FunctionDef functionOf(const syntax::Expr& lambda, Scope& scope)
{
    return {.name = "lambda",
            .span = lambda.span,
            .parameters = std::span(lambda.items).first(lambda.items.size() - 1),
            .lambdaBody = &lambda.items.back(),
            .scope = &scope};
}
} // namespace ks::sema
