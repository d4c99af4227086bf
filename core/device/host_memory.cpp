#include "core/device/host_memory.h"

#include "core/base/diagnostic.h"
#include "core/data/elements.h"

#include <algorithm>
#include <fmt/core.h>
#include <fstream>
#include <optional>
#include <sys/resource.h>

namespace ks::device {
namespace {
/// The number that follows the word `label`, or with no label the file's first word.
std::optional<std::int64_t> numberInFile(const std::string& path, std::string_view label = {})
{
    std::ifstream file(path);
    for (std::string word; !label.empty() && file >> word && word != label;) {
    }
    std::int64_t number = 0;
    return file >> number ? std::optional(number) : std::nullopt;
}

/// Batch schedulers put their limit on a parent of the job's own group.
std::int64_t controlGroupRoom()
{
    std::ifstream groups("/proc/self/cgroup");
    std::string group;
    while (std::getline(groups, group) && !group.starts_with("0::")) {
    }
    std::int64_t room = INT64_MAX;
    for (group.erase(0, 3);; group.erase(group.rfind('/'))) {
        const std::string folder = "/sys/fs/cgroup" + group;
        if (const auto limit = numberInFile(folder + "/memory.max"))
            room = std::min(room, *limit - numberInFile(folder + "/memory.stat", "anon").value_or(0));
        if (group.find('/') == std::string::npos)
            return room;
    }
}
} // namespace

std::int64_t availableHostBytes()
{
    const auto kilobytes = numberInFile("/proc/meminfo", "MemAvailable:");
    std::int64_t room = std::min(kilobytes ? *kilobytes * 1024 : INT64_MAX, controlGroupRoom());
    rlimit limit{};
    if (::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < INT64_MAX) {
        const std::int64_t used = numberInFile("/proc/self/status", "VmSize:").value_or(0) * 1024;
        room = std::min(room, static_cast<std::int64_t>(limit.rlim_cur) - used);
    }
    return std::max<std::int64_t>(room, 0);
}

void requireHostMemory(std::int64_t bytes, const std::string& purpose)
{
    constexpr std::int64_t kWorthAsking = 16 << 20;
    const std::int64_t available = bytes < kWorthAsking ? bytes : availableHostBytes();
    if (bytes > available)
        throw Error(Fault::Environment, "out-of-memory",
                    fmt::format("{} of host memory is needed for {}, but only {} is available",
                                data::formatBytes(bytes), purpose, data::formatBytes(available)),
                    "use smaller arrays, or mark inputs In and outputs Out so that each needs one copy fewer");
}
} // namespace ks::device
