#pragma once
#include "core/base/source.h"

#include <cstdint>
#include <string_view>

namespace ks::syntax {
/// The text of a keyword or an operator, eight bytes at most, as a number that compares at once and suits a switch.
constexpr std::uint64_t symbolCode(std::string_view text)
{
    std::uint64_t code = 0;
    for (const char c : text)
        code = code << 8 | static_cast<unsigned char>(c);
    return code;
}

consteval std::uint64_t operator""_sym(const char* text, std::size_t size)
{
    return symbolCode({text, size});
}

struct Token {
    enum class Kind : std::uint8_t {
        Name,
        Keyword,
        Operator,
        Number,
        String,       ///< With its prefix and quotes.
        FStringStart, ///< The prefix and the opening quotes.
        FStringText,
        FStringEnd,
        Magic, ///< A notebook command, up to the end of its line.
        Newline,
        Error, ///< `mistake` indexes the scanner's messages.
    };

    Kind kind = Kind::Newline;
    int mistake = 0;
    std::uint64_t symbol = 0; ///< symbolCode of a Keyword or an Operator; otherwise 0.
    std::string_view text;
    SourceSpan span;
};

/// Thrown inside the parser, and caught at the statement that it spoils.
struct Mistake {
    SourceSpan span;
    std::string message;
    std::string help;
};
} // namespace ks::syntax
