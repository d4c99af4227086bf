#include "core/passes/nest/team.h"

#include <algorithm>
#include <bit>

namespace ks::passes::nest {
Team::Team(Nest& nest, Placement& place, Emitter& code, bool apart)
    : m_nest(nest), m_place(place), m_code(code), m_lanes(std::clamp(kWarp / place.laneStride, 1, place.team.threads)),
      m_warps(place.team.threads / m_lanes)
{
    std::tie(m_warp, m_laneInWarp) = place.divide(place.lane, m_lanes, "warp", "lane_in_warp");
    Affine above;
    std::tie(above, m_neighbour) = place.divide(place.thread, place.laneStride, "other_threads", "neighbour");
    const Affine teams = place.divide(above, place.team.threads, "other_threads", "lane").first;
    m_firstSlot = teams * (std::int64_t{m_warps} * place.laneStride) + m_neighbour;
    if (apart && m_lanes < kWarp) {
        const Expr firstLane = remainder(nest.symbols.expr(place.thread - place.lane), kWarp);
        m_mask = code.let("team_mask", ir::binary(Op::ShiftLeft, ir::integer((1 << m_lanes) - 1, DType::U32),
                                                  ir::cast(firstLane, DType::U32)));
    }
}

void Team::barrier()
{
    if (m_warps > 1)
        return m_code.blockBarrier();
    m_code.emit(ir::evaluate(ir::node(Op::Barrier, {}, {m_mask}, static_cast<int>(ir::BarrierKind::Warp))));
}

Expr Team::slot(const Affine& warp) const
{
    return m_nest.symbols.expr(m_firstSlot + warp * m_place.laneStride);
}

Expr Team::isLane(int number) const
{
    const Expr lane = m_nest.symbols.expr(m_laneInWarp);
    return ir::binary(Op::Equal, lane, ir::integer(number, lane.type.dtype));
}

void Team::merge(const Partial& partial, const Exprs& other)
{
    const Exprs& own = partial.state;
    if (own.size() == 1)
        return m_code.set(own[0], partial.total.combine(own[0], other[0]));
    const Op op = partial.total.op;
    if (op == Op::Call) {
        return m_code.when(other[1], [&] {
            m_code.when(
                own[1],
                [&] {
                    m_code.set(own[0], ir::node(op, own[0].type, {own[0], other[0]}, partial.total.function));
                },
                [&] { m_code.set(own[0], other[0]); });
            m_code.set(own[1], ir::boolean(true));
        });
    }
    const bool strict = op == Op::Less || op == Op::Greater;
    const Op beats = op == Op::Less || op == Op::LessEqual ? Op::Less : Op::Greater;
    Expr winsTie =
        both(ir::binary(Op::Equal, other[0], own[0]), ir::binary(strict ? Op::Less : Op::Greater, other[1], own[1]));
    m_code.when(ir::binary(Op::Or, ir::binary(beats, other[0], own[0]), std::move(winsTie)), [&] {
        for (std::size_t i = 0; i < own.size(); ++i)
            m_code.set(own[i], other[i]);
    });
}

void Team::doubling(int lanes, const std::function<void(const Expr&)>& step)
{
    const auto number = [](int value) { return ir::integer(value, DType::I32); };
    const auto body = [&](const Expr& shift) {
        Expr distance = ir::binary(Op::ShiftLeft, number(1), shift);
        distance.exact = true;
        step(distance);
    };
    m_code.loop("step", number(0), number(std::countr_zero(static_cast<unsigned>(lanes))), 1, body, "unroll");
}

void Team::reduceInWarp(const std::vector<Partial>& partials, int lanes)
{
    for (const Partial& partial : partials) {
        Exprs other;
        for (const Expr& part : partial.state)
            other.push_back(m_code.declare("other", part.type));
        const auto exchange = [&](const Expr& distance) {
            for (std::size_t i = 0; i < other.size(); ++i) {
                m_code.set(other[i], shuffle(ir::ShuffleKind::Xor, m_mask, partial.state[i], distance, kWarp));
            }
            merge(partial, other);
        };
        // The distances rise, so that the first lane always joins a run of lanes to the run that follows it.
        doubling(lanes, [&](const Expr& distance) { exchange(distance * m_place.laneStride); });
    }
}

void Team::reduce(const std::vector<Partial>& partials, bool again)
{
    reduceInWarp(partials, m_lanes);
    if (m_warps == 1 || partials.empty())
        return;
    if (again)
        m_code.blockBarrier();
    std::vector<Exprs> arrays;
    m_code.when(isLane(0), [&] {
        for (const Partial& partial : partials) {
            arrays.emplace_back();
            for (const Expr& part : partial.state) {
                const std::string name = m_nest.function.variables[part.index].name + "_of_warp";
                arrays.back().push_back(m_nest.addShared(name, part.type.dtype, m_place.threads / m_lanes));
                m_code.emit(ir::store(arrays.back().back(), {slot(m_warp)}, part));
            }
        }
    });
    m_code.blockBarrier();
    const int readers = std::min(m_lanes, m_warps);
    const Affine reader = m_place.divide(m_laneInWarp, readers, "other_lanes", "reader").second;
    for (std::size_t k = 0; k < partials.size(); ++k) {
        for (int first = 0; first < m_warps; first += readers) {
            Exprs other;
            for (std::size_t i = 0; i < arrays[k].size(); ++i) {
                other.push_back(ir::load(arrays[k][i], {slot(reader + first)}));
                if (first == 0)
                    m_code.set(partials[k].state[i], other.back());
            }
            if (first > 0)
                merge(partials[k], other);
        }
    }
    reduceInWarp(partials, readers);
}

Exprs Team::scan(const Accumulator& total, const Exprs& shares, const Expr& carry)
{
    const int stride = m_place.laneStride;
    const Expr lane = m_nest.symbols.expr(m_laneInWarp);
    const auto fromBelow = [&](const Expr& value, const Expr& distance) {
        return shuffle(ir::ShuffleKind::Up, m_mask, value, distance * stride, m_lanes * stride);
    };
    const Expr one = ir::integer(1, DType::I32);
    const Expr other = m_code.declare("other", carry.type);
    doubling(m_lanes, [&](const Expr& distance) {
        for (const Expr& share : shares) {
            m_code.set(other, fromBelow(share, distance));
            m_code.set(share, ir::select(atMost(distance, lane), total.combine(other, share), share));
        }
    });
    Exprs ofWarps;
    if (m_warps > 1) {
        m_code.blockBarrier();
        m_code.when(isLane(m_lanes - 1), [&] {
            for (const Expr& share : shares) {
                ofWarps.push_back(m_nest.addShared("share_of_warp", carry.type.dtype, m_place.threads / m_lanes));
                m_code.emit(ir::store(ofWarps.back(), {slot(m_warp)}, share));
            }
        });
        m_code.blockBarrier();
    }
    Exprs starts;
    for (std::size_t group = 0; group < shares.size(); ++group) {
        const Expr start = starts.emplace_back(m_code.let("start", carry));
        const auto passWarp = [&](const Expr& warp) {
            m_code.set(start, ir::select(ir::binary(Op::Equal, m_nest.symbols.expr(m_warp), warp), carry, start));
            m_code.set(carry, total.combine(carry, ir::load(ofWarps[group], {slot({}) + warp * stride})));
        };
        if (m_warps > 1) {
            m_code.loop("other_warp", ir::integer(0, DType::I32), ir::integer(m_warps, DType::I32), 1, passWarp,
                        "unroll");
        } else {
            const Expr last = m_nest.symbols.expr(m_neighbour + std::int64_t{m_lanes - 1} * stride);
            m_code.set(other, shuffle(ir::ShuffleKind::Index, m_mask, shares[group], last, m_lanes * stride));
            m_code.set(carry, total.combine(carry, other));
        }
        if (m_lanes > 1) {
            m_code.set(other, fromBelow(shares[group], one));
            m_code.set(start, ir::select(atMost(one, lane), total.combine(start, other), start));
        }
    }
    return starts;
}
} // namespace ks::passes::nest
