#pragma once
#include "core/device/device.h"

namespace ks::app {
/// Runs hand-written CUDA C++ in a second worker under compute-sanitizer, and returns what that finds; or a warning,
/// if it is not installed or cannot check this GPU.
[[nodiscard]] Diagnostics checkUnderSanitizer(const device::Job& job, const std::string& deviceId);
} // namespace ks::app
