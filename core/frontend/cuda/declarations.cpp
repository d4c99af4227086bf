#include "core/frontend/cuda/declarations.h"

#include <algorithm>
#include <utility>

namespace ks::cpp {
namespace {
/// Reads one declaration from the start of the tokens; always at least one token.
Declaration readDeclaration(TokenView tokens)
{
    Declaration result;
    std::size_t index = 0;
    while (index + 1 < tokens.size() && tokens[index] == "template" && tokens[index + 1] == "<") {
        result.templateParameters = insideGroup(tokens, index + 1);
        index = afterGroup(tokens, index + 1);
    }
    const std::size_t head = index;
    bool initialising = false;
    const Token* candidate = nullptr;
    while (index < tokens.size() && (tokens[index] != "}" || index == 0)) {
        const Token& token = tokens[index];
        if (const std::size_t after = afterAttribute(tokens, index); after > index) {
            index = after;
            continue;
        }
        const bool naming = !initialising && !result.parameters;
        if (naming && candidate != nullptr && isOneOf(token, {"(", "[", "{", "=", ",", ";", ":"}))
            result.names.push_back(std::exchange(candidate, nullptr));
        if (naming && token == "operator") {
            result.names.push_back(&token);
            candidate = nullptr;
            for (index += 2; index < tokens.size() && tokens[index] != "(";)
                ++index;
            continue;
        }
        if (naming && token.isWord())
            candidate = &token;
        if (naming && token == "(" && tokens[head] != "typedef")
            result.parameters = insideGroup(tokens, index);
        if (token == "{" && !result.body)
            result.body = insideGroup(tokens, index);
        initialising = !result.parameters && (token == "=" || (initialising && token != ","));
        index = isOneOf(token, {"(", "[", "{"}) || (naming && token == "<") ? afterGroup(tokens, index) : index + 1;
        // After a constructor's member{value} comes another, or the body.
        if (token == ";" ||
            (token == "{" && result.parameters && (index == tokens.size() || !isOneOf(tokens[index], {"{", ","}))))
            break;
    }
    result.tokens = tokens.first(std::min(index, tokens.size()));
    result.head = result.tokens.subspan(std::min(head, result.tokens.size()));
    return result;
}

bool isMarkedForDevice(const Declaration& declaration)
{
    return hasToken(declaration.tokens, {"__global__", "__device__", "__constant__", "__shared__", "__managed__"});
}

bool usesHostFacilities(const Declaration& declaration)
{
    const TokenView tokens = declaration.tokens;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const std::string& text = tokens[index].text;
        const bool isRuntimeApi = text.size() > 4 && text.starts_with("cuda") && text[4] >= 'A' && text[4] <= 'Z';
        const bool isContainer = isOneOf(tokens[index], {"vector", "map", "host_vector", "device_vector"}) &&
                                 index + 1 < tokens.size() && tokens[index + 1] == "<";
        if (isRuntimeApi || isContainer ||
            isOneOf(tokens[index], {"<<<", "cout", "cerr", "ostream", "chrono", "mt19937", "FILE", "fprintf", "rand"}))
            return true;
    }
    return false;
}

/// The text's host functions are told by the lack of a mark, but CuPy compiles such a function if a kernel calls it.
bool isPlainFunction(const Declaration& declaration)
{
    return declaration.parameters && declaration.body && !hasToken(declaration.head, {"constexpr"});
}

bool mustStay(const Declaration& declaration, const Unit& unit)
{
    if (isMarkedForDevice(declaration) || declaration.names.empty())
        return true;
    if (usesHostFacilities(declaration))
        return false;
    const auto isSkipped = [&](const Token* name) { return unit.skippedWords.contains(name->text); };
    return hasToken(declaration.head.first(std::min<std::size_t>(declaration.head.size(), 2)),
                    {"enum", "namespace", "static_assert", "constexpr"}) ||
           *declaration.names[0] == "operator" ||
           (!isPlainFunction(declaration) &&
            std::any_of(declaration.names.begin(), declaration.names.end(), isSkipped));
}

/// Directives inside stay, since they may pair with ones outside.
void blankDeclaration(const Declaration& declaration, UnitFile& file)
{
    std::size_t begin = declaration.tokens.front().begin;
    const std::size_t end = declaration.tokens.back().end;
    for (auto directive = std::lower_bound(file.directives.begin(), file.directives.end(), std::pair(begin, begin));
         directive != file.directives.end() && directive->first < end; ++directive) {
        file.replacements.push_back({begin, directive->first, {}});
        begin = directive->second;
    }
    file.replacements.push_back({begin, end, {}});
}
} // namespace

bool Declaration::isKernel() const
{
    const bool isSpecialisation = templateParameters && templateParameters->empty();
    return parameters && body && !names.empty() && !isSpecialisation &&
           hasToken(TokenView(head.data(), names[0]), {"__global__"});
}

std::size_t afterAttribute(TokenView tokens, std::size_t index)
{
    if (index + 1 >= tokens.size())
        return index;
    if (tokens[index] == "[" && tokens[index + 1] == "[")
        return afterGroup(tokens, index);
    const bool known =
        tokens[index + 1] == "(" &&
        isOneOf(tokens[index], {"__launch_bounds__", "__align__", "alignas", "__attribute__", "__declspec",
                                "__cluster_dims__", "__maxnreg__", "__block_size__", "decltype", "_Pragma"});
    return known ? afterGroup(tokens, index + 1) : index;
}

std::vector<Declaration> splitDeclarations(TokenView tokens)
{
    constexpr std::size_t kLongestScope = 4096;
    std::vector<Declaration> declarations;
    std::string scope;
    std::vector<std::size_t> outerSizes;
    while (!tokens.empty()) {
        std::size_t open = tokens[0] == "inline" ? 1 : 0;
        std::string name;
        if (open < tokens.size() && tokens[open] == "namespace") {
            for (++open; open < tokens.size() && (tokens[open].isWord() || tokens[open] == "::"); ++open)
                name += tokens[open].text;
        } else {
            open = tokens[0] == "extern" ? 2 : tokens.size();
        }
        if (open < tokens.size() && tokens[open] == "{") {
            outerSizes.push_back(scope.size());
            scope += name.empty() || scope.size() > kLongestScope ? "" : name + "::";
            tokens = tokens.subspan(open + 1);
        } else if (tokens[0] == "}" && !outerSizes.empty()) {
            scope.resize(outerSizes.back());
            outerSizes.pop_back();
            tokens = tokens.subspan(1);
        } else {
            declarations.push_back(readDeclaration(tokens));
            declarations.back().scope = scope;
            tokens = tokens.subspan(declarations.back().tokens.size());
        }
    }
    return declarations;
}

std::set<const Declaration*> reachableFrom(std::vector<const Declaration*> roots, const std::vector<Declaration>& all)
{
    // A function counts as named only where it is called, since a kernel's variable may well share its name.
    std::map<std::string_view, std::vector<const Declaration*>> byCall;
    std::map<std::string_view, std::vector<const Declaration*>> byMention;
    for (const Declaration& declaration : all) {
        const bool marked = isMarkedForDevice(declaration);
        if (!marked && usesHostFacilities(declaration))
            continue;
        for (const Token* name : declaration.names)
            (!marked && isPlainFunction(declaration) ? byCall : byMention)[name->text].push_back(&declaration);
    }
    std::set<const Declaration*> reached(roots.begin(), roots.end());
    const auto follow = [&](auto& index, const Token& token) {
        const auto node = index.extract(token.text);
        for (const Declaration* declaration : node ? node.mapped() : std::vector<const Declaration*>()) {
            if (reached.insert(declaration).second)
                roots.push_back(declaration);
        }
    };
    while (!roots.empty()) {
        const Declaration& declaration = *roots.back();
        roots.pop_back();
        for (const Token& token : declaration.tokens) {
            if (!token.isWord() ||
                (declaration.parameters && !declaration.names.empty() && &token == declaration.names[0]))
                continue;
            follow(byMention, token);
            if (&token != &declaration.tokens.back() && isOneOf((&token)[1], {"(", "<"}))
                follow(byCall, token);
        }
    }
    return reached;
}

void removeHostCode(Unit& unit, const std::vector<Declaration>& all)
{
    std::vector<const Declaration*> roots;
    for (const Declaration& declaration : all) {
        if (mustStay(declaration, unit))
            roots.push_back(&declaration);
    }
    const std::set<const Declaration*> kept = reachableFrom(std::move(roots), all);
    // One use of a macro may yield several declarations, and has to stay if any of them does.
    std::set<std::pair<int, std::size_t>> keptEdges;
    for (const Declaration* declaration : kept) {
        for (const Token* edge : {&declaration->tokens.front(), &declaration->tokens.back()})
            keptEdges.emplace(edge->span.file, edge->begin);
    }
    for (const Declaration& declaration : all) {
        const Token& first = declaration.tokens.front();
        const Token& last = declaration.tokens.back();
        // What is malformed stays, for the compiler to explain.
        if (kept.contains(&declaration) || first.span.file != last.span.file || first.begin > last.begin ||
            !isOneOf(last, {";", "}"}) || keptEdges.contains({first.span.file, first.begin}) ||
            keptEdges.contains({last.span.file, last.begin}))
            continue;
        blankDeclaration(declaration, unit.files[first.span.file]);
    }
}
} // namespace ks::cpp
