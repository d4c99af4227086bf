#include "core/cuda/compile/signature.h"

#include "core/base/codes.h"
#include "core/cuda/compile/text.h"
#include "core/data/elements.h"

#include <cxxabi.h>
#include <fmt/format.h>

namespace ks::cuda {
namespace {
/// Plain and unsigned char are left out: pointers to them commonly stand for raw bytes.
std::optional<DType> demangledDType(std::string_view type)
{
    static const std::map<std::string_view, DType> kTypes{
        {"bool", DType::Bool},         {"short", DType::I16},        {"unsigned short", DType::U16},
        {"int", DType::I32},           {"unsigned int", DType::U32}, {"long", DType::I64},
        {"unsigned long", DType::U64}, {"long long", DType::I64},    {"unsigned long long", DType::U64},
        {"__half", DType::F16},        {"float", DType::F32},        {"double", DType::F64}};
    for (const std::string_view suffix : {"*", " volatile", " const"}) {
        if (type.ends_with(suffix))
            type.remove_suffix(suffix.size());
    }
    const auto found = kTypes.find(type);
    return found != kTypes.end() ? std::optional(found->second) : std::nullopt;
}

std::string signatureMismatch(const ParameterAbi& parameter, std::string_view type, std::int64_t size)
{
    const bool isValue = parameter.passBy == PassBy::Value;
    if (!isValue && parameter.passBy != PassBy::Pointer)
        return {};
    if (!type.empty() && contains(type.substr(type.rfind('>') + 1), "*") == isValue)
        return fmt::format("is {}, but was given {}", type, isValue ? "a scalar" : "an array");
    if (const std::optional<DType> dtype = demangledDType(type); dtype && *dtype != parameter.element.dtype)
        return fmt::format("is {}, so it needs {}, but was given {}", type, dtypeName(*dtype),
                           data::formatElementType(parameter.element));
    if (const int given = isValue ? parameter.element.size() : 8; given != size)
        return fmt::format("takes {} bytes, but was given {}", size, given);
    return {};
}
} // namespace

std::string signatureExpression(const Entry& entry)
{
    return fmt::format("&ks_signature<decltype({})>", entry.name);
}

std::vector<std::string> signatureTypes(const std::string& loweredName)
{
    const std::unique_ptr<char, void (*)(void*)> demangled(
        abi::__cxa_demangle(loweredName.c_str(), nullptr, nullptr, nullptr), std::free);
    std::string_view text = demangled ? demangled.get() : "";
    const std::size_t open = contains(text, "<void (*)(") ? text.find(")(") + 1 : text.find('(');
    std::vector<std::string> types;
    if (open == std::string_view::npos)
        return types;
    text = text.substr(open + 1, text.rfind(')') - open - 1);
    int depth = 0;
    for (std::size_t start = 0, at = 0; !text.empty() && at <= text.size(); ++at) {
        const char c = at < text.size() ? text[at] : ',';
        depth += c == '(' || c == '<' ? 1 : c == ')' || c == '>' ? -1 : 0;
        if (c == ',' && depth == 0) {
            types.emplace_back(trimmed(text.substr(start, at - start)));
            start = at + 1;
        }
    }
    return types;
}

Diagnostics checkSignature(const Program& program, const Entry& entry, const std::vector<std::string>& types,
                           const std::vector<std::int64_t>& sizes)
{
    Diagnostics errors;
    const auto refuse = [&](std::string message, std::string help) {
        errors.push_back({.code = codes::kArgumentType,
                          .file = program.sourcePath,
                          .span = entry.span,
                          .message = std::move(message),
                          .help = std::move(help)});
    };
    std::size_t slots = 0;
    for (const ParameterAbi& parameter : entry.parameters)
        slots += abiSlots(parameter).size();
    if (slots != sizes.size()) {
        refuse(fmt::format("{} has {} parameters, but {} were found in its text", entry.name, sizes.size(), slots),
               "write its parameters out rather than through a macro or a parameter pack");
        return errors;
    }
    std::size_t slot = 0;
    for (const ParameterAbi& parameter : entry.parameters) {
        if (abiSlots(parameter).empty())
            continue;
        const std::string type = types.size() == slots ? types[slot] : "";
        if (const std::string mismatch = signatureMismatch(parameter, type, sizes[slot]); !mismatch.empty())
            refuse(fmt::format("parameter '{}' {}", parameter.name, mismatch), "change the argument's type to match");
        slot += abiSlots(parameter).size();
    }
    return errors;
}
} // namespace ks::cuda
