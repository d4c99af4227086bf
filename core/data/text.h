// Text encodings and small string helpers, shared by the readers.
#pragma once
#include "core/base/utf8.h"
#include "core/data/source_file.h"

#include <optional>
#include <vector>

namespace ks::data {
/// Without ASCII white space at either end.
[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string toLower(std::string_view text);
/// At most a few dozen characters of valid UTF-8, for quoting a user's text in a message.
[[nodiscard]] std::string excerpt(std::string_view text);
/// Trimmed pieces between the commas that are outside all brackets.
[[nodiscard]] std::vector<std::string_view> splitAtCommas(std::string_view text);
/// The line on which the byte at `offset` lies.
[[nodiscard]] int lineAt(std::string_view text, std::size_t offset);

struct Transcoded {
    std::string text;                    ///< As far as it got.
    std::optional<std::size_t> failedAt; ///< The offset in the input of what could not be converted.
};
/// Nothing if the system does not know one of the encodings.
[[nodiscard]] std::optional<Transcoded> transcode(std::string_view bytes, const std::string& from,
                                                  const std::string& to);

/// To UTF-8 with "\n" line ends. A byte-order mark wins over `declared`, which may be empty. Throws Error.
[[nodiscard]] DecodedSource decodeText(std::string_view bytes, const std::string& declared, const std::string& path);
} // namespace ks::data
