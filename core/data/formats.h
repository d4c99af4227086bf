// The readers behind arrayFormats(), and what they have in common.
#pragma once
#include "core/data/array_file.h"

namespace ks::data {
[[nodiscard]] HostArray loadNpz(const ArrayRequest& request);
[[nodiscard]] std::vector<std::string> listNpz(const std::string& path);
/// An .npz file whose one member is arr_0.
[[nodiscard]] std::string encodeNpz(const HostArray& array);

[[nodiscard]] bool startsSafetensors(std::string_view start);
[[nodiscard]] HostArray loadSafetensors(const ArrayRequest& request);
[[nodiscard]] std::vector<std::string> listSafetensors(const std::string& path);

/// Rows by columns, with a last axis for the channels unless the picture is plain grey; uint8 or uint16.
[[nodiscard]] HostArray loadPng(const ArrayRequest& request);

/// The one of `names` that the request means. Throws an Error with `code` that lists them if there is none.
[[nodiscard]] std::string chooseMember(const std::vector<std::string>& names, const ArrayRequest& request,
                                       const char* code);
} // namespace ks::data
