#include "core/sim/checks/sync_checks.h"

#include "core/base/codes.h"
#include "core/sim/checks/wording.h"
#include "core/sim/run/block.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sim {
namespace {
constexpr Problem kStackOverflow{codes::kStackOverflow, Topic::Resources};
constexpr Problem kRefusedAllocation{codes::kAllocationFailed, Topic::Resources};
constexpr Problem kFailure{codes::kAssertion, Topic::Failure};
constexpr Problem kSilentFailure{codes::kThreadRaised, Topic::Failure, Severity::Warning};
constexpr Problem kDivergentBarrier{codes::kDivergentBarrier, Topic::Barrier};
constexpr Problem kBadMask{codes::kBadMask, Topic::Mask};
constexpr Problem kAbsentSource{codes::kBadMask, Topic::Mask};
constexpr Problem kDeadlock{codes::kDeadlock, Topic::Deadlock};
constexpr Problem kOversizedGrid{codes::kGridTooLarge, Topic::Deadlock};

/// One barrier in a function is two to its threads if they called the function from different places.
bool atSamePlace(const LaneGroup& a, const LaneGroup& b)
{
    const Frame* left = a.frame;
    const Frame* right = b.frame;
    for (; left->parent && right->parent; left = left->parent, right = right->parent) {
        if (left->call != right->call)
            return false;
    }
    return a.pc == b.pc && !left->parent && !right->parent;
}

const char* collectiveName(const CollectiveSite& site)
{
    return site.op == ir::Op::Shuffle ? "shuffle" : site.op == ir::Op::Vote ? "vote" : "warp barrier";
}

std::string waitText(const Warp& warp, const LaneGroup& group)
{
    const int lane = firstLane(group.lanes);
    switch (group.wait) {
    case Wait::Warp:
        return fmt::format("waits at this {} for the lanes of mask {:#010x}",
                           collectiveName(group.pc->info<CollectiveSite>()), warp.namedLanes[lane]);
    case Wait::Block: return "waits at this barrier for its block";
    case Wait::Grid: return "waits at this barrier for the grid";
    default: return "spins in this loop";
    }
}

void endLaunch(Block& block)
{
    block.launch.faulted = true;
    block.launch.cancelled = true;
}

void reportDivergence(Block& block, const Warp& warp, const LaneGroup& waiting, const std::string& others,
                      const LaneGroup* elsewhere)
{
    Finding* finding = addFinding(block, kDivergentBarrier, *waiting.site);
    if (!finding)
        return;
    Diagnostic& diagnostic = finding->diagnostic;
    diagnostic.message =
        fmt::format("{} waits at this barrier, but {}", threadName(warp, firstLane(waiting.lanes)), others);
    diagnostic.help = "every thread that has not returned must reach the same barrier: move it out of the branch, or "
                      "give the loop the same number of rounds in every thread";
    if (elsewhere)
        diagnostic.notes.push_back(noteAt(block.launch, *elsewhere->site, "the other barrier"));
}

void checkBarrier(Block& block)
{
    const Warp* firstWarp = nullptr;
    for (const Warp& warp : block.warps) {
        for (const LaneGroup& group : warp.groups) {
            firstWarp = firstWarp ? firstWarp : &warp;
            if (const LaneGroup& first = firstWarp->groups.front(); !atSamePlace(first, group)) {
                const std::string others =
                    threadName(warp, firstLane(group.lanes)) +
                    (group.pc == first.pc ? " has reached it through a different call"
                                          : fmt::format(" is at the one on line {}", group.site->span.line));
                return reportDivergence(block, *firstWarp, first, others, group.pc == first.pc ? nullptr : &group);
            }
        }
    }
    if (!firstWarp)
        return;
    const LaneGroup& first = firstWarp->groups.front();
    for (const Warp& warp : block.warps) {
        if (const LaneMask past = warp.lanesPast(first.part()); past != 0)
            return reportDivergence(block, *firstWarp, first, threadName(warp, firstLane(past)) + " went past it",
                                    nullptr);
    }
}

void checkMasks(Warp& warp, const LaneGroup& group, LaneMask arrived)
{
    const auto& site = group.pc->info<CollectiveSite>();
    const LaneMask past = warp.lanesPast(group.part());
    for (LaneMask rest = group.lanes; rest != 0;) {
        const int lane = firstLane(rest);
        const LaneMask named = warp.namedLanes[lane];
        LaneMask alike = 0;
        for (int other = 0; other < kLanes; ++other)
            alike |= warp.namedLanes[other] == named ? laneBit(other) : 0;
        const LaneMask outsiders = rest & alike & ~named;
        const LaneMask dissenters = named & arrived & ~alike;
        rest &= ~alike;
        if ((outsiders | (named & past) | dissenters) == 0)
            continue;
        Finding* finding = addFinding(*warp.block, kBadMask, site);
        if (!finding)
            return;
        const std::string cause = outsiders != 0 ? fmt::format("leaves out its own lane, {}", firstLane(outsiders))
                                  : dissenters != 0
                                      ? fmt::format("names lane {}, whose own mask is {:#010x}", firstLane(dissenters),
                                                    warp.namedLanes[firstLane(dissenters)])
                                      : fmt::format("names lane {}, which went past it", firstLane(named & past));
        finding->diagnostic.message = fmt::format("{} gives this {} the mask {:#010x}, which {}",
                                                  threadName(warp, outsiders != 0 ? firstLane(outsiders) : lane),
                                                  collectiveName(site), named, cause);
        finding->diagnostic.help = "the mask must name just the lanes that make the call; ballot_sync before the "
                                   "branch gives it";
        return;
    }
}
} // namespace

Checker barrierChecker()
{
    return {.atCollective = checkMasks, .atBarrier = checkBarrier};
}

void checkAbsentSource(Warp& warp, const CollectiveSite& site, int lane, int source, LaneMask partners)
{
    // A tree reduction lets its outer lanes read rubbish; only the lane that collects the total must not.
    const bool collects =
        static_cast<ir::ShuffleKind>(site.kind) != ir::ShuffleKind::Down || lane == firstLane(partners);
    if (!site.resultAlwaysUsed || !collects)
        return;
    Finding* finding = addFinding(*warp.block, kAbsentSource, site);
    if (!finding)
        return;
    const LaneMask bit = laneBit(source);
    finding->subject = "the source lane";
    finding->diagnostic.message = fmt::format(
        "{} shuffles from lane {}, which {}, so the value is undefined", threadName(warp, lane), source,
        (warp.present & bit) == 0            ? "its block does not have"
        : (warp.namedLanes[lane] & bit) == 0 ? fmt::format("is not in the mask {:#010x}", warp.namedLanes[lane])
                                             : "has returned");
    finding->diagnostic.help = "keep the whole warp in the shuffle and let spare lanes offer a neutral value";
}

void reportDeadlock(Block& block)
{
    endLaunch(block);
    Finding* finding = nullptr;
    std::vector<const Site*> shown;
    for (const Warp& warp : block.warps) {
        for (const LaneGroup& group : warp.groups) {
            if (!group.site || std::find(shown.begin(), shown.end(), group.site) != shown.end())
                continue;
            const std::string text = threadName(warp, firstLane(group.lanes)) + " " + waitText(warp, group);
            shown.push_back(group.site);
            if (finding) {
                finding->diagnostic.notes.push_back(noteAt(block.launch, *group.site, text));
                continue;
            }
            finding = addFinding(block, kDeadlock, *group.site);
            if (!finding)
                return;
            finding->diagnostic.message = "deadlock: " + text + ", and no thread can free it";
            finding->diagnostic.help = group.wait == Wait::Turn
                                           ? "make sure that the condition can change: release the lock or set the "
                                             "flag on every path"
                                           : "all the threads that a barrier or a mask names must reach it";
        }
    }
}

void reportOversizedGrid(Block& block, std::int64_t residentBlocks)
{
    endLaunch(block);
    const auto waiting =
        std::find_if(block.warps.begin(), block.warps.end(), [](const Warp& warp) { return warp.live != 0; });
    if (Finding* finding = addFinding(block, kOversizedGrid, *waiting->groups.front().site)) {
        finding->diagnostic.message = fmt::format("this barrier needs all {} blocks to run at once, but a large GPU "
                                                  "holds only {} of this size",
                                                  block.launch.launch.grid.volume(), residentBlocks);
        finding->diagnostic.help = "launch fewer blocks and let each thread loop over its share";
    }
}

void reportFailure(Warp& warp, const Site& site)
{
    const bool isError = warp.block->launch.failuresAreErrors;
    if (Finding* finding =
            addFinding(*warp.block, isError ? kFailure : kSilentFailure, site, std::popcount(warp.mask))) {
        finding->diagnostic.message = fmt::format("{}, in {}", site.text, threadName(warp, firstLane(warp.mask)));
        finding->diagnostic.help =
            isError ? "the thread ends here; on a GPU it does so silently, unless the run is checked or has debug=True"
                    : "the thread ends here and leaves the rest of its work undone; a check or debug=True makes this "
                      "an error";
    }
}

void reportStackOverflow(Warp& warp, const CallSite& call)
{
    if (Finding* finding = addFinding(*warp.block, kStackOverflow, call, std::popcount(warp.mask))) {
        finding->diagnostic.message = fmt::format("{} calls '{}' {} levels deep, which overflows its stack",
                                                  threadName(warp, firstLane(warp.mask)), call.text, warp.frame->depth);
        finding->diagnostic.help = "check the recursion's base case, or write it as a loop";
    }
}

void reportRefusedAllocation(Warp& warp, const AllocationSite& site, int lane, const Shape& shape)
{
    if (Finding* finding = addFinding(*warp.block, kRefusedAllocation, site)) {
        finding->diagnostic.message =
            fmt::format("{} cannot allocate an array of shape {}", threadName(warp, lane), formatShape(shape));
        finding->diagnostic.help = "no extent may be negative, and a kernel's live arrays must fit in 1 GiB";
    }
}

} // namespace ks::sim
