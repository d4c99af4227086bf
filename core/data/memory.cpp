#include "core/data/memory.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/elements.h"
#include "core/data/parallel.h"

#include <algorithm>
#include <fmt/format.h>
#include <fstream>
#include <sys/mman.h>
#include <sys/resource.h>

namespace ks::data {
namespace {
/// Below this, asking the system costs more than it can save.
constexpr std::int64_t kLargeAllocation = std::int64_t{32} << 20;

/// The number after the word `key` in a file under /proc or /sys, or its first number if `key` is empty.
std::optional<std::int64_t> systemFigure(const char* path, std::string_view key)
{
    std::ifstream file(path);
    file.imbue(std::locale::classic());
    for (std::string word; !key.empty() && word != key && file >> word;) {
    }
    std::int64_t value = 0;
    return file >> value ? std::optional(value) : std::nullopt;
}

[[noreturn]] void failForMemory(std::int64_t bytes, std::string_view purpose)
{
    throw Error(Fault::Environment, codes::kOutOfMemory,
                fmt::format("{} needs {} of host memory, and {} is available", purpose, formatBytes(bytes),
                            formatBytes(availableMemory())),
                "use a smaller array or a narrower dtype, or close other programs");
}

/// Page faults are most of the cost of a large array, so all cores take them, in huge pages where there are any.
/// This is only advice: on a kernel that refuses it, the pages arrive on first use.
void populatePages(std::byte* start, std::int64_t bytes)
{
    constexpr std::int64_t kHugePage = std::int64_t{2} << 20;
    const auto skip = static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(start) % kHugePage);
    const std::int64_t pages = (bytes - skip) / kHugePage;
    ::madvise(start + skip, static_cast<std::size_t>(pages * kHugePage), MADV_HUGEPAGE);
    forEachChunk(pages, 16, [&](std::int64_t begin, std::int64_t end) {
        ::madvise(start + skip + begin * kHugePage, static_cast<std::size_t>((end - begin) * kHugePage),
                  MADV_POPULATE_WRITE);
    });
}
} // namespace

std::int64_t availableMemory()
{
    std::int64_t available = INT64_MAX;
    if (const auto kibibytes = systemFigure("/proc/meminfo", "MemAvailable:"))
        available = (*kibibytes + systemFigure("/proc/meminfo", "SwapFree:").value_or(0)) * 1024;
    if (const auto container = systemFigure("/sys/fs/cgroup/memory.max", {}))
        available = std::min(available, *container - systemFigure("/sys/fs/cgroup/memory.stat", "anon").value_or(0));
    if (rlimit limit{}; ::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        const std::int64_t used = systemFigure("/proc/self/status", "VmSize:").value_or(0) * 1024;
        available = std::min(available, static_cast<std::int64_t>(limit.rlim_cur) - used);
    }
    return std::max<std::int64_t>(available, 0);
}

void withMemory(std::int64_t bytes, std::string_view purpose, const std::function<void()>& allocate)
{
    if (bytes > kLargeAllocation && bytes > availableMemory())
        failForMemory(bytes, purpose);
    try {
        allocate();
    } catch (const std::bad_alloc&) {
        failForMemory(bytes, purpose);
    }
}

HostArray allocateArray(ElementType element, Shape shape, Order order)
{
    std::int64_t bytes = 0;
    if (__builtin_mul_overflow(elementCount(shape), element.size(), &bytes))
        bytes = INT64_MAX;
    HostArray array{std::move(element), std::move(shape), order, {}};
    const std::string purpose =
        fmt::format("an array of {} with shape {}", dtypeName(array.element.dtype), formatShape(array.shape));
    withMemory(bytes, purpose, [&] {
        array.data.reserve(static_cast<std::size_t>(bytes));
        if (bytes > kLargeAllocation)
            populatePages(array.data.data(), bytes);
        array.data.resize(static_cast<std::size_t>(bytes));
    });
    return array;
}

std::string formatBytes(std::int64_t bytes)
{
    if (bytes < 1024)
        return fmt::format("{} B", bytes);
    const char* unit = "KMGTPE";
    double size = static_cast<double>(bytes) / 1024;
    for (; size >= 1023.95; ++unit)
        size /= 1024;
    return fmt::format("{:.1f} {}iB", size, *unit);
}
} // namespace ks::data
