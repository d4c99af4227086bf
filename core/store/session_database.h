// Opening a session's SQLite file, and turning SQLite's failures into Errors.
#pragma once
#include "core/store/session_file.h"

#include <SQLiteCpp/Database.h>

namespace ks::store {
/// A checked session, or with an empty `path` a new one in memory. Throws Error or SQLite::Exception.
[[nodiscard]] std::unique_ptr<SQLite::Database> openSessionDatabase(const std::string& path, Session::Mode mode);
[[nodiscard]] std::int64_t sessionVersion(SQLite::Database& database);
/// Gives a session in format 1 the tables and columns of format 2. The runs' checksums are left for the caller.
void extendSessionTables(SQLite::Database& database);
/// Atomically replaces `path` with the database's contents.
void copySessionDatabase(SQLite::Database& database, const std::string& path);

[[noreturn]] void failInSession(const SQLite::Exception& failure, const std::string& path);
[[noreturn]] void refuseDamagedSession(const std::string& path, std::string_view cause);

/// Rolls back unless committed. A writer takes its lock at the start, since SQLite does not wait to upgrade one.
class SessionTransaction {
public:
    enum class Access : std::uint8_t { Read, Write };
    SessionTransaction(SQLite::Database& database, Access access);
    ~SessionTransaction();
    SessionTransaction(const SessionTransaction&) = delete;
    SessionTransaction& operator=(const SessionTransaction&) = delete;

    void commit();

private:
    SQLite::Database& m_database;
};
} // namespace ks::store
