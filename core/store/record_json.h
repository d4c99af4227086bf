// A run as JSON: the form that a session stores, and the form that it exports.
#pragma once
#include "core/store/run_record.h"

namespace ks::store {
/// One line, with every key present.
[[nodiscard]] std::string exportRecord(const RunRecord& run);

/// Shorter, since defaults are left out.
[[nodiscard]] std::string encodeRecord(const RunRecord& run);
/// Reads either form. Nothing if the text is damaged.
[[nodiscard]] std::optional<RunRecord> decodeRecord(std::string_view json);

[[nodiscard]] std::string encodeSweepValues(const std::map<std::string, std::string>& values);
[[nodiscard]] std::optional<std::map<std::string, std::string>> decodeSweepValues(std::string_view json);
[[nodiscard]] std::string encodeOverview(const RunOverview& overview);
[[nodiscard]] std::optional<RunOverview> decodeOverview(std::string_view json);
} // namespace ks::store
