#include "core/frontend/frontend.h"

#include "core/base/codes.h"
#include "core/data/source_file.h"
#include "core/frontend/cuda/cuda_file.h"
#include "core/frontend/cupy_parameters.h"

#include <algorithm>
#include <filesystem>
#include <fmt/format.h>

namespace ks::frontend {
namespace {
bool isCudaCpp(const SourceFile& file)
{
    const std::string extension = std::filesystem::path(file.path).extension();
    for (const char* known : {".cu", ".cuh", ".cpp", ".cc", ".c", ".h", ".hpp"}) {
        if (extension == known)
            return true;
    }
    const auto has = [&file](const char* word) { return file.text.find(word) != std::string::npos; };
    return extension != ".py" && has("__global__") && !has("import ") && !has("RawKernel") && !has("RawModule");
}

std::optional<std::string> readNeighbour(const std::string& path)
{
    std::error_code ignored;
    try {
        return std::filesystem::is_regular_file(path, ignored) ? std::optional(data::loadSource(path).source.text)
                                                               : std::nullopt;
    } catch (const Error&) {
        return std::nullopt; // Whatever a kernel takes from it is then reported as unavailable.
    }
}

bool goesBy(const KernelInfo& kernel, std::string_view name)
{
    return std::find(kernel.aliases.begin(), kernel.aliases.end(), name) != kernel.aliases.end();
}

std::string kernelList(const Outline& outline)
{
    std::string names;
    for (const KernelInfo& kernel : outline.kernels)
        names += (names.empty() ? "" : ", ") + kernel.name;
    return names;
}

std::string textOf(const KernelInfo& kernel, const std::string& key)
{
    const auto found = kernel.texts.find(key);
    return found == kernel.texts.end() ? "" : found->second;
}

class CudaFrontend final : public Frontend {
public:
    CudaFrontend(const SourceFile& file, const std::map<std::string, std::string>& defines,
                 const std::vector<std::string>& includeFolders)
        : m_file(file), m_constants(defines), m_outline(cpp::outlineCuda(file, defines, includeFolders))
    {
        for (const Definition& definition : m_outline.definitions) {
            if (!definition.value.empty())
                m_constants.emplace(definition.name, definition.value);
        }
    }

    [[nodiscard]] const Outline& outline() const override { return m_outline; }
    [[nodiscard]] KernelCode codeOf(const KernelInfo& /*kernel*/) override { return CudaText{m_file}; }

    /// Arithmetic on integer macros reads the same in Python, so that evaluator serves for both languages.
    [[nodiscard]] std::optional<std::int64_t> evaluateInteger(std::string_view expression) override
    {
        return sema::PythonFile({}, m_constants).evaluateInteger(expression);
    }

    [[nodiscard]] std::optional<std::string> constantText(std::string_view name) override
    {
        return sema::PythonFile({}, m_constants).constantText(name);
    }

private:
    const SourceFile& m_file;
    std::map<std::string, std::string> m_constants;
    Outline m_outline;
};

class PythonFrontend final : public Frontend {
public:
    PythonFrontend(const SourceFile& file, const std::map<std::string, std::string>& defines)
        : m_file(file), m_python(file, defines, file.path.empty() ? sema::FileReader() : readNeighbour)
    {
        const Outline& found = m_python.outline();
        m_outline = {
            .definitions = found.definitions, .diagnostics = found.diagnostics, .hasHostCode = found.hasHostCode};
        for (const KernelInfo& kernel : found.kernels) {
            if (kernel.dialect == Dialect::CudaCpp)
                addTextKernels(kernel);
            else
                m_outline.kernels.push_back(kernel);
        }
        for (const auto& define : defines) {
            if (file.text.find(define.first) == std::string::npos)
                m_outline.diagnostics.push_back({.severity = Severity::Warning,
                                                 .code = codes::kUnusedDefine,
                                                 .file = file.path,
                                                 .message = fmt::format("the file does not mention {}", define.first),
                                                 .help = "check the spelling of the constant"});
        }
    }

    [[nodiscard]] const Outline& outline() const override { return m_outline; }

    [[nodiscard]] KernelCode codeOf(const KernelInfo& kernel) override
    {
        if (kernel.dialect != Dialect::CudaCpp)
            return PythonBody{m_python, textOf(kernel, "identity"), parseDType(textOf(kernel, "otypes"))};
        if (kernel.kind == KernelKind::Kernel)
            return CudaText{{m_file.path, textOf(kernel, "code")}, true, textOf(kernel, "options")};
        return cupyDefinitionOf(kernel);
    }

    [[nodiscard]] std::optional<std::int64_t> evaluateInteger(std::string_view expression) override
    {
        return m_python.evaluateInteger(expression);
    }

    [[nodiscard]] std::optional<std::string> constantText(std::string_view name) override
    {
        return m_python.constantText(name);
    }

private:
    /// A RawModule's text may hold several kernels, and each is listed.
    void addTextKernels(const KernelInfo& constructor)
    {
        if (constructor.kind != KernelKind::Kernel) {
            KernelInfo& kernel = m_outline.kernels.emplace_back(constructor);
            kernel.parameters = cupyParameterInfo(constructor);
            if (kernel.name.empty())
                kernel.name = kernel.aliases.empty() ? "kernel" : kernel.aliases[0];
            return;
        }
        const auto code = constructor.texts.find("code");
        if (code == constructor.texts.end()) {
            m_outline.diagnostics.push_back({.severity = Severity::Warning,
                                             .code = codes::kNotConstant,
                                             .file = m_file.path,
                                             .span = constructor.span,
                                             .message = "this kernel's code is not known without running the file",
                                             .help = "make it a constant string, or open the .cu file itself"});
            return;
        }
        for (KernelInfo& kernel : cpp::outlineCuda({m_file.path, code->second}).kernels) {
            if (!constructor.name.empty() && kernel.name != constructor.name && !goesBy(kernel, constructor.name))
                continue;
            kernel.span = constructor.span;
            kernel.codeLine = constructor.codeLine;
            kernel.texts.insert(constructor.texts.begin(), constructor.texts.end());
            for (ParameterInfo& parameter : kernel.parameters)
                parameter.span = constructor.span;
            if (!constructor.name.empty())
                kernel.aliases.insert(kernel.aliases.end(), constructor.aliases.begin(), constructor.aliases.end());
            m_outline.kernels.push_back(std::move(kernel));
        }
    }

    const SourceFile& m_file;
    sema::PythonFile m_python;
    Outline m_outline;
};
} // namespace

std::unique_ptr<Frontend> open(const SourceFile& source, const std::map<std::string, std::string>& defines,
                               const std::vector<std::string>& includeFolders)
{
    if (isCudaCpp(source))
        return std::make_unique<CudaFrontend>(source, defines, includeFolders);
    return std::make_unique<PythonFrontend>(source, defines);
}

CupyDefinition cupyDefinitionOf(const KernelInfo& kernel)
{
    if (kernel.kind != KernelKind::CupyElementwise && kernel.kind != KernelKind::CupyReduction)
        return {};
    return {.inParams = textOf(kernel, "in_params"),
            .outParams = textOf(kernel, "out_params"),
            .preamble = textOf(kernel, "preamble"),
            .options = textOf(kernel, "options"),
            .operation = textOf(kernel, "operation"),
            .loopPrep = textOf(kernel, "loop_prep"),
            .afterLoop = textOf(kernel, "after_loop"),
            .mapExpr = textOf(kernel, "map_expr"),
            .reduceExpr = textOf(kernel, "reduce_expr"),
            .postMapExpr = textOf(kernel, "post_map_expr"),
            .identity = textOf(kernel, "identity"),
            .reduceType = textOf(kernel, "reduce_type"),
            .unknown = textOf(kernel, "unknown")};
}

const KernelInfo* lookUpKernel(const Outline& outline, const std::string& name)
{
    const std::vector<KernelInfo>& kernels = outline.kernels;
    auto found = std::ranges::find(kernels, name, &KernelInfo::name);
    if (found == kernels.end())
        found = std::ranges::find_if(kernels, [&name](const KernelInfo& kernel) { return goesBy(kernel, name); });
    const std::string plain = cpp::plainKernelName(name);
    const std::string bare = plain.substr(0, plain.find('<'));
    if (found == kernels.end() && bare != name)
        found = std::ranges::find_if(kernels, [&bare](const KernelInfo& kernel) {
            return kernel.dialect == Dialect::CudaCpp &&
                   (kernel.name.substr(0, kernel.name.find('<')) == bare || goesBy(kernel, bare));
        });
    return found != kernels.end() ? &*found : nullptr;
}

const KernelInfo* mainKernel(const Outline& outline)
{
    const std::vector<KernelInfo>& kernels = outline.kernels;
    if (kernels.size() == 1)
        return kernels.data();
    return std::ranges::count(kernels, false, &KernelInfo::calledByOthers) == 1
               ? &*std::ranges::find(kernels, false, &KernelInfo::calledByOthers)
               : nullptr;
}

const KernelInfo& findKernel(const SourceFile& source, const Outline& outline, const std::string& name)
{
    const std::vector<KernelInfo>& kernels = outline.kernels;
    if (kernels.empty())
        throw Error(Fault::Input, codes::kNoKernel, "the file has no kernel",
                    !isCudaCpp(source)
                        ? "mark a function with @cuda.jit, @jit.rawkernel(), @vectorize or @guvectorize; a "
                          "@cuda.jit function that returns a value is a device function"
                        : "mark a function __global__",
                    source.path);
    if (const KernelInfo* found = name.empty() ? mainKernel(outline) : lookUpKernel(outline, name))
        return *found;
    if (name.empty())
        throw Error(Fault::Usage, codes::kAmbiguousKernel, fmt::format("the file has {} kernels", kernels.size()),
                    "choose one with --kernel: " + kernelList(outline), source.path);
    throw Error(Fault::Usage, codes::kUnknownKernel, fmt::format("the file has no kernel named '{}'", name),
                "it has " + kernelList(outline), source.path);
}

} // namespace ks::frontend
