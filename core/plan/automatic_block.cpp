// An index such as "blockIdx.x * 128 + threadIdx.x" or "[row, threadIdx.x]" is right for one size of block only.
#include "core/plan/automatic_grid.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>

namespace ks::planning {
namespace {
constexpr std::int64_t kLargestBlock = 1024;
constexpr std::size_t kMostAccessesFitted = 256;

/// The extents along one axis that the kernel's indices allow.
struct BlockFit {
    std::int64_t least = 1;
    std::int64_t most = INT64_MAX;
    SourceSpan leastSpan;
    SourceSpan mostSpan;
};

class BlockFitter {
public:
    BlockFitter(const KernelFacts& facts, const Dim3& block, int axis)
        : m_facts(facts), m_indices(facts.indices), m_axis(axis), m_values(facts.valuesFor({}, block))
    {
        for (int each = 0; each < 3; ++each) {
            m_values.at(ir::Special::BlockX, each) = {0, ir::kUnbounded};
            m_values.at(ir::Special::GridDimX, each) = {1, ir::kUnbounded};
        }
        m_values.at(ir::Special::ThreadX, axis) = {0, ir::kUnbounded};
        const auto follows = [&](const ir::Access& access, ir::Special first) {
            return access.array.global && (m_indices.sourcesOfIndices(access) & ir::sourceOf(first, axis)) != 0;
        };
        // Reads may reach past a tile on purpose, for its halo. They count only if no write follows the thread.
        const bool byWrites = std::ranges::any_of(m_indices.accesses, [&](const ir::Access& access) {
            return access.writes() && follows(access, ir::Special::ThreadX);
        });
        std::vector<int> adaptable;
        for (const ir::Access& access : m_indices.accesses) {
            if (access.writes() != byWrites)
                continue;
            if (follows(access, ir::Special::BlockDimX))
                adaptable.push_back(access.array.parameter);
            else if (follows(access, ir::Special::ThreadX) && m_accesses.size() < kMostAccessesFitted)
                m_accesses.push_back(&access);
        }
        std::erase_if(m_accesses, [&](const ir::Access* access) {
            return std::ranges::count(adaptable, access->array.parameter) > 0;
        });
    }

    [[nodiscard]] BlockFit fit() const
    {
        BlockFit fit;
        for (const ir::Access* access : m_accesses) {
            const ir::Feasible guarded(m_indices.symbols, m_values, m_indices.constraints(access->guard));
            ir::Feasible valid(m_indices.symbols, m_values, ir::inBounds(m_indices, *access, m_values));
            ir::Feasible any(m_indices.symbols, m_values, {});
            ir::WideInt threads = valid.of(ir::Special::ThreadX, m_axis).high + 1;
            for (std::size_t axis = 0; axis < access->indices.size(); ++axis)
                threads = std::min(threads, room(access->indices[axis], nextOffset(*access, axis), any));
            if (valid.isEmpty() || threads > INT32_MAX)
                continue;
            const auto count = static_cast<std::int64_t>(threads);
            if (count > fit.least)
                fit = {count, fit.most, access->span, fit.mostSpan};
            const bool isOpen = (m_indices.sourcesOfGuard(access->guard) & ir::kFromUnknown) == 0;
            if (isOpen && count < fit.most && guarded.of(ir::Special::ThreadX, m_axis).high >= threads)
                fit = {fit.least, count, fit.leastSpan, access->span};
        }
        return fit;
    }

private:
    /// An unrolled loop makes the same access again a constant further on. 0 if there is none.
    [[nodiscard]] std::int64_t nextOffset(const ir::Access& access, std::size_t axis) const
    {
        // The neighbours that a stencil reads are not that.
        const std::int64_t nearest = access.writes() ? 2 : 32;
        std::int64_t next = 0;
        for (const ir::Access* other : m_accesses) {
            if (other->array != access.array || other->indices.size() != access.indices.size())
                continue;
            const std::int64_t gap = (other->indices[axis] - access.indices[axis]).constant().value_or(0);
            if (gap > INT32_MIN && std::abs(gap) >= nearest && (next == 0 || std::abs(gap) < next))
                next = std::abs(gap);
        }
        return next;
    }

    /// How many threads the index has room for before they run into the next block's or round's elements.
    [[nodiscard]] ir::WideInt room(const ir::Polynomial& index, std::int64_t offset, ir::Feasible& values) const
    {
        Strides strides = stridesIn(index, ir::Special::ThreadX, m_axis, m_facts, values);
        if (offset > strides.own && (strides.next == 0 || offset < strides.next))
            strides.next = offset;
        ir::WideInt threads = strides.room().value_or(INT64_MAX);
        for (const auto& [product, coefficient] : index.terms()) {
            const ir::Symbol* symbol = product.size() == 1 ? &m_indices.symbols[product[0]] : nullptr;
            if (symbol == nullptr || (symbol->op != ir::Op::FloorDivide && symbol->op != ir::Op::Divide))
                continue;
            const ir::Range divisor = values.of(symbol->b);
            if (symbol->sources != ir::sourceOf(ir::Special::ThreadX, m_axis)) {
                threads = std::min(threads, room(symbol->a, 0, values));
            } else if (divisor.isSingle() && divisor.fits(DType::I32) && divisor.low > 0 && coefficient > 0) {
                // In "blockIdx.x * 4 + threadIdx.x // 32", there is room for four groups of 32.
                const ir::WideInt next = stridesIn(index, ir::Special::BlockX, m_axis, m_facts, values).own;
                threads = std::min(threads, next >= coefficient ? next / coefficient * divisor.low : threads);
            }
        }
        return threads;
    }

    const KernelFacts& m_facts;
    const ir::KernelIndices& m_indices;
    int m_axis;
    ir::LaunchValues m_values;
    std::vector<const ir::Access*> m_accesses;
};

/// The extent of the smallest shared tile that threadIdx indexes along each axis, or 0.
Dim3 tileExtents(const KernelFacts& facts)
{
    Dim3 tile{0, 0, 0};
    for (const ir::Access& access : facts.indices.accesses) {
        const int array = access.array.staticArray;
        if (array < 0 || !access.array.direct || facts.module.arrays[array].space != ir::Space::Shared)
            continue;
        for (std::size_t axis = 0; axis < access.indices.size(); ++axis) {
            const ir::Sources sources = facts.indices.symbols.sources(access.indices[axis]);
            std::int64_t extent = facts.module.arrays[array].shape[axis];
            extent = extent % 32 == 0 ? extent
                                      : static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(extent)));
            for (int each = 0; each < 3 && (sources & ir::sourcesOf(ir::Special::BlockX)) == 0; ++each) {
                std::int64_t& least = along(tile, each);
                if ((sources & ir::sourceOf(ir::Special::ThreadX, each)) != 0 && (facts.axes() > 1 || extent >= 32))
                    least = least == 0 ? extent : std::min(least, extent);
            }
        }
    }
    return tile;
}

/// Halves the largest of the axes that may change.
void shrinkTo(std::int64_t limit, Dim3& block, const std::array<bool, 3>& fixed)
{
    while (block.volume() > limit) {
        int chosen = 2;
        const auto size = [&](int axis) {
            return std::pair(!fixed[axis] && along(block, axis) > 1, along(block, axis));
        };
        for (int axis = 1; axis >= 0; --axis)
            chosen = size(axis) > size(chosen) ? axis : chosen;
        along(block, chosen) /= 2;
    }
}
} // namespace

Dim3 findBlock(const KernelFacts& facts)
{
    const int axes = facts.axes();
    const std::int64_t limit =
        facts.kernel.maxThreads > 0 ? std::min<std::int64_t>(facts.kernel.maxThreads, kLargestBlock) : kLargestBlock;
    const Dim3 tile = tileExtents(facts);
    Dim3 block = axes == 1 ? Dim3{256} : axes == 2 ? Dim3{16, 16} : Dim3{8, 8, 4};
    std::array<bool, 3> fixed{};
    for (int axis = 0; axis < axes; ++axis) {
        std::int64_t& extent = along(block, axis);
        const std::int64_t largest =
            std::min(axis == 2 ? 64 : limit, along(tile, axis) != 0 ? along(tile, axis) : limit);
        extent = along(tile, axis) != 0 ? largest : extent;
        // More threads along an axis that the kernel knows only blocks of would all do the same work.
        if (axes > 1 && (facts.indices.registers & ir::sourceOf(ir::Special::ThreadX, axis)) == 0)
            extent = 1;
        const BlockFit fit = BlockFitter(facts, block, axis).fit();
        fixed[axis] = fit.least > 1;
        // A guarded tree reduction still needs a power of two.
        const auto rounded = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(fit.least)));
        if (fit.least <= fit.most && fit.least <= largest)
            extent = std::min({std::max(extent, rounded), fit.most, largest});
    }
    shrinkTo(limit, block, fixed);
    return block;
}

std::optional<Dim3> findExactBlock(const KernelFacts& facts, const Dim3& usual, const Shape& guess)
{
    const GridNeed threads = findGrid(facts, {}, guess);
    const Dim3 tile = tileExtents(facts);
    if (threads.doubt || threads.grid.volume() == 0 || tile.x != 0)
        return std::nullopt;
    Dim3 block = usual;
    for (int axis = 0; axis < facts.axes(); ++axis) {
        while (along(threads.grid, axis) % along(block, axis) != 0)
            --along(block, axis);
    }
    return block == usual || doubtBlock(facts, block) ? std::nullopt : std::optional(block);
}

std::optional<Doubt> doubtBlock(const KernelFacts& facts, const Dim3& block)
{
    for (int axis = 0; axis < facts.axes(); ++axis) {
        const BlockFit fit = BlockFitter(facts, block, axis).fit();
        const std::int64_t extent = along(block, axis);
        if (extent < fit.least || extent > fit.most)
            return Doubt{extent < fit.least ? fit.leastSpan : fit.mostSpan,
                         fmt::format("this index is written for {} threads along {} in each block",
                                     extent < fit.least ? fit.least : fit.most, "xyz"[axis])};
    }
    return std::nullopt;
}
} // namespace ks::planning
