#include "core/passes/nest/tiles.h"

#include "core/ir/rewrite.h"
#include "core/passes/nest/touches.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::passes::nest {
namespace {
/// Visits the largest expressions that only fetch, and that the block is sure to evaluate.
template <class B, class F>
void forEachFetch(const Nest& nest, B& block, const ir::Variables& arrays, F&& visit)
{
    const auto descend = [&](auto& expr, const auto& self) -> void {
        if (expr.op != Op::Cast && onlyFetches(nest, expr, arrays))
            return visit(expr);
        const bool conditional = expr.op == Op::And || expr.op == Op::Or || expr.op == Op::Select;
        for (std::size_t i = 0; i < (conditional ? 1 : expr.args.size()); ++i)
            self(expr.args[i], self);
    };
    for (auto& stmt : block) {
        for (auto& operand : stmt.args)
            descend(operand, descend);
    }
}

std::vector<TiledOperand> operandsIn(const Nest& nest, const Block& block,
                                     const std::function<bool(const Affine&)>& suits)
{
    std::vector<TiledOperand> operands;
    forEachFetch(nest, block, readOnlyArrays(nest), [&](const Expr& value) {
        const Expr* load = nullptr;
        ir::forEachNode(value,
                        [&load](const Expr& expr) { load = load == nullptr && expr.op == Op::Load ? &expr : load; });
        const std::optional<Address> indices = addressOf(nest, load->args);
        const std::optional<Affine> address =
            indices ? std::optional(nest.offsetOf(load->args[0].index, *indices)) : std::nullopt;
        if (address && suits(*address) &&
            std::ranges::none_of(operands, [&](const TiledOperand& other) { return ir::sameExpr(other.value, value); }))
            operands.push_back({value, *address, load->args[0].index});
    });
    return operands;
}

class Tiler {
public:
    Tiler(Nest& nest, Placement& place, int depth)
        : m_nest(nest), m_place(place), m_depth(depth), m_code(nest.function, nest.function.span)
    {
        for (const PlacedAxis& placed : place.axes)
            m_result.locals.push_back(nest.addSymbol(placed.axis.name + "_in_tile", {0, placed.share.perBlock()}));
    }

    TiledBody run(const Tiling& tiling)
    {
        Block body = m_nest.function.body;
        if (tiling.loop) {
            for (std::size_t i = 0; i < body.size(); ++i) {
                if (i == *tiling.loop)
                    tileLoop(body[i], tiling);
                else
                    m_code.emit(std::move(body[i]));
            }
        } else {
            for (const TiledOperand& operand : tiling.operands)
                m_tiles.push_back(makeTile(operand));
            fetch({});
            body = readingTiles(std::move(body), {}, {});
            // The other operands are loaded before the barrier too, so that the block waits for memory only once.
            forEachFetch(m_nest, body, readOnlyArrays(m_nest), [this](Expr& value) {
                if (value.op == Op::Load)
                    value = m_code.let(m_nest.function.variables[value.args[0].index].name + "_own", value);
            });
            deposit({});
            m_code.emit(std::move(body));
        }
        m_result.body = m_code.takeBlock();
        return std::move(m_result);
    }

private:
    struct Side {
        int symbol = 0;
        const PlacedAxis* placed = nullptr; ///< Null for the loop.
        std::int64_t length = 0;
        std::int64_t pitch = 0; ///< In the tile.
    };

    /// An element that this thread brings in.
    struct Share {
        Expr present;
        ir::Substitution point;
        Affine round;
        Affine place;
        Expr held;
    };

    struct Tile {
        TiledOperand operand;
        std::vector<Side> sides;
        Expr array;
        std::int64_t size = 1;
        std::vector<Share> shares;
    };

    Tile makeTile(const TiledOperand& operand)
    {
        Tile tile{operand};
        for (const PlacedAxis& placed : m_place.axes) {
            if (ir::mentions(operand.value, placed.axis.variable))
                tile.sides.push_back({placed.axis.variable, &placed, placed.share.perBlock()});
        }
        if (m_counter >= 0)
            tile.sides.push_back({m_counter, nullptr, m_depth});
        std::vector<Side*> inMemory;
        for (Side& side : tile.sides)
            inMemory.push_back(&side);
        std::ranges::stable_sort(inMemory, {}, [&operand](const Side* side) {
            return std::pair(side->length == 1, std::abs(operand.address.factor(side->symbol)));
        });
        const DType dtype = operand.value.type.dtype;
        bool padded = false;
        for (Side& side : tile.sides) {
            side.pitch = tile.size;
            tile.size *= side.length;
            // Padding spreads the stores of a transposed tile over the banks, and keeps its rows aligned.
            if (!padded && side.length > 1 && &side != inMemory[0])
                tile.size += side.placed != nullptr && side.placed->share.run > 1 ? kWidestAccess / sizeOf(dtype) : 1;
            padded = padded || side.length > 1;
        }
        tile.size = (tile.size + kWidestAccess - 1) / kWidestAccess * kWidestAccess;
        const std::string name = m_nest.function.variables[operand.array].name;
        tile.array = m_nest.addShared(name + "_tile", dtype, tile.size * (m_counter >= 0 ? 2 : 1));
        m_result.arrays.insert(tile.array.index);
        if (const std::optional<Expr>& crosswise = m_nest.arrays.at(operand.array).crosswise)
            fillEitherWay(tile, *crosswise, name);
        else
            divideAmongThreads(tile, inMemory, name);
        return tile;
    }

    [[nodiscard]] int widestRun(const Tile& tile, const Side& fastest) const
    {
        Affine others = tile.operand.address;
        others.terms.erase(fastest.symbol);
        int run = tile.operand.address.factor(fastest.symbol) == 1 && tile.operand.value.op == Op::Load
                      ? m_nest.arrays.at(tile.operand.array).vector
                      : 1;
        while (run > 1 &&
               (fastest.length % run != 0 || !m_nest.symbols.divides(run, others) ||
                (fastest.placed != nullptr ? isRagged(fastest.placed->axis.points, run) : m_first % run != 0)))
            run /= 2;
        return run;
    }

    void divideAmongThreads(Tile& tile, const std::vector<Side*>& inMemory, const std::string& name)
    {
        const int run = widestRun(tile, *inMemory[0]);
        std::int64_t runs = 1;
        for (const Side& side : tile.sides)
            runs *= side.length;
        runs /= run;
        for (std::int64_t first = 0; first < runs; first += m_place.threads) {
            Affine rest = m_place.thread + first;
            Share share{m_place.within(rest, 1, {0, runs})};
            for (const Side* side : inMemory) {
                const int step = side == inMemory[0] ? run : 1;
                const std::string along = name + "_" + m_nest.function.variables[side->symbol].name;
                Affine local;
                std::tie(rest, local) = m_place.divide(rest, side->length / step, "other_" + name, along);
                share.place = share.place + local * (step * side->pitch);
                if (side->placed == nullptr)
                    share.round = local * step;
                else
                    share.point[side->symbol] =
                        m_nest.symbols.expr(m_place.clamped(side->placed->origin + local * step, *side->placed, step));
            }
            for (int offset = 0; offset < run; ++offset) {
                Share& element = tile.shares.emplace_back(share);
                element.place = element.place + offset * inMemory[0]->pitch;
                if (inMemory[0]->placed == nullptr)
                    element.round = element.round + offset;
                else
                    element.point[inMemory[0]->symbol] = element.point[inMemory[0]->symbol] + offset;
                element.held = m_code.declare(name + "_next", tile.operand.value.type);
            }
        }
    }

    /// For a square tile. Neighbouring threads run along its first side, or along its second if `crosswise`.
    void fillEitherWay(const Tile& tile, const Expr& crosswise, const std::string& name)
    {
        const std::int64_t length = tile.sides[0].length;
        const auto [row, column] = m_place.divide(m_place.thread, length, "row_in_tile", "column_in_tile");
        const Exprs own{m_nest.symbols.expr(column), m_nest.symbols.expr(row)};
        const auto fill = [&](const Expr& first) {
            const Exprs locals{own[0], own[1] + first};
            ir::Substitution point;
            Expr place = ir::integer(0, DType::I32);
            for (std::size_t i = 0; i < tile.sides.size(); ++i) {
                const PlacedAxis& placed = *tile.sides[i].placed;
                const DType dtype = m_nest.symbols[placed.axis.variable].dtype;
                Expr& index = point[placed.axis.variable] = ir::cast(m_nest.symbols.expr(placed.origin), dtype);
                if (i >= locals.size())
                    continue;
                const Expr local =
                    m_code.let(name + "_" + placed.axis.name, ir::select(crosswise, locals[1 - i], locals[i]));
                index = ir::binary(Op::Minimum, index + local,
                                   ir::cast(m_nest.symbols.expr(placed.axis.points.end() + -1), dtype));
                place = std::move(place) + local * tile.sides[i].pitch;
            }
            Expr value = tile.operand.value;
            ir::substitute(value, point);
            m_code.emit(ir::store(tile.array, {place}, std::move(value)));
        };
        m_code.loop("first_row", ir::integer(0, DType::I32), ir::integer(length, DType::I32), m_place.threads / length,
                    fill, "unroll");
    }

    /// Visits the shares, under the test of whether this thread has them.
    void forEachShare(const std::function<void(const Tile&, const Share&)>& visit)
    {
        for (const Tile& tile : m_tiles) {
            for (auto first = tile.shares.begin(); first != tile.shares.end();) {
                const Expr present = first->present;
                m_code.when(present, [&] {
                    for (; first != tile.shares.end() && ir::sameExpr(first->present, present); ++first)
                        visit(tile, *first);
                });
            }
        }
    }

    void fetch(const Affine& firstRound)
    {
        forEachShare([&](const Tile& tile, const Share& share) {
            ir::Substitution point = share.point;
            if (m_counter >= 0)
                point[m_counter] = m_nest.symbols.expr(firstRound + share.round);
            for (auto& [symbol, value] : point)
                value = ir::cast(std::move(value), m_nest.symbols[symbol].dtype);
            Expr value = tile.operand.value;
            ir::substitute(value, point);
            m_code.set(share.held, std::move(value));
        });
    }

    void deposit(const Affine& half)
    {
        forEachShare([&](const Tile& tile, const Share& share) {
            m_code.emit(ir::store(tile.array, {m_nest.symbols.expr(half * tile.size + share.place)}, share.held));
        });
        m_code.blockBarrier();
    }

    [[nodiscard]] Block readingTiles(Block block, const Affine& half, const Affine& round) const
    {
        forEachFetch(m_nest, block, readOnlyArrays(m_nest), [&](Expr& value) {
            const auto tile = std::ranges::find_if(
                m_tiles, [&value](const Tile& each) { return ir::sameExpr(each.operand.value, value); });
            if (tile == m_tiles.end())
                return;
            Affine place = half * tile->size;
            for (const Side& side : tile->sides)
                place =
                    place +
                    (side.placed == nullptr ? round : Affine::of(m_result.locals[side.placed - m_place.axes.data()])) *
                        side.pitch;
            value = ir::load(tile->array, {m_nest.symbols.expr(place)});
        });
        return block;
    }

    /// The tiles have two halves, so that one barrier a round is enough, and the next are loaded during the arithmetic.
    void tileLoop(Stmt loop, const Tiling& tiling)
    {
        const Rounds rounds = m_nest.symbols.roundsOf(loop).value_or(Rounds());
        if (rounds.count() < m_depth)
            throw Refusal({fmt::format("the loop has fewer than {} rounds", m_depth), loop.span});
        m_counter = loop.target;
        m_first = rounds.low;
        for (const TiledOperand& operand : tiling.operands)
            m_tiles.push_back(makeTile(operand));
        const std::string name = m_nest.function.variables[m_counter].name;
        const Affine count = m_place.stepsIn(name + "_tiles", rounds, m_depth, true);
        const auto counted = [&](int symbol, const Affine& stop, Block body) {
            const DType dtype = m_nest.symbols[symbol].dtype;
            Stmt stmt = ir::forRange(symbol, ir::integer(0, dtype), ir::cast(m_nest.symbols.expr(stop), dtype),
                                     ir::integer(1, dtype), std::move(body));
            stmt.span = loop.span;
            return stmt;
        };
        const int chunk = m_nest.addSymbol(name + "_tile", m_nest.symbols.upTo(0, count));
        const int half = m_nest.addSymbol("half", {0, 2});
        const int inner = m_nest.addSymbol(name, {0, m_depth});
        const Affine start = Affine::of(chunk) * m_depth + rounds.low;
        m_code.when(m_place.within({}, 1, m_nest.symbols.upTo(0, count)), [&] { fetch({.constant = rounds.low}); });
        m_code.emit(counted(chunk, count, m_code.capture([&] {
            m_code.set(m_nest.variable(half), ir::cast(remainder(m_nest.variable(chunk), 2), DType::I32));
            deposit(Affine::of(half));
            m_code.when(m_place.within(Affine::of(chunk), 1, m_nest.symbols.upTo(0, count + -1)),
                        [&] { fetch(start + m_depth); });
            Stmt work =
                counted(inner, {.constant = m_depth}, readingTiles(loop.body, Affine::of(half), Affine::of(inner)));
            ir::substitute(work.body, {{m_counter, ir::cast(m_nest.symbols.expr(start + Affine::of(inner)),
                                                            loop.args[0].type.dtype)}});
            work.text = m_depth <= 32 ? "unroll" : "unroll 8";
            m_code.emit(std::move(work));
        })));
        loop.args[0] = ir::cast(m_nest.symbols.expr(count * m_depth + rounds.low), loop.args[0].type.dtype);
        loop.text = rounds.limit ? "unroll 1" : "";
        m_code.emit(std::move(loop));
    }

    Nest& m_nest;
    Placement& m_place;
    int m_depth;
    Emitter m_code;
    int m_counter = -1;
    std::int64_t m_first = 0; ///< The loop's first round.
    std::vector<Tile> m_tiles;
    TiledBody m_result;
};
} // namespace

Tiling findTiling(const Nest& nest, int firstAxis)
{
    Tiling tiling;
    const Block& body = nest.function.body;
    if (nest.blockwise || nest.solitary)
        return tiling;
    std::int64_t longest = 0;
    for (std::size_t i = 0; i < body.size(); ++i) {
        const std::int64_t rounds = nest.symbols.usual(nest.symbols.roundsOf(body[i]).value_or(Rounds())).count();
        if (rounds <= longest || jumpsOut(body[i].body))
            continue;
        longest = rounds;
        tiling = {i, operandsIn(nest, body[i].body,
                                [&](const Affine& address) { return address.factor(body[i].target) != 0; })};
    }
    if (!tiling.loop)
        tiling.operands = operandsIn(nest, body, [&](const Affine& address) {
            return std::ranges::any_of(address.terms, [&](const auto& term) {
                return std::abs(term.second) < std::abs(address.factor(firstAxis));
            });
        });
    return tiling;
}

TiledBody tileOperands(Nest& nest, Placement& place, const Tiling& tiling, int depth)
{
    return Tiler(nest, place, depth).run(tiling);
}
} // namespace ks::passes::nest
