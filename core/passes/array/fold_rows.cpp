#include "core/passes/array/fold_strategies.h"
#include "core/passes/array/tuning.h"

#include <algorithm>

namespace ks::passes::array {
namespace {
class RowFoldWriter {
public:
    RowFoldWriter(ir::Module& module, const FoldPass& pass, const FoldSchedule& schedule, const Options& options)
        : m_kernel(module, options, schedule.style), m_code(m_kernel.code()), m_calls(m_kernel, module, pass.fold),
          m_pass(pass), m_schedule(schedule), m_vector(schedule.style.vector), m_inputs(m_kernel, pass.inputs, pass),
          m_output(m_kernel.port(pass.output, pass.output.operands[0]))
    {
        if (pass.result)
            m_result = m_kernel.port(pass.output, *pass.result);
        m_folded = m_kernel.fastUnraveller(m_inputs.shaped(), pass.inputs.shape, pass.keptRank, pass.inputs.rank());
        m_span = schedule.style.portable && !pass.result ? m_kernel.index(schedule.span)
                                                         : m_kernel.scalar("span", m_kernel.indexType(), schedule.span);
    }

    KernelLaunch write()
    {
        locate();
        m_total = m_code.declare("total", m_calls.type());
        const bool wholeRow = m_schedule.span == 0 && !m_result;
        m_code.loop("offset", m_kernel.index(0), wholeRow ? m_length : m_span,
                    std::int64_t{m_schedule.lanes} * m_vector * m_schedule.unroll,
                    [this](const Expr& offset) { foldRound(offset); });
        if (m_schedule.warps > 1)
            combineWarps();
        const Expr leader = isZero(m_schedule.warps > 1 ? threadIndex() : m_lane);
        m_code.when(both(leader, less(m_begin, m_end)), [this] { storeResult(); });
        const std::int64_t teamsPerBlock = m_schedule.style.threads / (m_schedule.lanes * m_schedule.warps);
        return m_kernel.finish(divideUp(m_pass.rows() * m_schedule.segments, teamsPerBlock));
    }

private:
    void locate()
    {
        const int lanes = m_schedule.lanes;
        m_length = m_code.let("length", m_kernel.product(m_folded.extents));
        m_lane = m_code.let("lane", remainder(threadIndex(), lanes));
        Unraveller rows = KernelBuilder::unraveller(m_output, 0, m_pass.keptRank);
        const Expr teamIndex =
            m_kernel.blockIndex() * (m_schedule.style.threads / lanes) + quotient(threadIndex(), lanes);
        if (m_schedule.warps == 1 && !m_result) {
            const Expr team = m_code.let("row", teamIndex);
            m_row = m_kernel.unravel(rows, team);
            m_segment = m_begin = m_kernel.index(0);
            m_code.comment("Lanes past the last row stay for the shuffles, with nothing to read.");
            m_end = m_code.let("end", ir::select(less(team, m_kernel.product(rows.extents)), m_length, m_begin));
            return;
        }
        rows.extents.insert(rows.extents.begin(), ir::extent(m_output.value, m_pass.keptRank));
        m_row = m_kernel.unravel(rows, m_result ? teamIndex : m_kernel.blockIndex(),
                                 m_pass.keptRank == 0 ? "segment" : "i");
        m_segment = m_row.front();
        m_row.erase(m_row.begin());
        if (m_result) {
            m_code.comment("A warp past the last segment begins after its end, and reads nothing.");
            m_begin = m_code.let("begin", m_segment * m_span);
        } else {
            m_warp = m_code.let("warp", quotient(threadIndex(), lanes));
            m_begin = m_code.let("begin", (m_segment * m_schedule.warps + m_warp) * m_span);
        }
        m_end = m_code.let("end", ir::binary(ir::Op::Minimum, m_begin + m_span, m_length));
    }

    std::vector<Exprs> readAt(const Expr& position, int count)
    {
        Exprs index = m_row;
        for (Expr& item : m_kernel.unravel(m_folded, position, "k"))
            index.push_back(std::move(item));
        return m_inputs.read(index, count, position, 1);
    }

    void foldRound(const Expr& offset)
    {
        Exprs starts;
        std::vector<std::vector<Exprs>> items(m_schedule.unroll);
        for (std::int64_t group = 0; group < m_schedule.unroll; ++group) {
            starts.push_back(
                m_code.let("start", m_begin + offset + m_lane * m_vector + group * m_schedule.lanes * m_vector));
            m_code.when(atMost(starts[group] + m_vector, m_end),
                        [&] { items[group] = readAt(starts[group], m_vector); });
        }
        const Expr run = m_code.declare("run", m_calls.type());
        for (int group = 0; group < m_schedule.unroll; ++group) {
            const Expr& start = starts[group];
            foldOwnGroup(run, start, items[group]);
            foldAcrossLanes(run, m_schedule.lanes,
                            [&](int distance) { return less(start + distance * m_vector, m_end); });
            const auto append = [&] { m_code.set(m_total, m_calls.combine(m_total, run)); };
            m_code.when(less(start, m_end), [&] {
                if (group > 0)
                    return append();
                m_code.when(
                    isZero(offset), [&] { m_code.set(m_total, run); }, append);
            });
        }
    }

    void foldOwnGroup(const Expr& run, const Expr& start, const std::vector<Exprs>& items)
    {
        const auto whole = [&] {
            m_code.set(run, m_calls.operand(column(items, 0)));
            for (int k = 1; k < m_vector; ++k)
                m_code.set(run, m_calls.combine(run, m_calls.operand(column(items, k))));
        };
        const auto oneMore = [&](const Expr& position) {
            m_code.set(run, m_calls.combine(run, m_calls.operand(column(readAt(position, 1), 0))));
        };
        const auto part = [&] {
            if (m_vector == 1 || (m_pass.length() % m_vector == 0 && !m_schedule.style.portable))
                return;
            m_code.when(less(start, m_end), [&] {
                m_code.set(run, m_calls.operand(column(readAt(start, 1), 0)));
                m_code.loop("rest", start + 1, m_end, 1, oneMore, "unroll 1");
            });
        };
        m_code.when(atMost(start + m_vector, m_end), whole, part);
    }

    /// Leaves in lane 0 the fold of all lanes that have a value; those come first.
    void foldAcrossLanes(const Expr& value, int lanes, const std::function<Expr(int distance)>& hasValue)
    {
        if (lanes > 1 && !m_next)
            m_next = m_code.declare("next", m_calls.type());
        for (int distance = 1; distance < lanes; distance *= 2) {
            m_code.set(*m_next, shuffle(ir::ShuffleKind::Down, wholeWarp(), value, distance, lanes));
            m_code.when(hasValue(distance), [&] { m_code.set(value, m_calls.combine(value, *m_next)); });
        }
    }

    void combineWarps()
    {
        const int warps = m_schedule.warps;
        const Expr totals = m_kernel.sharedArray("warp_totals", m_calls.type().dtype, {warps});
        m_code.when(both(isZero(m_lane), less(m_begin, m_end)),
                    [&] { m_code.emit(ir::store(totals, {m_warp}, m_total)); });
        m_code.blockBarrier();
        m_code.when(isZero(m_warp), [&] {
            const auto hasValue = [&](int distance) {
                return both(less(m_lane + distance, ir::integer(warps, DType::I32)),
                            less(m_begin + (m_lane + distance) * m_span, m_length));
            };
            m_code.when(hasValue(0), [&] { m_code.set(m_total, ir::load(totals, {m_lane})); });
            foldAcrossLanes(m_total, warps, hasValue);
        });
    }

    void storeResult()
    {
        Exprs index = m_row;
        index.push_back(m_segment);
        const auto finish = [&] {
            if (const std::optional<Expr> leftmost = m_calls.leftmost())
                m_code.set(m_total, m_calls.combine(*leftmost, m_total));
            m_kernel.write(m_result.value_or(m_output), index, {m_calls.finish(m_total)});
        };
        if (!m_result)
            return finish();
        m_code.when(atMost(m_length, m_span), finish, [&] { m_kernel.write(m_output, index, {m_total}); });
    }

    KernelBuilder m_kernel;
    Emitter& m_code;
    FoldCalls m_calls;
    const FoldPass& m_pass;
    const FoldSchedule& m_schedule;
    int m_vector;
    FoldInputs m_inputs;
    Port m_output;
    std::optional<Port> m_result;
    Unraveller m_folded;
    Exprs m_row;
    Expr m_span, m_length, m_lane, m_warp, m_segment, m_begin, m_end, m_total;
    std::optional<Expr> m_next;
};

int rowFoldVector(const FoldPass& pass)
{
    const LoopNest& nest = pass.inputs;
    if (std::abs(largestInput(nest)->strides.back()) != 1)
        return 1;
    int vector = widestVector(nest);
    // With several folded axes a group must not straddle two of their rows.
    while (vector > pass.length() || (nest.rank() - pass.keptRank > 1 && nest.shape.back() % vector != 0))
        vector /= 2;
    return vector;
}
} // namespace

int foldUnroll(int vector)
{
    // Each operand takes a register, however narrow it is.
    return std::max(tuning::kFoldOperandsInFlight / vector, vector <= 8 ? 2 : 1);
}

FoldSchedule scheduleRowFold(const FoldPass& pass, int threads)
{
    const std::int64_t length = pass.length();
    const int vector = rowFoldVector(pass);
    const std::int64_t groups = divideUp(length, vector);
    FoldSchedule schedule{.style = {.threads = threads > 0 ? threads : tuning::kShortRowThreads,
                                    .wide = isWide(pass.inputs),
                                    .vector = vector}};
    schedule.lanes = powerOfTwoFor(groups > 4 ? divideUp(groups, 2) : groups, tuning::kWarp);
    schedule.unroll = powerOfTwoFor(divideUp(groups, schedule.lanes), foldUnroll(vector));
    const std::int64_t round = std::int64_t{schedule.lanes} * vector * schedule.unroll;
    const std::int64_t rounds = divideUp(length, round);

    const bool rowsFillTheCard = pass.rows() * tuning::kWarp >= tuning::kBusyThreads;
    if (rounds > (rowsFillTheCard ? 16 : 2)) {
        // A few short rows, such as the partial results of an earlier pass, finish soonest in one large block each.
        const bool oneLargeBlock = threads == 0 && pass.rows() < 64 && rounds > 8 && rounds <= 128;
        schedule.style.threads = oneLargeBlock ? 1024
                                 : threads > 0 ? std::max(threads, 2 * tuning::kWarp)
                                               : tuning::kFoldThreads;
        schedule.warps = schedule.style.threads / tuning::kWarp;
        const std::int64_t roundsEach = std::int64_t{tuning::kFoldRounds} * std::max(vector / 4, 1);
        const std::int64_t segments = divideUp(rounds, schedule.warps * roundsEach);
        const bool splits = !oneLargeBlock && !rowsFillTheCard && segments > 2;
        schedule.segments = splits ? segments : 1;
    }
    schedule.span = divideUp(rounds, schedule.segments * schedule.warps) * round;
    schedule.segments = divideUp(length, schedule.span * schedule.warps);
    return schedule;
}

KernelLaunch writeRowFold(ir::Module& module, const FoldPass& pass, const FoldSchedule& schedule,
                          const Options& options)
{
    return RowFoldWriter(module, pass, schedule, options).write();
}
} // namespace ks::passes::array
