#pragma once
#include <string>
#include <string_view>

namespace ks {
/// 32 hexadecimal digits (XXH3, 128 bits). It detects change and damage; it does not resist forgery.
[[nodiscard]] std::string contentHash(std::string_view bytes);
} // namespace ks
