// Precompiled headers, which spare a CUB kernel a second of parsing on each edit.
//
// NVRTC reuses one without noticing that a header has changed. So each is named by a hash of everything that went
// into it, and used only for that hash. They are of no use to another process.
#pragma once
#include "core/cuda/compile/nvrtc.h"
#include "core/device/scratch_folder.h"

#include <deque>
#include <mutex>

namespace ks::cuda {
/// The directives at the top of a source that are worth precompiling.
struct HeavyPrefix {
    std::size_t size = 0; ///< In bytes, up to the start of a line; 0 if there are none.
    std::string key;
};
[[nodiscard]] HeavyPrefix findHeavyPrefix(const NvrtcInput& input);

class PrecompiledHeaders {
public:
    /// As Nvrtc::compile, with the same result.
    [[nodiscard]] NvrtcOutput compile(const NvrtcInput& input, const std::atomic<bool>* stop);
    /// Deletes the files, even while another thread compiles.
    void discard();

private:
    [[nodiscard]] std::string pathFor(const std::string& key);

    std::mutex m_mutex;
    std::optional<device::ScratchFolder> m_folder;
    std::deque<std::string> m_paths; ///< Most recently used first.
};
} // namespace ks::cuda
