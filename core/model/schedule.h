// How a kernel's work is laid on the GPU, apart from what it computes. docs/tune.md describes the text form.
#pragma once
#include "core/base/source.h"

#include <optional>
#include <vector>

namespace ks {
/// How far results may move. Each level allows what those before it do.
enum class TuneLevel : std::uint8_t {
    Exact,   ///< The same bits.
    Reorder, ///< Floating-point sums and products may regroup.
    Relaxed, ///< Also float32 where only a literal made it float64, and fast math.
};
[[nodiscard]] std::string_view tuneLevelName(TuneLevel level);
[[nodiscard]] std::optional<TuneLevel> parseTuneLevel(std::string_view name);

/// The name under which a schedule lists the loops inside a point's work.
inline constexpr std::string_view kLoopsAxis = "loops";

/// A block's share of one axis. Each thread takes `groups` runs of `run` neighbours, and neighbouring threads take
/// neighbouring runs.
struct AxisSchedule {
    std::string name;
    int threads = 1;
    int run = 1;
    int groups = 1;
    bool operator==(const AxisSchedule&) const = default;

    [[nodiscard]] int perThread() const { return run * groups; }
    [[nodiscard]] int perBlock() const { return threads * perThread(); }
};

struct Schedule {
    /// Neighbouring threads differ along the first. With none, the kernel keeps the mapping that it was written with.
    std::vector<AxisSchedule> axes;
    int split = 1;       ///< Blocks that share each point's loops.
    int tile = 0;        ///< If not 0, operands pass through shared memory, for this many rounds of the loop at a time.
    bool gather = false; ///< Atomic updates are combined within a block first.
    bool regroup = false; ///< Floating-point sums and products may be shared too, which rounds them differently.
    bool float32 = false;
    bool fastMath = false;
    int maxRegisters = 0;
    bool operator==(const Schedule&) const = default;

    /// One thread and one point for an axis that is not listed.
    [[nodiscard]] AxisSchedule along(std::string_view axis) const;
    [[nodiscard]] int threads() const;
    /// How many points each thread works on.
    [[nodiscard]] int points() const;
};

/// "j:16x4x2 i:16x4x2 tile=16", or "as-written".
[[nodiscard]] std::string formatSchedule(const Schedule& schedule);
/// Throws Error.
[[nodiscard]] Schedule parseSchedule(std::string_view text);

/// A rewrite that does not apply, and why.
struct Obstacle {
    std::string text;
    SourceSpan span;
    KS_FIELDS(text, span)
};

struct ScheduleStep {
    std::string text;  ///< A plain sentence.
    Schedule schedule; ///< With this step and those before it.
};

/// What the optimiser made of a kernel.
struct ScheduleReport {
    Schedule applied;
    std::vector<ScheduleStep> steps;
    /// With TranslateOptions::survey, the schedules that are worth trying, the most promising first.
    std::vector<Schedule> candidates;
    std::vector<Obstacle> obstacles;
    std::int64_t longestSum = 0; ///< The number of terms in the longest sum that a candidate may regroup.
};
} // namespace ks
