// A checker watches a run through the hooks that it fills in. To add one, write a file in this folder that defines
// `Checker NAME()`, and add ROW(NAME) to the list in checker.cpp.
//
// Addresses outside an allocation, deadlocks and the like end any run, so the instructions report those themselves.
#pragma once
#include "core/model/check_report.h"
#include "core/sim/run/region.h"

namespace ks::sim {
struct Block;
struct LaneGroup;
struct RunState;

/// One warp's access, on its way past the checkers.
struct SeenAccess {
    WarpAccess& access;
    LaneMask stray = 0;    ///< These lanes already have a finding, and get no other.
    LaneMask changing = 0; ///< Those of a store that replace another thread's value with a different one.
};
using AccessHook = void (*)(Warp&, SeenAccess&);

/// Hooks are called from several host threads at once, each with its own blocks. Any may be null.
struct Checker {
    bool (*wanted)(const CheckOptions&) = [](const CheckOptions& options) { return options.findFaults; };
    /// Which accesses the next three hooks see; null for all.
    bool (*watches)(const Access&) = nullptr;
    AccessHook beforeAccess = nullptr;
    /// A load may have overwritten its own index by now.
    AccessHook afterAccess = nullptr;
    /// The lanes index an array to make a view, within its bounds.
    void (*atView)(Warp&, const Access&, LaneMask) = nullptr;
    void (*atConversion)(Warp&, const ConversionSite&) = nullptr;
    /// The lanes have added to their accumulators without changing them.
    void (*atIdleSum)(Warp&, const SumSite&, LaneMask) = nullptr;
    /// The group is about to finish a shuffle, vote or warp barrier together with the lanes.
    void (*atCollective)(Warp&, const LaneGroup&, LaneMask) = nullptr;
    /// All of the block's remaining threads wait at barriers.
    void (*atBarrier)(Block&) = nullptr;
    void (*atBlockEnd)(Block&) = nullptr;
    /// Every thread of every launch has run to its end.
    void (*atRunEnd)(const RunState&, Diagnostics&) = nullptr;
};

[[nodiscard]] std::vector<Checker> checkersFor(const CheckOptions& options);

template <class Hook, class... Arguments>
void notify(const std::vector<Checker>& checkers, Hook Checker::*hook, Arguments&&... arguments)
{
    for (const Checker& checker : checkers) {
        if (checker.*hook)
            (checker.*hook)(arguments...);
    }
}

/// The hooks that watch one Access. They are chosen once for a launch, because accesses are its inner loop.
struct AccessHooks {
    std::vector<AccessHook> before;
    std::vector<AccessHook> after;
};
[[nodiscard]] std::vector<AccessHooks> accessHooks(const std::vector<Checker>& checkers, const Kernel& kernel);

/// Makes the access and shows it to each checker.
void observeAccess(Warp& warp, WarpAccess& access, LaneMask stray);
void observeView(Warp& warp, const Access& site, LaneMask lanes);
} // namespace ks::sim
