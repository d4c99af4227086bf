// Characters in UTF-8 text, read with utf8proc. A byte that is not UTF-8 counts as one character.
#pragma once
#include <string>
#include <string_view>

namespace ks {
inline constexpr char32_t kNotUtf8 = 0xFFFD;

struct CodePoint {
    char32_t value = kNotUtf8;
    std::size_t size = 1;
};
/// The first character of `text`, which is not empty.
[[nodiscard]] CodePoint firstCodePoint(std::string_view text);
void appendUtf8(std::string& text, char32_t value);
/// The length of the longest prefix that is valid UTF-8.
[[nodiscard]] std::size_t validUtf8Length(std::string_view bytes);

[[nodiscard]] std::size_t characterCount(std::string_view text);
/// The first `count` characters, or all of the text if it has fewer.
[[nodiscard]] std::string_view firstCharacters(std::string_view text, std::size_t count);
/// Where a SourceSpan's line and column lie in the text. A column past the end of its line gives that end.
[[nodiscard]] std::size_t byteOffset(std::string_view text, int line, int column);
} // namespace ks
