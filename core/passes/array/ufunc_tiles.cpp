#include "core/passes/array/tuning.h"
#include "core/passes/array/ufunc_strategies.h"

#include <algorithm>
#include <numeric>

namespace ks::passes::array {
namespace {
constexpr int kTileSharedBytes = 40 << 10;

/// Whether the input is much closer to contiguous along `axis` than along the last one.
bool runsAcross(const Operand& operand, int axis)
{
    const std::int64_t across = std::abs(operand.strides[axis]);
    return operand.role == Role::Input && across > 0 && across <= 2 && std::abs(operand.strides.back()) >= 4 * across;
}

/// One more bank a row, so that a column of the tile meets every bank.
int tilePitch(int side, DType dtype)
{
    return side + std::max(1, 4 / sizeOf(dtype));
}

LoopNest withLastAxesSwapped(LoopNest nest)
{
    std::vector<int> order(nest.shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[order.size() - 1], order[order.size() - 2]);
    permuteAxes(nest, order);
    return nest;
}

class TileWriter {
public:
    TileWriter(ir::Module& module, const LoopNest& nest, const TileSchedule& schedule, const Options& options)
        : m_kernel(module, options, schedule.style), m_code(m_kernel.code()), m_schedule(schedule),
          m_vector(schedule.style.vector), m_rowsAtOnce(schedule.style.threads * m_vector / schedule.side)
    {
        const LoopNest swapped = withLastAxesSwapped(nest);
        for (std::size_t k = 0; k < nest.operands.size(); ++k) {
            const LoopNest& own = schedule.staged[k] ? swapped : nest;
            const Operand& operand = own.operands[k];
            m_ports.push_back(m_kernel.port(own, operand));
            const Shape shape{schedule.side, tilePitch(schedule.side, operand.dtype)};
            m_tiles.push_back(schedule.staged[k] ? m_kernel.sharedArray(operand.name + "_tile", operand.dtype, shape)
                                                 : Expr{});
        }
    }

    KernelLaunch write(int body, std::int64_t blocks)
    {
        locate();
        const int steps = m_schedule.side / m_rowsAtOnce;
        std::vector<std::vector<Exprs>> items(steps, std::vector<Exprs>(m_ports.size()));
        m_code.comment("Each input is read along the axis on which it is contiguous.");
        for (const bool staged : {true, false}) {
            for (int step = 0; step < steps; ++step)
                m_code.when(inside(step, staged), [&] { readStep(step, staged, items[step]); });
        }
        for (int step = 0; step < steps; ++step)
            m_code.when(inside(step, true), [&] { stageStep(step, items[step]); });
        m_code.blockBarrier();
        for (int step = 0; step < steps; ++step)
            m_code.when(inside(step, false), [&] { finishStep(body, step, items[step]); });
        return m_kernel.finish(blocks);
    }

private:
    void locate()
    {
        const int rank = m_ports.back().loopRank;
        const int side = m_schedule.side;
        Unraveller tiles = KernelBuilder::unraveller(m_ports.back(), 0, rank);
        m_rows = m_code.let("rows", tiles.extents[rank - 2]);
        m_columns = m_code.let("columns", tiles.extents[rank - 1]);
        tiles.extents[rank - 2] = m_code.let("tiles_down", ceilingQuotient(m_rows, side));
        tiles.extents[rank - 1] = m_code.let("tiles_across", ceilingQuotient(m_columns, side));
        m_batch = m_kernel.unravel(tiles, m_kernel.blockIndex(), "tile");
        m_top = m_code.let("top", m_batch[rank - 2] * side);
        m_left = m_code.let("left", m_batch[rank - 1] * side);
        m_batch.resize(rank - 2);
        m_x = m_code.let("tx", remainder(threadIndex(), side / m_vector) * m_vector);
        m_y = m_code.let("ty", quotient(threadIndex(), side / m_vector));
    }

    [[nodiscard]] Expr rowInTile(int step) const { return m_y + std::int64_t{step} * m_rowsAtOnce; }

    [[nodiscard]] Exprs indexAt(int step, bool staged) const
    {
        Exprs index = m_batch;
        index.push_back((staged ? m_left : m_top) + rowInTile(step));
        index.push_back((staged ? m_top : m_left) + m_x);
        return index;
    }

    [[nodiscard]] Expr inside(int step, bool staged) const
    {
        const Exprs index = indexAt(step, staged);
        return both(less(index[index.size() - 2], staged ? m_columns : m_rows),
                    less(index.back(), staged ? m_rows : m_columns));
    }

    void readStep(int step, bool staged, std::vector<Exprs>& items)
    {
        for (std::size_t k = 0; k < m_ports.size(); ++k) {
            if (m_ports[k].role != Role::Output && m_schedule.staged[k] == staged)
                items[k] = m_kernel.read(m_ports[k], indexAt(step, staged), m_vector);
        }
    }

    void stageStep(int step, const std::vector<Exprs>& items)
    {
        for (std::size_t k = 0; k < m_ports.size(); ++k) {
            for (int item = 0; m_schedule.staged[k] && item < m_vector; ++item)
                m_code.emit(ir::store(m_tiles[k], {rowInTile(step), m_x + item}, items[k][item]));
        }
    }

    void finishStep(int body, int step, std::vector<Exprs> items)
    {
        for (std::size_t k = 0; k < m_ports.size(); ++k) {
            for (int item = 0; m_schedule.staged[k] && item < m_vector; ++item)
                items[k][item] = ir::load(m_tiles[k], {m_x + item, rowInTile(step)});
        }
        std::erase_if(items, [](const Exprs& list) { return list.empty(); });
        m_kernel.apply(body, items, m_ports, indexAt(step, false));
    }

    KernelBuilder m_kernel;
    Emitter& m_code;
    const TileSchedule& m_schedule;
    int m_vector;
    int m_rowsAtOnce;
    std::vector<Port> m_ports;
    Exprs m_tiles;
    Exprs m_batch;
    Expr m_rows, m_columns, m_top, m_left, m_x, m_y;
};
} // namespace

std::optional<int> crossAxis(const LoopNest& nest)
{
    if (nest.shape.back() < tuning::kTileMinimumExtent)
        return std::nullopt;
    std::optional<int> best;
    int bestBytes = 0;
    for (int axis = 0; axis + 1 < nest.rank(); ++axis) {
        int bytes = 0;
        for (const Operand& operand : nest.operands)
            bytes += runsAcross(operand, axis) ? sizeOf(operand.dtype) : 0;
        if (bytes > bestBytes && nest.shape[axis] >= tuning::kTileMinimumExtent) {
            best = axis;
            bestBytes = bytes;
        }
    }
    return best;
}

TileSchedule scheduleTiles(const LoopNest& nest, int threads)
{
    const int cross = nest.rank() - 2;
    const auto fits = [&](int vector) {
        return nest.shape[cross] % vector == 0 && nest.shape.back() % vector == 0 &&
               allowsVectors(layoutOf(nest, nest.operands.back()), vector);
    };
    int vector = widestVector(nest);
    while (vector > 1 && !fits(vector))
        vector /= 2;

    int stagedBytes = 0;
    for (const Operand& operand : nest.operands)
        stagedBytes += runsAcross(operand, cross) ? sizeOf(operand.dtype) : 0;
    const std::int64_t shorter = std::min(nest.shape[cross], nest.shape.back());
    const bool large = vector >= 4 && shorter > 32 && stagedBytes <= 8;
    TileSchedule schedule{.side = large ? tuning::kTileSide : 32};

    int sharedBytes = 0;
    for (const Operand& operand : nest.operands) {
        const int bytes = schedule.side * tilePitch(schedule.side, operand.dtype) * sizeOf(operand.dtype);
        schedule.staged.push_back(runsAcross(operand, cross) && sharedBytes + bytes <= kTileSharedBytes);
        sharedBytes += schedule.staged.back() ? bytes : 0;
    }
    // No thread takes more than 16 steps, and every thread takes one.
    const int groups = schedule.side * schedule.side / vector;
    const int wanted = threads > 0 ? threads : schedule.side == 32 ? tuning::kTileThreads / 2 : tuning::kTileThreads;
    schedule.style = {.threads = std::clamp(wanted, groups / 16, groups), .wide = isWide(nest), .vector = vector};
    return schedule;
}

KernelLaunch writeTileKernel(ir::Module& module, int body, const LoopNest& nest, const TileSchedule& schedule,
                             const Options& options)
{
    Shape tiles = nest.shape;
    for (auto extent = tiles.end() - 2; extent != tiles.end(); ++extent)
        *extent = divideUp(*extent, schedule.side);
    return TileWriter(module, nest, schedule, options).write(body, elementCount(tiles));
}

std::optional<PortableKernel> portableTileKernel(ir::Module& module, int body, const LoopNest& nest,
                                                 const Options& options)
{
    constexpr int kRank = 3;
    int bytes = 0;
    for (const Operand& operand : nest.operands)
        bytes += operand.role == Role::Input ? sizeOf(operand.dtype) : 0;
    const int side = bytes * tuning::kTileSide * (tuning::kTileSide + 4) <= kTileSharedBytes ? tuning::kTileSide : 32;
    if (bytes == 0 || bytes * side * (side + 4) > kTileSharedBytes)
        return std::nullopt;
    const LoopNest general = portableNest(nest, kRank);
    KernelBuilder kernel(module, options, {.suffix = "_tiled", .threads = tuning::kTileThreads, .portable = true});
    Emitter& code = kernel.code();
    std::vector<Port> ports;
    ports.reserve(general.operands.size());
    for (const Operand& operand : general.operands)
        ports.push_back(kernel.port(general, operand));

    Unraveller tiles = KernelBuilder::unraveller(ports.back(), 0, kRank);
    const Expr rows = code.let("rows", tiles.extents[1]);
    const Expr columns = code.let("columns", tiles.extents[2]);
    tiles.extents = {tiles.extents[0], code.let("tiles_down", ceilingQuotient(rows, side)),
                     code.let("tiles_across", ceilingQuotient(columns, side))};
    const Exprs place = kernel.unravel(tiles, kernel.blockIndex(), "tile");
    const Expr top = code.let("top", place[1] * side);
    const Expr left = code.let("left", place[2] * side);
    const Expr x = code.let("tx", remainder(threadIndex(), side));
    const auto forEachRow = [&](const std::function<void(const Expr&)>& row) {
        const auto step = [&](const Expr& first) { row(code.let("ty", first + quotient(threadIndex(), side))); };
        code.loop("first", kernel.index(0), kernel.index(side), tuning::kTileThreads / side, step, "unroll");
    };

    code.comment("Each input is read along the axis on which it is contiguous. Reads past an edge repeat the edge.");
    Exprs staged(ports.size());
    for (std::size_t k = 0; k < ports.size(); ++k) {
        const Port& port = ports[k];
        if (port.role != Role::Input)
            continue;
        const DType dtype = port.value.type.dtype;
        staged[k] = kernel.sharedArray(port.name + "_tile", dtype, {side, tilePitch(side, dtype)});
        const auto reach = [&](int axis) {
            const ir::Type index = ir::Type::scalar(kernel.indexType());
            return ir::node(ir::Op::Abs, index, ir::operands(ir::node(ir::Op::Stride, index, {port.value}, axis)));
        };
        const Expr down =
            code.let(port.name + "_runs_down", both(less(kernel.index(0), reach(1)), less(reach(1), reach(2))));
        forEachRow([&](const Expr& y) {
            const Expr row = code.let("row", ir::select(down, x, y));
            const Expr column = code.let("column", ir::select(down, y, x));
            const Exprs index{place[0], ir::binary(ir::Op::Minimum, top + row, rows + -1),
                              ir::binary(ir::Op::Minimum, left + column, columns + -1)};
            code.emit(ir::store(staged[k], {row, column}, kernel.element(port, index)));
        });
    }
    code.blockBarrier();
    forEachRow([&](const Expr& y) {
        std::vector<Exprs> inputs;
        for (std::size_t k = 0; k < ports.size(); ++k) {
            if (ports[k].role != Role::Output)
                inputs.push_back({ports[k].role == Role::Input ? ir::load(staged[k], {y, x}) : ports[k].value});
        }
        code.when(both(less(top + y, rows), less(left + x, columns)), [&] {
            kernel.apply(body, inputs, ports, {place[0], top + y, left + x});
        });
    });
    return PortableKernel{.entry = kernel.finish(1).function,
                          .rank = kRank,
                          .threads = tuning::kTileThreads,
                          .itemsPerBlock = std::int64_t{side} * side,
                          .tile = side};
}
} // namespace ks::passes::array
