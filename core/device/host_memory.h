#pragma once
#include <cstdint>
#include <string>

namespace ks::device {
/// What this process can still allocate: the least that the machine, its control group and its own limits allow.
[[nodiscard]] std::int64_t availableHostBytes();
/// Throws Error, with both figures, if that is less than `bytes`.
void requireHostMemory(std::int64_t bytes, const std::string& purpose);
} // namespace ks::device
