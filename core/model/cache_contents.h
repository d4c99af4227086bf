// What the kernel cache holds.
#pragma once
#include "core/base/fields.h"

#include <cstdint>
#include <string>
#include <vector>

namespace ks {
struct CacheEntry {
    std::string key;
    std::string kernel;
    std::string arch;
    std::string options;
    std::int64_t bytes = 0;
    std::int64_t hits = 0;
    std::int64_t lastUsed = 0; ///< Seconds since 1970.
    KS_FIELDS(key, kernel, arch, options, bytes, hits, lastUsed)
};

struct CacheContents {
    std::string path;
    std::int64_t bytes = 0;
    std::int64_t capacity = 0;
    std::vector<CacheEntry> entries; ///< Most recently used first.
    KS_FIELDS(path, bytes, capacity, entries)
};
} // namespace ks
