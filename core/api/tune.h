// Finding the fastest schedule for a kernel and its arguments. This call blocks.
#pragma once
#include "core/api/execute.h"
#include "core/model/schedule.h"

namespace ks::api {
struct TuneCandidate {
    std::string schedule;
    std::optional<double> milliseconds;
    double error = 0;      ///< Its largest difference from the original's outputs, over their largest value.
    std::string rejection; ///< Why it could not be chosen, however fast it was.
    KS_FIELDS(schedule, milliseconds, error, rejection)
};

struct TuneStep {
    std::string text;
    std::optional<double> gain; ///< The time before this step over the time after it.
    KS_FIELDS(text, gain)
};

struct TuneResult {
    TuneLevel level = TuneLevel::Exact;
    std::string schedule; ///< For Setup::schedule. It is "as-written" if nothing was faster.
    std::string summary;  ///< A sentence or two for the user.
    /// In milliseconds. They are unset if there was no GPU, and the cost model chose.
    std::optional<double> before;
    std::optional<double> after;
    double error = 0;
    std::vector<TuneStep> steps;
    std::vector<TuneCandidate> candidates;
    std::vector<Obstacle> obstacles;
    bool remembered = false; ///< An earlier search found it, for the same code, shapes and card.
    KS_FIELDS(level, schedule, summary, before, after, error, steps, candidates, obstacles, remembered)

    [[nodiscard]] std::optional<double> speedup() const;
};

struct TuneRequest {
    AnalysisRequest analysis; ///< Its set-up's own schedule is ignored.
    TuneLevel level = TuneLevel::Exact;
    double budgetSeconds = 10; ///< No new round of candidates starts that would end much later.
    bool useMemory = true;
};

/// Throws Error if the kernel as written does not translate or run, or if the task is stopped.
[[nodiscard]] TuneResult tune(const Task& task, const TuneRequest& request);
} // namespace ks::api
