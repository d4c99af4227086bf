#include "core/worker/protocol.h"

#include "core/base/codes.h"
#include "core/base/version.h"

#include <fmt/format.h>

namespace ks::worker {
std::string greeting()
{
    return fmt::format("{}{} {}", kGreetingMark, kProtocolVersion, version());
}

Diagnostic stoppedDiagnostic()
{
    return {.code = codes::kStopped, .message = "stopped before it finished"};
}
} // namespace ks::worker
