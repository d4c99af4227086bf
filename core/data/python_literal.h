#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ks::data {
/// The part of Python's literals that the header of an .npy file uses.
struct PythonLiteral {
    enum class Kind : std::uint8_t { Integer, Boolean, String, Tuple, List, Dict };
    Kind kind = Kind::Integer;
    std::int64_t number = 0;
    std::string text;
    std::vector<PythonLiteral> items; ///< A dict's are key, value, key, value...
};

/// Nothing unless all of `text`, which is UTF-8, is one literal.
[[nodiscard]] std::optional<PythonLiteral> parsePythonLiteral(std::string_view text);
/// As repr writes a string.
[[nodiscard]] std::string pythonString(std::string_view text);
} // namespace ks::data
