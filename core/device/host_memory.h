#pragma once
#include <cstdint>
#include <string>

namespace ks::device {
/// Throws Error, with both figures, if less than `bytes` of host memory is available.
void requireHostMemory(std::int64_t bytes, const std::string& purpose);
} // namespace ks::device
