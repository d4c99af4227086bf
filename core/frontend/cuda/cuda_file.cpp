#include "core/frontend/cuda/cuda_file.h"

#include "core/data/source_file.h"
#include "core/frontend/cuda/headers.h"
#include "core/frontend/cuda/pruning.h"

#include <algorithm>
#include <cxxabi.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::cpp {
namespace {
/// An integer beside a "*" or a "/" is the length of a row; one that is only added is an offset.
IntegerRole roleIn(TokenView body, const std::string& name)
{
    bool compared = false;
    bool added = false;
    for (std::size_t at = 1; at + 1 < body.size(); ++at) {
        const auto isBeside = [&](std::initializer_list<std::string_view> signs) {
            return body[at] == name && (isOneOf(body[at - 1], signs) || isOneOf(body[at + 1], signs));
        };
        if (isBeside({"*"}))
            return IntegerRole::Step;
        compared = compared || isBeside({"<", ">", "<=", ">=", "=", "/", "%", ","});
        added = added || isBeside({"+", "[", "=="});
    }
    return added && !compared ? IntegerRole::Position : IntegerRole::Length;
}

ParameterInfo describeParameter(const KernelParameter& parameter, TokenView body)
{
    const Type& type = parameter.type;
    const int rank = type.passBy == PassBy::Array
                         ? type.rank
                         : std::max({type.pointers, parameter.rank, static_cast<int>(parameter.shape.size())});
    ParameterInfo info{parameter.label, mainFileSpan(parameter.name), parameter.isArray() ? std::max(rank, 1) : -1,
                       type.element,
                       parameter.use.mayWrite && (parameter.use.write != nullptr || parameter.use.read == nullptr) &&
                           !parameter.isUnpacked()};
    info.guessedShape = parameter.shape;
    if (!type.element && (type.base.find("ndex") != std::string::npos || type.base.find("Idx") != std::string::npos))
        info.guessedElement = {DType::I32}; // A template's parameter such as index_t.
    const std::optional<DType> uniform = type.element ? uniformDType(*type.element) : std::nullopt;
    if (parameter.isArray() && uniform && type.passBy != PassBy::Symbol)
        info.guessedElement = {parameter.sampler.unitValues ? DType::U8 : *uniform};
    if (parameter.sampler.channels > 1) {
        info.guessedShape.resize(info.guessedRank++);
        info.guessedShape.push_back(parameter.sampler.channels);
    }
    // A struct is passed as an array of one record.
    if (!parameter.isArray() && type.element && type.element->dtype == DType::Record)
        info.guessedRank = 0;
    if (!parameter.isArray()) {
        info.defaultValue = numericText(parameter.initialiser, [](const std::string&) { return std::nullopt; });
        info.guessedRole = roleIn(body, parameter.label.substr(parameter.label.find('.') + 1));
    }
    return info;
}
} // namespace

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
        m_hasConstantMemory =
            m_hasConstantMemory || (!declaration.parameters && hasToken(declaration.head, {"__constant__"}));
        if (!declaration.isKernel())
            continue;
        m_kernels.push_back(&declaration);
        ++m_overloads[qualifiedName(declaration)];
    }
}

std::vector<FileLaunch> CudaFile::launches(const Declaration& kernel) const
{
    return findLaunches(kernel, m_declarations, m_types);
}

std::vector<FileLaunch> CudaFile::launchesInProject(const Declaration& kernel, const PreprocessOptions& options) const
{
    constexpr std::size_t kMostCallers = 4;
    std::vector<FileLaunch> found = launches(kernel);
    const std::string& path = m_unit.files[0].source.path;
    if (!found.empty() || path.empty() || path.ends_with(".cu") || path.ends_with(".py"))
        return found;
    std::size_t opened = 0;
    for (const std::filesystem::path& other : findProjectSources(std::filesystem::path(path).parent_path())) {
        try {
            const SourceFile source = data::loadSource(other).source;
            if (source.text.find(kernel.names[0]->text) == std::string::npos)
                continue;
            const CudaFile caller(source, {.arch = options.arch});
            found = findLaunches(kernel, caller.m_declarations, caller.m_types);
        } catch (const Error&) {
            continue; // A file that cannot be read says nothing about this one.
        }
        for (FileLaunch& launch : found) {
            launch.place = nullptr;
            launch.file = other.filename();
        }
        if (!found.empty() || ++opened == kMostCallers)
            break;
    }
    return found;
}

bool CudaFile::usesTorch() const
{
    return std::ranges::any_of(m_unit.foreignIncludes, [](const ForeignInclude& include) {
        return include.name.starts_with("torch/") || include.name.starts_with("ATen/") ||
               include.name.starts_with("c10/");
    });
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
    for (const KernelParameter& parameter : declaredParameters(kernel, {}))
        types.push_back(parameter.spelling);
    return fmt::format("{}({})", qualifiedName(kernel), fmt::join(types, ", "));
}

bool CudaFile::hasGridBarrier(const Declaration& kernel) const
{
    std::set<std::string> grids{"this_grid"};
    std::set<std::string> synchronised;
    for (const Declaration* declaration : reachableFrom({&kernel}, m_declarations, m_unit)) {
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
    return std::ranges::any_of(
        reachableFrom({&kernel}, m_declarations, m_unit), [&kernel](const Declaration* declaration) {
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
        const std::vector<FileLaunch> launched =
            kernel->templateParameters ? launches(*kernel) : std::vector<FileLaunch>();
        for (const TemplateParameter& parameter : templateParametersOf(*kernel)) {
            const std::size_t index = info.templateParameters.size();
            const std::string& usual = launched.empty() || index >= launched[0].templateValues.size()
                                           ? parameter.fallback
                                           : launched[0].templateValues[index];
            info.templateParameters.push_back(parameter.name);
            info.texts["template"] += parameter.name + "\n";
            const auto defined = defines.find(parameter.name);
            if (parameter.isType)
                bound[parameter.name] =
                    m_types.read(tokenize(defined != defines.end() ? defined->second : usual), bound).type;
        }
        for (const KernelParameter& parameter : parameters(*kernel, bound))
            info.parameters.push_back(describeParameter(parameter, kernel->body.value_or(TokenView())));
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
    if (!source.path.empty() && !source.path.ends_with(".py")) {
        BuildFlags flags = findBuildFlags(source.path);
        options.includeFolders.insert(options.includeFolders.end(), flags.includeFolders.begin(),
                                      flags.includeFolders.end());
        options.buildDefines = std::move(flags.defines);
    }
    if (!options.defines.empty()) {
        const CudaFile plain(
            source,
            {.includeFolders = options.includeFolders, .arch = options.arch, .buildDefines = options.buildDefines});
        for (const std::string& name : plain.settableNames())
            options.defines.erase(name);
    }
    return std::make_unique<CudaFile>(source, options);
}

std::vector<SourceFile> CudaFile::deviceText(const Declaration& kernel, const std::string& instance,
                                             std::map<std::string, std::string>& macros)
{
    // A prototype may hold the defaults, and a specialisation the body, of the instance.
    std::vector<const Declaration*> roots{&kernel};
    const bool unpacked = std::ranges::any_of(parameters(kernel), &KernelParameter::isUnpacked);
    for (const Declaration& other : m_declarations) {
        if (!unpacked && other.parameters && !other.isKernel() && other.templateParameters && !other.names.empty() &&
            qualifiedName(other) == qualifiedName(kernel))
            roots.push_back(&other);
    }
    const std::string leftOut = pruneUnit(m_unit, m_declarations, std::move(roots), tokenize(instance));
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
    macros.insert(m_unit.buildDefines.begin(), m_unit.buildDefines.end());
    std::vector<SourceFile> files;
    for (const UnitFile& file : m_unit.files)
        files.push_back({file.source.path, file.edited()});
    if (!leftOut.empty())
        files.push_back({kLeftOutHeader, leftOut});
    return files;
}

Outline outlineCuda(const SourceFile& source, const std::map<std::string, std::string>& defines,
                    const std::vector<std::string>& includeFolders)
{
    try {
        return openCudaFile(source, {.defines = defines, .includeFolders = includeFolders})->outline(defines);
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
