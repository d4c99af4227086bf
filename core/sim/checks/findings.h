// Findings are counted as they repeat, and only one of each group is put into words.
#pragma once
#include "core/base/diagnostic.h"
#include "core/sim/code.h"

#include <map>

namespace ks::sim {
enum class Problem : std::uint8_t {
    OutOfBounds,
    Misaligned,
    ConstantWrite,
    StackOverflow,
    RefusedAllocation,
    Failure,
    DivergentBarrier,
    BadMask,
    AbsentSource,
    Deadlock,
    OversizedGrid,
    Race,
    UnsetRead,
    Leak,
    SameValueWrite,
};

struct Finding {
    Problem problem = Problem::OutOfBounds;
    Diagnostic diagnostic;
    std::string subject; ///< Findings about different subjects stay apart, even on one line.
    std::int64_t count = 0;
    std::int64_t block = 0; ///< Of the example in `diagnostic`.
    std::size_t serial = 0; ///< The order of discovery within that block.
};

/// What one host thread has found in one launch.
class SiteFindings {
public:
    /// Adds to a group, and returns it if it is new, for the caller to describe.
    [[nodiscard]] Finding* add(Problem problem, const Site* site, const Site* other, std::int64_t block, int count);
    [[nodiscard]] std::vector<Finding> take();

private:
    using Key = std::tuple<Problem, const Site*, const Site*>;
    std::map<Key, Finding> m_groups;
};

/// One diagnostic for each problem, subject and line (or pair of lines): the earliest example, with the number of
/// repeats. Causes come before their likely effects. `findings` is in order of launch and block.
[[nodiscard]] Diagnostics groupFindings(std::vector<Finding> findings);
} // namespace ks::sim
