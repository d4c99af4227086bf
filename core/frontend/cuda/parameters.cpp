// A kernel's arguments: its parameters, the members of those that hold pointers, and the constant memory that it reads.
#include "core/frontend/cuda/cuda_file.h"
#include "core/frontend/cuda/pruning.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::cpp {
namespace {
void noteUse(TokenView body, std::size_t index, PointerUse& use)
{
    static const Token kNothing;
    const auto at = [&](std::size_t position) -> const Token& {
        return position < body.size() ? body[position] : kNothing;
    };
    const std::size_t end = at(index + 1) == "[" ? afterGroup(body, index + 1) : index + 1;
    const Token& before = at(index - 1);
    const Token& after = at(end);
    const bool isElement = end > index + 1 && before != "&";
    const bool updates = isOneOf(after, {"+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", "++", "--"}) ||
                         isOneOf(before, {"++", "--"}) || (after == ">" && at(end + 1) == ">");
    // It may be bound to a reference, or be only the way to a member.
    const bool escapes = isOneOf(after, {".", "->", "["}) ||
                         (isOneOf(before, {"(", ",", "{", "?", ":"}) && isOneOf(after, {")", ",", "}", ":", ";"})) ||
                         (before == "=" && isOneOf(at(index - 3), {"&", "&&"}));
    const bool writes = isElement && (after == "=" || updates);
    const bool reads = isElement && after != "=" && !escapes;
    use.mayRead = use.mayRead || !isElement || after != "=";
    use.mayWrite = use.mayWrite || !isElement || writes || escapes;
    use.read = use.read == nullptr && reads ? &body[index] : use.read;
    use.write = use.write == nullptr && writes ? &body[index] : use.write;
}

/// The first call such as tex2D<float4>(name, ...) tells the axes and the channels. A helper may take the object under
/// another name, so any such call is better than none.
void readTextureCalls(const std::set<const Declaration*>& reached, const TypeTable& types,
                      const std::map<std::string, Type>& bound, KernelParameter& parameter)
{
    const std::string_view stem = parameter.type.passBy == PassBy::Texture ? "tex" : "surf";
    for (const Declaration* declaration : reached) {
        const TokenView tokens = declaration->tokens;
        for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
            const std::string& call = tokens[at].text;
            if (!call.starts_with(stem) || call.size() < stem.size() + 2 || call[stem.size() + 1] != 'D' ||
                !isOneOf(tokens[at + 1], {"<", "("}))
                continue;
            const bool typed = tokens[at + 1] == "<";
            const Type texel = typed ? types.read(insideGroup(tokens, at + 1), bound).type : Type();
            parameter.rank = std::clamp(call[stem.size()] - '0', 1, 3);
            parameter.sampler.fetched = call.ends_with("fetch");
            parameter.type.element = texel.element;
            parameter.sampler.channels =
                texel.element ? std::max(static_cast<int>(texel.element->fields.size()), 1) : 1;
            if (hasToken(insideGroup(tokens, typed ? afterGroup(tokens, at + 1) : at + 1), {parameter.label}))
                return;
        }
    }
}

/// A setting counts if the host code never gives it another value.
void readSampler(TokenView tokens, Sampler& sampler)
{
    const auto only = [tokens](std::string_view wanted, std::initializer_list<std::string_view> others) {
        return hasToken(tokens, {wanted}) && !hasToken(tokens, others);
    };
    std::set<bool> normalised;
    for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
        if (tokens[at] == "normalizedCoords" && tokens[at + 1] == "=")
            normalised.insert(isOneOf(tokens[at + 2], {"true", "1"}));
    }
    sampler.unitCoordinates = !sampler.fetched && normalised == std::set{true};
    sampler.interpolates = !sampler.fetched && only("cudaFilterModeLinear", {"cudaFilterModePoint"});
    sampler.unitValues = only("cudaReadModeNormalizedFloat", {"cudaReadModeElementType"});
    sampler.edge = only("cudaAddressModeWrap", {"cudaAddressModeClamp"})     ? Sampler::Edge::Wrap
                   : only("cudaAddressModeMirror", {"cudaAddressModeClamp"}) ? Sampler::Edge::Mirror
                   : only("cudaAddressModeBorder", {"cudaAddressModeClamp"}) ? Sampler::Edge::Border
                                                                             : Sampler::Edge::Clamp;
}

std::string identifierOf(std::string label)
{
    std::replace(label.begin(), label.end(), '.', '_');
    return "ks_" + label;
}
} // namespace

std::vector<KernelParameter> CudaFile::declaredParameters(const Declaration& kernel,
                                                          const std::map<std::string, Type>& bound) const
{
    std::vector<KernelParameter> result;
    for (const TokenView tokens : splitAt(kernel.parameters.value_or(TokenView()), ",")) {
        if (tokens.empty() || (tokens.size() == 1 && tokens[0] == "void"))
            continue;
        KernelParameter parameter{m_types.read(tokens, bound)};
        parameter.label = parameter.name != nullptr ? parameter.name->text : fmt::format("arg{}", result.size());
        parameter.declared = tokens;
        if (!parameter.extents.empty() && !hasToken(tokens, {"("}))
            ++parameter.type.pointers;
        result.push_back(std::move(parameter));
    }
    return result;
}

void CudaFile::addConstants(const std::set<const Declaration*>& reached, std::vector<KernelParameter>& list) const
{
    for (const Declaration* declaration : reached) {
        const TokenView head = declaration->head;
        if (declaration->parameters || declaration->body || !hasToken(head, {"__constant__"}) ||
            hasToken(head, {"=", "extern", "*"}))
            continue;
        for (const Declarator& each : m_types.readEach(head.first(head.size() - 1))) {
            KernelParameter variable{each};
            if (variable.name == nullptr || !variable.type.element ||
                std::ranges::count(list, variable.name->text, &KernelParameter::label) > 0)
                continue;
            variable.label = variable.name->text;
            variable.symbol = declaration->scope + variable.label;
            variable.declared = head;
            variable.type.passBy = PassBy::Symbol;
            variable.type.isConst = true;
            variable.type.pointers = variable.extents.empty() ? 0 : 1;
            for (const TokenView extent : variable.extents)
                variable.shape.push_back(
                    std::clamp<std::int64_t>(evaluate(extent, m_types.constants()).value_or(0), 0, 1 << 16));
            if (variable.shape.size() < 4 && elementCount(variable.shape) > 0)
                list.push_back(std::move(variable));
        }
    }
}

std::vector<KernelParameter> CudaFile::parameters(const Declaration& kernel,
                                                  const std::map<std::string, Type>& bound) const
{
    std::vector<KernelParameter> result;
    for (KernelParameter& parameter : declaredParameters(kernel, bound)) {
        const Type& type = parameter.type;
        if (type.pointers > 0 || !type.members || parameter.name == nullptr) {
            result.push_back(std::move(parameter));
            continue;
        }
        for (const Declarator& member : *type.members) {
            KernelParameter& part = result.emplace_back(KernelParameter{member});
            part.label = parameter.label + "." + member.name->text;
            part.name = parameter.name;
            part.initialiser = {};
            part.declared = parameter.declared;
        }
    }
    const auto isTexture = [](const KernelParameter& each) {
        return each.type.passBy == PassBy::Texture || each.type.passBy == PassBy::Surface;
    };
    if (m_hasConstantMemory || std::ranges::any_of(result, isTexture)) {
        const std::set<const Declaration*> reached = reachableFrom({&kernel}, m_declarations, m_unit);
        addConstants(reached, result);
        for (KernelParameter& parameter : result) {
            if (isTexture(parameter)) {
                readTextureCalls(reached, m_types, bound, parameter);
                readSampler(m_unit.tokens, parameter.sampler);
            }
        }
    }
    const TokenView body = kernel.body.value_or(TokenView());
    for (KernelParameter& parameter : result) {
        const Type& type = parameter.type;
        const bool isPlain = type.pointers == 1 && !parameter.isUnpacked();
        for (std::size_t index = 0; isPlain && index < body.size(); ++index) {
            if (body[index] == parameter.label && (index == 0 || !isOneOf(body[index - 1], {".", "->"})))
                noteUse(body, index, parameter.use);
        }
        if (parameter.isArray() && (!isPlain || type.passBy == PassBy::Symbol))
            parameter.use = {.mayRead = true, .mayWrite = type.passBy != PassBy::Texture};
        parameter.use.mayWrite = parameter.use.mayWrite && !type.isConst;
    }
    return result;
}

void CudaFile::unpackParameters(const Declaration& kernel, const std::vector<KernelParameter>& parameters,
                                const std::vector<ParameterAbi>& abi)
{
    std::string locals;
    for (const KernelParameter& whole : declaredParameters(kernel, {})) {
        const std::string type = whole.spelling.substr(whole.spelling.starts_with("const ") ? 6 : 0);
        std::vector<std::string> declared;
        for (const KernelParameter& part : parameters) {
            if (part.declared.data() != whole.declared.data() || !part.isUnpacked())
                continue;
            const std::string name = identifierOf(part.label);
            if (declared.empty())
                locals += fmt::format(" {} {}{{}};", type, whole.label);
            const bool isAccessor = part.type.passBy == PassBy::Array;
            declared.push_back(fmt::format(
                "{} {}",
                isAccessor ? "void*" : fmt::format("decltype({}::{})", type, part.label.substr(whole.label.size() + 1)),
                name));
            locals += fmt::format(" {}{} = {};", part.label, isAccessor ? ".data_" : "", name);
            const ParameterAbi& passed = *std::ranges::find(abi, part.label, &ParameterAbi::name);
            for (const char* kind : {"sizes", "strides"}) {
                for (int axis = 0; isAccessor && axis < passed.rank; ++axis) {
                    declared.push_back(fmt::format("{} {}_{}{}", passed.wide ? "long long" : "int", name, kind, axis));
                    locals += fmt::format(" {0}.{1}_[{2}] = {3}_{1}{2};", part.label, kind, axis, name);
                }
            }
        }
        const Token& first = whole.declared.front();
        if (!declared.empty())
            m_unit.files[first.span.file].replacements.push_back(
                {first.begin, whole.declared.back().end, fmt::format("{}", fmt::join(declared, ", "))});
    }
    const Token& brace = kernel.body.value_or(kernel.tokens.subspan(1)).data()[-1];
    if (!locals.empty())
        m_unit.files[brace.span.file].replacements.push_back({brace.end, brace.end, locals});
    // The compiler would take a static variable that no device code writes for zeros, and would hide its name.
    for (const KernelParameter& variable : parameters) {
        const auto word = std::find(variable.declared.begin(), variable.declared.end(), "static");
        if (!variable.symbol.empty() && word != variable.declared.end() && m_unit.isWrittenOut(*word))
            m_unit.files[word->span.file].replacements.push_back({word->begin, word->end, "      "});
    }
}
} // namespace ks::cpp
