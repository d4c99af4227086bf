// Counts what each statement and access costs, and adds the counts up by line.
#pragma once
#include "core/sim/checks/advice.h"
#include "core/sim/run/region.h"

namespace ks::sim {
struct LaunchState;
struct Warp;

struct TallyCount {
    std::int64_t executions = 0;
    std::int64_t lanes = 0;
};

/// What one warp-wide access costs.
struct AccessPrice {
    int sectors = 0;
    int idealSectors = 0;
    int bankConflicts = 0;
    int collisions = 0;

    [[nodiscard]] int waste() const { return sectors - idealSectors + bankConflicts + collisions; }
};

struct AccessCount {
    LineCost cost;
    int worstWaste = -1;

    // Warps mostly repeat one pattern of addresses, which then need not be priced again.
    std::array<std::int64_t, kLanes> pattern{};
    LaneMask patternLanes = 0;
    bool patternShared = false;
    AccessPrice price;
    std::vector<std::int64_t> patternSectors; ///< Those that the pattern touches, in order.
    std::int64_t patternChanges = 0;
    double farSectors = 0;                        ///< Missed in an array that is too large for the L2.
    std::map<std::int64_t, std::int64_t> updates; ///< An atomic's, for each place that it has touched.
};

/// One host thread's counts for one launch.
struct CostCounters {
    std::vector<TallyCount> tallies;   ///< By Kernel::tallies.
    std::vector<AccessCount> accesses; ///< By Kernel::accesses.

    void prepare(const Kernel& kernel, bool counting);
    void count(const Warp& warp, const WarpAccess& access);

private:
    void countTraffic(const Warp& warp, const WarpAccess& access, AccessCount& count);

    /// The sectors that the running block has read, by a hash. Its warps run one after another here but together on a
    /// GPU, so this is far larger than an L1.
    std::vector<std::uint64_t> m_seen;
    const Warp* m_loadingWarp = nullptr;
    int m_loadsInFlight = 0;
};

class CostTable {
public:
    /// `scale` makes up for blocks that were not run.
    void add(const LaunchState& launch, const std::vector<const CostCounters*>& counters, double scale);
    /// In order of line, with advice.
    [[nodiscard]] std::vector<LineCost> lines() const;
    [[nodiscard]] LineDemand ownDemand() const;

private:
    void addAccess(const LaunchState& launch, const Access& site, const AccessCount& count, double scale);

    std::map<int, CountedLine> m_lines;
};
} // namespace ks::sim
