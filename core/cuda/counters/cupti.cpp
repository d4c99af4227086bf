#include "core/cuda/counters/cupti.h"

#include "core/cuda/library.h"
#include "core/cuda/toolkit.h"

#include <filesystem>
#include <fmt/format.h>
#include <optional>

namespace ks::cuda {
namespace {
constexpr const char* kFetchCupti = "Run `ksmith-fetch-cuda --missing` on the GPU's machine to download it.";

const Library& cuptiLibrary()
{
    // It is looked for again until it is there, so that fetching it needs no restart.
    static std::optional<Library> library;
    if (library && library->loaded())
        return *library;
    const std::string path = findCupti();
    if (path.empty())
        throw NoCounters(fmt::format("CUPTI, NVIDIA's library for counters, is not installed. {}", kFetchCupti));
    // CUPTI opens its other half by name, which fails off the loader's path unless that is already loaded.
    const Library otherHalf(std::filesystem::path(path).replace_filename("libnvperf_host.so"));
    const Library& opened = library.emplace(path);
    if (!opened.loaded())
        throw NoCounters(fmt::format("CUPTI did not load: {}. {}", opened.problem(), kFetchCupti));
    return opened;
}
} // namespace

int tryCupti(const char* function, CuptiHeader& parameters)
{
    int (*call)(CuptiHeader*) = nullptr;
    cuptiLibrary().bindOptional(call, function);
    if (call == nullptr)
        throw NoCounters(fmt::format("The CUPTI in {} is older than CUDA 12.6. Run `ksmith-fetch-cuda` on the GPU's "
                                     "machine to download a newer one.",
                                     findCupti()));
    return call(&parameters);
}

void requireCupti(int code, const char* function)
{
    switch (code) {
    case 0: return;
    case 35:
        throw NoCounters("The driver keeps the GPU's counters for administrators. To let all users read them, put "
                         "`options nvidia NVreg_RestrictProfilingToAdminUsers=0` in /etc/modprobe.d/nvidia.conf and "
                         "restart. A container needs --cap-add SYS_ADMIN.");
    case 26:
    case 36:
    case 39:
        throw NoCounters("Another profiler holds the GPU's counters. Close Nsight, or pause DCGM with `dcgmi profile "
                         "--pause`, and profile again.");
    case 33:
    case 40: throw NoCounters("This virtual GPU has no counters, unless its host turns profiling on.");
    case 45:
        throw NoCounters("Under WSL, allow access to the counters in the NVIDIA Control Panel's developer settings.");
    case 27:
    case 41:
    case 42:
    case 43:
    case 44:
    case 46: throw NoCounters(fmt::format("CUPTI cannot read this GPU as it is set up (its error {}).", code));
    default:
        throw NoCounters(fmt::format("{} failed with CUPTI's error {}. Check whether Nsight Compute can read this GPU.",
                                     function, code));
    }
}

CuptiScope::~CuptiScope()
{
    CuptiHandle parameters{{m_handle != nullptr ? sizeof(CuptiHandle) : sizeof(CuptiHeader)}, m_handle};
    try {
        (void)tryCupti(m_ending, parameters.header);
    } catch (const NoCounters&) {
        return; // A library that could begin the thing can end it, and nothing else could.
    }
}
} // namespace ks::cuda
