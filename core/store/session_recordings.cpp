// A session's recordings. Each is a set of parts with checksums, which are written while the program runs.
#include "core/base/hash.h"
#include "core/store/session_state.h"

#include <array>
#include <fmt/format.h>

namespace ks::store {
namespace {
std::string kindName(RecordingPart::Kind kind)
{
    constexpr std::array kNames{"program", "specialisation", "sites", "events", "output", "array"};
    return kNames.at(static_cast<std::size_t>(kind));
}

/// It covers the part's place as well as its bytes.
std::string partChecksum(RecordingId id, const RecordingPart& part)
{
    return contentHash(fmt::format("{} {} {} {}", id, kindName(part.kind), part.name, contentHash(part.bytes)));
}

void putPart(SQLite::Database& database, RecordingId id, const RecordingPart& part)
{
    SQLite::Statement insert(database, "INSERT OR REPLACE INTO recording_parts VALUES(?, ?, ?, ?, ?)");
    SQLite::bind(insert, id, kindName(part.kind), part.name, partChecksum(id, part));
    insert.bindNoCopy(5, static_cast<const void*>(part.bytes.data()), static_cast<int>(part.bytes.size()));
    insert.exec();
}
} // namespace

RecordingId Session::addRecording(const std::string& program)
{
    RecordingId id = 0;
    m_state->transact(State::Access::Write, [&](SQLite::Database& db) {
        db.exec("INSERT INTO recordings DEFAULT VALUES");
        id = db.getLastInsertRowid();
        putPart(db, id, {RecordingPart::Kind::Program, "", program});
    });
    return id;
}

void Session::putParts(RecordingId id, const std::vector<RecordingPart>& parts)
{
    m_state->transact(State::Access::Write, [&](SQLite::Database& db) {
        for (const RecordingPart& part : parts)
            putPart(db, id, part);
    });
}

std::vector<RecordingId> Session::recordings() const
{
    std::vector<RecordingId> ids;
    m_state->transact(State::Access::Read, [&](SQLite::Database& db) {
        if (sessionVersion(db) < 2)
            return;
        for (SQLite::Statement query(db, "SELECT id FROM recordings ORDER BY id"); query.executeStep();)
            ids.push_back(query.getColumn(0).getInt64());
    });
    return ids;
}

std::vector<RecordingPart> Session::parts(RecordingId id, const std::vector<RecordingPart::Kind>& kinds,
                                          const std::optional<std::string>& name) const
{
    std::vector<RecordingPart> found;
    m_state->transact(State::Access::Read, [&](SQLite::Database& db) {
        if (sessionVersion(db) < 2)
            return;
        for (const RecordingPart::Kind kind : kinds) {
            SQLite::Statement query(
                db, fmt::format("SELECT name, checksum, bytes FROM recording_parts WHERE recording = ? AND kind = ? {}",
                                name ? "AND name = ?" : "ORDER BY name"));
            SQLite::bind(query, id, kindName(kind));
            if (name)
                query.bind(3, *name);
            while (query.executeStep()) {
                found.push_back({kind, query.getColumn(0).getString(), query.getColumn(2).getString()});
                if (partChecksum(id, found.back()) != query.getColumn(1).getString())
                    refuseDamagedSession(m_state->path, fmt::format("recording {} fails its checksum", id));
            }
        }
    });
    return found;
}

void Session::removeRecording(RecordingId id)
{
    m_state->transact(State::Access::Write, [&](SQLite::Database& db) {
        // The program's code and data must not linger in a file that is then sent to someone.
        db.exec("PRAGMA secure_delete = ON");
        changeRows(db, "DELETE FROM recordings WHERE id = ?", id);
        changeRows(db, "DELETE FROM recording_parts WHERE recording = ?", id);
    });
}
} // namespace ks::store
