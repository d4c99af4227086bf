#include "core/passes/nest/chunks.h"

#include "core/ir/rewrite.h"
#include "core/passes/nest/touches.h"

#include <algorithm>

namespace ks::passes::nest {
Chunks::Chunks(Nest& nest, Placement& place, Emitter& code, const Stmt& loop)
    : m_nest(nest), m_place(place), m_code(code), m_loop(loop),
      m_rounds(nest.symbols.roundsOf(loop).value_or(Rounds())), m_size(place.team.perBlock())
{
}

bool Chunks::isSingle() const
{
    return tileCount(m_rounds, m_size) <= 1 && m_place.parts == Affine{.constant = 1};
}

Chunk Chunks::first(int slot) const
{
    return {{.constant = firstTile(m_rounds.low, m_size)}, true, slot};
}

void Chunks::each(int slot, const Visit& visit, bool backwards)
{
    if (isSingle() || slot >= 0)
        visit(first(slot));
    if (isSingle())
        return;
    Symbols& symbols = m_nest.symbols;
    const std::string name = m_nest.function.variables[m_loop.target].name;
    Rounds all = m_rounds;
    all.low = firstTile(all.low, m_size) + (slot >= 0 ? m_size : 0);
    const Rounds rest = all;
    Affine begin{.constant = all.low};
    Affine stop = all.end();
    if (!all.limit && m_place.parts.terms.empty()) {
        const std::int64_t share = divideUp(tileCount(all, m_size), m_place.parts.constant) * m_size;
        begin = begin + m_place.part * share;
        stop = begin + share;
        all.high = all.low + share * m_place.parts.constant + 1;
    } else if (m_place.parts != Affine{.constant = 1}) {
        const Affine chunks = m_place.stepsIn(name + "_chunks", all, m_size);
        const Interval range = symbols.range(chunks);
        const Expr share = symbols.expr(m_place.named(
            name + "_share", symbols.expr(chunks + m_place.parts + -1) / symbols.expr(m_place.parts), {0, range.high}));
        const auto boundary = [&](const char* suffix, const Affine& part) {
            Expr before = symbols.expr(part) * share;
            Expr most = ir::cast(symbols.expr(chunks), before.type.dtype);
            return m_place.named(name + suffix, ir::binary(Op::Minimum, std::move(before), std::move(most)),
                                 {0, range.high}) *
                       m_size +
                   all.low;
        };
        begin = boundary("_begin", m_place.part);
        stop = boundary("_end", m_place.part + 1);
    }
    const int chunk = m_nest.addSymbol(name + "_chunk", {all.low, all.high}, m_size);
    const DType dtype = symbols[chunk].dtype;
    Stmt loop = ir::forRange(chunk, ir::cast(symbols.expr(begin), dtype), ir::cast(symbols.expr(stop), dtype),
                             ir::integer(m_size, dtype), {});
    loop.ascending = true;
    symbols.enter(loop);
    loop.body = m_code.capture([&] {
        if (!backwards)
            return visit({Affine::of(chunk)});
        const Affine end = m_place.stepsIn(name + "_chunks", rest, m_size) * m_size + rest.low;
        const int mirrored = m_nest.addSymbol(name + "_from_end", {rest.low, rest.high}, m_size);
        m_code.set(m_nest.variable(mirrored),
                   ir::cast(symbols.expr(end - Affine::of(chunk) + (rest.low - m_size)), symbols[mirrored].dtype));
        visit({Affine::of(mirrored)});
    });
    loop.span = m_loop.span;
    m_code.emit(std::move(loop));
}

void Chunks::byEdge(const Chunk& chunk, const Visit& visit)
{
    if (chunk.start.terms.empty() || (m_nest.open && m_place.team.perThread() == 1))
        return visit(chunk);
    const Expr whole = m_place.within(chunk.start, m_size, m_rounds);
    if (whole.op == Op::Constant)
        return visit({chunk.start, false});
    m_code.when(
        whole,
        [&] {
            visit({chunk.start, false});
        },
        [&] { visit(chunk); });
}

void Chunks::run(const Block& body, const Chunk& chunk, const Affine& group)
{
    const int length = m_place.team.run;
    const DType dtype = m_loop.args[0].type.dtype;
    const Affine start = chunk.start + (m_place.lane + group * m_place.team.threads) * length;
    const auto rounds = [&](int from, int count) {
        for (int offset = from; offset < from + count; ++offset) {
            ir::Substitution values{{m_loop.target, ir::cast(m_nest.symbols.expr(start + offset), dtype)}};
            if (chunk.slot >= 0)
                values[chunk.slot] = m_nest.symbols.expr(group * length + offset);
            Block copy = body;
            ir::substitute(copy, values);
            m_code.emit(std::move(copy));
        }
    };
    if (!chunk.guarded)
        return rounds(0, length);
    Rounds ahead = m_rounds;
    if (m_nest.symbols.range(start).low >= static_cast<double>(ahead.low))
        ahead.low = 0;
    if (!isRagged(ahead, length))
        return m_code.when(m_place.within(start, length, m_rounds), [&] { rounds(0, length); });
    const auto oneByOne = [&] {
        for (int offset = 0; offset < length; ++offset)
            m_code.when(m_place.within(start + offset, 1, m_rounds), [&] { rounds(offset, 1); });
    };
    if (!m_nest.open ||
        std::ranges::all_of(touchesIn(m_nest, body), [](const auto& entry) { return entry.first == kOtherMemory; }))
        return oneByOne();
    // Only the runs at the ends are cut short, so the others keep their wide accesses.
    const auto cutShort = [&] {
        if (ahead.low != 0 || chunk.slot >= 0)
            return oneByOne();
        Stmt rest = m_loop;
        rest.args[0] = ir::cast(m_nest.symbols.expr(start), dtype);
        rest.body = body;
        rest.text = "unroll 1";
        m_code.emit(std::move(rest));
    };
    m_code.when(
        m_place.within(start, length, m_rounds), [&] { rounds(0, length); }, cutShort);
}

void Chunks::runs(const Block& body, const Chunk& chunk)
{
    const int groups = m_place.team.groups;
    // Whole chunks of a known loop are written out, so that joinAccesses can start all their loads together.
    if (!m_nest.open || groups == 1 || (!chunk.guarded && !m_rounds.limit)) {
        for (int group = 0; group < groups; ++group)
            run(body, chunk, {.constant = group});
        return;
    }
    // An open nest's kernels go into exports, where a loop that the compiler unrolls reads better than its copies.
    const int group = m_nest.addSymbol("group", {0, groups});
    Stmt loop = ir::forRange(group, ir::integer(0, DType::I32), ir::integer(groups, DType::I32),
                             ir::integer(1, DType::I32), m_code.capture([&] { run(body, chunk, Affine::of(group)); }));
    loop.ascending = true;
    loop.text = "unroll";
    loop.span = m_loop.span;
    m_code.emit(std::move(loop));
}

void unrollLoops(Nest& nest, Placement& place, Block& body)
{
    Emitter code(nest.function, nest.function.span);
    for (Stmt& stmt : body) {
        if (place.team.perThread() == 1 || !nest.symbols.roundsOf(stmt) || jumpsOut(stmt.body) ||
            ir::containsLoop(stmt.body)) {
            code.emit(std::move(stmt));
            continue;
        }
        Chunks chunks(nest, place, code, stmt);
        chunks.each(-1, [&](const Chunk& chunk) {
            chunks.byEdge(chunk, [&](const Chunk& side) { chunks.runs(stmt.body, side); });
        });
    }
    body = code.takeBlock();
}
} // namespace ks::passes::nest
