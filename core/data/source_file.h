// Source files as people save them, to plain UTF-8 and back. Everything here throws Error for bad input.
#pragma once
#include "core/base/source.h"

#include <cstdint>
#include <string_view>

namespace ks::data {
inline constexpr std::int64_t kMaxSourceBytes = std::int64_t{8} << 20;

enum class LineEnds : std::uint8_t { Lf, CrLf, Cr };

/// What saving needs in order to write a file the way it was found.
struct TextFormat {
    std::string encoding = "UTF-8"; ///< As iconv names it.
    bool byteOrderMark = false;
    LineEnds lineEnds = LineEnds::Lf; ///< The commonest kind, if the file mixed them.
    bool operator==(const TextFormat&) const = default;
};

struct DecodedSource {
    SourceFile source;
    TextFormat format;
};

/// The encoding comes from a byte-order mark, else a coding line, else it is UTF-8, else Windows-1252.
[[nodiscard]] DecodedSource decodeSource(std::string_view bytes, const std::string& path = {});
/// Throws Error, with the line, if the encoding lacks one of the text's characters.
[[nodiscard]] std::string encodeSource(const SourceFile& source, const TextFormat& format);

[[nodiscard]] DecodedSource loadSource(const std::string& path);
/// Writes atomically to `source.path`.
void saveSource(const SourceFile& source, const TextFormat& format = {});
} // namespace ks::data
