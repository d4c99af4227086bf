#include "core/passes/nest/placement.h"

#include "core/passes/array/loop_nest.h"

#include <algorithm>
#include <cmath>

namespace ks::passes::nest {
std::int64_t firstTile(std::int64_t low, std::int64_t perBlock)
{
    return low - low % perBlock;
}

std::int64_t tileCount(Rounds points, std::int64_t perBlock)
{
    return array::divideUp(points.high - firstTile(points.low, perBlock), perBlock);
}

bool isRagged(Rounds points, std::int64_t perBlock)
{
    return points.low % perBlock != 0 || points.high % perBlock != 0;
}

std::int64_t PlacedAxis::offset(int copy) const
{
    return std::int64_t{copy / share.run} * share.threads * share.run + copy % share.run;
}

Expr conjunction(Expr a, Expr b)
{
    if (ir::constantInteger(a) == 1)
        return b;
    return ir::constantInteger(b) == 1 ? std::move(a) : array::both(std::move(a), std::move(b));
}

Placement::Placement(Nest& nest, const Schedule& schedule, int parts)
    : team(schedule.along(kLoopsAxis)), threads(schedule.threads()), blocks(parts), m_nest(nest)
{
    std::vector<AxisSchedule> order = schedule.axes;
    for (const Axis& axis : nest.axes) {
        if (std::ranges::count(order, axis.name, &AxisSchedule::name) == 0)
            order.push_back({axis.name});
        blocks *= tileCount(axis.points, schedule.along(axis.name).perBlock());
        if (blocks > INT32_MAX)
            throw Refusal({"it would take more blocks than a grid can have", nest.function.span});
    }
    thread = named("thread", ir::special(ir::Special::ThreadX), {0, threads - 1.0});
    Affine tile = named("block", ir::special(ir::Special::BlockX), {0, static_cast<double>(blocks - 1)});
    std::tie(tile, part) = divide(tile, parts, "tile", "part");
    Affine place = thread;
    int stride = 1;
    for (const AxisSchedule& share : order) {
        Affine own;
        const bool isTeam = share.name == kLoopsAxis;
        std::tie(place, own) = divide(place, share.threads, "other_threads", isTeam ? "lane" : "thread_" + share.name);
        if (isTeam) {
            lane = own;
            laneStride = stride;
            continue;
        }
        stride *= share.threads;
        PlacedAxis placed{*std::ranges::find(nest.axes, share.name, &Axis::name), share};
        const Rounds points = placed.axis.points;
        std::tie(tile, placed.origin) =
            divide(tile, tileCount(points, share.perBlock()), "other_blocks", "block_" + share.name);
        placed.origin = placed.origin * share.perBlock() + firstTile(points.low, share.perBlock());
        placed.local = own * share.run;
        const Affine first = placed.origin + placed.local;
        placed.first = first.terms.empty() ? first
                                           : named(share.name, nest.symbols.expr(first), nest.symbols.range(first),
                                                   share.threads == 1 ? share.perBlock() : share.run);
        axes.push_back(std::move(placed));
    }
}

Affine Placement::named(const std::string& name, Expr value, Interval range, std::int64_t multiple)
{
    if (range.low == range.high)
        return {.constant = std::llround(range.low)};
    const auto known = std::ranges::find_if(prologue, [&](const Stmt& stmt) {
        return ir::sameExpr(stmt.args[0], ir::cast(value, stmt.args[0].type.dtype));
    });
    if (known != prologue.end())
        return Affine::of(known->target);
    const int symbol = m_nest.addSymbol(name, {std::llround(range.low), std::llround(range.high) + 1}, multiple);
    prologue.push_back(ir::assign(symbol, ir::cast(std::move(value), m_nest.symbols[symbol].dtype)));
    prologue.back().span = m_nest.function.span;
    return Affine::of(symbol);
}

std::pair<Affine, Affine> Placement::divide(const Affine& value, std::int64_t divisor, const std::string& quotientName,
                                            const std::string& restName)
{
    const auto [whole, rest] = partition(value, divisor);
    const Interval range = m_nest.symbols.range(rest);
    const auto size = static_cast<double>(divisor);
    if (range.high < size) {
        // An earlier quotient turns out to be the last digit, and is better known by that name.
        ir::Variable* only = rest.terms.size() == 1 ? &m_nest.function.variables[rest.terms.begin()->first] : nullptr;
        if (only != nullptr && only->name.starts_with("other_"))
            only->name = restName;
        return {whole, rest};
    }
    // Unsigned division needs no correction for a sign, so a power of two becomes a shift.
    const Expr dividend = m_nest.symbols.expr(rest);
    const auto result = [&](Op op) {
        const DType dtype = unsignedType(dividend.type.dtype);
        return ir::binary(op, ir::cast(dividend, dtype), ir::integer(divisor, dtype));
    };
    Affine quotient = whole + named(quotientName, result(Op::Divide), {0, std::floor(range.high / size)});
    return {std::move(quotient), named(restName, result(Op::Remainder), {0, size - 1})};
}

Affine Placement::clamped(const Affine& value, const Axis& axis, int run)
{
    const Interval range = m_nest.symbols.range(value);
    const auto low = static_cast<double>(axis.points.low);
    const auto high = static_cast<double>(axis.points.high - run);
    if (range.low >= low && range.high <= high)
        return value;
    Expr nearest = m_nest.symbols.expr(value);
    const DType dtype = nearest.type.dtype;
    if (range.low < low)
        nearest = ir::binary(Op::Maximum, std::move(nearest), ir::integer(axis.points.low, dtype));
    if (range.high > high)
        nearest = ir::binary(Op::Minimum, std::move(nearest), ir::integer(axis.points.high - run, dtype));
    return named(axis.name + "_inside", std::move(nearest),
                 {std::clamp(range.low, low, high), std::clamp(range.high, low, high)}, run);
}

Expr Placement::within(const Affine& value, std::int64_t count, Rounds points) const
{
    const Interval range = m_nest.symbols.range(value);
    const auto number = [this](std::int64_t constant) { return m_nest.symbols.expr({.constant = constant}); };
    const Expr start = m_nest.symbols.expr(value + -value.constant);
    const std::int64_t last = points.high - count;
    return conjunction(range.low >= static_cast<double>(points.low)
                           ? ir::boolean(true)
                           : array::atMost(number(points.low - value.constant), start),
                       range.high <= static_cast<double>(last) ? ir::boolean(true)
                                                               : array::less(start, number(last + 1 - value.constant)));
}
} // namespace ks::passes::nest
