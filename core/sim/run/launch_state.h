#pragma once
#include "core/sim/checks/checker.h"
#include "core/sim/checks/costs.h"
#include "core/sim/checks/findings.h"
#include "core/sim/checks/ordering.h"
#include "core/sim/checks/shadow.h"
#include "core/sim/run/frame.h"
#include "core/sim/run/region.h"
#include "core/sim/simulate.h"

#include <any>
#include <typeindex>

namespace ks::sim {
/// Counts for allocations made inside kernels, over all of a run's launches.
struct HeapCounters {
    std::atomic<std::int64_t> allocations = 0;
    std::atomic<std::int64_t> frees = 0;
    std::atomic<std::int64_t> liveBytes = 0;
    std::atomic<std::int64_t> peakBytes = 0;
};

/// What a run's launches have in common.
struct RunState {
    const LaunchPlan& plan;
    const CheckOptions& options;
    const Control& control;
    CheckReport& report; ///< Only a launch that runs on one thread writes here.
    HeapCounters heap;
    std::atomic<std::int64_t> printedBytes = 0;
    std::deque<Shadow> shadows; ///< One for each buffer, in a checked run.
    std::vector<Checker> checkers;
    std::map<std::int64_t, SourceSpan> firstStores; ///< By region.

    /// The verdict on races might be another if the blocks ran in another order.
    std::atomic<bool> orderMatters = false;
    bool backwards = false;              ///< Blocks and their warps start last to first.
    std::atomic<std::int64_t> steps = 0; ///< Calls of Block::step in a checked run, which ends at `mostSteps`.
    std::int64_t mostSteps = INT64_MAX;
};

/// What the blocks of one launch have in common.
struct LaunchState {
    RunState& run;
    const Launch& launch;
    int index = 0;
    const ir::Module& module;
    const Kernel& kernel;
    bool checking = false;
    bool observed = false;          ///< Some checker wants to see every access.
    std::vector<AccessHooks> hooks; ///< By Kernel::accesses.
    bool failuresAreErrors = false;
    int cellLimit = 16;          ///< No Shadow's cells may be larger, because a view changes the element's size.
    std::vector<Region> regions; ///< A block fills in the memory of shared and local ones.
    std::array<std::vector<std::int32_t>, 3> threadIndex; ///< By axis, then thread; padded to whole warps.

    std::int64_t tracedBlock = -1;
    int tracedThread = -1;
    StampFormat stamps;
    GridOrder order;
    bool parallel = false;
    bool sampled = false; ///< Only some of its blocks are run.

    std::atomic<bool> faulted = false;   ///< The launch cannot succeed.
    std::atomic<bool> cancelled = false; ///< It is to go no further.

    [[nodiscard]] bool shouldEnd() const { return cancelled || (run.control.stop && *run.control.stop); }
    [[nodiscard]] ThreadId threadId(std::int64_t block, int thread) const;
};

struct PrintedText {
    std::int64_t block = 0;
    std::string text;
};

/// What one host thread needs for itself.
struct Worker {
    FramePool frames;
    SiteFindings findings;
    CostCounters costs;
    std::vector<PrintedText> output;
    std::map<std::type_index, std::any> memories;

    /// What a checker remembers during a launch, in a type of its own.
    template <class T>
    [[nodiscard]] T& memoryOf()
    {
        std::any& memory = memories[typeid(T)];
        return memory.has_value() ? *std::any_cast<T>(&memory) : memory.emplace<T>();
    }
    std::int64_t blocksStarted = 0;
};

/// The position of the `linear`th of `extent`'s points, x first.
[[nodiscard]] inline Dim3 unflatten(std::int64_t linear, const Dim3& extent)
{
    return {linear % extent.x, linear / extent.x % extent.y, linear / extent.x / extent.y};
}

inline ThreadId LaunchState::threadId(std::int64_t block, int thread) const
{
    return {index, unflatten(block, launch.grid), unflatten(thread, launch.block)};
}
} // namespace ks::sim
