// Which loops of a point's work a team of threads can share.
//
// Every thread of the team runs the statements between the shared loops, and so has the same values there and takes
// the same branches. Only the first makes their stores.
#pragma once
#include "core/passes/nest/nest.h"

namespace ks::passes::nest {
struct SharedLoop {
    int counter = 0;
    SourceSpan span;
    std::vector<Accumulator> totals;
    std::vector<Accumulator> scans; ///< Totals that the rounds also read on the way.
    Block scanUpdates;              ///< The part of the body that goes into the scans.
};

struct Sharing {
    std::vector<SharedLoop> loops;
    /// The statements that must wait for the team's earlier ones. They are numbered in the order of the text, looking
    /// only into those that enclose a shared loop.
    std::set<std::size_t> barriers;
    std::vector<Obstacle> obstacles; ///< Why other loops stay sequential.
    bool splits = false;             ///< The team may be spread over several blocks.
    /// Teams may part ways, as a shared loop lies in a branch or a sequential loop, or a point can end early.
    bool nested = false;
    std::int64_t longestSum = 0; ///< The most rounds of floating-point arithmetic that sharing regroups.

    /// Null unless the statement is a shared loop.
    [[nodiscard]] const SharedLoop* find(const Stmt& stmt) const;
    /// Whether there is a shared loop within it.
    [[nodiscard]] bool encloses(const Stmt& stmt) const;
};

/// Without `regroup`, a loop whose result would be rounded differently stays sequential.
[[nodiscard]] Sharing findSharing(const Nest& nest, bool regroup);
/// Drops the stores and atomics.
void dropWrites(Block& block);
[[nodiscard]] bool isWrite(const Stmt& stmt);
} // namespace ks::passes::nest
