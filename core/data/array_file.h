// Arrays in the files that arrayFormats() lists. Everything here throws Error for bad input; nothing is ever unpickled.
#pragma once
#include "core/base/diagnostic.h"
#include "core/model/array.h"

#include <span>

namespace ks::data {
struct ArrayPath {
    std::string path;
    std::string key; ///< The member of an archive, such as an .npz file.
    bool operator==(const ArrayPath&) const = default;
};
/// Splits "data.npz:key"; any other text is a path alone.
[[nodiscard]] ArrayPath splitArrayPath(std::string_view text);

struct ArrayRequest {
    std::string path;
    std::string key;
    std::optional<DType> textType;
    Diagnostics* warnings = nullptr; ///< If given, it gains one for each guess that the reader has to make.
};

struct ArrayFormat {
    std::string_view name;
    std::vector<std::string_view> extensions; ///< In lower case, with the dot.
    /// Whether a file's first 32 bytes show it to be of this format; null if nothing does.
    bool (*recognises)(std::string_view start) = nullptr;
    HostArray (*load)(const ArrayRequest& request) = nullptr;
    std::vector<std::string> (*members)(const std::string& path) = nullptr;  ///< Null if a file holds one array.
    void (*save)(const std::string& path, const HostArray& array) = nullptr; ///< Null if it cannot be written.
    bool statesDType = true; ///< Whoever wrote the file chose its dtype, as the writer of text or a picture did not.
};
/// Every format that is read. The first is written when a file's name does not say, and the last is read then.
[[nodiscard]] std::span<const ArrayFormat> arrayFormats();
/// The format that the path's extension names, or null.
[[nodiscard]] const ArrayFormat* formatNamedBy(std::string_view path);

/// The format is told by the file's first bytes, or else by its name. `key` may be empty for an archive that has one
/// member. A CSV file is read as `textType`, or with none as float64, unless it needs complex128 or a 64-bit integer.
[[nodiscard]] HostArray loadArray(const std::string& path, const std::string& key = {},
                                  std::optional<DType> textType = {}, Diagnostics* warnings = nullptr);
/// The keys of an archive's arrays.
[[nodiscard]] std::vector<std::string> listArchive(const std::string& path);
/// Writes atomically, in the format that the name has; .npy if that is none that can be written.
void saveArray(const std::string& path, const HostArray& array);

/// `name` is the file to blame in messages.
[[nodiscard]] HostArray decodeNpy(std::string_view bytes, const std::string& name = {});
/// The bytes that numpy.save writes.
[[nodiscard]] std::string encodeNpy(const HostArray& array);
/// One row or one column gives a 1-D array, and a table a 2-D one.
[[nodiscard]] HostArray decodeCsv(std::string_view bytes, const std::string& name = {}, std::optional<DType> type = {},
                                  Diagnostics* warnings = nullptr);
/// For up to two dimensions, or one of records. Numbers have the fewest digits that read back exactly.
[[nodiscard]] std::string encodeCsv(const HostArray& array, char separator = ',');
/// Any text as one cell: quoted where needed, and marked so that a spreadsheet does not take it for a formula.
[[nodiscard]] std::string csvText(std::string_view text);
} // namespace ks::data
