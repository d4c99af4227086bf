#include "core/sim/checks/costs.h"

#include "core/sim/checks/coalescing.h"
#include "core/sim/run/block.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ks::sim {
namespace {
constexpr int kCacheLineBytes = 128;
constexpr int kSeenBits = 17;
/// The compiler puts about so many loads ahead of the first that is needed, unless a store lies between them.
constexpr int kMostLoadsInFlight = 8;
constexpr std::int64_t kCachedArrayBytes = std::int64_t{32} << 20;
/// Atomics that lie this close together wait for each other.
constexpr int kAtomicBytes = 64;
/// Past so many such places, atomics are spread widely enough not to queue.
constexpr std::size_t kMostAtomicLines = 4096;

AccessPrice priceOf(const WarpAccess& access, bool shared)
{
    const LaneAddresses addresses{access.offsets, access.lanes, access.site->bytes};
    AccessPrice price;
    if (shared) {
        price.bankConflicts = countBankConflicts(addresses);
    } else {
        const SectorCount sectors = countSectors(addresses);
        price.sectors = sectors.touched;
        price.idealSectors = sectors.ideal;
    }
    if (access.site->kind == AccessKind::Atomic)
        price.collisions = std::popcount(access.lanes) - countDistinctAddresses(addresses);
    return price;
}

/// Moving all the addresses by whole sectors, or by whole elements and banks, leaves the price as it is.
bool adoptPattern(AccessCount& count, const WarpAccess& access, bool shared)
{
    const std::int64_t unit = shared ? std::max(kBankBytes, access.site->bytes) : kSectorBytes;
    const auto base = static_cast<std::uint64_t>(access.offsets[firstLane(access.lanes)] & -unit);
    std::int64_t differences = access.lanes != count.patternLanes || shared != count.patternShared ? 1 : 0;
    const auto adopt = [&](int lane) {
        const auto offset = static_cast<std::int64_t>(access.offsets[lane] - base);
        differences |= offset ^ count.pattern[lane];
        count.pattern[lane] = offset;
    };
    if (access.lanes == kAllLanes) {
        for (int lane = 0; lane < kLanes; ++lane)
            adopt(lane);
    } else {
        forEachLane(access.lanes, adopt);
    }
    count.patternLanes = access.lanes;
    count.patternShared = shared;
    return differences != 0;
}

WarpPicture pictureOf(const WarpAccess& access, bool shared)
{
    WarpPicture picture{std::string(access.region->name), shared, access.site->kind != AccessKind::Read,
                        access.site->bytes, std::vector<std::int64_t>(kLanes, -1)};
    forEachLane(access.lanes, [&](int lane) { picture.laneOffsets[lane] = access.offsets[lane]; });
    return picture;
}

/// The layout of the array that `access` has a picture of, if it is an argument or a shared array.
void describeArray(const LaunchState& launch, CountedAccess& access)
{
    const auto take = [&access](const ElementType& element, const Shape& shape, Order order) {
        access.arrayBytes = elementCount(shape) * element.size();
        access.isRecord = element.dtype == DType::Record;
        access.order = order;
        if (shape.size() > 1)
            access.rowBytes = (order == Order::C ? shape.back() : shape.front()) * element.size();
    };
    for (const Buffer& buffer : launch.run.plan.buffers) {
        if (!access.picture.shared && buffer.name == access.picture.array)
            take(buffer.element, buffer.shape, buffer.order);
    }
    for (const ir::StaticArray& array : launch.module.arrays) {
        if (access.picture.shared && array.space == ir::Space::Shared && array.name == access.picture.array)
            take(array.element, array.shape, Order::C);
    }
}
} // namespace

Checker costCounter()
{
    return {.wanted = [](const CheckOptions& options) { return options.countCosts; },
            .beforeAccess = [](Warp& warp, SeenAccess& seen) { warp.block->worker.costs.count(warp, seen.access); }};
}

void CostCounters::prepare(const Kernel& kernel, bool counting)
{
    tallies.resize(kernel.tallies.size());
    accesses.resize(counting ? kernel.accesses.size() : 0);
}

void CostCounters::countTraffic(const Warp& warp, const WarpAccess& access, AccessCount& count)
{
    LineDemand& demand = count.cost.demand;
    const AccessKind kind = access.site->kind;
    if (m_seen.empty())
        m_seen.resize(std::size_t{1} << kSeenBits);
    const std::int64_t first = access.offsets[firstLane(access.lanes)] / kSectorBytes;
    const std::uint64_t salt = reinterpret_cast<std::uintptr_t>(access.region->name.data()) * 0x9E3779B97F4A7C15U +
                               static_cast<std::uint64_t>(warp.block->index) * 0xC2B2AE3D27D4EB4FU;
    int missed = 0;
    int lines = 0;
    std::int64_t lastLine = -1;
    for (const std::int64_t step : count.patternSectors) {
        const std::int64_t sector = first + step;
        const std::int64_t line = sector / (kCacheLineBytes / kSectorBytes);
        lines += std::exchange(lastLine, line) != line ? 1 : 0;
        const std::uint64_t key = (salt + static_cast<std::uint64_t>(sector)) * 0x9E3779B97F4A7C15U;
        missed += kind == AccessKind::Read && std::exchange(m_seen[key >> (64 - kSeenBits)], key) != key ? 1 : 0;
    }
    ++demand.accesses;
    // A run of neighbours takes no longer for starting in the middle of a line.
    const bool isRun = count.price.sectors <= count.price.idealSectors + 1;
    demand.cacheLines += isRun ? (count.price.idealSectors + 3) / 4 : lines;
    demand.missedSectors += missed;
    demand.storedSectors += kind == AccessKind::Read ? 0 : count.price.sectors;
    count.farSectors += access.region->size <= kCachedArrayBytes ? 0
                        : kind == AccessKind::Read               ? missed
                                                                 : count.price.sectors;
    if (std::exchange(m_loadingWarp, &warp) != &warp || kind != AccessKind::Read)
        m_loadsInFlight = 0;
    if (missed > 0 || access.site->acquires)
        demand.waits += m_loadsInFlight++ % kMostLoadsInFlight == 0 ? 1 : 0;
    if (kind != AccessKind::Atomic)
        return;
    // The compiler sums a warp's integers first when they all go to one address.
    const bool combined = isInteger(access.site->dtype) && count.price.collisions == std::popcount(access.lanes) - 1;
    forEachLane(combined ? laneBit(firstLane(access.lanes)) : access.lanes, [&](int lane) {
        ++demand.atomics;
        const std::int64_t line = access.offsets[lane] / kAtomicBytes;
        if (count.updates.size() < kMostAtomicLines || count.updates.contains(line))
            ++count.updates[line];
    });
}

void CostCounters::count(const Warp& warp, const WarpAccess& access)
{
    const RegionKind kind = access.region->kind;
    if (kind == RegionKind::Local || kind == RegionKind::Constant)
        return;
    const Access& site = *access.site;
    const bool shared = kind == RegionKind::Shared;
    AccessCount& count = accesses[site.id];
    LineCost& cost = count.cost;
    if (adoptPattern(count, access, shared)) {
        count.price = priceOf(access, shared);
        if (!shared) {
            const std::vector<std::int64_t> before =
                std::exchange(count.patternSectors, sectorsFromFirst({access.offsets, access.lanes, site.bytes}));
            count.patternChanges += before != count.patternSectors ? 1 : 0;
        }
        if (count.price.waste() > count.worstWaste) {
            count.worstWaste = count.price.waste();
            cost.worstAccess = pictureOf(access, shared);
        }
    }
    cost.atomicCollisions += count.price.collisions;
    // One for the access, and about half of one for its address.
    cost.demand.instructions += 1.5;
    if (shared) {
        // Wide accesses take two to four passes, by how many lanes share each value.
        const double widths = std::max(site.bytes * 3 / 16.0, 1.0);
        (site.kind == AccessKind::Atomic ? cost.demand.sharedAtomics : cost.demand.sharedPasses) +=
            widths + count.price.bankConflicts + count.price.collisions;
        m_loadsInFlight = site.kind == AccessKind::Read ? 0 : m_loadsInFlight;
        ++cost.sharedAccesses;
        cost.bankConflicts += count.price.bankConflicts;
        return;
    }
    countTraffic(warp, access, count);
    cost.sectors += count.price.sectors;
    cost.idealSectors += count.price.idealSectors;
    const int bytes = std::popcount(access.lanes) * site.bytes;
    cost.bytesRead += site.kind != AccessKind::Write ? bytes : 0;
    cost.bytesWritten += site.kind != AccessKind::Read ? bytes : 0;
}

void CostTable::addAccess(const LaunchState& launch, const Access& site, const AccessCount& count, double scale)
{
    if (!count.cost.worstAccess)
        return;
    CountedLine& line = m_lines[site.line];
    CountedAccess& access = line.accesses[{launch.launch.program, launch.launch.entry, site.id}];
    for (const auto member :
         {&LineCost::sectors, &LineCost::idealSectors, &LineCost::sharedAccesses, &LineCost::bankConflicts,
          &LineCost::atomicCollisions, &LineCost::bytesRead, &LineCost::bytesWritten}) {
        const std::int64_t scaled = std::llround(static_cast<double>(count.cost.*member) * scale);
        line.cost.*member += scaled;
        access.cost.*member += scaled;
    }
    LineDemand demand = count.cost.demand;
    const bool irregular = 2 * static_cast<double>(count.patternChanges) > demand.accesses &&
                           count.cost.sectors > 2 * count.cost.idealSectors;
    demand.gatheredSectors = irregular ? count.farSectors : 0;
    // The count of a place grows with the grid only if many blocks share that place.
    const auto most = std::ranges::max_element(count.updates, {}, [](const auto& entry) { return entry.second; });
    if (most != count.updates.end() && most->second > 2 * launch.launch.block.volume() / kLanes &&
        static_cast<double>(most->second) * kMostAtomicLines > 8 * demand.atomics)
        demand.hottestAtomics = static_cast<double>(most->second);
    line.cost.demand.add(demand, scale);
    if (count.worstWaste <= access.worstWaste)
        return;
    access.worstWaste = count.worstWaste;
    access.picture = *count.cost.worstAccess;
    access.grid = launch.launch.grid;
    access.block = launch.launch.block;
    access.dtype = site.dtype;
    access.combines = site.kind == AccessKind::Atomic && site.atomic != ir::AtomicOp::Exchange &&
                      site.atomic != ir::AtomicOp::CompareExchange;
    describeArray(launch, access);
}

void CostTable::add(const LaunchState& launch, const std::vector<const CostCounters*>& counters, double scale)
{
    const Kernel& kernel = launch.kernel;
    const auto scaled = [scale](std::int64_t count) { return std::llround(static_cast<double>(count) * scale); };
    // A line of several statements ran as often as the busiest of them.
    std::map<std::pair<int, int>, TallyCount> busiest;
    for (std::size_t index = 0; index < kernel.tallies.size(); ++index) {
        const Tally& tally = kernel.tallies[index];
        TallyCount sum;
        for (const CostCounters* counter : counters) {
            sum.executions += counter->tallies[index].executions;
            sum.lanes += counter->tallies[index].lanes;
        }
        if (sum.executions == 0)
            continue;
        LineCost& cost = m_lines[tally.line].cost;
        cost.demand.add(tally.demand, static_cast<double>(sum.executions) * scale);
        cost.flops16 += scaled(sum.lanes * tally.flops16);
        cost.flops32 += scaled(sum.lanes * tally.flops32);
        cost.flops64 += scaled(sum.lanes * tally.flops64);
        const double threads =
            static_cast<double>(launch.launch.grid.volume()) * static_cast<double>(launch.launch.block.volume());
        const double timesEach = static_cast<double>(sum.lanes) * scale / threads;
        m_lines[tally.line].wideDivisions += timesEach * tally.wideDivisions;
        m_lines[tally.line].wideRemainders += timesEach * tally.wideRemainders;
        if (TallyCount& most = busiest[{tally.line, tally.routine}];
            tally.startsStatement && sum.executions > most.executions)
            most = sum;
    }
    for (const auto& [place, most] : busiest) {
        m_lines[place.first].cost.executions += scaled(most.executions);
        m_lines[place.first].cost.activeLanes += scaled(most.lanes);
    }
    for (const CostCounters* counter : counters) {
        for (const Access& site : kernel.accesses)
            addAccess(launch, site, counter->accesses[site.id], scale);
    }
}

std::vector<LineCost> CostTable::lines() const
{
    return advise(m_lines);
}

LineDemand CostTable::ownDemand() const
{
    return m_lines.contains(0) ? m_lines.at(0).cost.demand : LineDemand();
}
} // namespace ks::sim
