// Finding the box of points in which a kernel really works, whatever grid and loops it was written with.
#include "core/ir/rewrite.h"
#include "core/passes/nest/fold.h"
#include "core/passes/nest/lift.h"
#include "core/passes/nest/touches.h"

#include <algorithm>
#include <cmath>

namespace ks::passes::nest {
namespace {
constexpr int kMostAxisChanges = 48;
constexpr int kMostUnrolledCode = 1500;

/// Where along the axis the sign of `decision` depends on the loops' counters, or changes. Nothing if it does not
/// depend on that axis alone.
std::optional<Interval> turningPoints(const Nest& nest, Affine decision, const Axis& axis)
{
    const auto factor = static_cast<double>(decision.factor(axis.variable));
    decision.terms.erase(axis.variable);
    if (factor == 0 ||
        std::ranges::any_of(nest.axes, [&](const Axis& other) { return decision.factor(other.variable) != 0; }))
        return std::nullopt;
    const Interval rest = nest.symbols.range(decision);
    const auto within = [&axis](double point) {
        return std::clamp(point, static_cast<double>(axis.points.low - 1), static_cast<double>(axis.points.high));
    };
    return Interval{within(std::min(-rest.low / factor, -rest.high / factor)),
                    within(std::max(-rest.low / factor, -rest.high / factor))};
}

bool doesNothing(Nest& nest, Axis& axis, const Rounds& points)
{
    const Symbols symbols = nest.symbols;
    const Rounds whole = axis.points;
    Block body = nest.function.body;
    nest.resize(axis, points);
    fold(nest, body);
    dropUnused(nest, body);
    axis.points = whole;
    nest.symbols = symbols;
    return body.empty();
}

/// Drops the ends of the axis at which the guards let nothing happen.
bool trim(Nest& nest, Axis& axis)
{
    std::set<std::int64_t> places;
    for (const Affine& decision : decisionsIn(nest, nest.function.body)) {
        if (const std::optional<Interval> turn = turningPoints(nest, decision, axis)) {
            for (const double point : {std::floor(turn->low), std::floor(turn->high)})
                places.insert({std::llround(point), std::llround(point) + 1});
        }
    }
    const Rounds whole = axis.points;
    const std::vector cuts(places.upper_bound(whole.low), places.lower_bound(std::max(whole.high, whole.low + 1)));
    const auto high = std::partition_point(cuts.begin(), cuts.end(), [&](std::int64_t cut) {
        return !doesNothing(nest, axis, {cut, whole.high});
    });
    const auto low = std::partition_point(cuts.begin(), high, [&](std::int64_t cut) {
        return doesNothing(nest, axis, {whole.low, cut});
    });
    nest.resize(axis, {low == cuts.begin() ? whole.low : *(low - 1), high == cuts.end() ? whole.high : *high});
    return axis.points != whole;
}

/// Whether the two only ever appear as outer * extent + inner.
bool walkAsOne(const Nest& nest, const Block& block, int outer, int inner, std::int64_t extent)
{
    const std::function<bool(const Expr&)> agrees = [&](const Expr& expr) {
        const std::optional<Affine> sum = nest.symbols.affine(expr);
        return sum ? static_cast<double>(sum->factor(outer)) ==
                         static_cast<double>(sum->factor(inner)) * static_cast<double>(extent)
                   : std::ranges::all_of(expr.args, agrees);
    };
    bool all = true;
    ir::forEachStmt(block, [&](const Stmt& stmt) { all = all && std::ranges::all_of(stmt.args, agrees); });
    return all;
}

/// Rewrites the sums in the block for a new symbol that takes the values of both. Returns it.
int joinSymbols(Nest& nest, Block& block, int outer, int inner, const Rounds& points)
{
    const ir::Variable named = nest.function.variables[nest.function.variables[inner].temporary ? outer : inner];
    const int joined = nest.addSymbol(named.name, points);
    nest.function.variables[joined].temporary = named.temporary;
    const std::function<void(Expr&)> rewrite = [&](Expr& expr) {
        std::optional<Affine> sum = nest.symbols.affine(expr);
        if (!sum) {
            std::ranges::for_each(expr.args, rewrite);
        } else if (const std::int64_t factor = sum->factor(inner); factor != 0) {
            sum->terms.erase(outer);
            sum->terms.erase(inner);
            expr = ir::cast(nest.symbols.expr(*sum + Affine::of(joined) * factor), expr.type.dtype);
        }
    };
    ir::forEachStmt(block, [&](Stmt& stmt) { std::ranges::for_each(stmt.args, rewrite); });
    return joined;
}

bool mergeAxes(Nest& nest)
{
    for (Axis& inner : nest.axes) {
        for (auto outer = nest.axes.begin(); outer != nest.axes.end() && inner.points.low == 0; ++outer) {
            const std::int64_t extent = inner.points.high;
            if (&*outer == &inner || static_cast<double>(extent) * static_cast<double>(outer->points.high) > 0x1p50 ||
                !walkAsOne(nest, nest.function.body, outer->variable, inner.variable, extent))
                continue;
            inner.points = {outer->points.low * extent, outer->points.high * extent};
            inner.variable = joinSymbols(nest, nest.function.body, outer->variable, inner.variable, inner.points);
            nest.axes.erase(outer);
            return true;
        }
    }
    return false;
}

bool mergeLoops(Nest& nest)
{
    bool merged = false;
    ir::forEachStmt(nest.function.body, [&](Stmt& loop) {
        const std::optional<Rounds> outer = constantRounds(loop);
        const std::optional<Rounds> inner = loop.body.size() == 1 ? constantRounds(loop.body[0]) : std::nullopt;
        if (!outer || !inner || inner->low != 0 || jumpsOut(loop.body[0].body) ||
            static_cast<double>(outer->high) * static_cast<double>(inner->high) > 0x1p50 ||
            !walkAsOne(nest, loop.body, loop.target, loop.body[0].target, inner->high))
            return;
        Stmt joined = std::move(loop.body[0]);
        const Rounds rounds{outer->low * inner->high, outer->high * inner->high};
        joined.target = joinSymbols(nest, joined.body, loop.target, joined.target, rounds);
        const DType dtype = nest.symbols[joined.target].dtype;
        joined.args = {ir::integer(rounds.low, dtype), ir::integer(rounds.high, dtype), ir::integer(1, dtype)};
        loop = std::move(joined);
        merged = true;
    });
    return merged;
}

/// Makes two axes of one that the kernel takes apart with a quotient or a remainder.
bool splitAxis(Nest& nest, std::size_t index)
{
    const Axis axis = nest.axes[index];
    std::int64_t divisor = 0;
    ir::forEachExpr(nest.function.body, [&](const Expr& expr) {
        const bool divides = expr.op == Op::Divide || expr.op == Op::FloorDivide || expr.op == Op::Remainder ||
                             expr.op == Op::FloorModulo;
        const std::int64_t by = divides ? ir::constantInteger(expr.args[1]).value_or(0) : 0;
        if (divisor == 0 && by > 1 && by < axis.points.high && axis.points.low % by == 0 &&
            axis.points.high % by == 0 && nest.symbols.affine(expr.args[0]) == Affine::of(axis.variable))
            divisor = by;
    });
    if (divisor == 0)
        return false;
    const std::string name = nest.function.variables[axis.variable].name;
    const Rounds wholes{axis.points.low / divisor, axis.points.high / divisor};
    const Axis outer{nest.addSymbol(name + "_high", wholes), wholes};
    const Axis inner{nest.addSymbol(name + "_low", {0, divisor}), {0, divisor}};
    nest.function.variables[outer.variable].temporary = nest.function.variables[inner.variable].temporary = true;
    const Expr value = nest.symbols.expr(Affine::of(outer.variable) * divisor + Affine::of(inner.variable));
    ir::substitute(nest.function.body, {{axis.variable, ir::cast(value, nest.symbols[axis.variable].dtype)}});
    nest.axes[index] = inner;
    nest.axes.push_back(outer);
    return true;
}

/// For a body that ends in a loop with independent rounds, and only prepares for it before.
bool liftLoop(Nest& nest, bool regroup)
{
    Block& body = nest.function.body;
    const std::optional<Rounds> rounds = body.empty() ? std::nullopt : nest.symbols.roundsOf(body.back());
    // A launcher finds the length of an axis by adding a constant to one extent.
    if (!rounds || rounds->count() == 0 || (rounds->limit && !rounds->limit->sole()))
        return false;
    const Stmt& loop = body.back();
    const ir::Statements before = ir::Statements(body).first(body.size() - 1);
    if (jumpsOut(loop.body) || ir::containsLoop(before) || !carriedBy(loop).empty() ||
        memoryDependence(nest, loop, regroup))
        return false;
    std::map<int, Touches> inside = touchesIn(nest, loop.body);
    for (const auto& [array, touches] : touchesIn(nest, before)) {
        if (anyWrites(touches) || anyWrites(inside[array]))
            return false;
    }
    nest.axes.push_back({loop.target, *rounds});
    Block inner = std::move(body.back().body);
    body.pop_back();
    append(body, std::move(inner));
    return true;
}

bool changeAxes(Nest& nest, bool regroup)
{
    if (mergeLoops(nest))
        return true;
    if (nest.blockwise)
        return false;
    if (nest.open)
        return !nest.solitary && liftLoop(nest, regroup);
    if (std::erase_if(nest.axes, [](const Axis& axis) { return axis.points.count() == 1; }) > 0 || mergeAxes(nest))
        return true;
    bool trimmed = false;
    for (Axis& axis : nest.axes)
        trimmed = trim(nest, axis) || trimmed;
    for (std::size_t i = 0; i < nest.axes.size() && !trimmed; ++i) {
        if (splitAxis(nest, i))
            return true;
    }
    return trimmed || (!nest.solitary && liftLoop(nest, regroup));
}

void unroll(Block& block, int mostRounds)
{
    Block result;
    for (Stmt& stmt : block) {
        unroll(stmt.body, mostRounds);
        unroll(stmt.orElse, mostRounds);
        const std::optional<Rounds> rounds = constantRounds(stmt);
        if (!rounds || rounds->count() > mostRounds || ir::containsLoop(stmt.body) || jumpsOut(stmt.body) ||
            rounds->count() * sizeOfCode(stmt.body) > kMostUnrolledCode) {
            result.push_back(std::move(stmt));
            continue;
        }
        for (std::int64_t round = rounds->low; round < rounds->high; ++round) {
            Block copy = stmt.body;
            ir::substitute(copy, {{stmt.target, ir::integer(round, stmt.args[0].type.dtype)}});
            append(result, std::move(copy));
        }
    }
    block = std::move(result);
}
} // namespace

void settleAxes(Nest& nest, bool regroup)
{
    tidy(nest);
    for (int changes = 0; changes < kMostAxisChanges && changeAxes(nest, regroup); ++changes)
        tidy(nest);
}

void unrollShortLoops(Nest& nest, int mostRounds)
{
    unroll(nest.function.body, mostRounds);
    tidy(nest);
}

std::vector<Rounds> interiorOf(const Nest& nest)
{
    Nest inner = nest;
    // A second look finds the outer test of a clamp such as min(max(i, 0), n - 1).
    for (int look = 0; look < 2; ++look) {
        const std::vector<Affine> decisions = decisionsIn(inner, inner.function.body);
        for (std::size_t i = 0; i < nest.axes.size(); ++i) {
            const Rounds whole = nest.axes[i].points;
            Rounds points = inner.axes[i].points;
            for (const Affine& decision : decisions) {
                const std::optional<Interval> turn = turningPoints(nest, decision, nest.axes[i]);
                if (!turn)
                    continue;
                const std::int64_t after = std::llround(std::floor(turn->high)) + 1;
                const std::int64_t before = std::llround(std::ceil(turn->low));
                if (after - whole.low <= whole.count() / 4)
                    points.low = std::max(points.low, after);
                else if (!whole.limit && whole.high - before <= whole.count() / 4)
                    points.high = std::min(points.high, before);
            }
            inner.resize(inner.axes[i], points);
        }
        fold(inner, inner.function.body);
    }
    std::vector<Rounds> interior(nest.axes.size());
    std::ranges::transform(inner.axes, interior.begin(), &Axis::points);
    return interior;
}
} // namespace ks::passes::nest
