#include "core/passes/nest/share_loops.h"

#include "core/passes/nest/held_rows.h"
#include "core/passes/nest/team.h"

#include <algorithm>

namespace ks::passes::nest {
namespace {
class LoopSharer {
public:
    LoopSharer(Nest& nest, Placement& place, const Sharing& sharing, const Phase& phase, Partials& partials)
        : m_nest(nest), m_place(place), m_sharing(sharing), m_phase(phase), m_partials(partials),
          m_code(nest.function, nest.function.span), m_team(nest, place, m_code, sharing.nested),
          m_held(nest, place, m_code, sharing),
          // Gathered totals end in an atomic, so each block can add its own.
          m_apart(partials.parts == Affine{.constant = 1} || nest.threadLoop >= 0)
    {
    }

    Block run()
    {
        const Block& body = m_nest.function.body;
        for (std::size_t i = 0; i < body.size(); ++i) {
            m_held.move(i, false);
            visit(body[i]);
            m_held.move(i, true);
            if (body[i].kind == Kind::For && m_phase.loop == body[i].target && !m_phase.finishes)
                break;
        }
        return m_code.takeBlock();
    }

private:
    void visit(const Stmt& stmt)
    {
        if (m_sharing.barriers.contains(m_step++) && m_phase.finishes)
            m_team.barrier();
        if (const SharedLoop* shared = m_sharing.find(stmt)) {
            if (m_apart || m_phase.loop == stmt.target)
                return share(stmt, *shared);
            return collect(stmt, shared->totals, m_nest.symbols.expr(m_partials.parts));
        }
        if (!m_sharing.encloses(stmt))
            return repeat(stmt, m_apart ? Affine() : m_place.part);
        Stmt kept = stmt;
        for (Block* side : {&kept.body, &kept.orElse})
            *side = m_code.capture([&] { std::ranges::for_each(*side, [this](const Stmt& inner) { visit(inner); }); });
        m_code.emit(std::move(kept));
    }

    void guardWrites(Block& block, const Expr& condition)
    {
        for (Stmt& stmt : block) {
            guardWrites(stmt.body, condition);
            guardWrites(stmt.orElse, condition);
            if (isWrite(stmt)) {
                const SourceSpan span = stmt.span;
                stmt = ir::ifElse(condition, {stmt});
                stmt.span = span;
            }
        }
    }

    void repeat(const Stmt& stmt, const Affine& part)
    {
        Block block{stmt};
        if (m_phase.finishes)
            guardWrites(block, isZero(m_nest.symbols.expr(m_place.lane + part)));
        else
            dropWrites(block);
        m_code.emit(std::move(block));
    }

    /// Starts each thread's share. `initial` gets the values that must be added to the team's result.
    std::vector<Partial> begin(const Stmt& loop, const std::vector<Accumulator>& totals, Exprs& initial)
    {
        std::vector<Partial> partials;
        for (const Accumulator& total : totals) {
            const Expr variable = m_nest.variable(total.variable);
            const std::string name = m_nest.function.variables[total.variable].name;
            Partial& partial = partials.emplace_back(Partial{total, {variable}});
            initial.push_back(total.idempotent() ? variable : m_code.let(name + "_before", variable));
            if (!total.idempotent())
                m_code.set(variable, total.identity(variable.type.dtype));
            const DType dtype = m_nest.symbols.roundsOf(loop) ? m_nest.symbols[loop.target].dtype : DType::I64;
            if (ir::isOrdering(total.op))
                partial.state.push_back(
                    m_code.let(name + "_round", ir::integer(dtype == DType::I64 ? -INT64_MAX : -1, dtype)));
            for (const int companion : total.companions)
                partial.state.push_back(m_nest.variable(companion));
        }
        return partials;
    }

    void end(const std::vector<Partial>& partials, const Exprs& initial)
    {
        for (std::size_t i = 0; i < partials.size(); ++i) {
            if (!partials[i].total.idempotent())
                m_code.set(partials[i].state[0], partials[i].total.combine(initial[i], partials[i].state[0]));
        }
    }

    /// Has each record note the round in which it was set, which settles ties as the sequential loop does.
    static void noteRounds(Block& block, const Partial& partial, const Expr& round)
    {
        for (std::size_t i = 0; i < block.size() && ir::isOrdering(partial.total.op); ++i) {
            noteRounds(block[i].body, partial, round);
            noteRounds(block[i].orElse, partial, round);
            if (block[i].kind == Kind::Assign && block[i].target == partial.total.variable) {
                Stmt note = ir::assign(partial.state[1].index, ir::cast(round, partial.state[1].type.dtype));
                note.span = block[i].span;
                block.insert(block.begin() + static_cast<std::ptrdiff_t>(++i), std::move(note));
            }
        }
    }

    [[nodiscard]] Expr partialIndex(const Affine& part) const
    {
        const Symbols& symbols = m_nest.symbols;
        if (m_nest.open)
            return m_nest.variable(m_nest.axes[0].variable) * symbols.expr(m_partials.parts) + symbols.expr(part);
        Affine point;
        for (const Axis& axis : m_nest.axes)
            point = point * axis.points.count() + Affine::of(axis.variable) + -axis.points.low;
        return symbols.expr(point * m_partials.parts.constant + part);
    }

    Expr partialArray(const Stmt& loop, const Partial& partial, std::size_t item)
    {
        return m_partials.array(m_nest, {loop.target, partial.total.variable, item}, partial.state[item].type.dtype);
    }

    /// Brings in the shares that the first `count` blocks found in an earlier launch.
    void collect(const Stmt& loop, const std::vector<Accumulator>& totals, const Expr& count)
    {
        Exprs initial;
        const std::vector<Partial> partials = begin(loop, totals, initial);
        const int part = m_nest.addSymbol("other_part", m_nest.symbols.upTo(0, m_partials.parts));
        Block body = m_code.capture([&] {
            for (const Partial& partial : partials) {
                Exprs other;
                for (std::size_t item = 0; item < partial.state.size(); ++item)
                    other.push_back(ir::load(partialArray(loop, partial, item), {partialIndex(Affine::of(part))}));
                m_team.merge(partial, other);
            }
        });
        m_code.emit(ir::forRange(part, m_nest.symbols.expr(m_place.lane), count,
                                 ir::integer(m_place.team.threads, DType::I32), std::move(body)));
        m_team.reduce(partials, false);
        end(partials, initial);
    }

    void share(Stmt loop, const SharedLoop& shared)
    {
        const bool scans = !shared.scans.empty() && !m_phase.onlyTotals;
        if (m_phase.onlyTotals)
            loop.body = shared.scanUpdates;
        if (scans && !m_apart)
            collect(loop, shared.scans, m_nest.symbols.expr(m_place.part));
        Exprs initial;
        const std::vector<Partial> partials = begin(loop, m_phase.onlyTotals ? shared.scans : shared.totals, initial);
        const std::int64_t step = ir::constantInteger(loop.args[2]).value_or(1);
        const Expr counter = m_nest.variable(loop.target);
        for (const Partial& partial : partials)
            noteRounds(loop.body, partial, step > 0 ? counter : ir::unary(Op::Negate, counter));
        Chunks chunks(m_nest, m_place, m_code, loop);
        const Chunks::Visit work = [&](const Chunk& chunk) {
            chunks.byEdge(chunk, [&](const Chunk& side) {
                if (scans)
                    scanChunk(chunks, loop, shared, side);
                else
                    chunks.runs(m_held.redirected(loop.body, loop, side), side);
            });
        };
        if (m_nest.fold && m_nest.fold->ordered && !chunks.isSingle())
            return chunks.each(-1, [&](const Chunk& chunk) { foldInOrder(partials[0], [&] { work(chunk); }); });
        if (m_nest.symbols.roundsOf(loop)) {
            // Every other pass over a long row goes backwards, to start with what the last one left in the caches.
            const int slot = m_held.slotFor(loop);
            const bool anyOrder = !scans && std::ranges::none_of(shared.totals, ir::isOrdering, &Accumulator::op);
            m_backwards = slot >= 0 && !chunks.isSingle() && anyOrder && m_walked && !m_backwards;
            m_walked = true;
            chunks.each(slot, work, m_backwards);
        } else {
            Stmt spread = loop;
            const DType dtype = counter.type.dtype;
            spread.args[0] =
                ir::binary(Op::Add, loop.args[0], ir::cast(m_nest.symbols.expr(m_place.lane * step), dtype));
            spread.args[2] = ir::integer(step * m_place.team.threads, dtype);
            m_code.emit(std::move(spread));
        }
        m_team.reduce(partials, m_sharing.nested);
        if (m_apart)
            return end(partials, initial);
        m_code.when(isZero(m_nest.symbols.expr(m_place.lane)), [&] {
            for (const Partial& partial : partials) {
                for (std::size_t item = 0; item < partial.state.size(); ++item)
                    m_code.emit(ir::store(partialArray(loop, partial, item), {partialIndex(m_place.part)},
                                          partial.state[item]));
            }
        });
    }

    /// A thread's next run does not follow its last one, so the team joins each chunk before it goes on.
    void foldInOrder(const Partial& total, const Emitter::Body& work)
    {
        const Partial before{total.total,
                             {m_code.let("before", total.state[0]), m_code.let("any_before", total.state[1])}};
        m_code.set(total.state[1], ir::boolean(false));
        work();
        m_team.reduce({total}, true);
        m_team.merge(before, total.state);
        for (std::size_t item = 0; item < total.state.size(); ++item)
            m_code.set(total.state[item], before.state[item]);
    }

    /// Each thread first adds up its runs. Once it knows the total before each, it runs the rounds as written.
    void scanChunk(Chunks& chunks, const Stmt& loop, const SharedLoop& shared, const Chunk& chunk)
    {
        const std::size_t count = shared.scans.size();
        Exprs carries;
        for (const Accumulator& scan : shared.scans)
            carries.push_back(m_code.let("carry", m_nest.variable(scan.variable)));
        std::vector<Exprs> shares(count);
        for (int group = 0; group < m_place.team.groups; ++group) {
            for (std::size_t i = 0; i < count; ++i) {
                const Accumulator& scan = shared.scans[i];
                m_code.set(m_nest.variable(scan.variable),
                           scan.idempotent() ? carries[i] : scan.identity(carries[i].type.dtype));
            }
            chunks.run(m_held.redirected(shared.scanUpdates, loop, chunk), chunk, {.constant = group});
            for (std::size_t i = 0; i < count; ++i)
                shares[i].push_back(m_code.let("share", m_nest.variable(shared.scans[i].variable)));
        }
        for (std::size_t i = 0; i < count; ++i)
            shares[i] = m_team.scan(shared.scans[i], shares[i], carries[i]);
        for (int group = 0; group < m_place.team.groups; ++group) {
            for (std::size_t i = 0; i < count; ++i)
                m_code.set(m_nest.variable(shared.scans[i].variable), shares[i][group]);
            chunks.run(m_held.redirected(loop.body, loop, chunk), chunk, {.constant = group});
        }
        for (std::size_t i = 0; i < count; ++i)
            m_code.set(m_nest.variable(shared.scans[i].variable), carries[i]);
    }

    Nest& m_nest;
    Placement& m_place;
    const Sharing& m_sharing;
    const Phase& m_phase;
    Partials& m_partials;
    Emitter m_code;
    Team m_team;
    HeldRows m_held;
    bool m_apart; ///< No block needs what another finds.
    std::size_t m_step = 0;
    bool m_walked = false;    ///< Some loop has been shared.
    bool m_backwards = false; ///< The last one went backwards.
};
} // namespace

std::vector<Phase> phasesOf(const Nest& nest, const Sharing& sharing, int split)
{
    if (split == 1 || nest.threadLoop >= 0)
        return {{.split = split > 1}};
    std::vector<Phase> phases;
    for (const SharedLoop& loop : sharing.loops) {
        if (!loop.scans.empty())
            phases.push_back({loop.counter, true, false, true});
        phases.push_back({loop.counter, false, false, true});
    }
    if (sharing.loops.back().totals.empty() && sharing.barriers.empty())
        phases.back().finishes = true;
    else
        phases.emplace_back();
    return phases;
}

Partials::Partials(Nest& nest, int split, int firstBuffer)
    : parts{.constant = split}, m_length(split), m_firstBuffer(firstBuffer)
{
    if (!nest.open) {
        for (const Axis& axis : nest.axes)
            m_length *= axis.points.count();
    } else if (split > 1) {
        const Affine points = nest.axes[0].points.end();
        if (nest.axes[0].points.high > split)
            throw Refusal({"there may be more points than blocks", nest.function.span});
        parts = nest.addSize("parts", ir::integer(split, DType::I32) / nest.symbols.expr(points),
                             {.range = {1, static_cast<double>(split)}, .usual = split / nest.symbols.usual(points)});
    }
}

Expr Partials::array(Nest& nest, std::tuple<int, int, std::size_t> key, DType dtype)
{
    const auto [found, isNew] = m_variables.emplace(key, 0);
    if (isNew) {
        const std::int64_t count = m_length;
        const std::string name = nest.function.variables[std::get<1>(key)].name + "_of_block";
        found->second =
            ir::addVariable(nest.function, name, ir::Type::array(dtype, 1, Layout::C, count > kNarrowLimit));
        nest.arrays[found->second] = {{{.constant = count}}, {1}, kWidestAccess / sizeOf(dtype)};
        nest.parameters.push_back({found->second, {m_firstBuffer + static_cast<int>(buffers.size()), {{count}, {1}}}});
        buffers.emplace_back(dtype, count);
    }
    return nest.variable(found->second);
}

Block shareLoops(Nest& nest, Placement& place, const Sharing& sharing, const Phase& phase, Partials& partials)
{
    return LoopSharer(nest, place, sharing, phase, partials).run();
}
} // namespace ks::passes::nest
