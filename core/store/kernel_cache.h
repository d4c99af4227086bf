// Compiled kernels in a SQLite file that several processes share. The file is disposable: a damaged one is set aside
// and rebuilt, and when it cannot be written, kernels are remembered in memory instead.
#pragma once
#include "core/base/diagnostic.h"
#include "core/model/cache_contents.h"

#include <memory>
#include <optional>

namespace ks::store {
/// KSMITH_CACHE_DIR, else kernelsmith/ in the user's cache folder. Absolute.
[[nodiscard]] std::string cacheFolder();
/// In bytes: KSMITH_CACHE_MB, else 512 MiB.
[[nodiscard]] std::int64_t cacheCapacity();
/// Whether statfs's f_type names a file system on which SQLite's write-ahead log is unsafe.
[[nodiscard]] bool isNetworkFileSystem(std::uint32_t type);

struct CachedKernel {
    std::string kernel;
    std::string arch;
    std::string options;
    std::string source;
    std::string symbols; ///< The linker's name for each entry, one a line.
    std::string log;
    std::string ptx;
    std::string cubin;
    std::string sass; ///< Empty until someone asks for it.
    bool operator==(const CachedKernel&) const = default;
};

/// Any thread may call. The file is opened on first use.
class KernelCache {
public:
    explicit KernelCache(std::string folder = cacheFolder(), std::int64_t capacity = cacheCapacity());
    ~KernelCache();
    KernelCache(const KernelCache&) = delete;
    KernelCache& operator=(const KernelCache&) = delete;

    /// Never fails: an entry that cannot be read, or whose checksum is wrong, is a miss.
    [[nodiscard]] std::optional<CachedKernel> find(const std::string& key);
    /// Never fails. Says how a kernel that was not found differs from the last one of its name, if there is one.
    [[nodiscard]] std::string explainMiss(const CachedKernel& wanted);
    /// Never fails. Evicts the least recently used entries to stay within the capacity.
    void put(const std::string& key, const CachedKernel& kernel);

    // These throw Error.
    [[nodiscard]] CacheContents contents();
    [[nodiscard]] std::string source(const std::string& key);
    /// All entries if `key` is empty.
    void remove(const std::string& key = {});

    /// Warnings about the file since the last call.
    [[nodiscard]] Diagnostics takeWarnings();
    /// Folds the write-ahead log into the file. The next use opens it again.
    void close();

private:
    struct State;
    std::unique_ptr<State> m_state;
};
} // namespace ks::store
