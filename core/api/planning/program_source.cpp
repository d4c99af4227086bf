#include "core/api/planning/program_source.h"

#include "core/api/planning/cupy_definition.h"
#include "core/data/arguments.h"
#include "core/data/source_file.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>

namespace ks::api::planning {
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
} // namespace

ProgramSource::ProgramSource(const SourceFile& file, const std::map<std::string, std::string>& defines) : m_file(file)
{
    if (isCudaCpp(file)) {
        m_outline = outlineCuda(file, defines);
        return;
    }
    m_python =
        std::make_unique<sema::PythonFile>(file, defines, file.path.empty() ? sema::FileReader() : readNeighbour);
    const Outline& found = m_python->outline();
    m_outline = {.definitions = found.definitions, .diagnostics = found.diagnostics};
    for (const KernelInfo& kernel : found.kernels) {
        if (kernel.dialect == Dialect::CudaCpp)
            addTextKernels(kernel);
        else
            m_outline.kernels.push_back(kernel);
    }
    for (const auto& define : defines) {
        if (file.text.find(define.first) == std::string::npos)
            m_outline.diagnostics.push_back({.severity = Severity::Warning,
                                             .code = "unused-define",
                                             .file = file.path,
                                             .message = fmt::format("the file does not mention {}", define.first),
                                             .help = "check the spelling of the constant"});
    }
}

void ProgramSource::addTextKernels(const KernelInfo& constructor)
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
                                         .code = "not-constant",
                                         .file = m_file.path,
                                         .span = constructor.span,
                                         .message = "this kernel's code is not known without running the file",
                                         .help = "make it a constant string, or open the .cu file itself"});
        return;
    }
    for (KernelInfo& kernel : outlineCuda({m_file.path, code->second}).kernels) {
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

const KernelInfo& ProgramSource::findKernel(const std::string& name) const
{
    const std::vector<KernelInfo>& kernels = m_outline.kernels;
    if (kernels.empty())
        throw Error(Fault::Input, "no-kernel", "the file has no kernel",
                    m_python ? "mark a function with @cuda.jit, @jit.rawkernel(), @vectorize or @guvectorize; a "
                               "@cuda.jit function that returns a value is a device function"
                             : "mark a function __global__",
                    m_file.path);
    const auto isMain = [](const KernelInfo& kernel) { return !kernel.calledByOthers; };
    if (name.empty() && kernels.size() > 1 && std::count_if(kernels.begin(), kernels.end(), isMain) != 1)
        throw Error(Fault::Usage, "ambiguous-kernel", fmt::format("the file has {} kernels", kernels.size()),
                    "choose one with --kernel: " + kernelList(m_outline), m_file.path);
    if (name.empty())
        return kernels.size() == 1 ? kernels[0] : *std::find_if(kernels.begin(), kernels.end(), isMain);
    auto found =
        std::find_if(kernels.begin(), kernels.end(), [&name](const KernelInfo& kernel) { return kernel.name == name; });
    if (found == kernels.end())
        found = std::find_if(kernels.begin(), kernels.end(),
                             [&name](const KernelInfo& kernel) { return goesBy(kernel, name); });
    if (found != kernels.end())
        return *found;
    const std::string bare = plainKernelName(name).substr(0, plainKernelName(name).find('<'));
    for (const KernelInfo& kernel : kernels) {
        if (kernel.dialect == Dialect::CudaCpp && bare != name &&
            (kernel.name.substr(0, kernel.name.find('<')) == bare || goesBy(kernel, bare)))
            return kernel;
    }
    throw Error(Fault::Usage, "unknown-kernel", fmt::format("the file has no kernel named '{}'", name),
                "it has " + kernelList(m_outline), m_file.path);
}

void ProgramSource::plan(const KernelInfo& kernel, const Setup& setup, std::vector<BoundArgument> arguments,
                         const TranslateOptions& options, Translation& translation)
{
    for (const ParameterInfo& parameter : kernel.parameters) {
        const auto isGiven = [&parameter](const BoundArgument& argument) { return argument.name == parameter.name; };
        if (!parameter.defaultValue.empty() && std::none_of(arguments.begin(), arguments.end(), isGiven))
            arguments.push_back(
                data::bindArgument({.name = parameter.name, .isArray = false, .value = parameter.defaultValue}, {}));
    }
    const Request request{m_file, setup, kernel, arguments, options, m_python.get()};
    if (kernel.kind != KernelKind::Kernel)
        return planArrayFunction(request, translation);
    if (setup.reduce)
        throw Error(Fault::Usage, "bad-reduction",
                    fmt::format("'{}' is a kernel, and only a ufunc of two arguments can reduce", kernel.name),
                    "leave out --reduce", m_file.path);
    (kernel.dialect == Dialect::CudaCpp ? planCudaKernel : planKernel)(request, translation);
}
} // namespace ks::api::planning
