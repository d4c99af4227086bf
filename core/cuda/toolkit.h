// Finding NVRTC, the CUDA headers and NVIDIA's tools, without loading any of them.
#pragma once
#include <optional>
#include <string>
#include <vector>

namespace ks::cuda {
struct Toolkit {
    std::string root;
    std::string nvrtc;    ///< The library's path.
    std::string builtins; ///< Its companion library; empty if that is left to the loader.
    int major = 0;
    std::vector<std::string> includeFolders;
    std::string identity; ///< Changes whenever the compiler or its headers are replaced.

    /// CUDART_VERSION of the headers as "major.minor"; empty if there are none.
    [[nodiscard]] std::string runtimeVersion() const;
};

/// Where to look, best first. KSMITH_CUDA_DIR names the only place; KSMITH_NO_SYSTEM_CUDA leaves only the user's
/// data folder.
[[nodiscard]] std::vector<std::string> toolkitRoots();
/// Knows the layouts of NVIDIA's installer, conda, pip and Debian.
[[nodiscard]] std::optional<Toolkit> inspectToolkit(const std::string& root);
/// The first toolkit whose code the installed driver can run, else the first of all. Decided once.
[[nodiscard]] const std::optional<Toolkit>& findToolkit();
/// The path of "nvdisasm" or "compute-sanitizer"; empty if it is not installed.
[[nodiscard]] std::string findTool(const std::string& name);
} // namespace ks::cuda
