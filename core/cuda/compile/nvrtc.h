// NVIDIA's run-time compiler.
#pragma once
#include "core/base/source.h"
#include "core/cuda/toolkit.h"

#include <atomic>
#include <memory>

namespace ks::cuda {
/// What every program is called. It is absolute, or the working directory would leak into the PTX.
inline constexpr const char* kProgramName = "/kernel.cu";
inline constexpr const char* kToolkitHelp =
    "run `ksmith-fetch-cuda`, which downloads it; or install the CUDA toolkit, or set KSMITH_CUDA_DIR to where it is";

/// findToolkit's. Throws Error if there is none.
[[nodiscard]] const Toolkit& requireToolkit();

struct NvrtcInput {
    std::string source;
    std::vector<SourceFile> headers;
    std::vector<std::string> options;
    std::vector<std::string> names; ///< Name expressions.
    KS_FIELDS(source, headers, options, names)
};

struct NvrtcOutput {
    bool succeeded = false;
    std::string log;
    std::string ptx;
    std::string cubin;
    std::vector<std::string> loweredNames;
};

/// Any thread may call.
class Nvrtc {
public:
    /// Loads it on first use. Throws Error if that fails.
    [[nodiscard]] static const Nvrtc& instance();
    ~Nvrtc();

    [[nodiscard]] const Toolkit& toolkit() const { return m_toolkit; }
    [[nodiscard]] std::string version() const;
    [[nodiscard]] bool isAtLeast(int major, int minor) const;
    [[nodiscard]] std::vector<std::string> architectures() const;
    /// Adds the toolkit's include folders. `stop` is heeded only once the front end has finished.
    [[nodiscard]] NvrtcOutput compile(const NvrtcInput& input, const std::atomic<bool>* stop = nullptr) const;
    /// Makes room for larger precompiled headers. Those already made cannot be used afterwards.
    void reservePrecompiledHeap(std::size_t bytes) const;

private:
    explicit Nvrtc(const Toolkit& toolkit);
    struct Api;

    const Toolkit& m_toolkit;
    std::unique_ptr<Api> m_api;
    int m_major = 0;
    int m_minor = 0;
};
} // namespace ks::cuda
