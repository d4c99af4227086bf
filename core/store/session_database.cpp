#include "core/store/session_database.h"

#include "core/base/codes.h"
#include "core/data/file_io.h"

#include <filesystem>
#include <fmt/format.h>
#include <sqlite3.h>

namespace ks::store {
namespace {
constexpr int kSessionApplicationId = 0x4B534D53; // "KSMS"
constexpr int kSessionBusyMilliseconds = 20'000;
/// Checking reads the whole file. Past this size only the list is checked, and each run's checksum as it is loaded.
constexpr std::int64_t kFullCheckBytes = std::int64_t{64} << 20;

// The list is kept apart from the bulky details so that it reads quickly, and runs of one kernel share its texts.
constexpr const char* kSessionSchema = R"(
    CREATE TABLE runs(id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER, name TEXT, note TEXT, kernel TEXT,
        signature TEXT, device TEXT, simulated INTEGER, correctness TEXT, median_ms REAL, min_ms REAL, noise REAL,
        samples INTEGER, registers INTEGER, sweep TEXT, sweep_values TEXT);
    CREATE TABLE details(run INTEGER PRIMARY KEY, source_hash TEXT, cuda_hash TEXT, json_hash TEXT, json TEXT);
    CREATE TABLE texts(hash TEXT PRIMARY KEY, text TEXT);
    CREATE TABLE settings(name TEXT PRIMARY KEY, value);)";
constexpr const char* kFormat2Additions = R"(
    ALTER TABLE runs ADD COLUMN checksum TEXT;
    CREATE TABLE recordings(id INTEGER PRIMARY KEY AUTOINCREMENT);
    CREATE TABLE recording_parts(recording INTEGER, kind TEXT, name TEXT, checksum TEXT, bytes BLOB,
        PRIMARY KEY(recording, kind, name));
    PRAGMA user_version = 2;)";
// Runs that were recorded before it have no overview.
constexpr const char* kFormat3Additions = "ALTER TABLE runs ADD COLUMN overview TEXT; PRAGMA user_version = 3";

[[noreturn]] void refuseForeignFile(const std::string& path)
{
    throw Error(Fault::Input, codes::kBadSession, "this is not a Kernelsmith session, or its start is damaged",
                "check that it is the file you meant; it was left as it is", path);
}

std::int64_t sessionFigure(SQLite::Database& database, const char* query)
{
    return database.execAndGet(query).getInt64();
}

bool isBlankDatabase(SQLite::Database& database)
{
    return sessionFigure(database, "PRAGMA application_id") == 0 &&
           sessionFigure(database, "SELECT count(*) FROM sqlite_master") == 0;
}

void createSessionTables(SQLite::Database& database)
{
    SessionTransaction transaction(database, SessionTransaction::Access::Write);
    if (!isBlankDatabase(database)) // Another process got there first.
        return;
    database.exec(fmt::format("PRAGMA application_id = {}; {}", kSessionApplicationId, kSessionSchema));
    extendSessionTables(database);
    transaction.commit();
}

void checkSession(SQLite::Database& database, const std::string& path)
{
    const SessionTransaction transaction(database, SessionTransaction::Access::Read);
    const std::int64_t version = sessionVersion(database);
    if (sessionFigure(database, "PRAGMA application_id") != kSessionApplicationId || version < 1)
        refuseForeignFile(path);
    if (version > kSessionFormatVersion)
        throw Error(Fault::Input, codes::kNewerVersion,
                    fmt::format("this session is in format {}, and this release reads up to format {}", version,
                                kSessionFormatVersion),
                    "update Kernelsmith; the file was left as it is", path);
    const std::int64_t bytes =
        sessionFigure(database, "PRAGMA page_count") * sessionFigure(database, "PRAGMA page_size");
    // SQLite reads the missing end of a last page as zeros.
    std::error_code unknown;
    if (!path.empty() && std::filesystem::file_size(path, unknown) < static_cast<std::uintmax_t>(bytes))
        refuseDamagedSession(path, "it is cut short");
    const char* check = bytes > kFullCheckBytes ? "PRAGMA quick_check(runs)" : "PRAGMA quick_check(1)";
    if (database.execAndGet(check).getString() != "ok")
        refuseDamagedSession(path, "its pages are inconsistent");
}

void checkSessionPath(const std::string& path, Session::Mode mode)
{
    std::error_code error;
    const std::filesystem::file_status status = std::filesystem::status(path, error);
    if (!exists(status) && mode == Session::Mode::Existing)
        throw Error(Fault::Input, codes::kFileNotFound, fmt::format("there is no session '{}'", path), "check the path",
                    path);
    // SQLite would take a file of one byte for an empty database, and write over it.
    if (exists(status) && (!is_regular_file(status) || std::filesystem::file_size(path, error) == 1))
        refuseForeignFile(path);
}
} // namespace

std::unique_ptr<SQLite::Database> openSessionDatabase(const std::string& path, Session::Mode mode)
{
    if (!path.empty())
        checkSessionPath(path, mode);
    // An absolute path cannot be taken for ":memory:" or a URI.
    const std::string name = path.empty() ? ":memory:" : std::filesystem::absolute(path).string();
    const int flags = SQLITE_OPEN_READWRITE | (mode == Session::Mode::Create ? SQLITE_OPEN_CREATE : 0);
    auto database = std::make_unique<SQLite::Database>(name, flags, kSessionBusyMilliseconds);
    // Sessions are passed around, so no SQL stored in one is ever run.
    for (const int feature :
         {SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_TRUSTED_SCHEMA})
        sqlite3_db_config(database->getHandle(), feature, 0, nullptr);
    // The default rollback journal keeps a session in one file and, unlike WAL, works on network file systems.
    database->exec("PRAGMA synchronous = FULL; PRAGMA cell_size_check = ON");
    if (mode == Session::Mode::Create && isBlankDatabase(*database))
        createSessionTables(*database);
    checkSession(*database, path);
    return database;
}

std::int64_t sessionVersion(SQLite::Database& database)
{
    return sessionFigure(database, "PRAGMA user_version");
}

void extendSessionTables(SQLite::Database& database)
{
    if (sessionVersion(database) < 2)
        database.exec(kFormat2Additions);
    database.exec(kFormat3Additions);
}

void copySessionDatabase(SQLite::Database& database, const std::string& path)
{
    sqlite3_int64 size = 0;
    const std::unique_ptr<unsigned char, decltype(&sqlite3_free)> image(
        sqlite3_serialize(database.getHandle(), "main", &size, 0), &sqlite3_free);
    if (!image)
        throw SQLite::Exception("the session could not be copied", SQLITE_NOMEM);
    data::writeFileAtomically(path, {reinterpret_cast<const char*>(image.get()), static_cast<std::size_t>(size)});
    // A journal that a crash left beside the old file would be played back into the new one.
    std::error_code ignored;
    std::filesystem::remove(path + "-journal", ignored);
}

void refuseDamagedSession(const std::string& path, std::string_view cause)
{
    throw Error(Fault::Input, codes::kBadSession, fmt::format("this session is damaged: {}", cause),
                "restore it from a copy; it was left as it is", path);
}

void failInSession(const SQLite::Exception& failure, const std::string& path)
{
    const auto fail = [&](const char* code, const char* what, const char* help) {
        return Error(Fault::Environment, code, fmt::format("{} ({})", what, failure.what()), help, path);
    };
    switch (failure.getErrorCode() & 0xFF) {
    case SQLITE_NOTADB: refuseForeignFile(path);
    case SQLITE_FULL:
    case SQLITE_IOERR:
        throw fail(codes::kDiskFull, "the session's disk is full or failing",
                   "free some space or save it elsewhere; its earlier runs are unchanged");
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
        throw fail(codes::kFileUnwritable, "the session cannot be opened for writing",
                   "check that the file and its folder exist and that you may write there, or save it elsewhere");
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        throw fail(codes::kSessionBusy, "another program holds the session", "close that and try again");
    case SQLITE_NOMEM:
    case SQLITE_TOOBIG:
        throw fail(codes::kOutOfMemory, "the session is too large for memory", "delete some of its runs");
    default: refuseDamagedSession(path, failure.what());
    }
}

SessionTransaction::SessionTransaction(SQLite::Database& database, Access access) : m_database(database)
{
    database.exec(access == Access::Write ? "BEGIN IMMEDIATE" : "BEGIN");
}

SessionTransaction::~SessionTransaction()
{
    if (sqlite3_get_autocommit(m_database.getHandle()) == 0)
        sqlite3_exec(m_database.getHandle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void SessionTransaction::commit()
{
    m_database.exec("COMMIT");
}
} // namespace ks::store
