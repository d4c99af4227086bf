#include "ui/bridge/run_result.h"

namespace ks::ui {
std::vector<LineTime> lineTimes(const RunResult& run)
{
    if (run.diagnosis && !run.diagnosis->usage.lines.empty())
        return run.diagnosis->usage.lines;
    std::vector<LineTime> lines;
    double whole = 0;
    for (const LineCost& cost : run.report.check.costs) {
        lines.push_back({cost.line, static_cast<double>(cost.executions + cost.sectors + cost.sharedAccesses +
                                                        cost.bankConflicts + cost.atomicCollisions)});
        whole += lines.back().share;
    }
    for (LineTime& line : lines)
        line.share /= std::max(whole, 1.0);
    return lines;
}
} // namespace ks::ui
