// Making recordings and reading them. core/api/recording.h shows how these fit together.
#pragma once
#include "core/model/setup.h"
#include "core/store/session_file.h"

#include <functional>

namespace ks::record {
using store::EventKind;
using store::RecordedEvent;
using store::RecordedProgram;
using store::RecordedSite;
using store::RecordedSpecialisation;
using store::RecordingId;
using store::Session;

/// One specialisation's share of a kernel's launches.
struct SpecialisationTotal {
    int index = 0;        ///< Into Recording::specialisations; what openLaunch takes.
    std::string selector; ///< What follows "FILE.ksession:" on the command line: "step", then "step#2" and so on.
    std::int64_t launches = 0;
    double milliseconds = 0;
};

/// One function of the user's, with all of its specialisations.
struct KernelTotal {
    std::string name;
    std::string file;
    int line = 0;
    std::int64_t launches = 0;
    double milliseconds = 0;
    bool estimated = false; ///< It was watched, and only some launches were timed. Show the total as an estimate.
    std::string problem;    ///< Why Kernelsmith cannot run it, or one of its specialisations; empty if it can.
    std::vector<SpecialisationTotal> specialisations; ///< In the order of their first launches. Never empty.
};

struct CopyTotal {
    std::int64_t count = 0;
    std::int64_t bytes = 0;
    double milliseconds = 0;
};

/// Copies that one line made, of one array, and could do without.
struct NeedlessCopy {
    int site = 0;   ///< Index into Recording::sites.
    CopyTotal cost; ///< Of the copies that could be saved.
    /// A `needless-copy` warning on the line to change. Its message gives the cause, and its help the change.
    Diagnostic advice;
};

/// The bytes of device memory in use from `time`, in milliseconds, until the next point.
struct MemoryPoint {
    double time = 0;
    std::int64_t bytes = 0;
};

struct Recording {
    RecordingId id = 0; ///< 0 if it was made with no session.
    RecordedProgram program;
    /// Both of the program's streams as valid UTF-8, if RecordOptions::output captured them. Past 8 MiB the middle is
    /// left out.
    std::string output;

    std::vector<KernelTotal> kernels; ///< The one with the most time first.
    std::vector<RecordedSpecialisation> specialisations;
    std::vector<RecordedSite> sites;
    CopyTotal toDevice;
    CopyTotal toHost;
    std::vector<NeedlessCopy> needlessCopies; ///< The one with the most bytes first.
    std::int64_t peakBytes = 0;

    // Only readRecording fills these two, as they grow with the length of the run.

    /// Launches, copies, allocations and frees by their start. Every index in them is in range or -1. A watched event
    /// starts when the host made the call, so events of one stream may overlap.
    std::vector<RecordedEvent> events;
    std::vector<MemoryPoint> memory; ///< One point for each allocation and each free.
};

inline constexpr std::int64_t kDefaultKeptBytes = std::int64_t{512} << 20;

struct RecordOptions {
    std::vector<std::string> command; ///< The program and its arguments. No shell reads them.
    std::string folder;               ///< Where it runs; empty for the working folder.

    // Numba is watched if it has a GPU of its own and none of these four is set. Otherwise it is served.
    bool serve = false;
    bool check = false; ///< Check each launch. With no `device` and no `via`, the simulator does it.
    std::string device; ///< "auto", "sim" or "cuda:N".
    std::string via;    ///< As EngineOptions::via.

    double timeoutSeconds = 0;                  ///< For each served launch; 0 for no limit.
    std::int64_t keptBytes = kDefaultKeptBytes; ///< The cap on the arrays of first launches that the session gets.

    /// Gets the program's output and error output as they come, as valid UTF-8, on the thread that called run().
    /// If it is unset, the program writes to this process's own streams.
    std::function<void(std::string_view text)> output;
    bool shareInput = false; ///< The program reads this process's standard input. Otherwise its input is empty.
    /// If set, it gives the schedule for each served kernel, from the set-up of its first launch. It must not throw.
    std::function<std::string(const SourceFile&, const Setup&)> chooseSchedule;
};

/// Runs one command, once.
class Recorder {
public:
    explicit Recorder(RecordOptions options);
    ~Recorder();
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;

    /// Blocks until the program has ended. It throws only if the program could not be started; what goes wrong later
    /// is in the result's `program.fault` and `program.diagnostics`.
    ///
    /// The session, which may be in memory, gets a new recording at once and what has happened four times a second, so
    /// other threads may call readRecording meanwhile. With no session, there are only the totals that are returned.
    Recording run(Session* session);
    /// For any thread, before or during run(); it does not wait. The program is interrupted as by Ctrl-C, and is killed
    /// two seconds later or by a second call. What was recorded stays, with the diagnostic `stopped`.
    void stop();
    /// For any thread. False while run() is still reaching the device, which can take long on another machine.
    [[nodiscard]] bool hasStarted() const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

// Session::recordings lists a session's recordings, and Session::removeRecording deletes one.

/// Quick, for a list of recordings.
[[nodiscard]] RecordedProgram readProgram(const Session& session, RecordingId id);
/// All but the arrays.
[[nodiscard]] Recording readRecording(const Session& session, RecordingId id);

/// A specialisation's first launch as ordinary files: a source, its set-up file, and .npy files for the arguments and
/// the reference. Whatever opens `source.path` as a kernel therefore finds the rest.
struct OpenedLaunch {
    SourceFile source;
    Setup setup; ///< Its expectations are the recorded results.
    /// What the user should be told: that the arrays were past the size cap, so they are zeros and there is no
    /// reference, or that the tolerance allows for the order of threads.
    Diagnostics notes;
    RecordedSpecialisation specialisation;
};

/// Writes the files into `folder`, replacing those of the same names. By default they go to a folder in the cache,
/// which is no place for edits: the next call writes it again. Throws Error, with the reason, for a kernel whose source
/// or arguments could not be recorded. One that merely does not translate opens, so that it can be mended.
[[nodiscard]] OpenedLaunch openLaunch(const Session& session, RecordingId id, int specialisation,
                                      const std::string& folder = {});
/// The launch that a SpecialisationTotal::selector names, in the latest recording that has one. An empty selector
/// means the only kernel of the latest recording.
[[nodiscard]] OpenedLaunch openLaunch(const Session& session, const std::string& selector,
                                      const std::string& folder = {});

/// Moves a diagnostic about an unedited OpenedLaunch::source, whose path is `sourcePath`, to the user's own file and
/// line. Its fixes are dropped. It does not throw.
[[nodiscard]] Diagnostic placeInProgram(Diagnostic diagnostic, const RecordedSpecialisation& specialisation,
                                        const std::string& sourcePath);
} // namespace ks::record
