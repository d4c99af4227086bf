// Which loops of a point's work a team of threads can share.
//
// Every thread of the team runs the statements between the shared loops, and so has the same values there. Only the
// first makes their stores.
#pragma once
#include "core/passes/array/accumulators.h"
#include "core/passes/nest/nest.h"

namespace ks::passes::nest {
using array::Accumulator;

struct SharedLoop {
    std::vector<Accumulator> totals;
    std::vector<Accumulator> scans; ///< Totals that the rounds also read on the way.
    Block scanUpdates;              ///< The part of the body that goes into the scans.
};

struct Sharing {
    std::map<std::size_t, SharedLoop> loops; ///< By position in the nest's body.
    std::set<std::size_t> barriers;          ///< The statements that must wait for the team's earlier ones.
    std::vector<Obstacle> obstacles;         ///< Why other loops stay sequential.
    bool splits = false;                     ///< The team may be spread over several blocks.
    std::int64_t longestSum = 0;             ///< The most rounds of floating-point arithmetic that sharing regroups.
};

/// Without `regroup`, a loop whose result would be rounded differently stays sequential.
[[nodiscard]] Sharing findSharing(const Nest& nest, bool regroup);
/// Drops the stores and atomics.
void dropWrites(Block& block);
[[nodiscard]] bool isWrite(const Stmt& stmt);
} // namespace ks::passes::nest
