// C++ text as tokens. This folder reads only enough C++ to find kernels and their parameters; NVRTC judges the rest.
#pragma once
#include "core/base/source.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace ks::cpp {
struct Token {
    enum class Kind : std::uint8_t { Word, Number, Literal, Symbol };
    Kind kind = Kind::Symbol;
    std::string text;
    // A token that came from a macro has the place of the macro's use.
    SourceSpan span;
    std::size_t begin = 0; ///< Byte offsets into the file of `span`.
    std::size_t end = 0;
    bool startsLine = false;

    [[nodiscard]] bool isWord() const { return kind == Kind::Word; }
    bool operator==(std::string_view other) const { return text == other; }
};
using Tokens = std::vector<Token>;
using TokenView = std::span<const Token>;

/// Never fails. ">" always stands alone, so that template brackets can be counted.
[[nodiscard]] Tokens tokenize(std::string_view text, int file = 0);
/// As C++ again, with spaces only where they are needed or usual.
[[nodiscard]] std::string spell(TokenView tokens);

[[nodiscard]] bool isOneOf(const Token& token, std::initializer_list<std::string_view> texts);
[[nodiscard]] bool hasToken(TokenView tokens, std::initializer_list<std::string_view> texts);
/// The index after the bracket that closes the "(", "[", "{" or "<" at `open`; the size if nothing does.
[[nodiscard]] std::size_t afterGroup(TokenView tokens, std::size_t open);
/// What lies between those two brackets.
[[nodiscard]] TokenView insideGroup(TokenView tokens, std::size_t open);
/// Splits at each `separator` outside brackets, which include "<" and ">" if `angles`. No tokens give no parts.
[[nodiscard]] std::vector<TokenView> splitAt(TokenView tokens, std::string_view separator, bool angles = true);

using NameLookup = std::function<std::optional<std::int64_t>(const std::string&)>;
/// The value of an integer constant expression, if that is what the tokens are.
[[nodiscard]] std::optional<std::int64_t> evaluate(TokenView tokens, const NameLookup& lookup);
} // namespace ks::cpp
