#include "core/passes/nest/held_rows.h"

#include "core/passes/nest/touches.h"

#include <algorithm>

namespace ks::passes::nest {
namespace {
/// A loop that goes on past its first chunk needs a second copy of its code, which holding fewer elements does not
/// repay.
constexpr int kLeastHeldOfLongRow = 8;
} // namespace

bool HeldRows::Row::serves(const Stmt& loop) const
{
    return std::ranges::any_of(uses, [&loop](const Use& use) { return use.loop->target == loop.target; });
}

HeldRows::HeldRows(Nest& nest, Placement& place, Emitter& code, const Sharing& sharing)
    : m_nest(nest), m_place(place), m_code(code)
{
    const Block& body = nest.function.body;
    for (std::size_t i = 0; i < body.size() && place.parts == Affine{.constant = 1} && nest.threadLoop < 0; ++i) {
        const ir::Statements statement = ir::only(body[i]);
        ir::forEachStmt(statement, [&](const Stmt& stmt) {
            if (sharing.find(stmt) != nullptr)
                note(stmt, i);
        });
    }
    std::vector<Row> rows = std::exchange(m_rows, {});
    for (Row& row : rows) {
        if (!isWorthHolding(row))
            continue;
        const ir::Variable array = nest.function.variables[row.array];
        nest.module.arrays.push_back({.name = array.name + "_held",
                                      .space = ir::Space::Local,
                                      .element = {array.type.dtype},
                                      .shape = {place.team.perThread()},
                                      .span = nest.function.span});
        row.registers = ir::staticArray(nest.module, static_cast<int>(nest.module.arrays.size()) - 1);
        m_rows.push_back(std::move(row));
    }
    if (!m_rows.empty())
        m_slot = nest.addSymbol("slot", {0, place.team.perThread()});
}

void HeldRows::note(const Stmt& loop, std::size_t statement)
{
    const std::optional<Rounds> rounds = m_nest.symbols.roundsOf(loop);
    if (!rounds || rounds->low >= m_place.team.perBlock())
        return;
    const ir::Variables changing = ir::assignedIn(m_nest.function.body);
    for (const auto& [array, touches] : touchesIn(m_nest, loop.body)) {
        for (const Touch& touch : touches) {
            // An element that is known to exist may be loaded even where the loop would not have come to it.
            if (!touch.address || !follows(*touch.address, loop.target) || !m_nest.isInside(array, *touch.address))
                continue;
            const Row found{array, at(*touch.address, loop.target, Affine::of(-1)), rounds->end()};
            if (std::ranges::any_of(changing, [&found](int variable) { return follows(found.address, variable); }))
                continue;
            auto row = std::ranges::find_if(m_rows, [&found](const Row& each) {
                return each.array == found.array && each.address == found.address && each.end == found.end;
            });
            if (row == m_rows.end())
                row = m_rows.insert(row, found);
            if (row->uses.empty() || row->uses.back().loop != &loop)
                row->uses.push_back({&loop, statement, touch.span});
        }
    }
}

bool HeldRows::isWorthHolding(Row& row) const
{
    const Block& body = m_nest.function.body;
    row.widest = std::ranges::min(row.uses, {}, [](const Use& use) { return use.loop->args[0].value.integer; });
    const Touches all = touchesIn(m_nest, body)[row.array];
    row.written = anyWrites(all);
    const bool again = row.uses.size() > 1 || row.uses[0].loop != &body[row.uses[0].statement];
    // A closed nest's rounds are all written out, and joinAccesses then keeps what is only read. In an open one, the
    // loads of a single loop gain too, as they no longer wait behind each other's tests.
    // That is not worth the registers for a row that all the points read, as it stays in the caches.
    const bool common = m_nest.arrays.at(row.array).strides[0] == 0;
    const bool pays = Chunks(m_nest, m_place, m_code, *row.widest.loop).isSingle()
                          ? (row.written ? again : m_nest.open && !common)
                          : m_nest.open && again && m_place.team.perThread() >= kLeastHeldOfLongRow;
    if (!pays || !row.written)
        return pays;
    // The registers are written back whole, so the first loop must fill them, and nothing else may touch the array.
    std::ptrdiff_t own = 0;
    for (const Use& use : row.uses) {
        if (use.loop != &body[use.statement])
            return false;
        own += std::ranges::count_if(touchesIn(m_nest, use.loop->body)[row.array], [&](const Touch& touch) {
            return touch.kind != Touch::Kind::Atomic &&
                   touch.address == at(row.address, -1, Affine::of(use.loop->target));
        });
    }
    return own == std::ssize(all) && !m_nest.solitary && row.widest.loop == row.uses[0].loop &&
           ir::overwrites(row.widest.loop->body, row.array);
}

void HeldRows::move(std::size_t statement, bool stores)
{
    for (const Row& row : m_rows) {
        if (row.written != stores || statement != (stores ? row.uses.back() : row.uses.front()).statement)
            continue;
        const Stmt& loop = *row.widest.loop;
        const Expr array = m_nest.variable(row.array);
        const Exprs index = m_nest.indices(at(row.address, -1, Affine::of(loop.target)));
        const Exprs slot{m_nest.variable(m_slot)};
        Block body{stores ? ir::store(array, index, ir::load(row.registers, slot))
                          : ir::store(row.registers, slot, ir::load(array, index))};
        body[0].span = row.widest.span;
        ir::forEachExpr(body, [&row](Expr& expr) { expr.span = row.widest.span; });
        Chunks chunks(m_nest, m_place, m_code, loop);
        chunks.runs(body, chunks.first(m_slot));
    }
}

int HeldRows::slotFor(const Stmt& loop) const
{
    return std::ranges::any_of(m_rows, [&loop](const Row& row) { return row.serves(loop); }) ? m_slot : -1;
}

Block HeldRows::redirected(Block block, const Stmt& loop, const Chunk& chunk) const
{
    for (const Row& row : m_rows) {
        if (chunk.slot < 0 || !row.serves(loop))
            continue;
        const auto redirect = [&](Exprs& operands) {
            if (followedArray(m_nest, operands[0]) != row.array ||
                addressOf(m_nest, operands) != at(row.address, -1, Affine::of(loop.target)))
                return;
            operands.erase(operands.begin(), operands.begin() + 1 + operands[0].type.rank);
            operands.insert(operands.begin(), {row.registers, m_nest.variable(m_slot)});
        };
        ir::forEachExpr(block, [&](Expr& expr) {
            if (expr.op == Op::Load)
                redirect(expr.args);
        });
        ir::forEachStmt(block, [&](Stmt& stmt) {
            if (stmt.kind == Kind::Store)
                redirect(stmt.args);
        });
    }
    return block;
}
} // namespace ks::passes::nest
