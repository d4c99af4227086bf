#include "core/cuda/compile/nvrtc.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/cuda/library.h"

#include <fmt/format.h>

namespace ks::cuda {
struct Nvrtc::Api {
    using Handle = struct NvrtcProgram*;
    using SizeOf = int (*)(Handle, std::size_t*);
    using CopyOf = int (*)(Handle, char*);

    int (*version)(int*, int*);
    int (*architectureCount)(int*);
    int (*architectures)(int*);
    const char* (*errorString)(int);
    int (*create)(Handle*, const char*, const char*, int, const char* const*, const char* const*);
    int (*destroy)(Handle*);
    int (*addName)(Handle, const char*);
    int (*loweredName)(Handle, const char*, const char**);
    int (*compile)(Handle, int, const char* const*);
    int (*setFlowCallback)(Handle, int (*)(void*, void*), void*);
    int (*setPrecompiledHeap)(std::size_t);
    SizeOf logSize, ptxSize, cubinSize;
    CopyOf log, ptx, cubin;
};

const Toolkit& requireToolkit()
{
    const std::optional<Toolkit>& toolkit = findToolkit();
    if (toolkit)
        return *toolkit;
    std::string places;
    for (const std::string& root : toolkitRoots())
        places += (places.empty() ? "" : ", ") + root;
    throw Error(Fault::Environment, codes::kNoNvrtc,
                "NVRTC 12 or later, which compiles kernels, was not found in " + places, kToolkitHelp);
}

const Nvrtc& Nvrtc::instance()
{
    static const Nvrtc compiler(requireToolkit());
    return compiler;
}

Nvrtc::Nvrtc(const Toolkit& toolkit) : m_toolkit(toolkit), m_api(std::make_unique<Api>())
{
    // NVRTC opens this by name alone, which works off the loader's path only if it is loaded already.
    if (!toolkit.builtins.empty())
        (void)Library(toolkit.builtins);
    Library library(toolkit.nvrtc);
    Api& api = *m_api;
    library.bind(api.version, "nvrtcVersion");
    library.bind(api.architectureCount, "nvrtcGetNumSupportedArchs");
    library.bind(api.architectures, "nvrtcGetSupportedArchs");
    library.bind(api.errorString, "nvrtcGetErrorString");
    library.bind(api.create, "nvrtcCreateProgram");
    library.bind(api.destroy, "nvrtcDestroyProgram");
    library.bind(api.addName, "nvrtcAddNameExpression");
    library.bind(api.loweredName, "nvrtcGetLoweredName");
    library.bind(api.compile, "nvrtcCompileProgram");
    library.bind(api.logSize, "nvrtcGetProgramLogSize");
    library.bind(api.log, "nvrtcGetProgramLog");
    library.bind(api.ptxSize, "nvrtcGetPTXSize");
    library.bind(api.ptx, "nvrtcGetPTX");
    library.bind(api.cubinSize, "nvrtcGetCUBINSize");
    library.bind(api.cubin, "nvrtcGetCUBIN");
    library.bindOptional(api.setFlowCallback, "nvrtcSetFlowCallback");
    library.bindOptional(api.setPrecompiledHeap, "nvrtcSetPCHHeapSize");
    if (!library.problem().empty())
        throw Error(Fault::Environment, codes::kNoNvrtc, "NVRTC cannot be loaded: " + library.problem(), kToolkitHelp);
    api.version(&m_major, &m_minor);
}

Nvrtc::~Nvrtc() = default;

std::string Nvrtc::version() const
{
    return fmt::format("{}.{}", m_major, m_minor);
}

bool Nvrtc::isAtLeast(int major, int minor) const
{
    return std::pair(m_major, m_minor) >= std::pair(major, minor);
}

std::vector<std::string> Nvrtc::architectures() const
{
    int count = 0;
    m_api->architectureCount(&count);
    std::vector<int> numbers(static_cast<std::size_t>(count));
    m_api->architectures(numbers.data());
    std::vector<std::string> names;
    names.reserve(numbers.size());
    for (const int number : numbers)
        names.push_back(fmt::format("sm_{}", number));
    return names;
}

void Nvrtc::reservePrecompiledHeap(std::size_t bytes) const
{
    if (m_api->setPrecompiledHeap != nullptr)
        m_api->setPrecompiledHeap(bytes);
}

NvrtcOutput Nvrtc::compile(const NvrtcInput& input, const std::atomic<bool>* stop) const
{
    const Api& api = *m_api;
    std::vector<const char*> headerTexts;
    std::vector<const char*> headerNames;
    for (const SourceFile& header : input.headers) {
        headerTexts.push_back(header.text.c_str());
        headerNames.push_back(header.path.c_str());
    }
    std::vector<const char*> options;
    options.reserve(input.options.size());
    for (const std::string& option : input.options)
        options.push_back(option.c_str());
    for (const std::string& folder : m_toolkit.includeFolders)
        options.insert(options.end(), {"-I", folder.c_str()});
    // NVRTC's own cache would load the driver, and its hits lack the register counts.
    if (isAtLeast(12, 9))
        options.push_back("--no-cache");

    Api::Handle program = nullptr;
    if (const int failure = api.create(&program, input.source.c_str(), kProgramName,
                                       static_cast<int>(headerNames.size()), headerTexts.data(), headerNames.data()))
        return {.log = fmt::format("nvrtc: error: {}", api.errorString(failure))};
    const std::unique_ptr<Api::Handle, int (*)(Api::Handle*)> owner(&program, api.destroy);
    for (const std::string& name : input.names)
        api.addName(program, name.c_str());
    if (stop != nullptr && api.setFlowCallback != nullptr)
        api.setFlowCallback(
            program, [](void* flag, void*) { return *static_cast<std::atomic<bool>*>(flag) ? 1 : 0; },
            const_cast<std::atomic<bool>*>(stop));

    const int result = api.compile(program, static_cast<int>(options.size()), options.data());
    const auto read = [&](Api::SizeOf sizeOf, Api::CopyOf copy, bool isText) {
        std::size_t size = 0;
        sizeOf(program, &size);
        std::string bytes(size, '\0');
        if (size > 0)
            copy(program, bytes.data());
        // A log can have a terminator in its middle, before ptxas's errors.
        if (isText)
            std::erase(bytes, '\0');
        return bytes;
    };
    NvrtcOutput output{.succeeded = result == 0, .log = read(api.logSize, api.log, true)};
    if (!output.succeeded) {
        if (output.log.empty())
            output.log = fmt::format("nvrtc: error: {}", api.errorString(result));
        return output;
    }
    output.ptx = read(api.ptxSize, api.ptx, true);
    output.cubin = read(api.cubinSize, api.cubin, false);
    for (const std::string& name : input.names) {
        const char* lowered = nullptr;
        api.loweredName(program, name.c_str(), &lowered);
        output.loweredNames.emplace_back(lowered != nullptr ? lowered : "");
    }
    return output;
}
} // namespace ks::cuda
