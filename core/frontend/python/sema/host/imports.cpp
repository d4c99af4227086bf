#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"
#include "core/frontend/python/sema/symbols.h"

#include <algorithm>
#include <filesystem>

namespace ks::sema::host {
namespace {
constexpr std::size_t kMaxImportedFiles = 256;
constexpr int kMaxPackageDepth = 8;

/// The folder above the opened file from which `import top` would work once the project is installed.
std::optional<std::filesystem::path> findPackageRoot(const FileReader& reader, const std::string& opened,
                                                     const std::string& top)
{
    std::error_code ignored;
    std::filesystem::path folder = std::filesystem::path(opened).parent_path();
    for (int up = 0; up < kMaxPackageDepth; ++up, folder /= "..") {
        if (std::filesystem::absolute(folder / "x", ignored).lexically_normal().parent_path().filename() == top)
            return folder / "..";
        for (const std::filesystem::path& root : {folder, folder / "src"}) {
            if (reader((root / top / "__init__.py").lexically_normal()))
                return root;
        }
    }
    return std::nullopt;
}
} // namespace

/// A library, else a file beside the importer or the opened file or in its package, else a module that nothing is known
/// of.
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
    std::vector<std::filesystem::path> candidates{folder / (relative + ".py"), folder / relative / "__init__.py"};
    if (const auto root = dots == 0 && !isSupposing()
                              ? findPackageRoot(m_world.reader, m_world.units.front().source.path,
                                                relative.substr(0, relative.find('/')))
                              : std::nullopt)
        candidates.insert(candidates.end(), {*root / (relative + ".py"), *root / relative / "__init__.py"});
    const auto placeOf = [](const std::filesystem::path& path) {
        std::error_code ignored;
        return std::filesystem::absolute(path, ignored).lexically_normal();
    };
    for (const auto& candidate : candidates) {
        const std::string path = candidate.lexically_normal();
        const auto loaded = std::find_if(m_world.units.begin(), m_world.units.end(), [&](const Unit& unit) {
            return unit.source.path.ends_with(candidate.filename().native()) &&
                   placeOf(unit.source.path) == placeOf(path);
        });
        if (loaded != m_world.units.end())
            return {.kind = Value::Kind::Namespace, .scope = loaded->globals};
        auto text = !isSupposing() && m_world.units.size() < kMaxImportedFiles ? m_world.reader(path) : std::nullopt;
        if (!text)
            continue;
        // A package imports much that no kernel needs, and must leave the opened file steps of its own.
        const std::int64_t kept = &candidate - candidates.data() > 1 && importer.index == 0 ? m_world.stepsLeft / 2 : 0;
        m_world.stepsLeft -= kept;
        Scope* globals = load({path, std::move(*text)}).globals;
        m_world.stepsLeft = std::max<std::int64_t>(m_world.stepsLeft, 0) + kept;
        return {.kind = Value::Kind::Namespace, .scope = globals};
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
                Scope* parent = &scope;
                std::size_t start = 0;
                for (std::size_t end = dot; end != std::string::npos; start = end + 1, end = name.find('.', start)) {
                    Value& package = parent->names[name.substr(start, end - start)];
                    if (!package.is(Value::Kind::Namespace))
                        package = {.kind = Value::Kind::Namespace, .scope = &m_world.newScope(*scope.unit, nullptr)};
                    parent = package.scope;
                }
                parent->names[name.substr(start)] = std::move(module);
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
