// What the pictures of a diagnosis show, for the window and the HTML report alike. With a `baseline`, each also holds
// what it was there.
#pragma once
#include "core/store/run_record.h"

namespace ks::report {
struct ShareBar {
    std::string label;
    double share = 0;
    std::optional<double> before;
    std::string detail;

    /// "81 %", or "81 → 16 %".
    [[nodiscard]] std::string text() const;
};

/// Each unit against its peak. Idle ones are left out, but for the memories.
[[nodiscard]] std::vector<ShareBar> unitBars(const Usage& usage, const Usage* baseline = nullptr);
[[nodiscard]] std::vector<ShareBar> stallBars(const Usage& usage, const Usage* baseline = nullptr);
/// The costliest lines, the worst first. A line is the same in the baseline if a diff of the files says so.
[[nodiscard]] std::vector<ShareBar> lineBars(const Usage& usage, const std::string& source,
                                             const Usage* baseline = nullptr, const std::string& baselineSource = {});

/// A level of the memory system, and the traffic between it and the level before.
struct MemoryStage {
    std::string name;
    std::string note;
    double busy = 0;
    std::string read; ///< "1.0 GiB", or "4.0 GiB → 1.0 GiB".
    std::string written;
    double readWidth = 0; ///< From 0 to 1, for the diagram's largest flow.
    double writtenWidth = 0;
};
/// The threads, the L1, the L2 and device memory.
[[nodiscard]] std::vector<MemoryStage> memoryStages(const Usage& usage, const Usage* baseline = nullptr);
} // namespace ks::report
