// Arrays in .npy, .npz and CSV files. Everything here throws Error for bad input; nothing is ever unpickled.
#pragma once
#include "core/model/array.h"

namespace ks::data {
struct ArrayPath {
    std::string path;
    std::string key; ///< The member of an .npz file.
    bool operator==(const ArrayPath&) const = default;
};
/// Splits "data.npz:key"; any other text is a path alone.
[[nodiscard]] ArrayPath splitArrayPath(std::string_view text);

/// The format is told by the file's first bytes. `key` may be empty for an .npz file that has one member.
/// A CSV file is read as `textType`, or with none as float64, unless it needs complex128 or a 64-bit integer.
[[nodiscard]] HostArray loadArray(const std::string& path, const std::string& key = {},
                                  std::optional<DType> textType = {});
/// The members of an .npz file, without ".npy".
[[nodiscard]] std::vector<std::string> listArchive(const std::string& path);
/// Writes atomically: text if the name ends in .csv, .tsv or .txt, an archive for .npz, otherwise .npy.
void saveArray(const std::string& path, const HostArray& array);

/// `name` is the file to blame in messages.
[[nodiscard]] HostArray decodeNpy(std::string_view bytes, const std::string& name = {});
/// The bytes that numpy.save writes.
[[nodiscard]] std::string encodeNpy(const HostArray& array);
/// One row or one column gives a 1-D array, and a table a 2-D one.
[[nodiscard]] HostArray decodeCsv(std::string_view bytes, const std::string& name = {}, std::optional<DType> type = {});
/// For up to two dimensions, or one of records. Numbers have the fewest digits that read back exactly.
[[nodiscard]] std::string encodeCsv(const HostArray& array, char separator = ',');
/// Any text as one cell: quoted where needed, and marked so that a spreadsheet does not take it for a formula.
[[nodiscard]] std::string csvText(std::string_view text);
} // namespace ks::data
