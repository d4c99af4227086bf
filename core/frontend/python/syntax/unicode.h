// The little that Python's grammar needs to know about characters beyond ASCII.
#pragma once
#include <string>
#include <string_view>

namespace ks::syntax {
struct CodePoint {
    char32_t value = 0; ///< U+FFFD for a byte that is not UTF-8.
    std::size_t size = 1;
};
/// The first character of `text`, which is not empty.
[[nodiscard]] CodePoint firstCodePoint(std::string_view text);
void appendUtf8(std::string& text, char32_t value);

/// Slightly more generous than Python: it rules out the blocks of spaces, punctuation and symbols.
[[nodiscard]] bool isNameCharacter(char32_t value);
/// Python's NFKC normal form, for the variants of Latin and Greek letters that scientists type: micro and mu,
/// ohm and omega, subscripts, ligatures, full-width and mathematical letters.
[[nodiscard]] std::string foldName(std::string_view name);
/// What to type in place of a character that word processors and web pages substitute; empty for any other.
[[nodiscard]] std::string_view plainSubstitute(char32_t value);
} // namespace ks::syntax
