#include "core/cuda/toolkit.h"

#include "core/cuda/driver.h"
#include "core/device/process.h"

#include <algorithm>
#include <climits>
#include <filesystem>
#include <fmt/format.h>
#include <fstream>
#include <sys/stat.h>

namespace ks::cuda {
namespace {
namespace fs = std::filesystem;

std::string environmentText(const char* name)
{
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

bool hidesSystemToolkit()
{
    const std::string value = environmentText("KSMITH_NO_SYSTEM_CUDA");
    return !value.empty() && value != "0";
}

bool pathExists(const fs::path& path)
{
    std::error_code ignored;
    return fs::exists(path, ignored);
}

/// The children whose names start with `prefix`, last in the alphabet first, which puts newer versions first.
std::vector<fs::path> childrenOf(const fs::path& folder, std::string_view prefix)
{
    std::vector<fs::path> children;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        if (entry->path().filename().string().starts_with(prefix))
            children.push_back(entry->path());
    }
    std::sort(children.rbegin(), children.rend());
    return children;
}

/// The folders below a root that may have lib, include and bin folders of their own.
std::vector<fs::path> prefixesOf(const fs::path& root)
{
    std::vector<fs::path> prefixes{root};
    for (const char* parent : {"targets", "nvidia"}) {
        const std::vector<fs::path> children = childrenOf(root / parent, "");
        prefixes.insert(prefixes.end(), children.begin(), children.end());
    }
    return prefixes;
}

std::string fileStamp(const fs::path& path)
{
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0)
        return {};
    return fmt::format("{} {} {}.{}\n", path.string(), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

bool findNvrtc(const std::vector<fs::path>& prefixes, Toolkit& toolkit)
{
    for (int major = 14; major >= 12; --major) {
        for (const fs::path& prefix : prefixes) {
            for (const char* folder : {"lib64", "lib", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"}) {
                const fs::path library = prefix / folder / fmt::format("libnvrtc.so.{}", major);
                if (!pathExists(library))
                    continue;
                const auto builtins = childrenOf(prefix / folder, fmt::format("libnvrtc-builtins.so.{}.", major));
                toolkit.nvrtc = library;
                toolkit.builtins = builtins.empty() ? "" : builtins.front().string();
                toolkit.major = major;
                return true;
            }
        }
    }
    return false;
}
} // namespace

std::string Toolkit::runtimeVersion() const
{
    constexpr std::string_view kMark = "#define CUDART_VERSION";
    for (const std::string& folder : includeFolders) {
        std::ifstream header(folder + "/cuda_runtime_api.h");
        for (std::string line; std::getline(header, line);) {
            if (line.starts_with(kMark))
                return formatCudaVersion(static_cast<int>(std::strtol(line.c_str() + kMark.size(), nullptr, 10)));
        }
    }
    return {};
}

std::vector<std::string> toolkitRoots()
{
    if (const std::string chosen = environmentText("KSMITH_CUDA_DIR"); !chosen.empty())
        return {chosen};
    std::vector<std::string> roots;
    if (!hidesSystemToolkit()) {
        roots = {environmentText("CUDA_HOME"), environmentText("CUDA_PATH"), environmentText("CONDA_PREFIX")};
        std::error_code ignored;
        roots.push_back(fs::canonical(device::findProgram("nvcc"), ignored).parent_path().parent_path());
        roots.emplace_back("/usr/local/cuda");
        for (const fs::path& versioned : childrenOf("/usr/local", "cuda-"))
            roots.push_back(versioned);
        roots.insert(roots.end(), {"/opt/cuda", "/usr"});
    }
    const std::string data = environmentText("XDG_DATA_HOME");
    roots.push_back((data.empty() ? environmentText("HOME") + "/.local/share" : data) + "/kernelsmith/cuda");
    std::erase(roots, "");
    return roots;
}

std::optional<Toolkit> inspectToolkit(const std::string& root)
{
    std::error_code ignored;
    Toolkit toolkit{.root = fs::absolute(root, ignored)};
    const std::vector<fs::path> prefixes = prefixesOf(toolkit.root);
    if (!findNvrtc(prefixes, toolkit))
        return std::nullopt;
    toolkit.identity = fileStamp(toolkit.nvrtc) + fileStamp(toolkit.builtins);
    for (const fs::path& prefix : prefixes) {
        for (const char* name : {"include", "include/cccl"}) {
            const fs::path folder = fs::canonical(prefix / name, ignored);
            if (folder.empty() || std::count(toolkit.includeFolders.begin(), toolkit.includeFolders.end(), folder) > 0)
                continue;
            std::string stamps;
            for (const char* landmark : {"cuda_fp16.h", "cub/version.cuh", "crt/mma.h", "curand_kernel.h"})
                stamps += fileStamp(folder / landmark);
            if (!stamps.empty())
                toolkit.includeFolders.push_back(folder);
            toolkit.identity += stamps;
        }
    }
    return toolkit;
}

int newestUsableMajor()
{
    constexpr int kNewestKnown = 14;
    if (driverVersion() < 12000)
        return kNewestKnown;
    try {
        int count = 0;
        driver().deviceCount(&count);
        for (int device = 0; device < count; ++device) {
            int major = 0;
            int minor = 0;
            driver().deviceAttribute(&major, DeviceAttribute::Major, device);
            driver().deviceAttribute(&minor, DeviceAttribute::Minor, device);
            if (major == 7 && minor < 5)
                return 12;
        }
    } catch (const Error&) {
        return kNewestKnown; // With no GPU to run on, any compiler will do.
    }
    return driverVersion() / 1000;
}

std::optional<Toolkit> chooseToolkit(const std::vector<Toolkit>& found, int newestMajor)
{
    const auto shortcomings = [newestMajor](const Toolkit& toolkit) {
        return std::pair(toolkit.major > newestMajor, toolkit.includeFolders.empty());
    };
    return found.empty() ? std::nullopt : std::optional(*std::ranges::min_element(found, {}, shortcomings));
}

const std::optional<Toolkit>& findToolkit()
{
    static const std::optional<Toolkit> chosen = [] {
        std::vector<Toolkit> found;
        for (const std::string& root : toolkitRoots()) {
            if (std::optional<Toolkit> toolkit = inspectToolkit(root))
                found.push_back(std::move(*toolkit));
        }
        // Asking the cards starts the driver, which is slow, so it is only done where there is a choice.
        const auto differs = [&](const Toolkit& toolkit) { return toolkit.major != found.front().major; };
        return chooseToolkit(found, std::ranges::any_of(found, differs) ? newestUsableMajor() : INT_MAX);
    }();
    return chosen;
}

std::string missingParts()
{
    const std::optional<Toolkit>& toolkit = findToolkit();
    if (!toolkit || toolkit->major > newestUsableMajor() || toolkit->includeFolders.empty())
        return "compiler";
    return findTool("nvdisasm").empty() || (driverVersion() > 0 && findCupti().empty()) ? "tools" : "";
}

std::string findTool(const std::string& name)
{
    std::vector<std::string> roots = toolkitRoots();
    if (const std::optional<Toolkit>& toolkit = findToolkit())
        roots.insert(roots.begin(), toolkit->root);
    // Under an older compiler, the user's own copy comes first: the nvdisasm that can be downloaded has no sm_70.
    const std::optional<Toolkit>& compiler = findToolkit();
    if (std::string own = compiler && compiler->major < 13 && !hidesSystemToolkit() ? device::findProgram(name) : "";
        !own.empty())
        return own;
    for (const std::string& root : roots) {
        for (const fs::path& prefix : prefixesOf(root)) {
            if (pathExists(prefix / "bin" / name))
                return prefix / "bin" / name;
        }
    }
    return hidesSystemToolkit() ? std::string() : device::findProgram(name);
}

std::string findCupti()
{
    // What was fetched comes first, because a toolkit's own may be too old.
    std::vector<std::string> roots = toolkitRoots();
    std::rotate(roots.begin(), roots.end() - 1, roots.end());
    for (int major = newestUsableMajor(); major >= 12; --major) {
        for (const std::string& root : roots) {
            for (const fs::path& prefix : prefixesOf(root)) {
                for (const char* folder :
                     {"lib64", "lib", "extras/CUPTI/lib64", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu"}) {
                    if (const fs::path path = prefix / folder / fmt::format("libcupti.so.{}", major); pathExists(path))
                        return path;
                }
            }
        }
    }
    return {};
}
} // namespace ks::cuda
