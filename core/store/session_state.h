// What the files that implement Session share.
#pragma once
#include "core/store/session_database.h"

#include <SQLiteCpp/VariadicBind.h>
#include <mutex>

namespace ks::store {
/// Returns how many rows it changed.
template <class... Values>
int changeRows(SQLite::Database& database, const std::string& sql, const Values&... values)
{
    SQLite::Statement statement(database, sql);
    SQLite::bind(statement, values...);
    return statement.exec();
}

struct Session::State {
    using Access = SessionTransaction::Access;

    std::mutex mutex;
    std::string path;
    std::unique_ptr<SQLite::Database> database;

    void open(const std::string& newPath, Mode mode);
    /// Brings a file in an older format up to date.
    void migrate();
    void setText(const char* sql, RunId id, const std::string& text);

    /// All of `work` takes effect, or none. An older file is migrated by its first change, and so one that is only
    /// read stays fit for the release that wrote it.
    template <class Work>
    void transact(Access access, Work work)
    {
        const std::lock_guard lock(mutex);
        try {
            SessionTransaction transaction(*database, access);
            if (access == Access::Write)
                migrate();
            work(*database);
            transaction.commit();
        } catch (const SQLite::Exception& failure) {
            failInSession(failure, path);
        }
    }
};
} // namespace ks::store
