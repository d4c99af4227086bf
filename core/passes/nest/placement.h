// Where a thread stands under a schedule: in its block, along each axis, and in its team.
#pragma once
#include "core/passes/array/tuning.h"
#include "core/passes/nest/nest.h"

namespace ks::passes::nest {
using array::tuning::kWarp;
inline constexpr int kWidestAccess = 16;

/// The first block's tile starts here, at or below `low`, so that runs begin at aligned elements.
[[nodiscard]] std::int64_t firstTile(std::int64_t low, std::int64_t perBlock);
[[nodiscard]] std::int64_t tileCount(Rounds points, std::int64_t perBlock);
/// Whether some tile reaches beyond the points.
[[nodiscard]] bool isRagged(Rounds points, std::int64_t perBlock);

struct PlacedAxis {
    Axis axis;
    AxisSchedule share;
    Affine origin; ///< The block's first point.
    Affine local;  ///< The thread's first point, from the origin.
    Affine first;  ///< Their sum.

    /// Of the thread's point number `copy`, from its first.
    [[nodiscard]] std::int64_t offset(int copy) const;
};

class Placement {
public:
    /// `parts` blocks share each tile's loops.
    Placement(Nest& nest, const Schedule& schedule, int parts);

    /// In the schedule's order, and then those that it does not list.
    std::vector<PlacedAxis> axes;
    AxisSchedule team;
    Affine thread;
    Affine lane;        ///< In the team.
    Affine part;        ///< Which of the blocks that share the loops this is.
    int laneStride = 1; ///< How many threads apart two neighbours in a team are.
    int threads = 1;
    std::int64_t blocks = 1;
    /// Defines the symbols, which depend on nothing but the thread and its block.
    Block prologue;

    /// The quotient and the remainder of a value that is not negative.
    [[nodiscard]] std::pair<Affine, Affine> divide(const Affine& value, std::int64_t divisor,
                                                   const std::string& quotientName, const std::string& restName);
    /// The nearest place to `value`, a multiple of `run`, at which a whole run lies within the axis.
    [[nodiscard]] Affine clamped(const Affine& value, const Axis& axis, int run);
    /// Whether `count` points from `value` all lie within `points`.
    [[nodiscard]] Expr within(const Affine& value, std::int64_t count, Rounds points) const;

private:
    [[nodiscard]] Affine named(const std::string& name, Expr value, Interval range, std::int64_t multiple = 1);

    Nest& m_nest;
};

/// `a and b`, without what is plainly true.
[[nodiscard]] Expr conjunction(Expr a, Expr b);
} // namespace ks::passes::nest
