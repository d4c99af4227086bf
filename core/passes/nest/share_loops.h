// Writing a point's work for a team, in one launch or in several.
#pragma once
#include "core/passes/nest/placement.h"
#include "core/passes/nest/sharing.h"

namespace ks::passes::nest {
/// What one launch does. Blocks cannot wait for each other, so a total that several share ends a launch.
struct Phase {
    /// The counter of the one shared loop that it runs. With none, it runs them all, or only finishes.
    std::optional<int> loop;
    bool onlyTotals = false; ///< It finds each block's share of the loop's scans, and stores nothing else.
    bool finishes = true;    ///< It makes the stores that stand between the loops.
    bool split = false;      ///< Several blocks share each loop.
};
[[nodiscard]] std::vector<Phase> phasesOf(const Nest& nest, const Sharing& sharing, int split);

/// The arrays in which the blocks leave their shares for later launches, made when they are first needed.
class Partials {
public:
    /// `firstBuffer` is the index that the first of them has in the plan. In an open nest, `split` is the number of
    /// blocks for all the points together, so that a few long loops and one very long one both fill the card.
    Partials(Nest& nest, int split, int firstBuffer);
    /// For one part of the state of a loop's total.
    [[nodiscard]] Expr array(Nest& nest, std::tuple<int, int, std::size_t> key, DType dtype);
    /// How many blocks share the loops of each point.
    Affine parts;
    /// The dtype and the length of each.
    std::vector<std::pair<DType, std::int64_t>> buffers;

private:
    std::int64_t m_length;
    int m_firstBuffer;
    std::map<std::tuple<int, int, std::size_t>, int> m_variables;
};

/// The body for one thread of the team.
[[nodiscard]] Block shareLoops(Nest& nest, Placement& place, const Sharing& sharing, const Phase& phase,
                               Partials& partials);
} // namespace ks::passes::nest
