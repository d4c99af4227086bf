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

std::vector<TemplateParameter> templateParametersOf(const Declaration& kernel)
{
    std::vector<TemplateParameter> parameters;
    for (const TokenView tokens : splitAt(kernel.templateParameters.value_or(TokenView()), ",")) {
        const std::vector<TokenView> sides = splitAt(tokens, "=");
        if (!sides.empty() && !sides[0].empty())
            parameters.push_back({sides[0].back().text, isOneOf(tokens[0], {"typename", "class"}),
                                  sides.size() > 1 ? spell(sides[1]) : ""});
    }
    return parameters;
}
} // namespace ks::cpp
