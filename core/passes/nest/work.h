// A nest's work as counts, from which the cost model judges a schedule without writing its code.
#pragma once
#include "core/passes/nest/sharing.h"
#include "core/passes/nest/touches.h"

namespace ks::passes::nest {
/// The accesses of one kind to one array whose addresses differ only by constants, as a stencil's do.
struct Stream {
    Touch::Kind kind = Touch::Kind::Load;
    int array = 0;
    int bytes = 4;
    int widest = 4; ///< The most bytes that one access can move.
    double arrayBytes = 0;
    bool irregular = false; ///< The address comes from data.
    bool tiled = false;     ///< A tile can hold it.
    bool inBlock = false;   ///< It goes to the block's private array.
    /// In elements, along each of the nest's axes and then along the stretch's loop.
    std::vector<std::int64_t> strides;
    std::vector<std::int64_t> halos; ///< How many steps the constants reach along each of those.
    std::int64_t width = 1;          ///< And how many elements besides.
    int accesses = 0;
    double repeats = 1; ///< By loops further in.

    [[nodiscard]] bool writes() const { return kind != Touch::Kind::Load; }
};

/// One of the body's outer or shared loops, or all that stands between them.
struct Stretch {
    Rounds rounds{0, 1};
    bool isLoop = false;
    bool shared = false;  ///< A team can share it.
    bool unrolls = false; ///< One thread can take several of its rounds at once.
    bool tiled = false;
    int totals = 0;
    int scans = 0;
    double instructions = 0; ///< Of arithmetic, in each round.
    std::vector<Stream> streams;
};

struct Work {
    std::vector<Axis> axes;
    std::vector<Stretch> stretches;
    bool splits = false;
    bool nested = false; ///< As in Sharing.
    bool mayRepeatPoints = false;
    bool solitary = false;
    bool gathered = false;
    std::int64_t privateBytes = 0;
    std::int64_t blockThreads = 0; ///< Of a blockwise nest.
};

[[nodiscard]] Work measureWork(Nest nest, const Sharing& sharing);
/// The time in cycles on a large card, or nothing for a schedule that is illegal or absurd. It is meant for ranking.
[[nodiscard]] std::optional<double> estimateCycles(const Work& work, const Schedule& schedule);
} // namespace ks::passes::nest
