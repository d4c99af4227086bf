#include "core/store/session_file.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/store/record_json.h"
#include "core/store/session_state.h"

#include <bit>
#include <charconv>
#include <filesystem>
#include <fmt/format.h>

namespace ks::store {
namespace {
constexpr std::string_view kSummaryColumns = "time, name, note, kernel, signature, device, simulated, correctness, "
                                             "median_ms, min_ms, noise, samples, registers, sweep, sweep_values";

template <class... Values>
std::optional<RunId> selectRunId(SQLite::Database& database, const char* sql, const Values&... values)
{
    SQLite::Statement query(database, sql);
    SQLite::bind(query, values...);
    return query.executeStep() ? std::optional(query.getColumn(0).getInt64()) : std::nullopt;
}

/// Returns its hash.
std::string storeSharedText(SQLite::Database& database, const std::string& text)
{
    std::string hash = contentHash(text);
    changeRows(database, "INSERT OR IGNORE INTO texts VALUES(?, ?)", hash, text);
    return hash;
}

constexpr int kChecksumColumn = 16;
constexpr int kOverviewColumn = 17;

/// A query for the id, then kSummaryColumns, then the checksum and the overview in the formats that have them.
std::string summaryQuery(SQLite::Database& database, std::string_view rest)
{
    const std::int64_t version = sessionVersion(database);
    return fmt::format("SELECT id, {}{}{} FROM runs {}", kSummaryColumns, version > 1 ? ", checksum" : "",
                       version > 2 ? ", overview" : "", rest);
}

std::string overviewText(const SQLite::Statement& row)
{
    return row.getColumnCount() > kOverviewColumn ? row.getColumn(kOverviewColumn).getString() : std::string();
}

/// Floats count by their bits, as SQLite's text for them drops the last digits and varies with its version.
std::string summaryChecksum(const SQLite::Statement& row)
{
    std::string text;
    for (int index = 0; index < kChecksumColumn; ++index) {
        const SQLite::Column column = row.getColumn(index);
        const std::string value = column.isFloat()
                                      ? fmt::format("{:x}", std::bit_cast<std::uint64_t>(column.getDouble()))
                                      : column.getString();
        text += fmt::format("{}:{}", value.size(), value);
    }
    return contentHash(text + overviewText(row));
}

void sealRun(SQLite::Database& database, RunId id)
{
    SQLite::Statement query(database, summaryQuery(database, "WHERE id = ?"));
    query.bind(1, id);
    if (query.executeStep())
        changeRows(database, "UPDATE runs SET checksum = ? WHERE id = ?", summaryChecksum(query), id);
}

/// The row is one of summaryQuery's.
RunSummary readRunSummary(const SQLite::Statement& row, const std::string& path)
{
    if (row.getColumnCount() > kChecksumColumn && summaryChecksum(row) != row.getColumn(kChecksumColumn).getString())
        refuseDamagedSession(path,
                             fmt::format("the summary of run {} fails its checksum", row.getColumn(0).getInt64()));
    int column = 0;
    const auto next = [&] { return row.getColumn(column++); };
    const auto correctness = [&path](const std::string& name) {
        for (const auto known :
             {Correctness::Unchecked, Correctness::Correct, Correctness::Wrong, Correctness::Failed}) {
            if (correctnessName(known) == name)
                return known;
        }
        refuseDamagedSession(path, "a run's outcome cannot be read");
    };
    RunSummary run{.id = next().getInt64(),
                   .time = next().getInt64(),
                   .name = next().getString(),
                   .note = next().getString(),
                   .kernel = next().getString(),
                   .signature = next().getString(),
                   .device = next().getString(),
                   .simulated = next().getInt() != 0,
                   .correctness = correctness(next().getString()),
                   .median = next().getDouble(),
                   .min = next().getDouble(),
                   .noise = next().getDouble(),
                   .samples = next().getInt64(),
                   .registers = next().getInt(),
                   .sweep = next().getString()};
    if (const std::string json = next().getString(); json != "{}") {
        auto values = decodeSweepValues(json);
        if (!values)
            refuseDamagedSession(path, fmt::format("the sweep values of run {} cannot be read", run.id));
        run.sweepValues = std::move(*values);
    }
    run.overview = decodeOverview(overviewText(row)).value_or(RunOverview());
    return run;
}

RunRecord readRunDetails(SQLite::Database& database, RunId id, const std::string& path)
{
    SQLite::Statement query(database, "SELECT json, json_hash, source.text, source_hash, cuda.text, cuda_hash "
                                      "FROM details, texts AS source, texts AS cuda "
                                      "WHERE run = ? AND source.hash = source_hash AND cuda.hash = cuda_hash");
    query.bind(1, id);
    const auto verified = [&](int column) {
        std::string text = query.getColumn(column).getString();
        if (contentHash(text) != query.getColumn(column + 1).getString())
            refuseDamagedSession(path, fmt::format("run {} fails its checksum", id));
        return text;
    };
    std::optional<RunRecord> run = query.executeStep() ? decodeRecord(verified(0)) : std::nullopt;
    if (!run)
        refuseDamagedSession(path, fmt::format("run {} cannot be read", id));
    run->source.text = verified(2);
    run->cuda = verified(4);
    return std::move(*run);
}

[[noreturn]] void refuseRunId(RunId id, const std::string& path)
{
    throw Error(Fault::Usage, codes::kNoSuchRun, fmt::format("the session has no run {}", id),
                "list its runs to see their numbers", path);
}

RunSummary loadRunSummary(SQLite::Database& database, RunId id, const std::string& path)
{
    SQLite::Statement query(database, summaryQuery(database, "WHERE id = ?"));
    query.bind(1, id);
    if (!query.executeStep())
        refuseRunId(id, path);
    return readRunSummary(query, path);
}
} // namespace

void Session::State::open(const std::string& newPath, Mode mode)
{
    try {
        database = openSessionDatabase(newPath, mode);
        path = newPath;
    } catch (const SQLite::Exception& failure) {
        failInSession(failure, newPath);
    }
}

void Session::State::migrate()
{
    const std::int64_t version = sessionVersion(*database);
    if (version == kSessionFormatVersion)
        return;
    extendSessionTables(*database);
    if (version > 1)
        return;
    for (SQLite::Statement runs(*database, "SELECT id FROM runs"); runs.executeStep();)
        sealRun(*database, runs.getColumn(0).getInt64());
}

void Session::State::setText(const char* sql, RunId id, const std::string& text)
{
    transact(Access::Write, [&](SQLite::Database& db) {
        (void)loadRunSummary(db, id, path); // A damaged summary must not get a new checksum.
        changeRows(db, sql, text, id);
        sealRun(db, id);
    });
}

Session::Session() : m_state(std::make_unique<State>())
{
    m_state->open({}, Mode::Create);
}

Session::Session(const std::string& path, Mode mode) : m_state(std::make_unique<State>())
{
    if (path.empty())
        throw Error(Fault::Usage, codes::kFileNotFound, "the session's file has no name", "name a .ksession file");
    m_state->open(path, mode);
}

Session::~Session() = default;
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;

std::string Session::path() const
{
    const std::lock_guard lock(m_state->mutex);
    return m_state->path;
}

void Session::saveAs(const std::string& path)
{
    const std::lock_guard lock(m_state->mutex);
    if (std::error_code unknown; std::filesystem::equivalent(path, m_state->path, unknown))
        return;
    try {
        copySessionDatabase(*m_state->database, path);
    } catch (const SQLite::Exception& failure) {
        failInSession(failure, m_state->path);
    }
    m_state->open(path, Mode::Existing);
}

RunId Session::add(const RunRecord& run)
{
    RunRecord details = run;
    details.summary = {};
    details.source.text.clear();
    details.cuda.clear();
    const std::string json = encodeRecord(details);
    const RunSummary& s = run.summary;
    RunId id = 0;
    m_state->transact(State::Access::Write, [&](SQLite::Database& db) {
        changeRows(
            db, fmt::format("INSERT INTO runs({}, overview) VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)", kSummaryColumns),
            s.time, s.name, s.note, s.kernel, s.signature, s.device, int{s.simulated},
            std::string(correctnessName(s.correctness)), s.median, s.min, s.noise, s.samples, s.registers, s.sweep,
            encodeSweepValues(s.sweepValues), encodeOverview(s.overview));
        id = db.getLastInsertRowid();
        sealRun(db, id);
        changeRows(db, "INSERT INTO details VALUES(?, ?, ?, ?, ?)", id, storeSharedText(db, run.source.text),
                   storeSharedText(db, run.cuda), contentHash(json), json);
    });
    return id;
}

std::vector<RunSummary> Session::list() const
{
    std::vector<RunSummary> runs;
    m_state->transact(State::Access::Read, [&](SQLite::Database& db) {
        SQLite::Statement query(db, summaryQuery(db, "ORDER BY id"));
        while (query.executeStep())
            runs.push_back(readRunSummary(query, m_state->path));
    });
    return runs;
}

RunRecord Session::load(RunId id) const
{
    RunRecord run;
    m_state->transact(State::Access::Read, [&](SQLite::Database& db) {
        RunSummary summary = loadRunSummary(db, id, m_state->path);
        run = readRunDetails(db, id, m_state->path);
        run.summary = std::move(summary);
    });
    return run;
}

std::optional<RunId> Session::find(const std::string& nameOrNumber) const
{
    RunId number = 0;
    const char* end = nameOrNumber.data() + nameOrNumber.size();
    const bool numeric = std::from_chars(nameOrNumber.data(), end, number).ptr == end;
    std::optional<RunId> id;
    m_state->transact(State::Access::Read, [&](SQLite::Database& db) {
        id = selectRunId(db, "SELECT id FROM runs WHERE name = ? AND name != '' ORDER BY id DESC", nameOrNumber);
        if (!id && numeric)
            id = selectRunId(db, "SELECT id FROM runs WHERE id = ?", number);
    });
    return id;
}

void Session::rename(RunId id, const std::string& name)
{
    m_state->setText("UPDATE runs SET name = ? WHERE id = ?", id, name);
}

void Session::annotate(RunId id, const std::string& note)
{
    m_state->setText("UPDATE runs SET note = ? WHERE id = ?", id, note);
}

void Session::remove(const std::vector<RunId>& ids)
{
    m_state->transact(State::Access::Write, [&](SQLite::Database& db) {
        // A deleted run's code must not linger in a file that is then sent to someone.
        db.exec("PRAGMA secure_delete = ON");
        for (const RunId id : ids) {
            changeRows(db, "DELETE FROM runs WHERE id = ?", id);
            changeRows(db, "DELETE FROM details WHERE run = ?", id);
        }
        db.exec("DELETE FROM texts WHERE hash NOT IN "
                "(SELECT source_hash FROM details UNION SELECT cuda_hash FROM details)");
    });
}

std::optional<RunId> Session::baseline() const
{
    std::optional<RunId> id;
    m_state->transact(State::Access::Read, [&](SQLite::Database& db) {
        id = selectRunId(db, "SELECT id FROM runs, settings WHERE settings.name = 'baseline' AND id = value");
    });
    return id;
}

void Session::setBaseline(std::optional<RunId> id)
{
    m_state->transact(State::Access::Write, [&](SQLite::Database& db) {
        db.exec("DELETE FROM settings WHERE name = 'baseline'");
        if (id && changeRows(db, "INSERT INTO settings SELECT 'baseline', id FROM runs WHERE id = ?", *id) == 0)
            refuseRunId(*id, m_state->path);
    });
}
} // namespace ks::store
