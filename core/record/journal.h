// What is known of a running program, gathered from all of its processes and written to the session bit by bit.
#pragma once
#include "core/record/tally.h"

#include <mutex>
#include <set>
#include <span>
#include <utility>

namespace ks::record {
/// Any thread may call, but only one may call flush() and finish().
class Journal {
public:
    /// Adds a recording to the session, which may be null. Throws Error.
    Journal(const RecordOptions& options, Session* session);

    /// Milliseconds since the program started: now, and at a reading of CLOCK_MONOTONIC.
    [[nodiscard]] double now() const;
    [[nodiscard]] double timeOf(double monotonicSeconds) const;

    /// Each returns an index. What was added before, by any process, keeps the one that it has.
    [[nodiscard]] int addSite(RecordedSite site);
    [[nodiscard]] int addSpecialisation(RecordedSpecialisation specialisation, const std::string& types);
    [[nodiscard]] RecordedSite site(int index) const;
    [[nodiscard]] RecordedSpecialisation specialisation(int index) const;
    void change(int specialisation, const std::function<void(RecordedSpecialisation&)>& edit);
    /// True for only the first caller, who is to record the specialisation's first launch.
    [[nodiscard]] bool claimFirstLaunch(int specialisation);

    void addEvents(std::span<const RecordedEvent> events);
    [[nodiscard]] std::uint16_t newStream();
    void addOutput(std::string_view text);
    void setDevice(const std::string& name, bool simulated);

    /// Whether the size cap allows arrays of this many more bytes.
    [[nodiscard]] bool hasRoom(std::int64_t bytes) const;
    /// Returns the name of its part. Equal arrays are stored once.
    [[nodiscard]] std::string keepArray(std::string_view bytes);

    /// An error makes the recording fail. Each kind of diagnostic is kept once for a line.
    void report(const Diagnostic& diagnostic);
    /// An error that was raised in the program. It is only a warning, unless it is the last and the program fails.
    void reportRaised(const Diagnostic& diagnostic);
    /// To be told only if the program fails.
    void suspect(const Diagnostic& diagnostic);

    void flush();
    /// `ending` says why, if `exitStatus` is not 0.
    [[nodiscard]] Recording finish(int exitStatus, const std::optional<Diagnostic>& ending);

private:
    void add(const Diagnostic& diagnostic);
    void queue(store::RecordingPart::Kind kind, std::string bytes);
    [[nodiscard]] std::vector<store::RecordingPart> takeParts();

    Session* m_session;
    std::int64_t m_cap;
    double m_origin;

    mutable std::mutex m_mutex; ///< Guards all that follows.
    Recording m_recording;      ///< Its events are only those that have not been written yet.
    Tally m_tally;
    std::map<std::tuple<std::string, int, std::string>, int> m_siteIndices;
    std::map<std::string, int> m_specialisationIndices;
    std::set<int> m_claimed;
    std::set<std::string> m_arrayNames;
    std::int64_t m_arrayBytes = 0;
    std::uint16_t m_lastStream = 0;
    std::optional<Diagnostic> m_lastRaised;
    Diagnostics m_suspects;
    std::string m_outputTail;
    bool m_outputCut = false;

    // What the session does not have yet.
    std::vector<store::RecordingPart> m_parts;
    std::int64_t m_partCount = 0;
    std::set<int> m_changed;
    std::size_t m_writtenSites = 0;
    std::size_t m_writtenOutput = 0;
    bool m_programChanged = false;
};
} // namespace ks::record
