#include "core/passes/nest/placement.h"

#include <algorithm>
#include <cmath>

namespace ks::passes::nest {
std::int64_t firstTile(std::int64_t low, std::int64_t perBlock)
{
    return low - low % perBlock;
}

std::int64_t tileCount(const Rounds& points, std::int64_t perBlock)
{
    return divideUp(points.high - firstTile(points.low, perBlock), perBlock);
}

bool isRagged(const Rounds& points, std::int64_t perBlock)
{
    return points.low % perBlock != 0 || (points.limit ? points.grain : points.high) % perBlock != 0;
}

std::int64_t PlacedAxis::offset(int copy) const
{
    return std::int64_t{copy / share.run} * share.threads * share.run + copy % share.run;
}

Expr conjunction(Expr a, Expr b)
{
    if (ir::constantInteger(a) == 1)
        return b;
    return ir::constantInteger(b) == 1 ? std::move(a) : both(std::move(a), std::move(b));
}

Placement::Placement(Nest& nest, const Schedule& schedule, Affine sharers)
    : team(schedule.along(kLoopsAxis)), parts(std::move(sharers)), threads(schedule.threads()),
      blocks(nest.symbols.usual(parts)), m_nest(nest)
{
    std::vector<AxisSchedule> order = schedule.axes;
    double mostBlocks = nest.symbols.range(parts).high;
    std::int64_t longest = 0;
    for (const Axis& axis : nest.axes) {
        if (std::ranges::count(order, axis.name, &AxisSchedule::name) == 0)
            order.push_back({axis.name});
        const int perBlock = schedule.along(axis.name).perBlock();
        blocks *= tileCount(nest.symbols.usual(axis.points), perBlock);
        mostBlocks *= static_cast<double>(tileCount(axis.points, perBlock));
        longest = std::max(longest, axis.points.high);
        if (blocks > INT32_MAX && !nest.open)
            throw Refusal({"it would take more blocks than a grid can have", nest.function.span});
    }
    if (nest.open)
        mostBlocks = std::min(mostBlocks, longest > kNarrowLimit ? INT32_MAX : static_cast<double>(kNarrowLimit));
    const auto last = std::find_if(order.rbegin(), order.rend(), [&nest](const AxisSchedule& share) {
        const auto axis = std::ranges::find(nest.axes, share.name, &Axis::name);
        return axis != nest.axes.end() && tileCount(axis->points, share.perBlock()) > 1;
    });
    thread = named("thread", ir::special(ir::Special::ThreadX), {0, threads - 1.0});
    Affine tile = named("block", ir::special(ir::Special::BlockX), {0, std::max(mostBlocks - 1, 0.0)});
    part = takeDigit(tile, parts, false, "part");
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
        Rounds covered = placed.axis.points;
        covered.low = firstTile(covered.low, share.perBlock());
        // A block is launched for the points before the first, even if none follow them.
        if (covered.limit && covered.low != placed.axis.points.low)
            prologue.push_back(ir::ifElse(
                atMost(nest.symbols.expr(*covered.limit), nest.symbols.expr({.constant = placed.axis.points.low})),
                {ir::statement(Kind::Return)}));
        const Affine tiles = tileCount(covered, share.perBlock()) > 1
                                 ? stepsIn("blocks_" + share.name, covered, share.perBlock())
                                 : Affine{.constant = 1};
        const bool isLast = last != order.rend() && &*last == &share;
        placed.origin = takeDigit(tile, tiles, isLast, "block_" + share.name) * share.perBlock() + covered.low;
        placed.local = own * share.run;
        const Affine first = placed.origin + placed.local;
        const std::optional<int> alias = first.constant == 0 ? first.sole() : std::nullopt;
        if (alias && first != thread)
            nest.function.variables[*alias].name = share.name;
        placed.first = first.terms.empty() || alias
                           ? first
                           : named(share.name, nest.symbols.expr(first), nest.symbols.range(first),
                                   share.threads == 1 ? share.perBlock() : share.run);
        axes.push_back(std::move(placed));
    }
}

Affine Placement::stepsIn(const std::string& name, const Rounds& rounds, std::int64_t step, bool whole)
{
    const std::int64_t slack = whole ? 0 : step - 1;
    const std::int64_t most = (rounds.count() + slack) / step;
    if (!rounds.limit)
        return {.constant = most};
    const Affine length = *rounds.limit + (slack - rounds.low);
    Expr steps = m_nest.symbols.expr(length);
    const DType dtype = steps.type.dtype;
    if (m_nest.symbols.range(length).low < 0)
        steps = ir::binary(Op::Maximum, std::move(steps), ir::integer(0, dtype));
    return named(name, std::move(steps) / ir::integer(step, dtype), {0, static_cast<double>(most)});
}

Affine Placement::takeDigit(Affine& number, const Affine& count, bool last, const std::string& name)
{
    const Interval range = m_nest.symbols.range(number);
    const Interval digits{0, m_nest.symbols.range(count).high - 1};
    Affine digit;
    if (last) {
        digit = range.high <= digits.high ? number : named(name, m_nest.symbols.expr(number), digits);
        number = {};
    } else if (count.terms.empty()) {
        std::tie(number, digit) = divide(number, count.constant, "other_blocks", name);
    } else {
        const auto result = [&](Op op) {
            return ir::binary(op, ir::cast(m_nest.symbols.expr(number), DType::U32),
                              ir::cast(m_nest.symbols.expr(count), DType::U32));
        };
        digit = named(name, result(Op::Remainder), {0, std::min(digits.high, range.high)});
        number = named("other_blocks", result(Op::Divide), range);
    }
    if (const std::optional<int> only = digit.sole(); only && m_nest.function.variables[*only].name == "other_blocks")
        m_nest.function.variables[*only].name = name;
    return digit;
}

Affine Placement::named(const std::string& name, Expr value, Interval range, std::int64_t multiple)
{
    if (range.low == range.high)
        return {.constant = std::llround(range.low)};
    const auto known = std::ranges::find_if(prologue, [&](const Stmt& stmt) {
        return stmt.kind == Kind::Assign && ir::sameExpr(stmt.args[0], ir::cast(value, stmt.args[0].type.dtype));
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

Affine Placement::clamped(const Affine& value, const PlacedAxis& placed, int run)
{
    const Axis& axis = placed.axis;
    const Interval range = m_nest.symbols.range(value);
    const auto low = static_cast<double>(axis.points.low);
    const auto high = static_cast<double>(axis.points.high - run);
    const Affine last = axis.points.end() + -run;
    const bool overshoots = m_nest.symbols.range(value - last).high > 0;
    if ((range.low >= low && !overshoots) || !isRagged(axis.points, placed.share.perBlock()))
        return value;
    Expr nearest = m_nest.symbols.expr(value);
    const DType dtype = nearest.type.dtype;
    if (range.low < low)
        nearest = ir::binary(Op::Maximum, std::move(nearest), ir::integer(axis.points.low, dtype));
    if (overshoots)
        nearest = ir::binary(Op::Minimum, std::move(nearest), ir::cast(m_nest.symbols.expr(last), dtype));
    return named(axis.name + "_inside", std::move(nearest),
                 {axis.points.limit ? low : std::clamp(range.low, low, high), std::clamp(range.high, low, high)}, run);
}

Expr Placement::within(const Affine& value, std::int64_t count, const Rounds& points) const
{
    const Interval range = m_nest.symbols.range(value);
    const auto number = [this](std::int64_t constant) { return m_nest.symbols.expr({.constant = constant}); };
    const Expr start = m_nest.symbols.expr(value + -value.constant);
    const Affine last = points.end() + -count;
    return conjunction(
        range.low >= static_cast<double>(points.low) ? ir::boolean(true)
                                                     : atMost(number(points.low - value.constant), start),
        m_nest.symbols.range(value - last).high <= 0 ? ir::boolean(true)
                                                     : less(start, m_nest.symbols.expr(last + (1 - value.constant))));
}
} // namespace ks::passes::nest
