#include "core/cuda/toolkit.h"

#include "core/cuda/driver.h"
#include "core/device/process.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>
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

const std::optional<Toolkit>& findToolkit()
{
    static const std::optional<Toolkit> chosen = []() -> std::optional<Toolkit> {
        std::vector<Toolkit> found;
        for (const std::string& root : toolkitRoots()) {
            if (std::optional<Toolkit> toolkit = inspectToolkit(root))
                found.push_back(std::move(*toolkit));
        }
        if (found.empty())
            return std::nullopt;
        const auto differs = [&](const Toolkit& toolkit) { return toolkit.major != found.front().major; };
        if (std::any_of(found.begin(), found.end(), differs)) {
            for (const Toolkit& toolkit : found) {
                if (toolkit.major <= driverVersion() / 1000)
                    return toolkit;
            }
        }
        return found.front();
    }();
    return chosen;
}

std::string findTool(const std::string& name)
{
    std::vector<std::string> roots = toolkitRoots();
    if (const std::optional<Toolkit>& toolkit = findToolkit())
        roots.insert(roots.begin(), toolkit->root);
    for (const std::string& root : roots) {
        for (const fs::path& prefix : prefixesOf(root)) {
            if (pathExists(prefix / "bin" / name))
                return prefix / "bin" / name;
        }
    }
    return hidesSystemToolkit() ? std::string() : device::findProgram(name);
}
} // namespace ks::cuda
