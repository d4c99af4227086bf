// Where a thread stands under a schedule: in its block, along each axis, and in its team.
#pragma once
#include "core/passes/nest/nest.h"

namespace ks::passes::nest {
/// The first block's tile starts here, at or below `low`, so that runs begin at aligned elements.
[[nodiscard]] std::int64_t firstTile(std::int64_t low, std::int64_t perBlock);
/// The most that there can be.
[[nodiscard]] std::int64_t tileCount(const Rounds& points, std::int64_t perBlock);
/// Whether some tile may reach beyond the points.
[[nodiscard]] bool isRagged(const Rounds& points, std::int64_t perBlock);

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
    /// `sharers` blocks share each tile's loops.
    Placement(Nest& nest, const Schedule& schedule, Affine sharers);

    /// In the schedule's order, and then those that it does not list.
    std::vector<PlacedAxis> axes;
    AxisSchedule team;
    Affine thread;
    Affine lane;        ///< In the team.
    Affine parts;       ///< How many blocks share the loops.
    Affine part;        ///< Which of them this is.
    int laneStride = 1; ///< How many threads apart two neighbours in a team are.
    int threads = 1;
    std::int64_t blocks = 1; ///< For the usual sizes.
    /// Defines the symbols, which depend on nothing but the thread and its block.
    Block prologue;

    /// The quotient and the remainder of a value that is not negative.
    [[nodiscard]] std::pair<Affine, Affine> divide(const Affine& value, std::int64_t divisor,
                                                   const std::string& quotientName, const std::string& restName);
    /// The nearest place to `value`, which is in the block's tile and a multiple of `run`, at which a whole run lies
    /// within the axis.
    [[nodiscard]] Affine clamped(const Affine& value, const PlacedAxis& placed, int run);
    /// Whether `count` points from `value` all lie within `points`.
    [[nodiscard]] Expr within(const Affine& value, std::int64_t count, const Rounds& points) const;
    /// A symbol that the prologue sets, or a constant.
    [[nodiscard]] Affine named(const std::string& name, Expr value, Interval range, std::int64_t multiple = 1);
    /// How many times `step` rounds it takes to cover them, or if `whole`, how many times they fit.
    [[nodiscard]] Affine stepsIn(const std::string& name, const Rounds& rounds, std::int64_t step, bool whole = false);

private:
    /// Takes the next digit from `number`. The last one is all that is left.
    [[nodiscard]] Affine takeDigit(Affine& number, const Affine& count, bool last, const std::string& name);

    Nest& m_nest;
};

/// `a and b`, without what is plainly true.
[[nodiscard]] Expr conjunction(Expr a, Expr b);
} // namespace ks::passes::nest
