#include "core/frontend/cuda/macros.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"

#include <algorithm>

namespace ks::cpp {
namespace {
constexpr int kMaxMacroDepth = 256;
constexpr std::size_t kMaxMacroTokens = 4'000'000;
} // namespace

bool takesArguments(TokenView definition)
{
    return definition.size() > 1 && definition[1] == "(" && definition[1].begin == definition[0].end;
}

void Macros::define(TokenView definition)
{
    if (definition.empty())
        return;
    Macro macro;
    std::size_t body = 1;
    if (takesArguments(definition)) {
        macro.parameters.emplace();
        for (const TokenView parameter : splitAt(insideGroup(definition, 1), ","))
            macro.parameters->push_back(parameter.empty() || parameter[0] == "..." ? "__VA_ARGS__" : parameter[0].text);
        body = afterGroup(definition, 1);
    }
    macro.body.assign(definition.begin() + static_cast<std::ptrdiff_t>(body), definition.end());
    m_macros[definition[0].text] = std::move(macro);
}

Tokens Macros::expand(TokenView tokens)
{
    Tokens result;
    expandInto(tokens, result, 0);
    return result;
}

Tokens Macros::substitute(const Macro& macro, TokenView arguments, int depth)
{
    const std::vector<std::string> names = macro.parameters.value_or(std::vector<std::string>());
    std::vector<TokenView> values = splitAt(arguments, ",", false);
    // The last parameter of a variadic macro takes the rest.
    if (!names.empty() && values.size() > names.size())
        values[names.size() - 1] = arguments.subspan(values[names.size() - 1].data() - arguments.data());
    values.resize(names.size());

    Tokens result;
    const Tokens& body = macro.body;
    for (std::size_t index = 0; index < body.size(); ++index) {
        if (isOneOf(body[index], {"#", "##"}))
            continue;
        const bool pasted = index > 0 && body[index - 1] == "##";
        const auto name = std::find(names.begin(), names.end(), body[index].text);
        const TokenView value = name != names.end() ? values[name - names.begin()] : TokenView(&body[index], 1);
        Tokens piece;
        if (index > 0 && body[index - 1] == "#")
            piece.push_back({Token::Kind::Literal, '"' + spell(value) + '"'});
        else if (name == names.end() || pasted || (index + 1 < body.size() && body[index + 1] == "##"))
            piece.assign(value.begin(), value.end());
        else
            expandInto(value, piece, depth + 1);
        const bool joins = pasted && !piece.empty() && !result.empty() && result.back() != ",";
        if (joins)
            result.back().text += piece[0].text;
        m_produced += piece.size() + (joins ? result.back().text.size() : 0);
        result.insert(result.end(), piece.begin() + (joins ? 1 : 0), piece.end());
        if (m_produced > kMaxMacroTokens)
            break;
    }
    return result;
}

void Macros::expandInto(TokenView tokens, Tokens& result, int depth)
{
    for (std::size_t index = 0; index < tokens.size();) {
        const Token& use = tokens[index++];
        const auto found = use.isWord() ? m_macros.find(use.text) : m_macros.end();
        if (found == m_macros.end() || found->second.expanding ||
            (found->second.parameters && (index == tokens.size() || tokens[index] != "("))) {
            result.push_back(use);
            continue;
        }
        Macro& macro = found->second;
        if (depth > kMaxMacroDepth || ++m_produced > kMaxMacroTokens)
            throw Error(Fault::Input, {.code = codes::kTooComplex,
                                       .span = use.span,
                                       .message = "macros nest over 256 deep, or expand to over four million tokens",
                                       .help = "use templates or loops in their place"});
        const Tokens replacement =
            substitute(macro, macro.parameters ? insideGroup(tokens, index) : TokenView(), depth);
        if (macro.parameters)
            index = afterGroup(tokens, index);
        const std::size_t first = result.size();
        macro.expanding = true;
        expandInto(replacement, result, depth + 1);
        macro.expanding = false;
        for (std::size_t made = first; made < result.size() && depth == 0; ++made) {
            result[made].span = use.span;
            result[made].begin = use.begin;
            result[made].end = tokens[index - 1].end;
        }
    }
}
} // namespace ks::cpp
