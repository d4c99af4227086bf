// forwardTiles. A kernel that only uses shared memory as a cache is a plain nest, whose tiles a schedule can choose.
#include "core/ir/rewrite.h"
#include "core/passes/nest/fold.h"
#include "core/passes/nest/lift.h"
#include "core/passes/nest/touches.h"

#include <algorithm>

namespace ks::passes::nest {
namespace {
class TileForwarder {
public:
    TileForwarder(Nest& nest, const ir::Variables& threads)
        : m_nest(nest), m_threads(threads), m_readOnly(readOnlyArrays(nest))
    {
    }

    bool run()
    {
        visit(m_nest.function.body, false);
        return m_possible;
    }

private:
    struct Tile {
        std::vector<int> owners; ///< For each axis, the thread symbol that indexes it.
        Expr value;              ///< What the owner has stored.
        bool visible = false;    ///< A barrier has passed since.
    };

    [[nodiscard]] bool isShared(const Expr& base) const
    {
        return base.op == Op::StaticArray && m_nest.module.arrays[base.index].space == ir::Space::Shared;
    }

    [[nodiscard]] bool fills(const Stmt& stmt) const { return stmt.kind == Kind::Store && isShared(stmt.args[0]); }

    [[nodiscard]] bool fillsIn(const Block& block) const
    {
        bool found = false;
        ir::forEachStmt(block, [&](const Stmt& stmt) { found = found || fills(stmt); });
        return found;
    }

    /// `partial` is set where only some of the block's threads may come.
    void visit(Block& block, bool partial)
    {
        Block kept;
        for (Stmt& stmt : block) {
            const auto isFill = [this](const Stmt& inner) { return fills(inner); };
            if (stmt.kind == Kind::Evaluate && stmt.args[0].op == Op::Barrier) {
                m_possible = m_possible && !partial && stmt.args[0].index == static_cast<int>(ir::BarrierKind::Block);
                for (auto& [array, tile] : m_tiles)
                    tile.visible = true;
            } else if (fills(stmt)) {
                m_possible = m_possible && !partial;
                fill(stmt, ir::boolean(true));
            } else if (stmt.kind == Kind::If && std::ranges::all_of(stmt.body, isFill) &&
                       std::ranges::all_of(stmt.orElse, isFill)) {
                m_possible = m_possible && !partial;
                fillEither(stmt);
            } else {
                visitOther(stmt, partial);
                kept.push_back(std::move(stmt));
            }
        }
        block = std::move(kept);
    }

    void visitOther(Stmt& stmt, bool partial)
    {
        for (Expr& operand : stmt.args)
            forward(operand);
        const bool refills = stmt.kind != Kind::If && fillsIn(stmt.body);
        const bool whole = constantRounds(stmt) && !jumpsOut(stmt.body);
        if (refills) {
            m_tiles.clear();
            ++m_depth;
        }
        visit(stmt.body, partial || !whole);
        visit(stmt.orElse, true);
        if (refills) {
            m_tiles.clear();
            --m_depth;
        }
    }

    void fillEither(const Stmt& branch)
    {
        const auto storesTo = [](const Block& side, const Stmt& store) {
            return std::ranges::any_of(side,
                                       [&](const Stmt& other) { return other.args[0].index == store.args[0].index; });
        };
        for (const Stmt& store : branch.orElse)
            fill(store, storesTo(branch.body, store) ? ir::boolean(true) : ir::unary(Op::Not, branch.args[0]));
        for (const Stmt& store : branch.body)
            fill(store, branch.args[0]);
    }

    void fill(const Stmt& store, const Expr& condition)
    {
        Tile tile{.value = store.args.back()};
        for (std::size_t axis = 1; axis + 1 < store.args.size(); ++axis) {
            const Affine index = m_nest.symbols.affine(store.args[axis]).value_or(Affine());
            const int owner = index.terms.empty() ? -1 : index.terms.begin()->first;
            m_possible = m_possible && index == Affine::of(owner) && m_threads.contains(owner) &&
                         std::ranges::count(tile.owners, owner) == 0;
            tile.owners.push_back(owner);
        }
        const auto before = m_tiles.find(store.args[0].index);
        if (condition.op != Op::Constant) {
            // Outside a loop, an element that is not filled holds nothing that a kernel could rely on.
            const bool known = before != m_tiles.end() && before->second.owners == tile.owners;
            m_possible = m_possible && (known || (m_depth == 0 && !m_filled.contains(store.args[0].index)));
            tile.value =
                ir::select(condition, tile.value, known ? before->second.value : ir::integer(0, tile.value.type.dtype));
        }
        m_possible = m_possible && (tile.value.op == Op::Constant || onlyFetches(m_nest, tile.value, m_readOnly));
        for (const int thread : m_threads)
            m_possible =
                m_possible && (std::ranges::count(tile.owners, thread) > 0 || !ir::mentions(tile.value, thread));
        m_filled.insert(store.args[0].index);
        m_tiles[store.args[0].index] = std::move(tile);
    }

    void forward(Expr& expr)
    {
        const bool reads = expr.op == Op::Load && isShared(expr.args[0]);
        for (std::size_t i = reads ? 1 : 0; i < expr.args.size(); ++i)
            forward(expr.args[i]);
        const auto tile = reads ? m_tiles.find(expr.args[0].index) : m_tiles.end();
        m_possible = m_possible && !isShared(expr) && (!reads || (tile != m_tiles.end() && tile->second.visible));
        if (!reads || !m_possible)
            return;
        ir::Substitution owner;
        for (std::size_t axis = 0; axis < tile->second.owners.size(); ++axis) {
            const Symbol& symbol = m_nest.symbols[tile->second.owners[axis]];
            const Interval range = m_nest.symbols.range(expr.args[axis + 1]);
            m_possible = m_possible && range.low >= 0 && range.high <= symbol.range.high;
            owner[tile->second.owners[axis]] = ir::cast(expr.args[axis + 1], symbol.dtype);
        }
        expr = tile->second.value;
        ir::substitute(expr, owner);
    }

    Nest& m_nest;
    const ir::Variables& m_threads;
    ir::Variables m_readOnly;
    std::map<int, Tile> m_tiles; ///< By static array.
    std::set<int> m_filled;
    int m_depth = 0; ///< Of loops that fill tiles.
    bool m_possible = true;
};
} // namespace

bool forwardTiles(Nest& nest, const ir::Variables& threads)
{
    if (ir::mayLeave(nest.function.body) || !TileForwarder(nest, threads).run())
        return false;
    tidy(nest);
    // A barrier orders global memory too, which matters to nobody if each thread keeps to its own elements.
    ir::Variables free = ir::assignedIn(nest.function.body);
    free.insert(threads.begin(), threads.end());
    for (const auto& [array, touches] : touchesIn(nest, nest.function.body)) {
        if (!anyWrites(touches) || commonUpdate(touches) || (touches.size() == 1 && array != kOtherMemory))
            continue;
        for (const int thread : threads) {
            if (!separates(nest, touches, thread, free))
                return false;
        }
    }
    nest.forwardedTiles = true;
    return true;
}
} // namespace ks::passes::nest
