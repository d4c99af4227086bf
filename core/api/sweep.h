// Timing one kernel over a grid of configurations, checking each one's output, and adopting the fastest.
#pragma once
#include "core/api/engine.h"
#include "core/api/session.h"

#include <span>

namespace ks::api {
/// What `name` varies:
/// - "block", "grid": the geometry; a value is "256" or "16x16".
/// - "dtype": the dtype of the first generated array, and of every argument that is given the same.
/// - "size": that array's first extent, and every extent and integer scalar that equals it.
/// - an argument's name: its VALUE as on the command line; a bare number keeps the scalar's dtype.
/// - anything else: a module constant, or a macro in CUDA C++.
struct SweepAxis {
    std::string name;
    std::vector<std::string> values;
    bool operator==(const SweepAxis&) const = default;
};
/// Reads "TILE=8,16,32". Commas inside brackets do not separate. Throws Error.
[[nodiscard]] SweepAxis parseSweepAxis(std::string_view text);

struct SweepPoint {
    std::map<std::string, std::string> values; ///< By axis name.
    Setup setup;                               ///< The sweep's, with the values applied.
    /// Points that share this number get the same inputs, so their outputs and times can be compared.
    int problem = 0;
    /// Unset until the point has run. Ready for Session::add: `summary.correctness` is Unchecked for the point that
    /// others were compared with, and `correctnessDetail` says why one is Wrong or Failed.
    std::optional<RunRecord> record;

    /// It ran, and its output is not known to be wrong.
    [[nodiscard]] bool ok() const;
};

struct Sweep {
    std::string name; ///< "TILE × block"; becomes RunSummary::sweep.
    SourceFile source;
    std::vector<SweepAxis> axes;
    std::vector<SweepPoint> points; ///< Every combination; the last axis varies fastest.
    std::vector<std::string> notes; ///< Such as a device that was left out because it is a different card.
};
/// Runs nothing. Throws Error for an axis that names nothing in the file or the set-up, or has a bad value.
[[nodiscard]] Sweep planSweep(const SourceFile& source, const Setup& setup, std::vector<SweepAxis> axes);

/// One device behind one worker. No two lanes share an engine.
struct SweepLane {
    Engine* engine = nullptr;
    std::string device = "auto";
};

struct SweepOptions {
    ProfileOptions profile{.budgetSeconds = 0.5};
    /// Extra local workers that compile ahead into the cache; negative for as many as the processor suits.
    int compilers = -1;
    /// Called as each point finishes, from any thread but one at a time, with how many have finished in all.
    std::function<void(int index, const SweepPoint& point, int finished)> onPoint;
};

/// One call of run().
class SweepRunner {
public:
    SweepRunner();
    ~SweepRunner();
    SweepRunner(const SweepRunner&) = delete;
    SweepRunner& operator=(const SweepRunner&) = delete;

    /// Blocks while it runs the points that have no record, so a stopped sweep resumes in a new runner. A record
    /// is first dropped if its code, inputs, reference or card have changed since. Lanes whose
    /// card differs from the first's stay idle. Outputs are checked against the set-up's expectations, or else
    /// against the first point of the same problem that ran. A point that fails, hangs or crashes is marked Failed.
    /// Returns whether every point now has a record. Throws Error if the first lane's device does not exist.
    bool run(Sweep& sweep, std::span<const SweepLane> lanes, const SweepOptions& options = {});
    /// From any thread. The points in progress are left without records.
    void stop();

private:
    struct State;
    std::unique_ptr<State> m_state;
};

/// The index of the fastest point that is ok(), among those of `problem`, or with none of the last problem that
/// has one. On the simulator this ranks wall time, which says little about a GPU.
[[nodiscard]] std::optional<int> bestPoint(const Sweep& sweep, std::optional<int> problem = {});
/// The other points of `best`'s problem that noise could have put behind it. It has won only if there are none.
[[nodiscard]] std::vector<int> pointsTiedWith(const Sweep& sweep, int best);
/// "fastest" for a clear winner, "no clear difference" for the points that share the lead, and otherwise nothing.
[[nodiscard]] std::vector<std::string> pointStandings(const Sweep& sweep);

/// A point written back: constants that the source defines change there, and the rest in the set-up.
struct SweepChoice {
    Setup setup;
    std::vector<TextEdit> edits; ///< To `source`; they do not overlap.
    std::string text;            ///< `source` with the edits made.
};
/// `source` and `setup` are the current ones, which may have changed since the sweep. Throws Error.
[[nodiscard]] SweepChoice applyPoint(const SourceFile& source, const Setup& setup, const SweepPoint& point);
} // namespace ks::api
