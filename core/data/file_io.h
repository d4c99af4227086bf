// Whole files in and out. Everything here throws Error, naming the file and the system's reason.
#pragma once
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace ks::data {
/// Refuses folders, devices and pipes, and a file longer than `maxBytes`.
[[nodiscard]] std::string readFile(const std::string& path, std::int64_t maxBytes = INT64_MAX);

/// After a crash or a full disk, `path` holds all of its old contents or all of the new. It keeps its permissions,
/// and a symbolic link is followed rather than replaced. Ctrl-C leaves no temporary file.
void writeFileAtomically(const std::string& path, std::string_view bytes);
void writeFileAtomically(const std::string& path, std::initializer_list<std::string_view> parts);

/// `path` itself if it is absolute or `folder` is empty.
[[nodiscard]] std::string resolvePath(const std::string& folder, const std::string& path);
} // namespace ks::data
