// Comparing recorded runs, and exporting a session.
#pragma once
#include "core/store/session_file.h"

namespace ks::report {
using store::Correctness;
using store::RunId;
using store::RunRecord;
using store::RunSummary;
using store::Session;

struct TimingComparison {
    enum class Outcome : std::uint8_t { Incomparable, NoDifference, Faster, Slower };
    Outcome outcome = Outcome::Incomparable;
    double speedup = 0;   ///< The baseline's median over the candidate's; 0 if incomparable.
    double threshold = 0; ///< The relative change that noise could explain.
    std::string text;     ///< "1.84× faster", "no difference (within 1.2 %)", or why they cannot be compared.
};
/// Failed runs, and a simulated run beside a GPU's, are incomparable. The text notes when the cards differ.
[[nodiscard]] TimingComparison compareTimings(const RunSummary& baseline, const RunSummary& candidate);
/// The regression gate: slower beyond noise, and by more than `maxSlowdown` (0.05 allows 5 %).
[[nodiscard]] bool isRegression(const TimingComparison& comparison, double maxSlowdown);

/// One row of a side-by-side diff. A line number is 0 on the side that lacks the line.
struct DiffLine {
    enum class Kind : std::uint8_t { Same, Removed, Added };
    Kind kind = Kind::Same;
    int leftLine = 0;
    int rightLine = 0;
    std::string text;
};
[[nodiscard]] std::vector<DiffLine> diffLines(std::string_view left, std::string_view right);

/// Something other than code that differs between two runs: "block", "argument a", "registers".
struct RunDifference {
    std::string what;
    std::string baseline;
    std::string candidate;
};

struct RunComparison {
    TimingComparison timing;
    std::vector<RunDifference> differences;
    std::vector<DiffLine> sourceDiff;
    std::vector<DiffLine> cudaDiff;
};
[[nodiscard]] RunComparison compareRuns(const RunRecord& baseline, const RunRecord& candidate);

enum class SessionFormat : std::uint8_t { Csv, Json, ChromeTrace, Html };
/// "csv", "json", "trace" or "html".
[[nodiscard]] std::optional<SessionFormat> parseSessionFormat(std::string_view name);
/// The text of the export, for data::writeFileAtomically. With no `runs`, all of them. Throws Error.
[[nodiscard]] std::string exportSession(const Session& session, SessionFormat format,
                                        const std::vector<RunId>& runs = {});
} // namespace ks::report
