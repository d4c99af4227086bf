// A profiling session: the user's document, one SQLite file. Everything here throws Error on failure.
#pragma once
#include "core/store/recorded_program.h"
#include "core/store/run_record.h"

namespace ks::store {
inline constexpr int kSessionFormatVersion = 3;
inline constexpr std::string_view kSessionExtension = ".ksession";

/// One piece of a recording. core/api/recording.h reads and writes recordings as a whole.
struct RecordingPart {
    enum class Kind : std::uint8_t { Program, Specialisation, Sites, Events, Output, Array };
    Kind kind = Kind::Program;
    std::string name; ///< Unique among a recording's parts of that kind.
    std::string bytes;
};

/// Each change is on disk when its call returns, so there is nothing to save. Any thread may call, and several
/// processes may have one file open.
class Session {
public:
    enum class Mode : std::uint8_t {
        Existing, ///< A missing file is an error. One that cannot be written opens for reading.
        Create,   ///< A missing or empty file becomes a new session.
    };

    /// A session in memory, with no file until saveAs.
    Session();
    /// A damaged file, a foreign one or one from a newer release is refused and left untouched.
    explicit Session(const std::string& path, Mode mode = Mode::Create);
    ~Session();
    Session(Session&&) noexcept;
    Session& operator=(Session&&) noexcept;

    /// Empty for a session in memory.
    [[nodiscard]] std::string path() const;
    /// Atomically replaces `path` with a copy, and carries on in that file.
    void saveAs(const std::string& path);

    /// Ignores `run.summary.id`.
    RunId add(const RunRecord& run);
    /// Oldest first.
    [[nodiscard]] std::vector<RunSummary> list() const;
    [[nodiscard]] RunRecord load(RunId id) const;
    /// The latest run of that name, else the run with that number.
    [[nodiscard]] std::optional<RunId> find(const std::string& nameOrNumber) const;

    void rename(RunId id, const std::string& name);
    void annotate(RunId id, const std::string& note);
    void remove(const std::vector<RunId>& ids);

    [[nodiscard]] std::optional<RunId> baseline() const;
    void setBaseline(std::optional<RunId> id);

    /// Oldest first.
    [[nodiscard]] std::vector<RecordingId> recordings() const;
    void removeRecording(RecordingId id);
    /// A recording starts with the bytes of its Program part.
    RecordingId addRecording(const std::string& program);
    /// Each replaces its namesake.
    void putParts(RecordingId id, const std::vector<RecordingPart>& parts);
    /// Those of each kind in turn, in the order of their names, or only those of one name.
    [[nodiscard]] std::vector<RecordingPart> parts(RecordingId id, const std::vector<RecordingPart::Kind>& kinds,
                                                   const std::optional<std::string>& name = {}) const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};
} // namespace ks::store
