#include "core/sim/checks/advice.h"

#include "core/sim/checks/coalescing.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sim {
namespace {
/// A row that merely starts off a sector's edge costs a quarter more, which is not worth a word.
constexpr double kWastefulSectors = 1.5;

double ratio(std::int64_t part, std::int64_t whole)
{
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// The distance in bytes from one lane to the next, if most have the same.
std::optional<std::int64_t> usualStride(const WarpPicture& picture)
{
    std::vector<std::int64_t> steps;
    for (int lane = 0, previous = -1; lane < kLanes; ++lane) {
        if (picture.laneOffsets[lane] < 0)
            continue;
        if (previous >= 0)
            steps.push_back(std::abs(picture.laneOffsets[lane] - picture.laneOffsets[previous]) / (lane - previous));
        previous = lane;
    }
    for (const std::int64_t step : steps) {
        if (2 * std::count(steps.begin(), steps.end(), step) > std::ssize(steps))
            return step;
    }
    return std::nullopt;
}

/// Sectors that a better arrangement would save. Lanes that share an element waste none: a sector is the least that
/// can be fetched, and it serves them all.
std::int64_t avoidableSectors(const CountedAccess& access)
{
    const bool broadcast = usualStride(access.picture).value_or(INT64_MAX) < access.picture.accessBytes;
    return broadcast ? 0 : access.cost.sectors - access.cost.idealSectors;
}

/// The bank conflicts of the access's worst warp, were each row of the array `padding` elements longer.
int conflictsIfPadded(const CountedAccess& access, std::int64_t padding)
{
    std::array<std::int64_t, kLanes> offsets{};
    LaneMask lanes = 0;
    for (int lane = 0; lane < kLanes; ++lane) {
        const std::int64_t offset = access.picture.laneOffsets[lane];
        lanes |= offset >= 0 ? laneBit(lane) : 0;
        offsets[lane] = offset + offset / access.rowBytes * padding * access.picture.accessBytes;
    }
    return countBankConflicts({offsets, lanes, access.picture.accessBytes});
}

class Adviser {
public:
    explicit Adviser(const std::map<int, CountedLine>& lines)
    {
        for (const auto& [number, line] : lines) {
            m_flops32 += line.cost.flops32;
            m_mostExecutions = std::max(m_mostExecutions, line.cost.executions);
            for (const auto& [key, access] : line.accesses)
                m_accesses.push_back(&access);
        }
    }

    [[nodiscard]] LineCost advised(const CountedLine& line, const LineCost* above) const
    {
        LineCost cost = line.cost;
        const auto worstBy = [&line](auto measure) {
            const CountedAccess* worst = nullptr;
            for (const auto& [key, access] : line.accesses)
                worst = !worst || measure(access) > measure(*worst) ? &access : worst;
            return worst;
        };
        const auto offer = [&](Limit limit, const CountedAccess* access,
                               std::string (Adviser::*advice)(const CountedLine&, const CountedAccess&) const) {
            if (access && adopt(cost, limit, (this->*advice)(line, *access)))
                cost.worstAccess = access->picture;
        };
        if (const CountedAccess* worst = worstBy([](const CountedAccess& access) { return access.worstWaste; }))
            cost.worstAccess = worst->picture;
        offer(Limit::Atomics, worstBy([](const CountedAccess& access) { return access.cost.atomicCollisions; }),
              &Adviser::onAtomics);
        offer(Limit::Uncoalesced, worstBy(avoidableSectors), &Adviser::onSectors);
        offer(Limit::BankConflicts, worstBy([](const CountedAccess& access) { return access.cost.bankConflicts; }),
              &Adviser::onBanks);
        adopt(cost, Limit::Arithmetic, onDivisions(line));
        adopt(cost, Limit::Float64, onFloat64(line));
        adopt(cost, Limit::Divergence, onIdleLanes(cost, above));
        return cost;
    }

private:
    /// A line keeps the first advice that it gets.
    static bool adopt(LineCost& cost, Limit limit, std::string advice)
    {
        if (advice.empty() || !cost.advice.empty())
            return false;
        cost.advice = std::move(advice);
        cost.adviceAgainst = limit;
        return true;
    }

    [[nodiscard]] std::string onAtomics(const CountedLine& line, const CountedAccess& access) const
    {
        const double share = ratio(access.cost.atomicCollisions, line.cost.activeLanes);
        if (!access.combines || share < 0.25)
            return {};
        return fmt::format("{:.0f}% of these atomics queue behind another lane's on the same element: {}.",
                           std::min(100.0, 100 * share),
                           access.picture.shared ? "combine the warp's values with shuffles first"
                                                 : "combine values in the warp or in shared memory first");
    }

    [[nodiscard]] std::string onSectors(const CountedLine& line, const CountedAccess& access) const
    {
        std::int64_t avoidable = 0;
        for (const auto& [key, each] : line.accesses)
            avoidable += avoidableSectors(each);
        const double excess = ratio(line.cost.sectors, line.cost.sectors - avoidable);
        if (excess < kWastefulSectors)
            return {};
        const WarpPicture& picture = access.picture;
        const std::optional<std::int64_t> stride = usualStride(picture);
        const char* verb = picture.store ? "write" : "read";
        const std::string waste = fmt::format("so this line moves {:.1f} times the sectors it needs", excess);
        if (!stride)
            return fmt::format("The threads of a warp {} scattered elements of '{}', {}: sort or group the indices so "
                               "that neighbours touch neighbours.",
                               verb, picture.array, waste);
        if (*stride > picture.accessBytes)
            return fmt::format("Neighbouring threads {} '{}' {} bytes apart, {}: {}.", verb, picture.array, *stride,
                               waste, cureForStride(access, *stride));
        const bool narrow = access.block.x < kLanes && access.block.volume() > access.block.x && access.grid.x > 1;
        // A wider block would spread a strided access over still more rows.
        if (narrow && std::ranges::none_of(m_accesses, isStrided))
            return fmt::format("A warp covers only short runs of '{}', {}: make the block 32 threads wide.",
                               picture.array, waste);
        if (!narrow && access.rowBytes > kSectorBytes && access.rowBytes % kSectorBytes != 0)
            return fmt::format("The rows of '{}' start between sectors, {}: pad them to a multiple of 32 bytes.",
                               picture.array, waste);
        return {};
    }

    static bool isStrided(const CountedAccess* access)
    {
        return !access->picture.shared && usualStride(access->picture).value_or(0) >= kSectorBytes;
    }

    [[nodiscard]] std::string cureForStride(const CountedAccess& access, std::int64_t stride) const
    {
        if (access.isRecord || (stride < kSectorBytes && access.rowBytes > 0))
            return "keep each field or component in an array of its own";
        const bool crossesRows = access.rowBytes > 0 && stride >= access.rowBytes;
        const bool planar = access.block.y > 1 || access.grid.y > 1;
        // Turning the threads round would only move the waste to an array that they now follow well.
        const bool opposed = std::ranges::any_of(m_accesses, [&access](const CountedAccess* other) {
            return !other->picture.shared && usualStride(other->picture) == other->picture.accessBytes &&
                   2 * other->arrayBytes > access.arrayBytes;
        });
        if (planar && stride >= kSectorBytes)
            return opposed ? "go through a shared tile, so that reads and writes both follow the rows"
                           : "swap the axes of the threads, so that threadIdx.x runs along the contiguous one";
        if (crossesRows)
            return fmt::format("store it {}-major, or give each warp a stretch of the contiguous axis",
                               access.order == Order::C ? "column" : "row");
        return "let neighbouring threads take neighbouring elements, as in a grid-stride loop, or keep each component "
               "in an array of its own";
    }

    [[nodiscard]] std::string onBanks(const CountedLine& line, const CountedAccess& access) const
    {
        const double passes = ratio(line.cost.bankConflicts, line.cost.sharedAccesses);
        if (passes < 0.5)
            return {};
        const std::int64_t padding = bestPadding(access);
        if (padding == 0 && usualStride(access.picture).value_or(INT64_MAX) <= access.picture.accessBytes)
            return {};
        return fmt::format(
            "Threads of a warp meet in the same banks of '{}', which takes {:.1f} extra passes an access: {}.",
            access.picture.array, passes,
            padding == 0   ? "let neighbouring threads use neighbouring elements"
            : padding == 1 ? "pad its last axis by one element"
                           : fmt::format("pad its last axis by {} elements", padding));
    }

    /// The padding that leaves the fewest conflicts in all of the array's accesses; 0 if none helps.
    [[nodiscard]] std::int64_t bestPadding(const CountedAccess& access) const
    {
        std::int64_t best = 0;
        std::int64_t fewest = INT64_MAX;
        // Rows that start inside a bank's word could suit the one warp that was pictured, and not the others.
        const std::int64_t step = std::max(1, 4 / access.picture.accessBytes);
        for (std::int64_t padding = 0; access.rowBytes > 0 && !access.isRecord && padding <= 8; padding += step) {
            std::int64_t conflicts = 0;
            for (const CountedAccess* other : m_accesses) {
                if (other->picture.shared && other->picture.array == access.picture.array &&
                    other->rowBytes == access.rowBytes)
                    conflicts += other->cost.sharedAccesses * conflictsIfPadded(*other, padding);
            }
            if (conflicts < fewest) {
                fewest = conflicts;
                best = padding;
            }
        }
        return best;
    }

    [[nodiscard]] static std::string onDivisions(const CountedLine& line)
    {
        // A division or two to find a thread's place is not worth a word.
        constexpr double kManyDivisions = 8;
        if (line.wideDivisions + line.wideRemainders >= kManyDivisions)
            return fmt::format("The 64-bit integer {} is the expensive operation here, because a GPU works it out in "
                               "software: if the values fit, keep both operands in int32.",
                               line.wideRemainders >= line.wideDivisions ? "remainder" : "division");
        return {};
    }

    [[nodiscard]] std::string onFloat64(const CountedLine& line) const
    {
        const bool needsFloat64 = std::ranges::any_of(
            line.accesses, [](const auto& entry) { return partType(entry.second.dtype) == DType::F64; });
        if (line.cost.flops64 > 0 && m_flops32 > 0 && !needsFloat64)
            return "This line computes in float64 while the kernel also uses float32: if that precision is enough, "
                   "make the literals, integers and variables that it uses float32.";
        return {};
    }

    [[nodiscard]] std::string onIdleLanes(const LineCost& cost, const LineCost* above) const
    {
        const double lanes = ratio(cost.activeLanes, cost.executions);
        const bool startsBranch =
            !above || above->executions != cost.executions || above->activeLanes != cost.activeLanes;
        if (startsBranch && cost.executions > 0 && lanes < kLanes / 2.0 && 2 * cost.executions > m_mostExecutions)
            return fmt::format(
                "On average only {:.1f} of a warp's 32 lanes run this line: give neighbouring threads the "
                "same path and amount of work, in blocks that are a multiple of 32.",
                lanes);
        return {};
    }

    std::vector<const CountedAccess*> m_accesses;
    std::int64_t m_flops32 = 0;
    std::int64_t m_mostExecutions = 0;
};
} // namespace

std::vector<LineCost> advise(const std::map<int, CountedLine>& lines)
{
    const Adviser adviser(lines);
    std::vector<LineCost> costs;
    for (const auto& [number, line] : lines) {
        if (number == 0)
            continue;
        costs.push_back(adviser.advised(line, costs.empty() ? nullptr : &costs.back()));
        costs.back().line = number;
    }
    return costs;
}
} // namespace ks::sim
