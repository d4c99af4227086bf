#include "core/passes/nest/share_loops.h"

#include "core/ir/rewrite.h"
#include "core/passes/array/loop_nest.h"
#include "core/passes/nest/team.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::passes::nest {
namespace {
/// Goes through a loop's rounds a chunk at a time. In a chunk, each thread has `groups` runs of rounds.
class Chunks {
public:
    /// Gets the first round of the thread's first run, and whether some rounds of the chunk may lie outside the loop.
    using Visit = std::function<void(const Affine& first, bool guarded)>;

    Chunks(Nest& nest, const Placement& place, Emitter& code, const Stmt& loop)
        : m_nest(nest), m_place(place), m_code(code), m_loop(loop), m_rounds(roundsOf(loop).value_or(Rounds()))
    {
    }

    void each(int parts, const Visit& visit)
    {
        const std::int64_t size = m_place.team.perBlock();
        const std::int64_t base = firstTile(m_rounds.low, size);
        const std::int64_t count = array::divideUp(tileCount(m_rounds, size), parts);
        const Affine begin = m_place.part * (count * size) + base;
        const Affine own = m_place.lane * m_place.team.run;
        if (count == 1 && parts == 1)
            return visit(begin + own, true);
        const std::string name = m_nest.function.variables[m_loop.target].name;
        const int chunk = m_nest.addSymbol(name + "_chunk", {base, base + parts * count * size + 1}, size);
        const DType dtype = m_nest.symbols[chunk].dtype;
        Stmt loop =
            ir::forRange(chunk, ir::cast(m_nest.symbols.expr(begin), dtype),
                         ir::cast(m_nest.symbols.expr(begin + count * size), dtype), ir::integer(size, dtype), {});
        loop.ascending = true;
        m_nest.symbols.enter(loop);
        loop.body = m_code.capture([&] {
            const Expr whole = m_place.within(Affine::of(chunk), size, m_rounds);
            if (whole.op == Op::Constant)
                return visit(Affine::of(chunk) + own, false);
            m_code.when(
                whole, [&] { visit(Affine::of(chunk) + own, false); }, [&] { visit(Affine::of(chunk) + own, true); });
        });
        loop.span = m_loop.span;
        m_code.emit(std::move(loop));
    }

    /// Emits `body` for each round of one run.
    void run(const Block& body, const Affine& first, int group, bool guarded)
    {
        const int length = m_place.team.run;
        const Affine start = first + std::int64_t{group} * m_place.team.threads * length;
        const auto round = [&](int offset) {
            Block copy = body;
            ir::substitute(copy,
                           {{m_loop.target, ir::cast(m_nest.symbols.expr(start + offset), m_loop.args[0].type.dtype)}});
            for (Stmt& stmt : copy)
                m_code.emit(std::move(stmt));
        };
        const int together = guarded && isRagged(m_rounds, length) ? 1 : length;
        for (int offset = 0; offset < length; offset += together) {
            const auto rounds = [&] {
                for (int i = 0; i < together; ++i)
                    round(offset + i);
            };
            if (guarded)
                m_code.when(m_place.within(start + offset, together, m_rounds), rounds);
            else
                rounds();
        }
    }

    void plain(const Block& body, int parts)
    {
        each(parts, [&](const Affine& first, bool guarded) {
            for (int group = 0; group < m_place.team.groups; ++group)
                run(body, first, group, guarded);
        });
    }

private:
    Nest& m_nest;
    const Placement& m_place;
    Emitter& m_code;
    const Stmt& m_loop;
    Rounds m_rounds;
};

class LoopSharer {
public:
    LoopSharer(Nest& nest, Placement& place, const Phase& phase, Partials& partials)
        : m_nest(nest), m_place(place), m_phase(phase), m_partials(partials), m_code(nest.function, nest.function.span),
          m_team(nest, place, m_code)
    {
    }

    Block run(const Sharing& sharing)
    {
        const Block body = m_nest.function.body;
        // Gathered totals end in an atomic, so each block can add its own.
        const bool apart = m_partials.split() == 1 || m_nest.threadLoop >= 0;
        for (std::size_t i = 0; i < body.size(); ++i) {
            if (sharing.barriers.contains(i) && m_phase.finishes)
                m_code.blockBarrier();
            const auto shared = sharing.loops.find(i);
            if (shared == sharing.loops.end())
                repeat(body[i], apart ? Affine() : m_place.part);
            else if (apart || m_phase.loop == i)
                share(i, body[i], shared->second, apart);
            else
                collect(i, body[i], shared->second.totals, ir::integer(m_partials.split(), DType::I32));
            if (m_phase.loop == i && !m_phase.finishes)
                break;
        }
        return m_code.takeBlock();
    }

private:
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
            guardWrites(block, array::isZero(m_nest.symbols.expr(m_place.lane + part)));
        else
            dropWrites(block);
        for (Stmt& each : block)
            m_code.emit(std::move(each));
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
            if (!ir::isOrdering(total.op))
                continue;
            const DType dtype = roundsOf(loop) ? m_nest.symbols[loop.target].dtype : DType::I64;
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
        for (std::size_t i = 0; i < block.size() && partial.state.size() > 1; ++i) {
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
        Affine point;
        for (const Axis& axis : m_nest.axes)
            point = point * axis.points.count() + Affine::of(axis.variable) + -axis.points.low;
        return m_nest.symbols.expr(point * m_partials.split() + part);
    }

    Expr partialArray(std::size_t position, const Partial& partial, std::size_t item)
    {
        return m_partials.array(m_nest, {position, partial.total.variable, item}, partial.state[item].type.dtype);
    }

    /// Brings in the shares that the first `count` blocks found in an earlier launch.
    void collect(std::size_t position, const Stmt& loop, const std::vector<Accumulator>& totals, const Expr& count)
    {
        Exprs initial;
        const std::vector<Partial> partials = begin(loop, totals, initial);
        const int part = m_nest.addSymbol("other_part", {0, m_partials.split()});
        Block body = m_code.capture([&] {
            for (const Partial& partial : partials) {
                Exprs other;
                for (std::size_t item = 0; item < partial.state.size(); ++item)
                    other.push_back(ir::load(partialArray(position, partial, item), {partialIndex(Affine::of(part))}));
                m_team.merge(partial, other);
            }
        });
        m_code.emit(ir::forRange(part, m_nest.symbols.expr(m_place.lane), count,
                                 ir::integer(m_place.team.threads, DType::I32), std::move(body)));
        m_team.reduce(partials);
        end(partials, initial);
    }

    void share(std::size_t position, Stmt loop, const SharedLoop& shared, bool apart)
    {
        const bool scans = !shared.scans.empty() && !m_phase.onlyTotals;
        if (m_phase.onlyTotals)
            loop.body = shared.scanUpdates;
        if (scans && !apart)
            collect(position, loop, shared.scans, m_nest.symbols.expr(m_place.part));
        Exprs initial;
        const std::vector<Partial> partials = begin(loop, m_phase.onlyTotals ? shared.scans : shared.totals, initial);
        for (const Partial& partial : partials)
            noteRounds(loop.body, partial, m_nest.variable(loop.target));
        Chunks chunks(m_nest, m_place, m_code, loop);
        if (scans) {
            chunks.each(m_phase.parts,
                        [&](const Affine& first, bool guarded) { scanChunk(chunks, loop, shared, first, guarded); });
        } else if (roundsOf(loop)) {
            chunks.plain(loop.body, m_phase.parts);
        } else {
            const DType dtype = loop.args[0].type.dtype;
            loop.args[0] = ir::binary(Op::Add, loop.args[0], ir::cast(m_nest.symbols.expr(m_place.lane), dtype));
            loop.args[2] = ir::integer(m_place.team.threads, dtype);
            m_code.emit(std::move(loop));
        }
        m_team.reduce(partials);
        if (apart)
            return end(partials, initial);
        m_code.when(array::isZero(m_nest.symbols.expr(m_place.lane)), [&] {
            for (const Partial& partial : partials) {
                for (std::size_t item = 0; item < partial.state.size(); ++item)
                    m_code.emit(ir::store(partialArray(position, partial, item), {partialIndex(m_place.part)},
                                          partial.state[item]));
            }
        });
    }

    /// Each thread first adds up its runs. Once it knows the total before each, it runs the rounds as written.
    void scanChunk(Chunks& chunks, const Stmt& loop, const SharedLoop& shared, const Affine& first, bool guarded)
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
            chunks.run(shared.scanUpdates, first, group, guarded);
            for (std::size_t i = 0; i < count; ++i)
                shares[i].push_back(m_code.let("share", m_nest.variable(shared.scans[i].variable)));
        }
        for (std::size_t i = 0; i < count; ++i)
            shares[i] = m_team.scan(shared.scans[i], shares[i], carries[i]);
        for (int group = 0; group < m_place.team.groups; ++group) {
            for (std::size_t i = 0; i < count; ++i)
                m_code.set(m_nest.variable(shared.scans[i].variable), shares[i][group]);
            chunks.run(loop.body, first, group, guarded);
        }
        for (std::size_t i = 0; i < count; ++i)
            m_code.set(m_nest.variable(shared.scans[i].variable), carries[i]);
    }

    Nest& m_nest;
    Placement& m_place;
    const Phase& m_phase;
    Partials& m_partials;
    Emitter m_code;
    Team m_team;
};
} // namespace

std::vector<Phase> phasesOf(const Nest& nest, const Sharing& sharing, int split)
{
    if (split == 1 || nest.threadLoop >= 0)
        return {{.parts = split}};
    std::vector<Phase> phases;
    for (const auto& [position, loop] : sharing.loops) {
        if (!loop.scans.empty())
            phases.push_back({position, true, false, split});
        phases.push_back({position, false, false, split});
    }
    if (sharing.loops.rbegin()->second.totals.empty() && sharing.barriers.empty())
        phases.back().finishes = true;
    else
        phases.emplace_back();
    return phases;
}

Expr Partials::array(Nest& nest, std::tuple<std::size_t, int, std::size_t> key, DType dtype)
{
    const auto [found, isNew] = m_variables.emplace(key, 0);
    if (isNew) {
        std::int64_t count = m_split;
        for (const Axis& axis : nest.axes)
            count *= axis.points.count();
        const std::string name = nest.function.variables[std::get<1>(key)].name + "_of_block";
        found->second =
            ir::addVariable(nest.function, name, ir::Type::array(dtype, 1, Layout::C, count > kNarrowLimit));
        nest.flat[found->second] = count;
        nest.parameters.push_back({found->second, {m_firstBuffer + static_cast<int>(buffers.size()), {{count}, {1}}}});
        buffers.emplace_back(dtype, count);
    }
    return nest.variable(found->second);
}

Block shareLoops(Nest& nest, Placement& place, const Sharing& sharing, const Phase& phase, Partials& partials)
{
    return LoopSharer(nest, place, phase, partials).run(sharing);
}

void unrollLoops(Nest& nest, Placement& place, Block& body)
{
    Emitter code(nest.function, nest.function.span);
    for (Stmt& stmt : body) {
        if (place.team.perThread() > 1 && roundsOf(stmt) && !jumpsOut(stmt.body) && !ir::containsLoop(stmt.body))
            Chunks(nest, place, code, stmt).plain(stmt.body, 1);
        else
            code.emit(std::move(stmt));
    }
    body = code.takeBlock();
}
} // namespace ks::passes::nest
