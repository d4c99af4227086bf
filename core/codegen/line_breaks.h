#pragma once
#include <string_view>
#include <vector>

namespace ks::codegen {
/// Cuts one statement, which has no comment, at its loosest operators so that the pieces fit in `width` where they can.
/// Pieces after the first are to be indented by `indent` more.
[[nodiscard]] std::vector<std::string_view> breakLine(std::string_view statement, int width, int indent);
} // namespace ks::codegen
