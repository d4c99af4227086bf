// specialGufuncs: no one schedule suits every size, so an export has a ladder of them. Each rung takes the calls whose
// core dimensions are up to its length, and its schedule is chosen for one such call.
#include "core/passes/array/gufunc_points.h"
#include "core/passes/array/tuning.h"
#include "core/passes/nest/placement.h"
#include "core/passes/nest/search.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <fmt/format.h>
#include <numeric>

namespace ks::passes::array {
namespace {
constexpr int kMostLoopAxes = 3;
/// A call of this many elements keeps a large card busy.
constexpr std::int64_t kLargeCall = 1 << 25;
constexpr std::int64_t kUsualRowOfPair = 128;
/// A rung is worth its code only if the model thinks it this much faster than the next that would take its calls.
constexpr double kLeastGain = 1.15;

struct Rung {
    std::int64_t longest = kNarrowLimit;
    std::int64_t usual = 0;
    std::int64_t mostItems = 0; ///< 0 for any number.
    int team = 0;               ///< For a body that walks along rows.
    int groups = 0;
};

constexpr std::int64_t kAny = kNarrowLimit;
constexpr std::int64_t kFewRows = tuning::kLeastTeams - 1;
constexpr auto kRowRungs = std::to_array<Rung>({
    {8, 8, 0, 2, 4},
    {32, 32, 0, 8, 4},
    {128, 128, 0, 8, 16},
    {512, 512, 0, 32, 16},
    {1024, 1024, 0, 64, 16},
    {2048, 2048, 0, 128, 16},
    {4096, 4096, 0, 256, 16},
    {kAny, 1 << 24, kFewRows},
    {kAny, 1 << 16, 0, 512, 16},
});
constexpr auto kMatrixRungs = std::to_array<Rung>({
    {4, 4},
    {16, 16},
    {64, 64},
    {640, 512, 4},
    {960, 768, 4},
    {kAny, 4096, 4},
    {kAny, 1024},
});

/// With strides that are not constants, the model cannot tell large tiles apart, which differ by a quarter. If it likes
/// some, these take their place. They were the fastest for matrix products and for the distances of all pairs.
void preferMeasuredTiles(const nest::Work& work, const std::string& alongMemory, std::vector<nest::Ranked>& candidates)
{
    Schedule tiles = candidates[0].schedule;
    const auto isBusy = [](const AxisSchedule& axis) { return axis.threads > 1; };
    if (tiles.tile <= 1 || tiles.axes.size() < 2 || !isBusy(tiles.axes[0]) || !isBusy(tiles.axes[1]))
        return;
    const std::string other = tiles.axes[tiles.axes[0].name == alongMemory ? 1 : 0].name;
    // After a short loop the stores matter, and those of a warp are neighbours only if a thread's are not.
    const bool isLong = std::ranges::any_of(
        work.stretches, [](const nest::Stretch& each) { return each.rounds.count() > kUsualRowOfPair; });
    tiles.axes = isLong ? std::vector<AxisSchedule>{{alongMemory, 16, 4, 2}, {other, 8, 4, 2}}
                        : std::vector<AxisSchedule>{{alongMemory, 32, 1, 4}, {other, 8, 8}};
    tiles.tile = 16;
    if (nest::estimateCycles(work, tiles))
        candidates.insert(candidates.begin(), {tiles, candidates[0].cycles});
}

class Ladder {
public:
    Ladder(ir::Module& module, int body, LoopNest nest, const CoreNames& symbols, const Options& options)
        : m_module(module), m_body(body), m_symbols(symbols), m_options(options)
    {
        sortAxes(nest, 0, nest.rank(), nest.operands.back());
        m_items = collapsedItems(std::move(nest));
        for (const std::vector<std::string>& names : symbols)
            m_coreRank = std::max(m_coreRank, names.size());
    }

    std::vector<PortableKernel> climb()
    {
        const Operand* input = largestInput(m_items);
        if (input == nullptr || m_coreRank == 0 || m_items.rank() > kMostLoopAxes || m_options.threads > 0)
            return {};
        noteLayouts(*input);
        const std::span<const Rung> rungs = m_coreRank == 1 ? std::span<const Rung>(kRowRungs) : kMatrixRungs;
        const GufuncNest any = nestFor(rungs.back(), false);
        const bool byRule = m_coreRank == 1 && m_items.rank() == 1 && isRowMajor(*input) && any.walksRows();
        std::vector<PortableKernel> kernels;
        for (auto rung = rungs.rbegin(); rung != rungs.rend() && any.nest.allowsTeams(); ++rung) {
            if (rung->mostItems > 0 && m_items.rank() > 1)
                continue;
            if (std::optional<PortableKernel> kernel = byRule && rung->team > 0 ? withRule(*rung) : withModel(*rung))
                kernels.insert(kernels.begin(), std::move(*kernel));
        }
        return kernels;
    }

private:
    [[nodiscard]] bool isRowMajor(const Operand& operand) const
    {
        return isDense(layoutOf(m_items, operand), Order::C);
    }

    /// The kernels rely on little more than their speed does, so that they also take calls with other views.
    void noteLayouts(const Operand& largest)
    {
        m_style = {.portable = true, .vector = 1, .broadcasts = m_items.rank() > 1};
        for (int k = 0; k < std::ssize(m_items.operands); ++k) {
            const Operand& operand = m_items.operands[k];
            const bool leads = &operand == &largest && m_coreRank == 1;
            if (!operand.inMemory())
                continue;
            if ((leads || operand.role == Role::Output) && isRowMajor(operand)) {
                m_style.dense.push_back(operand.name);
                continue;
            }
            const ArrayLayout layout = layoutOf(m_items, operand);
            for (int axis = 0; axis < std::ssize(layout.strides); ++axis) {
                const std::int64_t stride = layout.strides[axis];
                if ((stride == 0 && m_style.broadcasts && axis < m_items.rank()) || (stride == 1 && leads))
                    m_strides.push_back({k, axis, stride});
            }
        }
    }

    /// The set-up's call with the rung's sizes. A dimension that is far shorter than the others, as a filter is, stays.
    [[nodiscard]] LoopNest usualCall(Rung rung) const
    {
        // Where the items are all pairs, it is their number that makes a call large.
        if (m_items.rank() > 1)
            rung.usual = std::min(rung.usual, kUsualRowOfPair);
        std::int64_t longest = 0;
        for (const Operand& operand : m_items.operands)
            longest = std::max(longest, operand.core.shape.empty() ? 0 : std::ranges::max(operand.core.shape));
        LoopNest call = m_items;
        std::int64_t core = 1;
        for (std::size_t k = 0; k < call.operands.size(); ++k) {
            Shape& shape = call.operands[k].core.shape;
            for (std::size_t axis = 0; axis < m_symbols[k].size(); ++axis) {
                if (std::isdigit(static_cast<unsigned char>(m_symbols[k][axis][0])) == 0)
                    shape[axis] =
                        shape[axis] * 8 < longest ? std::clamp<std::int64_t>(shape[axis], 1, rung.usual) : rung.usual;
            }
            core = std::max(core, elementCount(shape));
        }
        const std::int64_t many = call.rank() == 1   ? std::max<std::int64_t>(kLargeCall / core, 8)
                                  : call.rank() == 2 ? 4096
                                                     : 256;
        std::ranges::fill(call.shape, rung.mostItems > 0 ? 1 : many);
        for (std::size_t k = 0; k < call.operands.size(); ++k) {
            if (call.operands[k].inMemory())
                packLike(call, call.operands[k], m_items.operands[k]);
        }
        return call;
    }

    /// Gives the operand dense strides, in the order of those that it has in the set-up.
    void packLike(const LoopNest& call, Operand& operand, const Operand& given) const
    {
        const ArrayLayout model = layoutOf(m_items, given);
        ArrayLayout layout = layoutOf(call, operand);
        std::vector<int> order(layout.shape.size());
        std::iota(order.rbegin(), order.rend(), 0);
        if (!isRowMajor(given))
            std::ranges::stable_sort(order, {}, [&model](int axis) {
                return model.strides[axis] == 0 ? INT64_MAX : std::abs(model.strides[axis]);
            });
        std::int64_t stride = 1;
        for (const int axis : order) {
            const bool repeats = axis < call.rank() && model.strides[axis] == 0 && model.shape[axis] > 1;
            (axis < call.rank() ? operand.strides[axis] : operand.core.strides[axis - call.rank()]) =
                repeats ? 0 : stride;
            stride *= repeats ? 1 : layout.shape[axis];
        }
        operand.offset = 0;
    }

    [[nodiscard]] GufuncNest nestFor(const Rung& rung, bool lifts) const
    {
        GufuncForm form{m_style, {.most = rung.longest}, lifts, rung.mostItems};
        form.style.suffix = (rung.mostItems > 0 ? "_few" : "") +
                            (rung.longest == kAny ? "_long" : fmt::format("_upto{}", rung.longest));
        return gufuncNest(m_module, m_body, usualCall(rung), m_symbols, form, m_options);
    }

    PortableKernel withRule(Rung rung)
    {
        // With many rows to hold, a thread holds half as much of each.
        int bytes = 0;
        for (const Operand& operand : m_items.operands)
            bytes += elementCount(operand.core.shape) > 1 && (operand.strides[0] != 0 || m_items.shape[0] == 1)
                         ? std::max(sizeOf(operand.dtype), 4)
                         : 0;
        if (bytes > 16 && rung.groups > 4) {
            rung.team *= 2;
            rung.groups /= 2;
        }
        GufuncNest gufunc = nestFor(rung, false);
        // The card starts only so many blocks a second, so those of the shortest rows are larger.
        const int threads = rung.groups * rung.team <= kWarp ? tuning::kShortRowThreads : 0;
        const Schedule schedule = withTeams(gufunc, {std::string(kLoopsAxis), rung.team, 1, rung.groups}, threads);
        return write(std::move(gufunc), schedule, rung);
    }

    std::optional<PortableKernel> withModel(const Rung& rung)
    {
        const GufuncNest gufunc = nestFor(rung, true);
        if (gufunc.sharing.loops.empty() && gufunc.nest.axes.size() == 1)
            return std::nullopt;
        nest::Work work = nest::measureWork(gufunc.nest, gufunc.sharing);
        work.splits = work.splits && rung.mostItems > 0;
        std::vector<nest::Ranked> candidates;
        for (const std::vector<nest::Ranked>& family :
             nest::searchSchedules(work, {.regroup = gufunc.sharing.longestSum > 0}))
            candidates.insert(candidates.end(), family.begin(), family.end());
        const std::string alongMemory = candidates.empty() ? "" : candidates[0].schedule.axes[0].name;
        std::ranges::stable_sort(candidates, {}, &nest::Ranked::cycles);
        if (!candidates.empty() && rung.longest == kAny)
            preferMeasuredTiles(work, alongMemory, candidates);
        // A rung for few items stands in only for another such.
        const std::optional<Schedule>& next = rung.mostItems > 0 && m_nextOfFew ? m_nextOfFew : m_next;
        const double otherwise = next ? nest::estimateCycles(work, *next).value_or(HUGE_VAL) : HUGE_VAL;
        for (const nest::Ranked& candidate : candidates) {
            if (candidate.cycles * kLeastGain > otherwise)
                break;
            try {
                PortableKernel kernel = write(gufunc, candidate.schedule, rung);
                (rung.mostItems > 0 ? m_nextOfFew : m_next) = candidate.schedule;
                return kernel;
            } catch (const nest::Refusal&) {
                continue;
            }
        }
        return std::nullopt;
    }

    PortableKernel write(GufuncNest gufunc, const Schedule& schedule, const Rung& rung)
    {
        SpecialLaunch special{.longest = rung.longest, .mostItems = rung.mostItems, .strides = m_strides};
        for (const nest::Axis& axis : gufunc.nest.axes) {
            const int perBlock = schedule.along(axis.name).perBlock();
            const Affine end = axis.points.end();
            const std::optional<int> size = end.sole();
            const auto [operand, along] = size ? gufunc.extents.at(*size) : std::pair(-1, 0);
            special.cover.push_back(
                {operand, along, end.constant - nest::firstTile(axis.points.low, perBlock), perBlock});
        }
        nest::Scheduled scheduled = nest::apply(std::move(gufunc.nest), schedule, m_options.firstScratch);
        for (std::size_t i = 0; i < scheduled.calls.size() && schedule.split > 1; ++i)
            special.passes.push_back({scheduled.calls[i].function, scheduled.split[i] ? schedule.split : 0});
        for (const auto& [dtype, count] : scheduled.scratch)
            special.scratchBytes.push_back(count * sizeOf(dtype));
        m_module = std::move(scheduled.module);
        return {.entry = scheduled.calls.back().function,
                .rank = m_items.rank(),
                .threads = schedule.threads(),
                .special = std::move(special)};
    }

    ir::Module& m_module;
    int m_body;
    LoopNest m_items;
    const CoreNames& m_symbols;
    const Options& m_options;
    std::size_t m_coreRank = 0;
    KernelStyle m_style;
    std::vector<SpecialLaunch::Stride> m_strides;
    std::optional<Schedule> m_next; ///< Of the lowest rung so far that the model chose.
    std::optional<Schedule> m_nextOfFew;
};
} // namespace

std::vector<PortableKernel> specialGufuncs(ir::Module& module, int body, const LoopNest& nest, const CoreNames& symbols,
                                           const Options& options)
{
    ir::Module attempt = module;
    try {
        std::vector<PortableKernel> kernels = Ladder(attempt, body, nest, symbols, options).climb();
        module = std::move(attempt);
        return kernels;
    } catch (const nest::Refusal&) {
        return {};
    }
}
} // namespace ks::passes::array
