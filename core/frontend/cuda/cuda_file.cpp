#include "core/frontend/cuda/cuda_file.h"

#include <algorithm>
#include <cxxabi.h>
#include <fmt/format.h>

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

ParameterInfo describeParameter(const KernelParameter& parameter)
{
    const Type& type = parameter.type;
    ParameterInfo info{parameter.label, mainFileSpan(parameter.name), type.pointers > 0 ? 1 : -1, type.element,
                       parameter.use.mayWrite};
    const std::optional<DType> uniform = type.element ? uniformDType(*type.element) : std::nullopt;
    if (type.pointers > 0 && uniform)
        info.guessedElement = {*uniform};
    // A struct is passed as an array of one record.
    if (type.pointers == 0 && type.element && type.element->dtype == DType::Record)
        info.guessedRank = 0;
    if (type.pointers == 0)
        info.defaultValue = numericText(parameter.initialiser, [](const std::string&) { return std::nullopt; });
    return info;
}
} // namespace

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

std::string qualifiedName(const Declaration& kernel)
{
    return kernel.scope + kernel.names[0]->text;
}

SourceSpan mainFileSpan(const Token* token)
{
    return token != nullptr && token->span.file == 0 ? token->span : SourceSpan();
}

CudaFile::CudaFile(const SourceFile& source, const PreprocessOptions& options)
    : m_unit(preprocess(source, options)), m_declarations(splitDeclarations(m_unit.tokens)), m_types(m_declarations)
{
    for (const Declaration& declaration : m_declarations) {
        if (!declaration.isKernel())
            continue;
        m_kernels.push_back(&declaration);
        ++m_overloads[qualifiedName(declaration)];
    }
}

std::vector<KernelParameter> CudaFile::parameters(const Declaration& kernel,
                                                  const std::map<std::string, Type>& bound) const
{
    std::vector<KernelParameter> result;
    std::map<std::string, std::size_t> pointers;
    for (const TokenView tokens : splitAt(kernel.parameters.value_or(TokenView()), ",")) {
        if (tokens.empty() || (tokens.size() == 1 && tokens[0] == "void"))
            continue;
        KernelParameter parameter{m_types.read(tokens, bound)};
        parameter.label = parameter.name != nullptr ? parameter.name->text : fmt::format("arg{}", result.size());
        if (!parameter.extents.empty() && !hasToken(tokens, {"("}))
            ++parameter.type.pointers;
        if (parameter.type.pointers > 0)
            pointers[parameter.label] = result.size();
        result.push_back(std::move(parameter));
    }
    const TokenView body = kernel.body.value_or(TokenView());
    for (std::size_t index = 0; index < body.size(); ++index) {
        const auto found = pointers.find(body[index].text);
        if (found != pointers.end() && (index == 0 || !isOneOf(body[index - 1], {".", "->"})))
            noteUse(body, index, result[found->second].use);
    }
    for (KernelParameter& parameter : result)
        parameter.use.mayWrite = parameter.use.mayWrite && !parameter.type.isConst;
    return result;
}

bool CudaFile::isOverloaded(const Declaration& kernel) const
{
    return m_overloads.at(qualifiedName(kernel)) > 1;
}

std::string CudaFile::displayName(const Declaration& kernel) const
{
    if (!isOverloaded(kernel))
        return qualifiedName(kernel);
    std::vector<std::string> types;
    for (const KernelParameter& parameter : parameters(kernel))
        types.push_back(parameter.spelling);
    return fmt::format("{}({})", qualifiedName(kernel), fmt::join(types, ", "));
}

bool CudaFile::hasGridBarrier(const Declaration& kernel) const
{
    std::set<std::string> grids{"this_grid"};
    std::set<std::string> synchronised;
    for (const Declaration* declaration : reachableFrom({&kernel}, m_declarations)) {
        // Names alone are enough: "grid = cg::this_grid()" or "grid_group& grid", then "grid.sync()" or "sync(grid)".
        std::vector<std::string> words;
        for (const Token& token : declaration->tokens) {
            if (token == "::" && !words.empty())
                words.pop_back();
            else if (token.isWord() || token == ";")
                words.push_back(token.text);
        }
        for (std::size_t index = 1; index + 1 < words.size(); ++index) {
            if (words[index] == "this_grid" && words[index - 1] != ";")
                grids.insert(words[index - 1]);
            else if (words[index] == "grid_group")
                grids.insert(words[index + 1]);
            else if (words[index] == "sync" || words[index] == "barrier_arrive")
                synchronised.insert({words[index - 1], words[index + 1]});
        }
    }
    grids.erase(";");
    return std::any_of(grids.begin(), grids.end(),
                       [&](const std::string& name) { return synchronised.contains(name); });
}

bool CudaFile::hidesPosition(const Declaration& kernel) const
{
    return std::ranges::any_of(reachableFrom({&kernel}, m_declarations), [&kernel](const Declaration* declaration) {
        return hasToken(declaration->tokens, {"this_grid", "group_index", "thread_index", "thread_rank"}) ||
               (declaration != &kernel && hasToken(declaration->tokens, {"blockIdx"}));
    });
}

bool CudaFile::takesReferences(const std::string& function) const
{
    return std::ranges::any_of(m_declarations, [&function](const Declaration& declaration) {
        return declaration.parameters && !declaration.names.empty() && *declaration.names[0] == function &&
               hasToken(*declaration.parameters, {"&", "&&"});
    });
}

Outline CudaFile::outline(const std::map<std::string, std::string>& defines) const
{
    Outline outline{.definitions = m_unit.macros};
    for (const Declaration* kernel : m_kernels) {
        KernelInfo& info = outline.kernels.emplace_back(KernelInfo{
            .name = displayName(*kernel), .dialect = Dialect::CudaCpp, .span = mainFileSpan(kernel->names[0])});
        std::map<std::string, Type> bound;
        for (const TemplateParameter& parameter : templateParametersOf(*kernel)) {
            info.templateParameters.push_back(parameter.name);
            info.texts["template"] += parameter.name + "\n";
            const auto defined = defines.find(parameter.name);
            if (parameter.isType)
                bound[parameter.name] =
                    m_types.read(tokenize(defined != defines.end() ? defined->second : parameter.fallback), bound).type;
        }
        for (const KernelParameter& parameter : parameters(*kernel, bound))
            info.parameters.push_back(describeParameter(parameter));
        for (const std::string& alias : std::set{qualifiedName(*kernel), kernel->names[0]->text}) {
            if (alias != info.name)
                info.aliases.push_back(alias);
        }
    }
    for (const Declaration& declaration : m_declarations) {
        if (declaration.names.empty() || declaration.names[0]->span.file != 0)
            continue;
        const Token& name = *declaration.names[0];
        const std::string value = numericText(constantInitialiser(declaration), m_types.constants());
        if (declaration.parameters && declaration.body)
            outline.definitions.push_back(
                {name.text, name.span, {}, fmt::format("{}({})", name.text, spell(*declaration.parameters))});
        else if (!value.empty())
            outline.definitions.push_back({name.text, name.span, value});
    }
    return outline;
}

std::set<std::string> CudaFile::settableNames() const
{
    std::set<std::string> names;
    for (const Declaration& declaration : m_declarations) {
        if (!constantInitialiser(declaration).empty())
            names.insert(declaration.names[0]->text);
    }
    for (const Declaration* kernel : m_kernels) {
        for (const TemplateParameter& parameter : templateParametersOf(*kernel))
            names.insert(parameter.name);
    }
    return names;
}

std::unique_ptr<CudaFile> openCudaFile(const SourceFile& source, PreprocessOptions options)
{
    if (!options.defines.empty()) {
        const CudaFile plain(source, {.includeFolders = options.includeFolders, .arch = options.arch});
        for (const std::string& name : plain.settableNames())
            options.defines.erase(name);
    }
    return std::make_unique<CudaFile>(source, options);
}

std::vector<SourceFile> CudaFile::deviceText(std::map<std::string, std::string>& macros)
{
    removeHostCode(m_unit, m_declarations);
    for (const Declaration& declaration : m_declarations) {
        const TokenView value = constantInitialiser(declaration);
        const auto chosen = value.empty() ? macros.end() : macros.find(declaration.names[0]->text);
        if (chosen == macros.end() || value.front().span.file != value.back().span.file ||
            value.front().begin > value.back().end)
            continue;
        m_unit.files[value.front().span.file].replacements.push_back(
            {value.front().begin, value.back().end, chosen->second});
        macros.erase(chosen);
    }
    const std::set<std::string> settable = settableNames();
    std::erase_if(macros, [&](const auto& macro) {
        return m_unit.rewritten.contains(macro.first) || settable.contains(macro.first);
    });
    std::vector<SourceFile> files;
    for (const UnitFile& file : m_unit.files)
        files.push_back({file.source.path, file.edited()});
    return files;
}

Outline outlineCuda(const SourceFile& source, const std::map<std::string, std::string>& defines)
{
    try {
        return openCudaFile(source, {.defines = defines})->outline(defines);
    } catch (const Error& error) {
        return {.diagnostics = {error.diagnostic()}};
    }
}

std::string plainKernelName(const std::string& name)
{
    const std::unique_ptr<char, void (*)(void*)> demangled(
        name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
    if (!demangled)
        return name;
    const std::string text = demangled.get();
    const std::size_t start = text.starts_with("void ") ? 5 : 0;
    const std::size_t arguments = text.rfind(">(");
    return text.substr(start, (start > 0 && arguments != std::string::npos ? arguments + 1 : text.find('(')) - start);
}
} // namespace ks::cpp
