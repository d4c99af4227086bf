#include "core/device/host_memory.h"

#include "core/base/codes.h"
#include "core/base/diagnostic.h"
#include "core/data/elements.h"
#include "core/data/memory.h"

#include <fmt/format.h>

namespace ks::device {
void requireHostMemory(std::int64_t bytes, const std::string& purpose)
{
    constexpr std::int64_t kWorthAsking = 16 << 20;
    const std::int64_t available = bytes < kWorthAsking ? bytes : data::availableMemory();
    if (bytes > available)
        throw Error(Fault::Environment, codes::kOutOfMemory,
                    fmt::format("{} of host memory is needed for {}, but only {} is available",
                                data::formatBytes(bytes), purpose, data::formatBytes(available)),
                    "use smaller arrays, or mark inputs In and outputs Out so that each needs one copy fewer");
}
} // namespace ks::device
