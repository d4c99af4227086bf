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
/// The newest release of CUDA whose code the driver can run, and that still compiles for every card.
[[nodiscard]] int newestUsableMajor();
/// The first that is no newer than that and has headers. Failing both, being usable counts for more.
[[nodiscard]] std::optional<Toolkit> chooseToolkit(const std::vector<Toolkit>& found, int newestMajor);
/// That choice among the toolkits of this machine. Decided once.
[[nodiscard]] const std::optional<Toolkit>& findToolkit();
/// What ksmith-fetch-cuda should download: "compiler", "tools" for nvdisasm and CUPTI, or nothing.
[[nodiscard]] std::string missingParts();
/// The path of "nvdisasm" or "compute-sanitizer"; empty if it is not installed.
[[nodiscard]] std::string findTool(const std::string& name);
/// The path of the newest CUPTI that the driver can work with; empty if there is none.
[[nodiscard]] std::string findCupti();
} // namespace ks::cuda
