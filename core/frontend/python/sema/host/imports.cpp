#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"
#include "core/frontend/python/sema/symbols.h"

#include <algorithm>
#include <filesystem>

namespace ks::sema::host {
namespace {
constexpr std::size_t kMaxImportedFiles = 64;
}

/// A library, else a file beside the importer or beside the opened file, else a module that nothing is known of.
Value Evaluator::importModule(const std::string& dottedName, const Unit& importer)
{
    if (dottedName == "__main__")
        return {.kind = Value::Kind::Namespace, .scope = m_world.units.front().globals};
    if (isLibrary(dottedName) || !m_world.reader)
        return libraryModule(dottedName);
    const std::size_t dots = std::min(dottedName.find_first_not_of('.'), dottedName.size());
    std::string relative = dottedName.substr(dots);
    std::replace(relative.begin(), relative.end(), '.', '/');
    std::filesystem::path folder =
        std::filesystem::path((dots > 0 ? importer : m_world.units.front()).source.path).parent_path();
    for (std::size_t up = 1; up < dots; ++up)
        folder /= "..";
    for (const auto& candidate : {folder / (relative + ".py"), folder / relative / "__init__.py"}) {
        const std::string path = candidate.lexically_normal();
        const auto loaded = std::find_if(m_world.units.begin(), m_world.units.end(),
                                         [&path](const Unit& unit) { return unit.source.path == path; });
        if (loaded != m_world.units.end())
            return {.kind = Value::Kind::Namespace, .scope = loaded->globals};
        if (auto text =
                !isSupposing() && m_world.units.size() < kMaxImportedFiles ? m_world.reader(path) : std::nullopt)
            return {.kind = Value::Kind::Namespace, .scope = load({path, std::move(*text)}).globals};
    }
    return Value::symbol(dottedName);
}

/// Which names a module exports is known only for a neighbour without `__all__`.
void Evaluator::importAll(const Value& module, const syntax::Stmt& stmt, Scope& scope)
{
    const Assumption* why = because(stmt.span, "import * may set it");
    const bool neighbour = module.is(Value::Kind::Namespace);
    follow(Odds::Likely, neighbour && module.scope->names.contains("__all__") ? why : nullptr, [&] {
        for (const auto& [name, held] : decltype(scope.names)(neighbour ? module.scope->names : scope.names)) {
            if (name.starts_with('_') || (!neighbour && !held.is(Value::Kind::Number) && held.text == name))
                continue;
            if (Value member = neighbour ? held : libraryMember(module.text, name); neighbour || isKnownMember(member))
                bind(scope, name, std::move(member));
            else if (!held.is(Value::Kind::Symbol) && !held.is(Value::Kind::Type) &&
                     (!isLibrary(stmt.text) || name[0] >= 'a'))
                doubtName(scope, name, why);
        }
    });
    if (!neighbour)
        scope.starImports.push_back(module.text);
}

void Evaluator::import(const syntax::Stmt& stmt, Scope& scope)
{
    if (stmt.kind == syntax::Stmt::Kind::Import) {
        for (const auto& [name, alias] : stmt.names) {
            const std::size_t dot = name.find('.');
            const std::string top = name.substr(0, dot);
            Value module = importModule(name, *scope.unit);
            if (!alias.empty() || dot == std::string::npos) {
                bind(scope, alias.empty() ? name : alias, std::move(module));
            } else if (module.is(Value::Kind::Namespace)) {
                Value& package = scope.names[top];
                if (!package.is(Value::Kind::Namespace))
                    package = {.kind = Value::Kind::Namespace, .scope = &m_world.newScope(*scope.unit, nullptr)};
                package.scope->names[name.substr(dot + 1)] = std::move(module);
            } else {
                bind(scope, top, libraryModule(top));
            }
        }
        return;
    }
    const Value module = importModule(stmt.text, *scope.unit);
    for (const auto& [name, alias] : stmt.names) {
        if (name == "*") {
            importAll(module, stmt, scope);
        } else {
            Value member = attribute(module, name);
            assume(member.assumed, m_world.doubtOn(module));
            if (!isLibrary(stmt.text) && (module.is(Value::Kind::Symbol) || member.is(Value::Kind::Unknown))) {
                Value submodule = importModule(stmt.text + (stmt.text.ends_with('.') ? "" : ".") + name, *scope.unit);
                if (submodule.is(Value::Kind::Namespace))
                    member = std::move(submodule);
            }
            assignName(alias.empty() ? name : alias, std::move(member), scope, stmt.span);
        }
    }
}
} // namespace ks::sema::host
