#include "app/worker/worker_service.h"
#include "core/base/version.h"
#include "core/cuda/toolkit.h"

#include <filesystem>
#include <fmt/format.h>
#include <unistd.h>

namespace {
/// NVRTC would look for headers in the working folder, where they would escape the cache's key, and write its name
/// into the PTX.
void leaveWorkingFolder()
{
    std::error_code ignored;
    for (const char* name : {"KSMITH_CACHE_DIR", "KSMITH_CUDA_DIR", "CUDA_HOME", "CUDA_PATH", "TMPDIR"}) {
        if (const char* path = std::getenv(name); path != nullptr && *path != 0)
            ::setenv(name, std::filesystem::absolute(path, ignored).c_str(), 1);
    }
    std::filesystem::current_path("/", ignored);
}
} // namespace

int main(int argc, char** argv)
{
    ks::app::WorkerOptions options;
    for (int index = 1; index < argc; ++index) {
        const std::string_view word = argv[index];
        if (word == "--prepare" && index + 1 < argc) {
            options.prepare = argv[++index];
        } else if (word == "--one-job") {
            options.oneJob = true;
        } else if (word == "--missing-cuda") {
            fmt::print("{} {}\n", std::min(ks::cuda::newestUsableMajor(), 13), ks::cuda::missingParts());
            return 0;
        } else if (word == "--version") {
            fmt::print("ksmith-worker {} (protocol {})\n", ks::version(), ks::worker::kProtocolVersion);
            return 0;
        } else {
            fmt::print(
                word == "--help" ? stdout : stderr,
                "ksmith-worker compiles and runs kernels for Kernelsmith, which starts it and talks to it over\n"
                "its standard input and output. For a GPU elsewhere: ksmith run --via 'ssh HOST ksmith-worker'\n");
            return word == "--help" ? 0 : static_cast<int>(ks::Fault::Usage);
        }
    }
    leaveWorkingFolder();
    const int output = ks::worker::claimStandardOutput();
    ks::app::WorkerService service(std::move(options));
    ks::worker::serve(STDIN_FILENO, output, service);
}
