#include "core/passes/array/emitter.h"
#include "core/passes/array/gufunc_body.h"
#include "core/passes/array/tuning.h"

#include <algorithm>
#include <utility>

namespace ks::passes::array {
namespace {
/// Some groups of a row in one thread's registers. Group g starts at `first + g * threads * vector`.
struct RowPart {
    Expr first;
    int groups = 0;
    std::map<int, Expr> registers; ///< A local array for each held parameter.
};

class BodySpreader {
public:
    BodySpreader(ir::Module& module, const BodyAnalysis& analysis, const TeamSchedule& team)
        : m_module(module), m_analysis(analysis), m_team(team), m_function(analysis.function),
          m_code(m_function, m_function.span)
    {
    }

    ir::Function run()
    {
        m_lane = m_code.let("lane", remainder(threadIndex(), m_team.threads));
        if (m_analysis.rowParameter >= 0)
            holdRows();
        const ir::Block& body = m_analysis.function.body;
        for (std::size_t k = 0; k < body.size(); ++k) {
            // Teams that share a warp stay together unless a branch, a loop or a return can part them. A shuffle
            // then serves them all at once, where it would otherwise be repeated for each mask.
            const bool together =
                (m_analysis.loops.contains(&body[k]) || body[k].body.size() + body[k].orElse.size() == 0) &&
                !ir::mayLeave(ir::Statements(body).first(k));
            m_mask = together || m_team.threads >= tuning::kWarp ? wholeWarp() : teamMask();
            spread(body[k], false);
            for (const HeldRow& row : m_analysis.held) {
                if (row.completeAfter == k)
                    forEachGroup(m_held, [&](const Expr& group, const Expr& at) {
                        storeGroup(m_held, row.parameter, group, at);
                    });
            }
        }
        m_function.body = m_code.takeBlock();
        m_function.forceInline = true;
        return std::move(m_function);
    }

private:
    static Expr constant(std::int64_t value) { return ir::integer(value, DType::I32); }
    [[nodiscard]] Expr parameter(int index) const { return ir::variable(m_function, index); }
    [[nodiscard]] std::int64_t groupStride() const { return std::int64_t{m_team.threads} * m_team.vector; }

    /// The lanes of this thread's team, which is smaller than a warp.
    [[nodiscard]] Expr teamMask() const
    {
        Expr firstLane = ir::binary(ir::Op::BitAnd, threadIndex(), constant(tuning::kWarp - m_team.threads));
        Expr mask = ir::binary(ir::Op::ShiftLeft, ir::integer((1 << m_team.threads) - 1, DType::U32),
                               ir::cast(std::move(firstLane), DType::U32));
        mask.exact = true;
        return mask;
    }

    Expr staticArray(const std::string& name, ir::Space space, DType dtype, std::int64_t count)
    {
        m_module.arrays.push_back(
            {.name = name, .space = space, .element = {dtype}, .shape = {count}, .span = m_function.span});
        return ir::staticArray(m_module, static_cast<int>(m_module.arrays.size()) - 1);
    }

    RowPart makePart(const std::string& suffix, int groups)
    {
        RowPart part{.groups = groups};
        for (const HeldRow& row : m_analysis.held) {
            const ir::Variable& array = m_analysis.function.variables[row.parameter];
            if (groups > 0)
                part.registers[row.parameter] = staticArray(array.name + suffix, ir::Space::Local, array.type.dtype,
                                                            std::int64_t{groups} * m_team.vector);
        }
        return part;
    }

    void holdRows()
    {
        m_length = m_code.let("length", ir::extent(parameter(m_analysis.rowParameter), 0));
        m_held = makePart("_held", m_team.heldGroups);
        m_held.first = m_lane * m_team.vector;
        m_streamed = makePart("_next", m_team.streams ? std::max(tuning::kStreamUnroll, 4 / m_team.vector) : 0);
        if (!m_held.registers.empty())
            m_code.comment("Each thread keeps its share of the row in registers.");
        forEachGroup(m_held, [&](const Expr& group, const Expr& at) {
            for (const HeldRow& row : m_analysis.held) {
                if (!row.completeAfter)
                    loadGroup(m_held, row.parameter, group, at);
            }
        });
    }

    /// Calls `body` with the number and the first index of each of the part's groups that lies in the row.
    void forEachGroup(const RowPart& part, const std::function<void(const Expr& group, const Expr& at)>& body)
    {
        const auto guarded = [&](const Expr& group) {
            const Expr at = part.first + group * groupStride();
            m_code.when(less(at, m_length), [&] { body(group, at); });
        };
        if (part.groups == 1)
            guarded(constant(0));
        else if (part.groups > 1)
            m_code.loop("group", constant(0), constant(part.groups), 1, guarded, "unroll");
    }

    void loadGroup(const RowPart& part, int array, const Expr& group, const Expr& at)
    {
        const Expr& registers = part.registers.at(array);
        if (m_team.vector == 1)
            return m_code.emit(ir::store(registers, {group}, ir::load(parameter(array), {at})));
        const Expr items = m_code.let("items", loadVector(parameter(array), {at}, m_team.vector));
        for (int k = 0; k < m_team.vector; ++k)
            m_code.emit(ir::store(registers, {group * m_team.vector + k}, ir::tupleItem(items, k)));
    }

    void storeGroup(const RowPart& part, int array, const Expr& group, const Expr& at)
    {
        Exprs items;
        for (int k = 0; k < m_team.vector; ++k)
            items.push_back(ir::load(part.registers.at(array), {group * m_team.vector + k}));
        m_code.emit(ir::store(parameter(array), {at}, items.size() == 1 ? items[0] : ir::tuple(items)));
    }

    /// Whether threads may meet at an element of an array that `block` stores to.
    [[nodiscard]] bool needsBarriers(ir::Statements block, bool repeats) const
    {
        const std::vector<ir::ElementAccess> everywhere = ir::accessesIn(m_analysis.function.body);
        const std::vector<ir::ElementAccess> here = ir::accessesIn(block);
        return std::any_of(m_analysis.written.begin(), m_analysis.written.end(), [&](int array) {
            const auto its = [&](const ir::ElementAccess& access) { return access.array == array; };
            const bool held = std::any_of(m_analysis.held.begin(), m_analysis.held.end(),
                                          [&](const HeldRow& row) { return row.parameter == array; });
            return !held && ir::storesTo(block, array) &&
                   (repeats || std::count_if(everywhere.begin(), everywhere.end(), its) >
                                   std::count_if(here.begin(), here.end(), its));
        });
    }

    void teamBarrier()
    {
        if (m_team.threads > tuning::kWarp)
            m_code.blockBarrier();
        else if (m_team.threads > 1)
            m_code.emit(ir::evaluate(ir::node(ir::Op::Barrier, {}, {m_mask}, static_cast<int>(ir::BarrierKind::Warp))));
    }

    /// `repeats`: the statement is inside a loop that the team runs in step.
    void spread(const ir::Stmt& stmt, bool repeats)
    {
        const auto shared = m_analysis.loops.find(&stmt);
        if (shared == m_analysis.loops.end() && stmt.kind != ir::Stmt::Kind::Store) {
            const auto spreadAll = [&](const ir::Block& block) {
                return m_code.capture([&] {
                    for (const ir::Stmt& inner : block)
                        spread(inner, repeats || stmt.kind != ir::Stmt::Kind::If);
                });
            };
            ir::Stmt copy = stmt;
            copy.body = spreadAll(stmt.body);
            copy.orElse = spreadAll(stmt.orElse);
            return m_code.emit(std::move(copy));
        }
        const bool barriers = needsBarriers(ir::only(stmt), repeats);
        if (barriers)
            teamBarrier();
        if (stmt.kind == ir::Stmt::Kind::Store)
            m_code.when(isZero(m_lane), [&] { m_code.emit(stmt); });
        else
            shareLoop(stmt, shared->second, repeats);
        if (barriers)
            teamBarrier();
    }

    /// Has the loop note in which round it last set a record. Returns that variable.
    Expr noteRound(ir::Stmt& loop, int record)
    {
        const Expr counter = ir::variable(m_function, loop.target);
        Expr round = m_code.let("round", ir::integer(INT64_MIN));
        ir::forEachStmt(loop.body, [&](ir::Stmt& test) {
            if (test.kind == ir::Stmt::Kind::If && ir::mentions(test.args[0], record))
                test.body.push_back(ir::assign(round.index, ir::cast(counter, DType::I64)));
        });
        return round;
    }

    void shareLoop(ir::Stmt loop, const SharedLoop& shared, bool repeats)
    {
        std::vector<Exprs> gathered;
        for (const Accumulator& accumulator : shared.accumulators) {
            const Expr total = ir::variable(m_function, accumulator.variable);
            gathered.push_back({total});
            if (!accumulator.companions.empty()) {
                gathered.back().push_back(noteRound(loop, accumulator.variable));
                m_backwards = false; // Each thread must meet its own rounds in order.
            }
            for (const int companion : accumulator.companions)
                gathered.back().push_back(ir::variable(m_function, companion));
            if (!accumulator.idempotent() && m_team.threads > 1)
                m_code.set(total, ir::select(isZero(m_lane), total, accumulator.identity(total.type.dtype)));
        }
        if (shared.alongRow) {
            forEachGroup(m_held, [&](const Expr& group, const Expr& at) { runRounds(loop, m_held, group, at); });
            if (m_team.streams)
                streamRest(loop);
        } else {
            const std::int64_t step = *ir::constantInteger(loop.args[2]);
            const DType dtype = loop.args[2].type.dtype;
            ir::Stmt strided = loop;
            strided.args[0] = loop.args[0] + ir::cast(m_lane, dtype) * step;
            strided.args[2] = ir::integer(step * m_team.threads, dtype);
            m_code.emit(std::move(strided));
        }
        for (std::size_t k = 0; k < gathered.size() && m_team.threads > 1; ++k)
            gather(shared.accumulators[k], gathered[k], repeats);
    }

    /// The rounds of the user's loop for one group.
    void runRounds(const ir::Stmt& loop, const RowPart& part, const Expr& group, const Expr& at)
    {
        const auto round = [&](const Expr& k) {
            ir::Block body = loop.body;
            for (const auto& entry : part.registers) {
                ir::redirectAccesses(body, entry.first, [&](const Expr& index) {
                    return isLoopIndex(index, loop) ? std::optional(ir::load(entry.second, {group * m_team.vector + k}))
                                                    : std::nullopt;
                });
            }
            const Expr counter = ir::variable(m_function, loop.target);
            const bool skipsSome = ir::constantInteger(loop.args[0]) != 0;
            if (skipsSome || ir::exposedIn(body).contains(loop.target))
                m_code.set(counter, ir::cast(at + k, counter.type.dtype));
            if (skipsSome)
                body = {ir::ifElse(atMost(loop.args[0], counter), std::move(body))};
            for (ir::Stmt& stmt : body)
                m_code.emit(std::move(stmt));
        };
        // A continue needs a loop of its own, even of one round.
        if (m_team.vector == 1 && !ir::contains(loop.body, ir::Stmt::Kind::Continue))
            round(constant(0));
        else
            m_code.loop("k", constant(0), constant(m_team.vector), 1, round, "unroll");
    }

    void streamRest(const ir::Stmt& loop)
    {
        const auto oneStep = [&](const Expr& first) {
            m_streamed.first = first;
            forEachGroup(m_streamed, [&](const Expr& group, const Expr& at) {
                for (const HeldRow& row : m_analysis.held) {
                    const bool fills =
                        ir::constantInteger(loop.args[0]) == 0 && ir::overwrites(loop.body, row.parameter);
                    if (ir::touches(loop.body, row.parameter) && !fills)
                        loadGroup(m_streamed, row.parameter, group, at);
                }
            });
            forEachGroup(m_streamed, [&](const Expr& group, const Expr& at) {
                runRounds(loop, m_streamed, group, at);
                for (const HeldRow& row : m_analysis.held) {
                    if (ir::storesTo(loop.body, row.parameter))
                        storeGroup(m_streamed, row.parameter, group, at);
                }
            });
        };
        const std::int64_t held = m_held.groups * groupStride();
        const std::int64_t step = m_streamed.groups * groupStride();
        if (!std::exchange(m_backwards, !m_backwards))
            return m_code.loop("first", m_held.first + held, m_length, step, oneStep, "unroll 1");
        m_code.comment("Backwards, to start with what the last loop left in the caches.");
        const Expr last = m_held.first + (ceilingQuotient(m_length + -held, step) + -1) * step + held;
        m_code.loop("first", last, constant(held - 1), -step, oneStep, "unroll 1");
    }

    /// Whether another lane's record, given as its value and its round, is the one that a single thread would keep.
    [[nodiscard]] static Expr outranks(const Exprs& others, const Exprs& own, ir::Op comparison)
    {
        const bool greater = comparison == ir::Op::Greater || comparison == ir::Op::GreaterEqual;
        const bool earliest = comparison == ir::Op::Greater || comparison == ir::Op::Less;
        Expr tie = both(ir::binary(ir::Op::Equal, others[0], own[0]),
                        earliest ? less(others[1], own[1]) : less(own[1], others[1]));
        return ir::binary(ir::Op::Or, ir::binary(greater ? ir::Op::Greater : ir::Op::Less, others[0], own[0]),
                          std::move(tie));
    }

    /// Combines groups of `lanes` neighbours, and gives them all the first one's result, so that they cannot differ
    /// by so much as a rounding.
    void combineLanes(const Accumulator& accumulator, const Exprs& values, int lanes, bool broadcast)
    {
        const Expr& total = values[0];
        Exprs others;
        for (const Expr& value : values)
            others.push_back(m_code.declare("other", value.type));
        for (int distance = lanes / 2; distance > 0; distance /= 2) {
            for (std::size_t k = 0; k < values.size(); ++k)
                m_code.set(others[k], shuffle(ir::ShuffleKind::Xor, m_mask, values[k], distance, lanes));
            if (values.size() == 1) {
                m_code.set(total, accumulator.combine(total, others[0]));
                continue;
            }
            m_code.when(outranks(others, values, accumulator.op), [&] {
                for (std::size_t k = 0; k < values.size(); ++k)
                    m_code.set(values[k], others[k]);
            });
        }
        if (broadcast && !isWhole(total.type.dtype))
            m_code.set(total, shuffle(ir::ShuffleKind::Index, m_mask, total, 0, lanes));
    }

    /// `values` is the accumulator's variable; for a record with companions, its round and those follow.
    void gather(const Accumulator& accumulator, const Exprs& values, bool repeats)
    {
        const int warps = m_team.threads / tuning::kWarp;
        m_code.comment("Combine the team's values of " + m_function.variables[accumulator.variable].name + ".");
        combineLanes(accumulator, values, std::min(m_team.threads, tuning::kWarp), warps <= 1);
        if (warps <= 1)
            return;
        Exprs byWarp;
        for (const Expr& value : values)
            byWarp.push_back(staticArray(m_function.variables[value.index].name + "_by_warp", ir::Space::Shared,
                                         value.type.dtype, warps));
        m_code.when(isZero(remainder(m_lane, tuning::kWarp)), [&] {
            for (std::size_t k = 0; k < values.size(); ++k)
                m_code.emit(ir::store(byWarp[k], {quotient(m_lane, tuning::kWarp)}, values[k]));
        });
        m_code.blockBarrier();
        for (std::size_t k = 0; k < values.size(); ++k)
            m_code.set(values[k], ir::load(byWarp[k], {remainder(m_lane, warps)}));
        combineLanes(accumulator, values, warps, true);
        if (repeats)
            m_code.blockBarrier();
    }

    ir::Module& m_module;
    const BodyAnalysis& m_analysis;
    const TeamSchedule& m_team;
    ir::Function m_function;
    Emitter m_code;
    Expr m_lane, m_mask, m_length;
    RowPart m_held, m_streamed;
    bool m_backwards = false; ///< The direction of the next loop over the part of the row that is not held.
};
} // namespace

ir::Function spreadBody(ir::Module& module, const BodyAnalysis& analysis, const TeamSchedule& team)
{
    return BodySpreader(module, analysis, team).run();
}
} // namespace ks::passes::array
