#include "core/frontend/cuda/pruning.h"

#include "core/frontend/cuda/headers.h"

#include <algorithm>

namespace ks::cpp {
namespace {
bool isMarkedForDevice(const Declaration& declaration)
{
    return hasToken(declaration.tokens, {"__global__", "__device__", "__constant__", "__shared__", "__managed__"});
}

bool usesHostFacilities(const Declaration& declaration)
{
    const TokenView tokens = declaration.tokens;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const std::string& text = tokens[index].text;
        const bool isRuntimeApi = text.size() > 4 && text.starts_with("cuda") && text[4] >= 'A' && text[4] <= 'Z' &&
                                  !isOneOf(tokens[index], {"cudaTextureObject_t", "cudaSurfaceObject_t", "cudaExtent"});
        const bool isContainer = isOneOf(tokens[index], {"vector", "map", "host_vector", "device_vector"}) &&
                                 index + 1 < tokens.size() && tokens[index + 1] == "<";
        const bool isLibraryType =
            index > 0 && tokens[index - 1] == "::" && isOneOf(tokens[index], {"Tensor", "string"});
        if (isRuntimeApi || isContainer || isLibraryType ||
            isOneOf(tokens[index],
                    {"<<<", "cout", "cerr", "ostream", "chrono", "mt19937", "FILE", "fprintf", "rand", "throw"}))
            return true;
    }
    return false;
}

bool isHostOnly(const Declaration& declaration)
{
    return !isMarkedForDevice(declaration) &&
           (usesHostFacilities(declaration) || hasToken(declaration.tokens, {"__host__"}));
}

bool isClass(const Declaration& declaration)
{
    return declaration.body && !declaration.parameters &&
           hasToken(declaration.head.first(std::min<std::size_t>(declaration.head.size(), 2)), {"struct", "class"});
}

/// The methods of a class that only the host can run.
std::vector<Declaration> hostMethodsOf(const Declaration& declaration)
{
    std::vector<Declaration> members =
        splitDeclarations(isClass(declaration) ? declaration.body.value_or(TokenView()) : TokenView());
    std::erase_if(members, [](const Declaration& member) { return !member.parameters || !isHostOnly(member); });
    for (Declaration& member : members) {
        while (member.tokens.size() > 2 && member.tokens[1] == ":")
            member.tokens = member.tokens.subspan(2);
    }
    return members;
}

bool isInside(const Token& token, const Declaration& declaration)
{
    return token.span.file == declaration.tokens.front().span.file && token.begin >= declaration.tokens.front().begin &&
           token.begin < declaration.tokens.back().end;
}

bool isUsingDirective(const Declaration& declaration)
{
    return declaration.head.size() > 3 && declaration.head[0] == "using" && declaration.head[1] == "namespace";
}

class Reach {
public:
    Reach(const std::vector<Declaration>& all, const Unit& unit) : m_unit(unit)
    {
        for (const Declaration& declaration : all) {
            const bool instantiates =
                !declaration.templateParameters && !declaration.head.empty() &&
                hasToken(declaration.head.first(std::min<std::size_t>(declaration.head.size(), 2)), {"template"});
            if (instantiates || isUsingDirective(declaration) ||
                (isHostOnly(declaration) && hostMethodsOf(declaration).empty()))
                continue;
            // CuPy compiles a function with no mark if a kernel calls it. That, like another kernel, counts as named
            // only where it is called, since a kernel's variable may well share its name.
            const bool needsCall = declaration.parameters && !hasToken(declaration.head, {"__device__", "constexpr"});
            for (const Token* name : declaration.names) {
                if (*name == "operator")
                    m_operators.push_back(&declaration);
                else
                    (needsCall && declaration.body ? m_byCall : m_byMention)[name->text].push_back(&declaration);
            }
            if (!declaration.parameters && hasToken(declaration.head, {"enum"})) {
                for (const TokenView item : splitAt(declaration.body.value_or(TokenView()), ",", false)) {
                    if (!item.empty())
                        m_byMention[item[0].text].push_back(&declaration);
                }
            }
        }
    }

    std::set<const Declaration*> from(std::vector<const Declaration*> roots, TokenView names)
    {
        m_reached.insert(roots.begin(), roots.end());
        m_pending = std::move(roots);
        follow(names, nullptr);
        for (std::size_t before = 0; before != m_reached.size();) {
            before = m_reached.size();
            while (!m_pending.empty()) {
                const Declaration& declaration = *m_pending.back();
                m_pending.pop_back();
                visit(declaration);
            }
            // An operator is used without being named, so it stays once all the types that it takes do.
            std::erase_if(m_operators, [this](const Declaration* candidate) {
                const auto isUnreached = [this](const Token& word) {
                    const auto found = m_byMention.find(word.text);
                    return found != m_byMention.end() && isClass(*found->second[0]);
                };
                const bool fits = std::ranges::none_of(candidate->parameters.value_or(TokenView()), isUnreached);
                if (fits)
                    add(candidate);
                return fits;
            });
        }
        return std::move(m_reached);
    }

private:
    using Index = std::map<std::string_view, std::vector<const Declaration*>>;

    void add(const Declaration* declaration)
    {
        if (m_reached.insert(declaration).second)
            m_pending.push_back(declaration);
    }

    void follow(TokenView tokens, const Token* ownName)
    {
        const auto take = [this](Index& index, const Token& token) {
            if (const auto node = index.extract(token.text))
                std::ranges::for_each(node.mapped(), [this](const Declaration* each) { add(each); });
        };
        for (const Token& token : tokens) {
            if (!token.isWord() || &token == ownName)
                continue;
            take(m_byMention, token);
            if (&token != &tokens.back() && isOneOf((&token)[1], {"(", "<", "<<<"}))
                take(m_byCall, token);
        }
    }

    void visit(const Declaration& declaration)
    {
        const Token* start = declaration.tokens.data();
        for (const Declaration& method : hostMethodsOf(declaration)) {
            follow({start, method.tokens.data()}, nullptr);
            start = &method.tokens.back() + 1;
        }
        follow({start, &declaration.tokens.back() + 1},
               declaration.parameters && !declaration.names.empty() ? declaration.names[0] : nullptr);
        for (const Tokens& branch : m_unit.doubtfulBranches) {
            if (isInside(branch[0], declaration))
                follow(branch, nullptr);
        }
    }

    const Unit& m_unit;
    Index m_byCall;
    Index m_byMention;
    std::vector<const Declaration*> m_operators;
    std::set<const Declaration*> m_reached;
    std::vector<const Declaration*> m_pending;
};

/// Directives inside stay, since they may pair with ones outside. A #pragma would lose what it applies to.
void blankDeclaration(const Declaration& declaration, UnitFile& file)
{
    std::size_t begin = declaration.tokens.front().begin;
    const std::size_t end = declaration.tokens.back().end;
    for (auto directive = std::lower_bound(file.directives.begin(), file.directives.end(), std::pair(begin, begin));
         directive != file.directives.end() && directive->first < end; ++directive) {
        if (file.source.text.compare(file.source.text.find_first_not_of("# \t", directive->first), 6, "pragma") == 0)
            continue;
        file.replacements.push_back({begin, directive->first, {}});
        begin = directive->second;
    }
    file.replacements.push_back({begin, end, {}});
}

/// What is malformed stays, for the compiler to explain.
bool canBlank(const Declaration& declaration)
{
    const Token& first = declaration.tokens.front();
    const Token& last = declaration.tokens.back();
    return first.span.file == last.span.file && first.begin <= last.begin && isOneOf(last, {";", "}"});
}

/// Whether "using namespace X" names one that will still be there.
bool namesKnownNamespace(const Declaration& directive, const std::vector<Declaration>& all)
{
    const TokenView path = directive.head.subspan(2, directive.head.size() - 3);
    if (isOneOf(path[0], {"nvcuda", "cooperative_groups", "cub", "thrust", "cuda"}) ||
        (path.size() == 1 && isOneOf(path[0], {"std", "at", "c10", "torch"})))
        return true;
    const std::string scope = "::" + spell(path) + "::";
    return std::ranges::any_of(all, [&](const Declaration& each) {
        return ("::" + each.scope).find(scope) != std::string::npos ||
               (each.head.size() > 2 && each.head[0] == "namespace" && each.head[1] == path[0].text);
    });
}

/// nvcc lets device code read `const float b = -a;`, and NVRTC only a constexpr.
void makeConstexpr(const Declaration& declaration, Unit& unit)
{
    const TokenView head = declaration.head;
    const auto qualifier = std::find(head.begin(), head.end(), "const");
    const auto isCall = [](const Token& a, const Token& b) { return a.isWord() && b == "("; };
    if (qualifier != head.end() && !declaration.parameters && !declaration.body && !isMarkedForDevice(declaration) &&
        hasToken(head, {"="}) && hasToken(head, {"float", "double"}) && !hasToken(head, {"constexpr", "extern"}) &&
        !hasToken({head.data(), declaration.names[0]}, {"*", "&"}) &&
        std::adjacent_find(head.begin(), head.end(), isCall) == head.end() && unit.isWrittenOut(*qualifier))
        unit.files[qualifier->span.file].replacements.push_back({qualifier->begin, qualifier->end, "constexpr"});
}

void blankUnreached(Unit& unit, const std::vector<Declaration>& all, const std::set<const Declaration*>& kept)
{
    using Place = std::pair<int, std::size_t>;
    const auto placeOf = [](const Token& token) { return Place(token.span.file, token.begin); };
    std::set<Place> keptEdges;
    for (const Declaration* declaration : kept) {
        keptEdges.insert({placeOf(declaration->tokens.front()), placeOf(declaration->tokens.back())});
        for (const Declaration& method : hostMethodsOf(*declaration)) {
            if (canBlank(method) && placeOf(method.tokens.front()) != placeOf(method.tokens.back()))
                blankDeclaration(method, unit.files[method.tokens[0].span.file]);
        }
        if (!declaration->names.empty())
            makeConstexpr(*declaration, unit);
    }
    // One use of a macro may yield several declarations. It is written out with only those that stay.
    std::map<Place, std::set<const Token*>> unwanted;
    for (const Declaration& declaration : all) {
        const Place first = placeOf(declaration.tokens.front());
        const Place last = placeOf(declaration.tokens.back());
        if (kept.contains(&declaration) || !canBlank(declaration))
            continue;
        if (!keptEdges.contains(first) && !keptEdges.contains(last)) {
            blankDeclaration(declaration, unit.files[first.first]);
        } else if (first == last) {
            for (const Token& token : declaration.tokens)
                unwanted[first].insert(&token);
        }
    }
    for (const auto& [place, tokens] : unwanted) {
        Tokens rest;
        for (const Token& token : unit.tokens) {
            if (placeOf(token) == place && !tokens.contains(&token))
                rest.push_back(token);
        }
        unit.files[place.first].replacements.push_back({place.second, rest.at(0).end, spell(rest)});
    }
}

/// The words that could mean a library's names: one such as `at` counts only before "::" or after "namespace".
std::set<std::string> libraryWords(const std::set<const Declaration*>& kept, TokenView instance, const Unit& unit)
{
    std::set<std::string> words;
    const auto add = [&words](TokenView tokens) {
        for (std::size_t at = 0; at < tokens.size(); ++at) {
            const bool qualifies =
                (at + 1 < tokens.size() && tokens[at + 1] == "::") || (at > 0 && tokens[at - 1] == "namespace");
            if (tokens[at].isWord() && (qualifies || !isOneOf(tokens[at], {"at", "c10", "torch", "std"})))
                words.insert(tokens[at].text);
        }
    };
    add(instance);
    for (const Declaration* declaration : kept)
        add(declaration->tokens);
    for (const Tokens& branch : unit.doubtfulBranches)
        add(branch);
    for (const Declaration* declaration : kept) {
        if (!declaration->parameters && !declaration->names.empty() && *declaration->names[0] == "half")
            words.erase("half");
    }
    return words;
}
} // namespace

std::set<const Declaration*> reachableFrom(std::vector<const Declaration*> roots, const std::vector<Declaration>& all,
                                           const Unit& unit, TokenView names)
{
    return Reach(all, unit).from(std::move(roots), names);
}

std::string pruneUnit(Unit& unit, const std::vector<Declaration>& all, std::vector<const Declaration*> roots,
                      TokenView instance)
{
    for (const Declaration& declaration : all) {
        const bool asserts =
            hasToken(declaration.head.first(std::min<std::size_t>(declaration.head.size(), 1)), {"static_assert"});
        if (isUsingDirective(declaration)
                ? namesKnownNamespace(declaration, all)
                : asserts && !usesHostFacilities(declaration) && declaration.tokens[0].span.file == 0)
            roots.push_back(&declaration);
    }
    Tokens names(std::find(instance.begin(), instance.end(), "<"), instance.end());
    // The compiler may take a branch that was skipped here, and then needs whatever that names.
    for (const Tokens& branch : unit.doubtfulBranches) {
        if (std::ranges::none_of(all, [&branch](const Declaration& each) { return isInside(branch[0], each); }))
            names.insert(names.end(), branch.begin(), branch.end());
    }
    const std::set<const Declaration*> kept = reachableFrom(std::move(roots), all, unit, names);
    blankUnreached(unit, all, kept);
    // The compiler's own headers define macros that are not known here, so it could still take such a branch.
    for (const Tokens& branch : unit.deadBranches) {
        if (isHostOnly({.tokens = branch}))
            unit.files[branch[0].span.file].replacements.push_back({branch.front().begin, branch.back().end, {}});
    }

    const std::set<std::string> words = libraryWords(kept, instance, unit);
    const std::string standIn = leftOutHeaderText(words);
    bool included = false;
    for (const ForeignInclude& include : unit.foreignIncludes) {
        const std::string library = include.name.substr(0, include.name.find('/'));
        const bool isUnused = (library == "cub" || library == "thrust") && !words.contains(library);
        if (classifyHeader(include.name) == HeaderKind::Device && !isUnused && !include.name.starts_with("cub/device/"))
            continue;
        // The C++ library's own host headers bring nothing that the compiler's stand-ins do not.
        const bool supplies =
            !standIn.empty() && (include.name.find('.') != std::string::npos || words.contains("std"));
        included = included || supplies;
        unit.files[include.file].replacements.push_back(
            {include.begin, include.end, supplies ? std::string("#include \"") + kLeftOutHeader + '"' : ""});
    }
    return included ? standIn : "";
}
} // namespace ks::cpp
