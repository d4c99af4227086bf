// Launch set-ups, saved beside their kernel in NAME.ksmith.json. Everything here throws Error for bad input.
#pragma once
#include "core/model/setup.h"

namespace ks::store {
inline constexpr int kSetupFormatVersion = 2;

struct SetupFile {
    std::vector<Setup> setups; ///< Their names are unique.
    std::string current;       ///< The name of the one used last.
    bool operator==(const SetupFile&) const = default;

    /// Null if there is none of that name.
    [[nodiscard]] const Setup* find(std::string_view name) const;
    /// The current set-up if it is for `kernel` (or that is empty), else the first that is, else null.
    [[nodiscard]] const Setup* choose(std::string_view kernel = {}) const;
    /// Replaces its namesake or adds it, and makes it current.
    void put(Setup setup);
};

/// "dir/saxpy.py" gives "dir/saxpy.ksmith.json".
[[nodiscard]] std::string setupPath(const std::string& kernelPath);
/// Empty if the kernel has no set-up file.
[[nodiscard]] SetupFile loadSetups(const std::string& kernelPath);
/// Writes atomically. A file from a newer release is refused; a damaged one is first kept as NAME.ksmith.json.bak.
void saveSetups(const std::string& kernelPath, const SetupFile& file);
/// Likewise, but saves only what differs between `before` and `after`, so that other programs' changes are kept.
void saveSetupChanges(const std::string& kernelPath, const SetupFile& before, const SetupFile& after);

/// `name` is the file to blame in messages.
[[nodiscard]] SetupFile decodeSetups(std::string_view json, const std::string& name = {});
[[nodiscard]] std::string encodeSetups(const SetupFile& file);
} // namespace ks::store
