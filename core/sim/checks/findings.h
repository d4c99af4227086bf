// Findings are counted as they repeat, and only one of each group is put into words.
#pragma once
#include "core/base/diagnostic.h"
#include "core/sim/code.h"

#include <map>

namespace ks::sim {
/// Findings are shown in this order, so that causes come before their likely effects.
enum class Topic : std::uint8_t { Address, Resources, Failure, Barrier, Mask, Deadlock, Race, Unset, Leak, Doubt };

/// A kind of finding.
struct Problem {
    std::string_view code;
    Topic topic = Topic::Doubt;
    Severity severity = Severity::Error;
};

struct Finding {
    Problem problem;
    Diagnostic diagnostic;
    std::string subject; ///< Findings about different subjects stay apart, even on one line.
    std::int64_t count = 0;
    std::int64_t block = 0; ///< Of the example in `diagnostic`.
    std::size_t serial = 0; ///< The order of discovery within that block.
};

/// What one host thread has found in one launch.
class SiteFindings {
public:
    /// Adds to a group, and returns it if it is new, for the caller to describe. A problem is known by its address.
    [[nodiscard]] Finding* add(const Problem& problem, const Site* site, const Site* other, std::int64_t block,
                               int count);
    [[nodiscard]] std::vector<Finding> take();

private:
    using Key = std::tuple<const Problem*, const Site*, const Site*>;
    std::map<Key, Finding> m_groups;
};

/// One diagnostic for each problem, subject and line (or pair of lines): the earliest example, with the number of
/// repeats. `findings` is in order of launch and block.
[[nodiscard]] Diagnostics groupFindings(std::vector<Finding> findings);
} // namespace ks::sim
