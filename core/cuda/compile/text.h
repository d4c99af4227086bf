// Reading what NVIDIA's tools print.
#pragma once
#include <cstdint>
#include <string_view>
#include <vector>

namespace ks::cuda {
[[nodiscard]] std::vector<std::string_view> splitLines(std::string_view text);
[[nodiscard]] std::string_view trimmed(std::string_view text);
[[nodiscard]] bool contains(std::string_view text, std::string_view part);
/// Whether it occurs other than as part of a longer identifier.
[[nodiscard]] bool containsWord(std::string_view text, std::string_view word);
/// The text after the first `open`, up to the next `close` or the end; empty if there is no `open`.
[[nodiscard]] std::string_view between(std::string_view text, std::string_view open, std::string_view close);
/// The first run of digits after `mark`, or the one that ends just before it; 0 if there is none.
[[nodiscard]] std::int64_t numberAfter(std::string_view text, std::string_view mark);
[[nodiscard]] std::int64_t numberBefore(std::string_view text, std::string_view mark);
/// Every run of digits.
[[nodiscard]] std::vector<std::int64_t> numbersIn(std::string_view text);
} // namespace ks::cuda
