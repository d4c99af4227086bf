// A grid covers the work if no further block would write anything. So for each axis, the blocks' number is left open,
// and each access's guards and bounds are asked for the last block that can still make it.
#include "core/plan/automatic_grid.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace ks::planning {
namespace {
using ir::Access;
using ir::Special;

/// No launch has this many blocks along an axis.
constexpr std::int64_t kEndlessBlocks = std::int64_t{1} << 40;
/// In guards, summed over the accesses. It bounds the time that a huge kernel adds to every translation.
constexpr std::int64_t kGridBudget = 20'000;
/// A grid-stride loop over a count, rather than over an array, gets at most this many blocks.
constexpr std::int64_t kBlocksToFillAGpu = 1024;

std::int64_t blocksFor(std::int64_t threads, std::int64_t blockExtent)
{
    return (threads + blockExtent - 1) / blockExtent;
}

/// The blocks that can make one access, along one axis; kEndlessBlocks if nothing limits them.
struct Reach {
    const Access* access = nullptr;
    std::int64_t guarded = 0;            ///< That pass its guards.
    std::int64_t valid = 0;              ///< That also keep within its array.
    std::int64_t apart = kEndlessBlocks; ///< That keep clear of one another's elements.
    ir::Sources index = 0;
    ir::Sources guard = 0;

    /// A loop steps by the grid's size, so any grid does all of it.
    [[nodiscard]] bool strides(int axis) const
    {
        return ((index | guard) & ir::sourceOf(Special::GridDimX, axis)) != 0;
    }
};

class GridFinder {
public:
    GridFinder(const KernelFacts& facts, const Dim3& block)
        : m_facts(facts), m_indices(facts.indices), m_block(block), m_values(facts.valuesFor({}, block))
    {
        for (int axis = 0; axis < 3; ++axis) {
            m_values.at(Special::BlockX, axis) = {0, ir::kUnbounded};
            m_values.at(Special::GridDimX, axis) = {1, ir::kUnbounded};
        }
    }

    GridNeed find(const Shape& guess)
    {
        if (!measureAccesses())
            doubt({}, "the kernel is too involved for its indices to be followed");
        const bool followed = !m_need.doubt;
        for (int axis = 0; axis < 3; ++axis) {
            const std::int64_t guessed = axis < std::ssize(guess) ? blocksFor(guess[axis], along(m_block, axis)) : 1;
            const std::optional<std::int64_t> blocks = !followed                ? std::nullopt
                                                       : tellsBlocksApart(axis) ? blocksAlong(axis)
                                                                                : blocksAlongUnusedAxis(axis);
            // An empty array gets an empty grid, which is not launched.
            along(m_need.grid, axis) =
                blocks && (*blocks > 0 || guessed > 0) ? std::max<std::int64_t>(*blocks, 1) : guessed;
            if (axis < m_facts.axes())
                addRule(axis);
        }
        if (std::ssize(m_need.rule) != m_facts.axes())
            m_need.rule.clear();
        return std::move(m_need);
    }

private:
    void doubt(const SourceSpan& span, std::string cause)
    {
        if (!m_need.doubt)
            m_need.doubt = {span, std::move(cause)};
    }

    static std::int64_t blocksIn(const ir::Feasible& feasible, int axis)
    {
        const ir::WideInt last = feasible.of(Special::BlockX, axis).high;
        return feasible.isEmpty() ? 0 : static_cast<std::int64_t>(std::min<ir::WideInt>(last + 1, kEndlessBlocks));
    }

    bool measureAccesses()
    {
        std::set<std::tuple<bool, ir::GuardId, std::vector<ir::Polynomial>, std::vector<ir::Polynomial>>> seen;
        for (const Access& access : m_indices.accesses) {
            if (!access.array.global ||
                !seen.emplace(access.writes(), access.guard, access.indices, access.extents).second)
                continue;
            const std::vector<ir::Constraint> guards = m_indices.constraints(access.guard);
            if (m_budget -= 1 + std::ssize(guards); m_budget < 0)
                return false;
            const ir::Feasible guarded(m_indices.symbols, m_values, guards);
            ir::Feasible valid(m_indices.symbols, m_values, ir::inBounds(m_indices, access, m_values));
            for (int axis = 0; axis < 3 && !guarded.isEmpty(); ++axis) {
                Reach& reach = m_reaches[axis].emplace_back(Reach{.access = &access,
                                                                  .guarded = blocksIn(guarded, axis),
                                                                  .valid = blocksIn(valid, axis),
                                                                  .index = m_indices.sourcesOfIndices(access),
                                                                  .guard = m_indices.sourcesOfGuard(access.guard)});
                for (const ir::Polynomial& index : access.indices) {
                    const Strides strides = stridesIn(index, Special::BlockX, axis, m_facts, valid);
                    reach.apart = std::min(reach.apart, strides.room().value_or(kEndlessBlocks));
                }
            }
        }
        return m_indices.complete;
    }

    /// Whether blocks along the axis can differ in where they write, or in what they add to a sum.
    [[nodiscard]] bool tellsBlocksApart(int axis) const
    {
        const ir::Sources block = ir::sourceOf(Special::BlockX, axis);
        return (m_indices.registers & block) != 0 && std::ranges::any_of(m_reaches[axis], [block](const Reach& reach) {
                   return ((reach.index | reach.guard) & block) != 0 || reach.access->kind == Access::Kind::Atomic;
               });
    }

    /// Blocks that cannot tell themselves apart would all do the same, unless they draw their work from a counter.
    std::optional<std::int64_t> blocksAlongUnusedAxis(int axis)
    {
        const bool usesNone = (m_indices.registers & ir::sourcesOf(Special::BlockX)) == 0;
        for (const Reach& reach : m_reaches[axis]) {
            if (axis == 0 && usesNone && ((reach.index | reach.guard) & ir::kFromAtomic) != 0) {
                doubt(reach.access->span, "the threads take their work from a counter");
                return std::nullopt;
            }
        }
        return 1;
    }

    /// Whether the grid's size goes into the value in any other way than as the step of a loop.
    [[nodiscard]] bool sharesOutByGridSize(const ir::Polynomial& value, int axis) const
    {
        return std::ranges::any_of(value.terms(), [&](const auto& term) {
            const ir::Sources sources = m_indices.symbols.sources(term.first);
            return (sources & ir::sourceOf(Special::GridDimX, axis)) != 0 && (sources & ir::kFromRound) == 0;
        });
    }

    /// Whether the block's position goes into a guard in a way that is not followed.
    [[nodiscard]] bool hasObscureGuard(const Access& access, int axis) const
    {
        const ir::Sources both = ir::sourceOf(Special::BlockX, axis) | ir::kFromUnknown;
        return std::ranges::any_of(m_indices.constraints(access.guard), [&](const ir::Constraint& constraint) {
            return (m_indices.symbols.sources(constraint.value) & both) == both;
        });
    }

    /// What the blocks along one axis are wanted for.
    struct Demand {
        std::int64_t needed = 0;
        std::int64_t wanted = 0; ///< By grid-stride loops.
        bool found = false;
        SourceSpan span;

        void add(std::int64_t blocks, bool strides, const SourceSpan& place)
        {
            if (blocks == kEndlessBlocks)
                return;
            found = true;
            span = !strides && blocks > needed ? place : span;
            (strides ? wanted : needed) = std::max(strides ? wanted : needed, blocks);
        }
    };

    /// For a sum that reads no array, such as an integral, the range of a loop or a test is all that tells its size.
    void addGuardedCode(int axis, Demand& demand)
    {
        const ir::Sources block = ir::sourceOf(Special::BlockX, axis);
        for (ir::GuardId guard = 0; guard < std::ssize(m_indices.guards) && m_budget > 0; ++guard) {
            const ir::Constraint& own = m_indices.guards[guard].constraint;
            if (own.kind != ir::Constraint::Kind::NotNegative || (m_indices.symbols.sources(own.value) & block) == 0)
                continue;
            const std::vector<ir::Constraint> guards = m_indices.constraints(guard);
            m_budget -= std::ssize(guards);
            const ir::Feasible feasible(m_indices.symbols, m_values, guards);
            const bool strides = std::ranges::any_of(m_indices.guards, [&](const ir::Guard& inner) {
                return inner.outer == guard &&
                       (m_indices.symbols.sources(inner.constraint.value) & ir::sourceOf(Special::GridDimX, axis)) != 0;
            });
            if (!feasible.isEmpty() && !sharesOutByGridSize(own.value, axis))
                demand.add(blocksIn(feasible, axis),
                           strides || (m_indices.sourcesOfGuard(guard) & ir::sourceOf(Special::GridDimX, axis)) != 0,
                           {});
        }
    }

    [[nodiscard]] std::int64_t usefulBlocks(int axis) const
    {
        std::int64_t largest = 0;
        for (const std::optional<Shape>& shape : m_values.shapes)
            largest = std::max(largest, shape ? elementCount(*shape) : 0);
        return std::min<std::int64_t>(std::max(blocksFor(largest, along(m_block, axis)), kBlocksToFillAGpu),
                                      axis == 0 ? INT32_MAX : UINT16_MAX);
    }

    std::optional<std::int64_t> blocksAlong(int axis)
    {
        const ir::Sources block = ir::sourceOf(Special::BlockX, axis);
        const char name = "xyz"[axis];
        const std::vector<Reach>& reaches = m_reaches[axis];
        Demand writes;
        Demand reads;
        const Reach* endless = nullptr;  // A write that any block would make, such as a sum's last atomic.
        const Reach* tightest = nullptr; // The access that more blocks would be the first to take out of bounds.
        bool readsCount = false;
        for (const Reach& reach : reaches) {
            const Access& access = *reach.access;
            if (std::ranges::any_of(access.indices,
                                    [&](const auto& index) { return sharesOutByGridSize(index, axis); }) &&
                (reach.index & ir::sourcesOf(Special::BlockX)) != 0) {
                doubt(access.span, "this index depends on the size of the grid itself");
                return std::nullopt;
            }
            const bool overlaps = access.kind == Access::Kind::Store && reach.apart < reach.valid;
            (access.writes() ? writes : reads)
                .add(overlaps ? reach.apart : reach.valid, reach.strides(axis), access.span);
            if (reach.valid < reach.guarded && (reach.guard & (block | ir::kFromUnknown)) == 0 &&
                (tightest == nullptr || reach.valid < tightest->valid))
                tightest = &reach;
            m_need.unguarded =
                m_need.unguarded ||
                (reach.guarded == kEndlessBlocks && reach.valid < kEndlessBlocks && !reach.strides(axis) &&
                 (reach.index & ~reach.guard & ir::sourceOf(Special::ThreadX, axis)) != 0);
            if (access.writes() && reach.valid == kEndlessBlocks)
                endless = &reach;
            // With one result for each block, it is the reads that tell how much there is to do.
            const bool perBlock =
                reach.guarded == kEndlessBlocks && (reach.index & ir::sourcesOf(Special::ThreadX)) == 0;
            readsCount = readsCount || (access.writes() && (perBlock || reach.valid == kEndlessBlocks));
        }
        readsCount = readsCount || !writes.found;
        if (readsCount && !reads.found)
            addGuardedCode(axis, reads);
        const bool limited = reads.found;
        reads = readsCount ? reads : Demand{};

        const std::int64_t limit = tightest != nullptr ? tightest->valid : kEndlessBlocks;
        const std::int64_t wanted = std::min(std::max(writes.wanted, reads.wanted), usefulBlocks(axis));
        const std::int64_t blocks = std::max(writes.needed, std::min(std::max(reads.needed, wanted), limit));
        along(m_need.least, axis) =
            std::clamp<std::int64_t>(std::max(writes.needed, reads.needed), 1, std::max<std::int64_t>(blocks, 1));
        if (m_need.reason.line == 0)
            m_need.reason = writes.needed >= reads.needed ? writes.span : reads.span;

        if (tightest != nullptr && reads.needed > blocks)
            doubt(tightest->access->span,
                  fmt::format("{} is large enough for {} blocks along {}, but there is work for {}",
                              m_facts.arrayName(tightest->access->array.parameter), limit, name, reads.needed));
        for (const Reach& reach : reaches) {
            if (reach.access->writes() || readsCount)
                examine(reach, axis, blocks, endless != nullptr && blocks < limit);
        }
        if (endless != nullptr && !limited && blocks < limit)
            doubt(endless->access->span,
                  fmt::format("no guard or index limits the blocks along {} that write here", name));
        return writes.found || reads.found || (endless == nullptr && !m_need.doubt) ? std::optional(blocks)
                                                                                    : std::nullopt;
    }

    /// `moreWouldWrite`: further blocks would still write something, so every access must show that they have no work.
    void examine(const Reach& reach, int axis, std::int64_t blocks, bool moreWouldWrite)
    {
        const Access& access = *reach.access;
        const char name = "xyz"[axis];
        const bool followsBlock = (reach.index & ir::sourceOf(Special::BlockX, axis)) != 0;
        if (reach.apart < reach.valid && reach.valid < kEndlessBlocks && !reach.strides(axis))
            doubt(access.span, fmt::format("this index comes back to the same elements after {} blocks along {}",
                                           reach.apart, name));
        else if (reach.valid == kEndlessBlocks && moreWouldWrite && (followsBlock || hasObscureGuard(access, axis)))
            doubt(access.span, fmt::format("no guard or array's size limits this index along {}", name));
        else if (reach.guarded < kEndlessBlocks && reach.guarded > blocks && reach.valid < reach.guarded &&
                 !reach.strides(axis) && !hasObscureGuard(access, axis))
            doubt(access.span,
                  fmt::format("the guards let {} blocks along {} through, but {} is large enough for {}", reach.guarded,
                              name, m_facts.arrayName(access.array.parameter), reach.valid));
    }

    /// The array and axis for a bound of the form "grid position < extent".
    [[nodiscard]] std::optional<CoveredAxis> coveredBy(const ir::Constraint& bound, int axis) const
    {
        std::optional<CoveredAxis> covered;
        int positions = 0;
        for (const auto& [product, coefficient] : bound.value.terms()) {
            const ir::Sources sources = m_indices.symbols.sources(product);
            const auto isExtent = [this, &factors = product](ir::SymbolId id) {
                return m_indices.symbols[id].kind == ir::Symbol::Kind::Extent &&
                       m_indices.symbols[id].index == m_indices.symbols[factors[0]].index;
            };
            if (coefficient == -1 &&
                (sources == ir::sourceOf(Special::ThreadX, axis) ||
                 sources == (ir::sourceOf(Special::BlockX, axis) | ir::sourceOf(Special::BlockDimX, axis))) &&
                std::ranges::all_of(product, [&](ir::SymbolId id) { return m_indices.symbols[id].depth == 0; })) {
                ++positions;
            } else if (!product.empty() && coefficient == 1 && !covered && std::ranges::all_of(product, isExtent)) {
                const ir::Symbol& first = m_indices.symbols[product[0]];
                covered = {first.index, product.size() == 1 ? first.axis : -1};
            } else if (coefficient > 0 || (sources != 0 && (sources & ir::sourceOf(Special::GridDimX, axis)) == 0)) {
                return std::nullopt;
            }
        }
        return positions == 2 && bound.kind == ir::Constraint::Kind::NotNegative ? covered : std::nullopt;
    }

    /// A guard is preferred to an index, and a write to a read.
    void addRule(int axis)
    {
        std::vector<Reach> reaches = m_reaches[axis];
        std::stable_partition(reaches.begin(), reaches.end(),
                              [](const Reach& reach) { return reach.access->writes(); });
        for (const Reach& reach : reaches) {
            for (const ir::Constraint& bound : ir::inBounds(m_indices, *reach.access, m_values)) {
                const std::optional<CoveredAxis> covered = coveredBy(bound, axis);
                const std::optional<Shape> shape = covered ? m_values.shapes[covered->parameter] : std::nullopt;
                if (shape && blocksFor(covered->axis < 0 ? elementCount(*shape) : (*shape)[covered->axis],
                                       along(m_block, axis)) >= along(m_need.grid, axis)) {
                    m_need.rule.push_back(*covered);
                    return;
                }
            }
        }
    }

    const KernelFacts& m_facts;
    const ir::KernelIndices& m_indices;
    Dim3 m_block;
    ir::LaunchValues m_values;
    std::array<std::vector<Reach>, 3> m_reaches; ///< By axis.
    GridNeed m_need;
    std::int64_t m_budget = kGridBudget;
};
} // namespace

std::optional<std::int64_t> Strides::room() const
{
    return own == 0 || next == 0 ? std::nullopt : std::optional(static_cast<std::int64_t>((next + own - 1) / own));
}

Strides stridesIn(const ir::Polynomial& index, Special first, int axis, const KernelFacts& facts, ir::Feasible& values)
{
    std::map<ir::SymbolId, ir::WideInt> steps;
    for (const auto& [product, coefficient] : index.terms()) {
        ir::Product known;
        ir::Product open;
        for (const ir::SymbolId id : product)
            (values.of(ir::Product{id}).isSingle() ? known : open).push_back(id);
        const ir::Range factor = values.of(ir::Polynomial::of(known, coefficient));
        if (open.size() == 1 && factor.isSingle() && factor.fits(DType::I64))
            steps[open[0]] += factor.low;
    }
    Strides strides;
    std::set<ir::WideInt> others;
    for (const auto& [id, step] : steps) {
        const ir::Symbol& symbol = facts.indices.symbols[id];
        const ir::WideInt size = step < 0 ? -step : step;
        if (symbol.kind == ir::Symbol::Kind::Register && symbol.sources == ir::sourceOf(first, axis))
            strides.own = size;
        else if ((symbol.sources & ir::kFromUnknown) == 0)
            others.insert(size);
    }
    const auto next = others.upper_bound(strides.own);
    strides.next = next == others.end() ? 0 : *next;
    return strides;
}

GridNeed findGrid(const KernelFacts& facts, const Dim3& block, const Shape& guess)
{
    return GridFinder(facts, block).find(guess);
}
} // namespace ks::planning
