// What the threads of a team work out together: totals and running totals.
#pragma once
#include "core/passes/nest/placement.h"
#include "core/passes/nest/sharing.h"

namespace ks::passes::nest {
/// One thread's share of a total.
struct Partial {
    Accumulator total;
    /// The variables that hold it: the total itself, and for a record its position and then its companions.
    Exprs state;
};

/// All of a block's threads must run what these emit, or all of a team's if the teams are apart.
class Team {
public:
    /// With `apart`, teams may take different branches. Each then has a block to itself, or neighbouring lanes of a
    /// warp.
    Team(Nest& nest, Placement& place, Emitter& code, bool apart);

    void barrier();
    /// Adds another thread's share, given in the order of Partial::state.
    void merge(const Partial& partial, const Exprs& other);
    /// Leaves the whole team's result in each thread, but that of an ordered total only in the first. `again` is for
    /// code that may run more than once.
    void reduce(const std::vector<Partial>& partials, bool again);

    /// `shares` has each thread's total over its run of each group, and `carry` the total before all of them. Returns
    /// the total before each run, and advances `carry` past the last.
    [[nodiscard]] Exprs scan(const Accumulator& total, const Exprs& shares, const Expr& carry);

private:
    /// Emits a loop over the distances 1, 2, 4 and so on, below `lanes`.
    void doubling(int lanes, const std::function<void(const Expr&)>& step);
    void reduceInWarp(const std::vector<Partial>& partials, int lanes);
    /// Where in shared memory a warp of this thread's team leaves its result.
    [[nodiscard]] Expr slot(const Affine& warp) const;
    [[nodiscard]] Expr isLane(int number) const;

    Nest& m_nest;
    Placement& m_place;
    Emitter& m_code;
    int m_lanes = 1; ///< Of the team, in one warp.
    int m_warps = 1;
    Affine m_laneInWarp;
    Affine m_warp;      ///< Within the team.
    Affine m_neighbour; ///< Which of the interleaved teams this is.
    Affine m_firstSlot;
    Expr m_mask = wholeWarp();
};
} // namespace ks::passes::nest
