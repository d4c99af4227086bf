#include "core/frontend/cupy_parameters.h"

#include "core/base/codes.h"
#include "core/frontend/kernel_code.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <set>
#include <sstream>

namespace ks::frontend {
namespace {
bool isIdentifierLetter(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::optional<CupyParameter> readCupyParameter(const std::string& text)
{
    std::istringstream stream(text);
    std::vector<std::string> words;
    for (std::string word; stream >> word;)
        words.push_back(word);
    if (words.size() < 2)
        return std::nullopt;
    CupyParameter parameter{.name = words.back(), .typeName = words[words.size() - 2]};
    for (std::size_t k = 0; k + 2 < words.size(); ++k) {
        if (words[k] != "raw" && words[k] != "_non_const")
            return std::nullopt;
        parameter.raw = parameter.raw || words[k] == "raw";
    }
    const auto isName = [](const std::string& word) {
        return std::all_of(word.begin(), word.end(), isIdentifierLetter) && (word[0] < '0' || word[0] > '9');
    };
    const std::optional<DType> dtype = parseDType(parameter.typeName);
    if (!isName(parameter.name) || !isName(parameter.typeName) || (!parameter.hasPlaceholder() && !dtype))
        return std::nullopt;
    parameter.dtype = parameter.hasPlaceholder() ? DType::F32 : *dtype;
    return parameter;
}
} // namespace

std::vector<CupyParameter> readCupyParameters(const KernelInfo& kernel, const std::string& path)
{
    const auto fail = [&](std::string message, std::string help) {
        return Error(Fault::Input, Diagnostic{Severity::Error, codes::kBadSignature, path, kernel.span,
                                              std::move(message), std::move(help)});
    };
    const CupyDefinition definition = cupyDefinitionOf(kernel);
    if (!definition.unknown.empty())
        throw fail(fmt::format("'{}' is only known when the file runs", definition.unknown),
                   "write it as a constant string");
    std::vector<CupyParameter> parameters;
    std::set<std::string> names;
    for (const std::string key : {"in_params", "out_params"}) {
        std::istringstream list(key == "in_params" ? definition.inParams : definition.outParams);
        for (std::string item; std::getline(list, item, ',');) {
            if (item.find_first_not_of(" \t\n") == std::string::npos)
                continue;
            std::optional<CupyParameter> parameter = readCupyParameter(item);
            if (!parameter)
                throw fail(fmt::format("'{}' in {} is not a parameter", item, key),
                           "write a dtype or a one-letter placeholder and then a name, as in 'float32 x, raw T y'");
            if (parameter->name == "i" || !names.insert(parameter->name).second)
                throw fail(fmt::format("the parameter name '{}' is taken", parameter->name),
                           "give each parameter a name of its own; 'i' is the loop's index");
            parameter->output = key == "out_params";
            parameters.push_back(std::move(*parameter));
        }
    }
    if (parameters.empty())
        throw fail(fmt::format("'{}' has no parameters", kernel.name), "list them in in_params and out_params");
    return parameters;
}

std::vector<ParameterInfo> cupyParameterInfo(const KernelInfo& kernel)
{
    std::vector<ParameterInfo> list;
    try {
        std::set<std::string> known;
        bool shaped = false;
        for (const CupyParameter& parameter : readCupyParameters(kernel, {})) {
            const bool typed = !parameter.hasPlaceholder() || known.contains(parameter.typeName);
            if (parameter.output && !parameter.raw && typed && shaped)
                continue;
            known.insert(parameter.typeName);
            shaped = shaped || !parameter.raw;
            list.push_back({parameter.name, kernel.span, 1, ElementType{parameter.dtype}, parameter.output});
        }
    } catch (const Error&) {
        list.clear(); // Translating the kernel reports it.
    }
    return list;
}

bool isCupyExtra(const KernelInfo& kernel, const std::string& name)
{
    const std::string outputs = cupyDefinitionOf(kernel).outParams;
    return !outputs.empty() && !name.empty() && (name == "size" || countIdentifier(outputs, name) > 0);
}

int countIdentifier(std::string_view text, std::string_view word)
{
    int count = 0;
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        const std::size_t end = at + word.size();
        if ((at == 0 || !isIdentifierLetter(text[at - 1])) && (end == text.size() || !isIdentifierLetter(text[end])))
            ++count;
    }
    return count;
}

bool CupyDefinition::mentions(std::string_view word) const
{
    return std::ranges::any_of(std::array{&inParams, &outParams, &preamble, &operation, &loopPrep, &afterLoop, &mapExpr,
                                          &reduceExpr, &postMapExpr, &identity, &reduceType},
                               [word](const std::string* piece) { return countIdentifier(*piece, word) > 0; });
}
} // namespace ks::frontend
