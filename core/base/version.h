#pragma once
#include <string_view>

namespace ks {
/// The release, as "major.minor.patch".
[[nodiscard]] std::string_view version();
} // namespace ks
