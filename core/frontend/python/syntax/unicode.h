// The little that Python's grammar needs to know about characters beyond ASCII.
#pragma once
#include "core/base/utf8.h"

namespace ks::syntax {
/// Whether Python allows the character in a name, after its first.
[[nodiscard]] bool isNameCharacter(char32_t value);
/// The NFKC form, by which Python compares names: the micro sign and mu are one letter, for instance.
[[nodiscard]] std::string foldName(std::string_view name);
/// What to type in place of a character that word processors and web pages substitute; empty for any other.
[[nodiscard]] std::string_view plainSubstitute(char32_t value);
} // namespace ks::syntax
