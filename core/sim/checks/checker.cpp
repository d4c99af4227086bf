#include "core/sim/checks/checker.h"

#include "core/sim/ops/handlers.h"
#include "core/sim/run/block.h"

// Each row declares a checker and puts it in the list. Hooks are called in this order.
#define KS_CHECKERS(ROW)                                                                                               \
    ROW(costCounter)                                                                                                   \
    ROW(unsetChecker)                                                                                                  \
    ROW(raceChecker)                                                                                                   \
    ROW(barrierChecker)                                                                                                \
    ROW(leakChecker)                                                                                                   \
    ROW(negativeIndexChecker)                                                                                          \
    ROW(storeOverflowChecker)                                                                                          \
    ROW(stalledSumChecker)                                                                                             \
    ROW(writerFinder)                                                                                                  \
    ROW(accessTracer)

namespace ks::sim {
#define KS_DECLARE_CHECKER(name) Checker name();
KS_CHECKERS(KS_DECLARE_CHECKER)

std::vector<Checker> checkersFor(const CheckOptions& options)
{
#define KS_MAKE_CHECKER(name) name(),
    std::vector<Checker> checkers = {KS_CHECKERS(KS_MAKE_CHECKER)};
    std::erase_if(checkers, [&options](const Checker& checker) { return !checker.wanted(options); });
    return checkers;
}

std::vector<AccessHooks> accessHooks(const std::vector<Checker>& checkers, const Kernel& kernel)
{
    std::vector<AccessHooks> hooks(kernel.accesses.size());
    for (const Access& site : kernel.accesses) {
        for (const Checker& checker : checkers) {
            if (checker.watches && !checker.watches(site))
                continue;
            if (checker.beforeAccess)
                hooks[site.id].before.push_back(checker.beforeAccess);
            if (checker.afterAccess)
                hooks[site.id].after.push_back(checker.afterAccess);
        }
    }
    return hooks;
}

void observeAccess(Warp& warp, WarpAccess& access, LaneMask stray)
{
    const AccessHooks& hooks = warp.block->launch.hooks[access.site->id];
    SeenAccess seen{access, stray};
    for (const AccessHook hook : hooks.before)
        hook(warp, seen);
    access.site->move(warp, access);
    for (const AccessHook hook : hooks.after)
        hook(warp, seen);
}

void observeView(Warp& warp, const Access& site, LaneMask lanes)
{
    for (const Checker& checker : warp.block->launch.run.checkers) {
        if (checker.atView && (!checker.watches || checker.watches(site)))
            checker.atView(warp, site, lanes);
    }
}

const Instr* opWatchConversion(Warp& warp, const Instr* in)
{
    notify(warp.block->launch.run.checkers, &Checker::atConversion, warp, in->info<ConversionSite>());
    return in + 1;
}

const Instr* opWatchSum(Warp& warp, const Instr* in)
{
    const auto& site = in->info<SumSite>();
    if (const LaneMask idle = warp.mask & *warp.lanes<LaneMask>(site.unchanged.at); idle != 0)
        notify(warp.block->launch.run.checkers, &Checker::atIdleSum, warp, site, idle);
    return in + 1;
}
} // namespace ks::sim
