#include "core/frontend/cuda/headers.h"

#include <algorithm>
#include <chrono>
#include <mutex>

namespace ks::cpp {
namespace {
namespace fs = std::filesystem;

// In these lists, a name that ends in * stands for all that start that way.
constexpr std::string_view kDeviceHeaders =
    "algorithm array assert.h builtin_types.h cassert cfloat channel_descriptor.h cinttypes climits cmath "
    "common_functions.h complex cooperative_groups* crt/* cstddef cstdint cstdio cstdlib cstring cub/* cuComplex.h "
    "cuda.h cuda/* cuda_awbarrier* cuda_bf16.h* cuda_device_runtime_api.h cuda_fp16.h* cuda_fp4.h cuda_fp6.h "
    "cuda_fp8.h* cuda_pipeline* cuda_runtime.h cuda_runtime_api.h cuda_stdint.h cupy/* curand_* "
    "device_atomic_functions.h device_double_functions.h device_functions.h device_launch_parameters.h device_types.h "
    "driver_types.h float.h host_defines.h inttypes.h library_types.h limits limits.h math.h math_constants.h "
    "math_functions.h mma.h nv/* nvfunctional sm_* stddef.h stdint.h stdio.h stdlib.h string.h surface_types.h "
    "texture_types.h thrust/* tuple type_traits utility vector_functions.h vector_types.h";
constexpr std::string_view kHostHeaders =
    "ATen/* GL/* GLUT/* OpenGL/* Python.h THC/* Windows.h arpa/* boost/* c10/* ctype.h cublas* cudaGL.h cudaProfiler.h "
    "cuda_gl_interop.h cuda_profiler_api.h cudnn* cufft* curand.h cusolver* cusparse* dirent.h dlfcn.h errno.h fcntl.h "
    "getopt.h immintrin.h malloc.h memory.h mpi.h nccl.h netinet/* npp* nvToolsExt* nvml.h nvrtc.h nvtx3/* omp.h "
    "opencv2/* pthread.h pybind11/* signal.h stdarg.h stdbool.h strings.h sys/* tensorflow/* thrust/device_vector.h "
    "thrust/host_vector.h time.h torch/* unistd.h windows.h";

bool isListed(std::string_view list, std::string_view name)
{
    while (!list.empty()) {
        const std::string_view item = list.substr(0, list.find(' '));
        if (item.ends_with('*') ? name.starts_with(item.substr(0, item.size() - 1)) : name == item)
            return true;
        list.remove_prefix(std::min(item.size() + 1, list.size()));
    }
    return false;
}

bool isFile(const fs::path& path)
{
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

std::vector<fs::path> listHeaders(const fs::path& root)
{
    constexpr int kMostEntries = 50'000;
    std::vector<fs::path> headers;
    std::error_code error;
    int seen = 0;
    for (fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, error);
         !error && entry != fs::recursive_directory_iterator() && ++seen < kMostEntries; entry.increment(error)) {
        const std::string name = entry->path().filename();
        if (name.starts_with('.') || isListed("node_modules site-packages __pycache__", name))
            entry.disable_recursion_pending();
        else if (isListed(".h .hh .hpp .hxx .cuh .cu .inc .inl", entry->path().extension().native()))
            headers.push_back(entry->path());
    }
    std::sort(headers.begin(), headers.end());
    return headers;
}

/// The window reads a file again after each key, so a repository's listing is kept for a few seconds.
std::vector<fs::path> headersEndingIn(const fs::path& root, const std::string& ending)
{
    static std::mutex mutex;
    static fs::path listedRoot;
    static std::vector<fs::path> listing;
    static std::chrono::steady_clock::time_point expiry;
    const std::lock_guard lock(mutex);
    if (listedRoot != root || std::chrono::steady_clock::now() > expiry) {
        listing = listHeaders(root);
        listedRoot = root;
        expiry = std::chrono::steady_clock::now() + std::chrono::seconds(5);
    }
    std::vector<fs::path> found;
    std::copy_if(listing.begin(), listing.end(), std::back_inserter(found),
                 [&ending](const fs::path& path) { return path.native().ends_with(ending); });
    return found;
}

fs::path absoluteFolder(const fs::path& folder)
{
    std::error_code ignored;
    return fs::absolute(folder / "file", ignored).lexically_normal().parent_path();
}

bool isRepository(const fs::path& folder)
{
    std::error_code ignored;
    return fs::exists(folder / ".git", ignored);
}

/// The nearest first. Nothing is searched outside a repository, where the folders above may be anything.
std::vector<fs::path> findInRepository(const fs::path& folder, const std::string& ending)
{
    const fs::path start = absoluteFolder(folder);
    fs::path root = start;
    while (root.has_filename() && !isRepository(root))
        root = root.parent_path();
    std::vector<fs::path> found = root.has_filename() ? headersEndingIn(root, ending) : std::vector<fs::path>();
    std::ranges::stable_sort(found, {}, [&start](const fs::path& path) {
        const fs::path way = path.lexically_relative(start);
        return std::pair(std::count(way.begin(), way.end(), ".."), std::distance(way.begin(), way.end()));
    });
    return found;
}
} // namespace

HeaderKind classifyHeader(std::string_view name)
{
    if (isListed(kHostHeaders, name))
        return HeaderKind::Host;
    if (isListed(kDeviceHeaders, name))
        return HeaderKind::Device;
    // The C++ library's headers have no extension.
    return name.find_first_of("./") == std::string_view::npos ? HeaderKind::Host : HeaderKind::Project;
}

std::optional<fs::path> findProjectHeader(const fs::path& folder, const std::string& name)
{
    constexpr int kNearLevels = 3;
    fs::path above = absoluteFolder(folder);
    for (int level = 0; level < kNearLevels && above.has_filename(); ++level, above = above.parent_path()) {
        for (const char* usual : {"include", "inc", "common", "Common"}) {
            if (isFile(above / usual / name))
                return above / usual / name;
        }
        if (isRepository(above))
            break;
    }
    const std::vector<fs::path> found = findInRepository(folder, "/" + name);
    return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::vector<fs::path> findProjectSources(const fs::path& folder)
{
    constexpr std::size_t kMostSources = 400;
    std::vector<fs::path> found = findInRepository(folder, ".cu");
    std::error_code error;
    const bool isLoose = found.empty();
    for (fs::directory_iterator entry(absoluteFolder(folder), error);
         isLoose && !error && entry != fs::directory_iterator(); entry.increment(error)) {
        if (entry->path().extension() == ".cu")
            found.push_back(entry->path());
    }
    if (isLoose)
        std::sort(found.begin(), found.end());
    found.resize(std::min(found.size(), kMostSources));
    return found;
}
} // namespace ks::cpp
