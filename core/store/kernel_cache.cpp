#include "core/store/kernel_cache.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/store/folder_lock.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fmt/format.h>
#include <mutex>
#include <sqlite3.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <utility>

namespace ks::store {
namespace {
// The format's version is in the name, so that two releases can share a folder.
constexpr const char* kCacheFileName = "kernels-v1.sqlite";
constexpr int kWritePatienceMilliseconds = 3000;
constexpr int kTouchPatienceMilliseconds = 50;
constexpr const char* kCacheSchema = R"(
    CREATE TABLE IF NOT EXISTS kernels(key TEXT PRIMARY KEY, bytes INTEGER, hits INTEGER, used INTEGER, checksum TEXT,
        kernel BLOB, arch BLOB, options BLOB, source BLOB, symbols BLOB, log BLOB, ptx BLOB, cubin BLOB, sass BLOB);
    CREATE INDEX IF NOT EXISTS by_use ON kernels(used, bytes);)";

template <class Kernel>
auto cacheColumns(Kernel& k)
{
    return std::array{&k.kernel, &k.arch, &k.options, &k.source, &k.symbols, &k.log, &k.ptx, &k.cubin, &k.sass};
}

/// The key is part of it, so that a damaged index cannot serve another kernel's row.
std::string cacheChecksum(const std::string& key, const CachedKernel& kernel)
{
    std::string hashes = key;
    for (const std::string* column : cacheColumns(kernel))
        hashes += contentHash(*column);
    return contentHash(hashes);
}

std::int64_t microsecondsSince1970()
{
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

ino_t inodeOf(const std::string& path)
{
    struct stat status {};
    return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

void evictFromCache(SQLite::Database& db, std::int64_t capacity)
{
    // The file's size bounds the sum from above, and costs nothing to learn.
    if (db.execAndGet("PRAGMA page_count").getInt64() * db.execAndGet("PRAGMA page_size").getInt64() <= capacity)
        return;
    SQLite::Statement evict(db, "DELETE FROM kernels WHERE rowid IN (SELECT rowid FROM (SELECT rowid, sum(bytes) "
                                "OVER (ORDER BY used DESC) AS total FROM kernels) WHERE total > ?)");
    evict.bind(1, capacity);
    evict.exec();
}

std::optional<CachedKernel> readCachedKernel(SQLite::Database& db, const std::string& key)
{
    SQLite::Statement query(db, "SELECT checksum, kernel, arch, options, source, symbols, log, ptx, cubin, sass "
                                "FROM kernels WHERE key = ?");
    query.bind(1, key);
    if (!query.executeStep())
        return std::nullopt;
    CachedKernel kernel;
    int index = 0;
    for (std::string* column : cacheColumns(kernel))
        *column = query.getColumn(++index).getString();
    if (query.getColumn(0).getString() != cacheChecksum(key, kernel))
        return std::nullopt;
    return kernel;
}

[[noreturn]] void refuseCacheKey(const std::string& key)
{
    throw Error(Fault::Usage, codes::kNoSuchEntry, fmt::format("the cache has no entry '{}'", key),
                "list the entries to see their keys");
}
} // namespace

std::string cacheFolder()
{
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name);
        return std::string(value != nullptr ? value : "");
    };
    std::string folder = variable("KSMITH_CACHE_DIR");
    if (folder.empty() && !variable("XDG_CACHE_HOME").empty())
        folder = variable("XDG_CACHE_HOME") + "/kernelsmith";
    if (folder.empty())
        folder = variable("HOME") + "/.cache/kernelsmith";
    std::error_code ignored;
    return std::filesystem::absolute(folder, ignored);
}

std::int64_t cacheCapacity()
{
    const char* text = std::getenv("KSMITH_CACHE_MB");
    const std::int64_t megabytes = text != nullptr ? std::strtoll(text, nullptr, 10) : 0;
    return (megabytes > 0 ? std::min<std::int64_t>(megabytes, 1 << 30) : 512) << 20;
}

bool isNetworkFileSystem(std::uint32_t type)
{
    // NFS, SMB, CIFS, SMB2, Lustre, GPFS, Ceph, AFS (two), BeeGFS, PanFS, GFS2, OCFS2, 9P, WekaFS, and FUSE, behind
    // which SSHFS and GlusterFS hide.
    constexpr std::array<std::uint32_t, 16> kTypes{
        0x6969,     0x517B,     0xFF534D42, 0xFE534D42, 0x0BD00BD0, 0x47504653, 0x00C36400, 0x5346414F,
        0x6B414653, 0x19830326, 0xAAD7AAEA, 0x01161970, 0x7461636F, 0x01021997, 0x18031977, 0x65735546};
    return std::find(kTypes.begin(), kTypes.end(), type) != kTypes.end();
}

struct KernelCache::State {
    std::string folder;
    std::string path;
    std::int64_t capacity = 0;
    std::mutex mutex;
    std::unique_ptr<SQLite::Database> db;
    ino_t inode = 0; ///< Of the open file; 0 when the database is in memory.
    Diagnostics warnings;

    void warn(std::string message, std::string help = {})
    {
        warnings.push_back({.severity = Severity::Warning,
                            .code = codes::kCache,
                            .file = path,
                            .message = std::move(message),
                            .help = std::move(help)});
    }

    void openFile()
    {
        std::error_code ignored;
        std::filesystem::create_directories(folder, ignored);
        const FolderLock lock(folder);
        struct statfs system {};
        const bool network =
            ::statfs(folder.c_str(), &system) == 0 && isNetworkFileSystem(static_cast<std::uint32_t>(system.f_type));
        db = std::make_unique<SQLite::Database>(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                                                kWritePatienceMilliseconds);
        inode = inodeOf(path);
        // Nothing is flushed to the disk: after a power cut, checksums catch what was torn.
        db->exec("PRAGMA synchronous = OFF");
        db->exec(network ? "PRAGMA journal_mode = TRUNCATE" : "PRAGMA journal_mode = WAL");
        db->exec(kCacheSchema);
    }

    void openMemory(const char* reason)
    {
        warn(fmt::format("the kernel cache cannot be used ({}), so kernels are not kept for next time", reason),
             "make the folder writable, free some space, or set KSMITH_CACHE_DIR to another folder");
        db = std::make_unique<SQLite::Database>(":memory:", SQLite::OPEN_READWRITE);
        db->exec(kCacheSchema);
        inode = 0;
        capacity = std::min<std::int64_t>(capacity, 64 << 20);
    }

    void setAside()
    {
        const FolderLock lock(folder);
        // Another process may have replaced the file already.
        if (inodeOf(path) == inode && ::rename(path.c_str(), (path + ".damaged").c_str()) == 0) {
            for (const char* suffix : {"-wal", "-shm", "-journal"})
                ::unlink((path + suffix).c_str());
            warn("the kernel cache was damaged, so it has been set aside and started afresh");
        }
        db.reset();
    }

    template <class Action>
    auto use(const Action& action)
    {
        const std::lock_guard lock(mutex);
        for (int attempt = 0;; ++attempt) {
            try {
                if (db && inode != 0 && inode != inodeOf(path))
                    db.reset();
                if (!db)
                    openFile();
                return action(*db);
            } catch (const SQLite::Exception& error) {
                const int code = error.getErrorCode() & 0xff;
                const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
                if (attempt >= 3 || code == SQLITE_BUSY || code == SQLITE_TOOBIG)
                    throw Error(Fault::Environment, codes::kCache,
                                fmt::format("the kernel cache is unavailable: {}", error.what()),
                                "try again, or set KSMITH_CACHE_DIR to another folder", path);
                if (attempt == 2 || (attempt == 1 && !damaged))
                    openMemory(error.what());
                else if (damaged)
                    setAside();
                else
                    db.reset();
            }
        }
    }
};

KernelCache::KernelCache(std::string folder, std::int64_t capacity) : m_state(std::make_unique<State>())
{
    m_state->path = folder + "/" + kCacheFileName;
    m_state->folder = std::move(folder);
    m_state->capacity = capacity;
}

KernelCache::~KernelCache() = default;

std::optional<CachedKernel> KernelCache::find(const std::string& key)
{
    try {
        return m_state->use([&](SQLite::Database& db) {
            std::optional<CachedKernel> kernel = readCachedKernel(db, key);
            if (kernel) {
                SQLite::Statement touch(db, "UPDATE kernels SET hits = hits + 1, used = ? WHERE key = ?");
                touch.bind(1, microsecondsSince1970());
                touch.bind(2, key);
                // A cache that is read-only, or locked by a stuck process, still serves what it has.
                db.setBusyTimeout(kTouchPatienceMilliseconds);
                (void)touch.tryExecuteStep();
                db.setBusyTimeout(kWritePatienceMilliseconds);
            }
            return kernel;
        });
    } catch (const Error&) {
        return std::nullopt;
    }
}

void KernelCache::put(const std::string& key, const CachedKernel& kernel)
{
    try {
        m_state->use([&](SQLite::Database& db) {
            SQLite::Statement insert(db, "REPLACE INTO kernels VALUES (?1, ?2, coalesce((SELECT hits FROM kernels "
                                         "WHERE key = ?1), 0), ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)");
            std::int64_t bytes = 0;
            int index = 4;
            for (const std::string* column : cacheColumns(kernel)) {
                insert.bindNoCopy(++index, column->data(), static_cast<int>(column->size()));
                bytes += std::ssize(*column);
            }
            if (bytes > m_state->capacity)
                return;
            insert.bind(1, key);
            insert.bind(2, bytes);
            insert.bind(3, microsecondsSince1970());
            insert.bind(4, cacheChecksum(key, kernel));
            db.exec("BEGIN IMMEDIATE");
            try {
                insert.exec();
                // Some damage raises no error, and would only turn every later look-up into a miss.
                if (!readCachedKernel(db, key))
                    throw SQLite::Exception("a new entry does not read back", SQLITE_CORRUPT);
                evictFromCache(db, m_state->capacity);
                db.exec("COMMIT");
            } catch (const SQLite::Exception&) {
                (void)db.tryExec("ROLLBACK");
                throw;
            }
        });
    } catch (const Error& error) {
        const std::lock_guard lock(m_state->mutex);
        m_state->warn(error.what(), error.diagnostic().help);
    }
}

std::string KernelCache::explainMiss(const CachedKernel& wanted)
{
    const auto compare = [&wanted](SQLite::Database& db) -> std::string {
        SQLite::Statement query(db, "SELECT source, options, arch FROM kernels WHERE kernel = CAST(? AS BLOB) AND "
                                    "length(arch) > 0 AND rowid IN (SELECT rowid FROM kernels ORDER BY used DESC "
                                    "LIMIT 200) ORDER BY used DESC");
        query.bind(1, wanted.kernel);
        if (!query.executeStep())
            return "not seen lately";
        const std::string source = query.getColumn(0).getString();
        if (source != wanted.source) {
            const auto differs = std::ranges::mismatch(wanted.source, source).in1;
            return fmt::format("the CUDA changed, from its line {}",
                               std::count(wanted.source.begin(), differs, '\n') + 1);
        }
        if (query.getColumn(1).getString() != wanted.options)
            return "the options changed";
        return query.getColumn(2).getString() != wanted.arch ? "the architecture changed"
                                                             : "a header or the compiler changed";
    };
    try {
        return m_state->use(compare);
    } catch (const Error&) {
        return {};
    }
}

CacheContents KernelCache::contents()
{
    return m_state->use([&](SQLite::Database& db) {
        CacheContents contents{.path = m_state->path, .capacity = m_state->capacity};
        SQLite::Statement query(db,
                                "SELECT key, kernel, arch, options, bytes, hits, used FROM kernels ORDER BY used DESC");
        while (query.executeStep()) {
            const auto text = [&](int column) { return query.getColumn(column).getString(); };
            const auto number = [&](int column) { return query.getColumn(column).getInt64(); };
            contents.entries.push_back({text(0), text(1), text(2), text(3), number(4), number(5), number(6) / 1000000});
            contents.bytes += contents.entries.back().bytes;
        }
        return contents;
    });
}

std::string KernelCache::source(const std::string& key)
{
    const auto kernel = m_state->use([&](SQLite::Database& db) { return readCachedKernel(db, key); });
    if (!kernel)
        refuseCacheKey(key);
    return kernel->source;
}

void KernelCache::remove(const std::string& key)
{
    m_state->use([&](SQLite::Database& db) {
        SQLite::Statement erase(db, "DELETE FROM kernels WHERE ?1 = '' OR key = ?1");
        erase.bind(1, key);
        const int removed = erase.exec();
        if (m_state->inode == 0 && inodeOf(m_state->path) != 0)
            throw Error(Fault::Environment, codes::kCache, "the kernel cache cannot be written, so it was not cleared",
                        "make it writable, or delete it", m_state->path);
        if (key.empty())
            (void)db.tryExec("VACUUM");
        else if (removed == 0)
            refuseCacheKey(key);
    });
}

Diagnostics KernelCache::takeWarnings()
{
    const std::lock_guard lock(m_state->mutex);
    return std::exchange(m_state->warnings, {});
}

void KernelCache::close()
{
    const std::lock_guard lock(m_state->mutex);
    m_state->db.reset();
}
} // namespace ks::store
