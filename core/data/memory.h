#pragma once
#include <cstdint>
#include <functional>
#include <string_view>

namespace ks::data {
/// What this process can still allocate: the least that the machine, its control group and its own limits allow.
[[nodiscard]] std::int64_t availableMemory();

/// Calls `allocate` if `bytes` of host memory seem to be free. Otherwise, or if it fails, throws an Error that says
/// how much `purpose` needs and how much there is. Linux would promise the memory and later kill the process.
void withMemory(std::int64_t bytes, std::string_view purpose, const std::function<void()>& allocate);
} // namespace ks::data
