#include "core/passes/nest/apply.h"

#include "core/passes/nest/chunks.h"
#include "core/passes/nest/finish.h"
#include "core/passes/nest/fold.h"
#include "core/passes/nest/jam.h"
#include "core/passes/nest/lift.h"
#include "core/passes/nest/share_loops.h"
#include "core/passes/nest/tiles.h"
#include "core/passes/nest/touches.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::passes::nest {
namespace {
/// Makes one atomic addition of several in a row to one element.
void combineAtomics(Block& block, bool regroup)
{
    const auto adds = [regroup](const Stmt& stmt) {
        return stmt.kind == Kind::Evaluate && stmt.args[0].op == Op::Atomic && stmt.args[0].args.size() == 3 &&
               stmt.args[0].index == static_cast<int>(ir::AtomicOp::Add) &&
               (regroup || isWhole(stmt.args[0].type.dtype));
    };
    const auto readsOnlyShared = [](const Stmt& stmt) {
        bool only = true;
        ir::forEachNode(stmt.args[0], [&only](const Expr& expr) {
            only = only && (expr.op != Op::Load || expr.args[0].op == Op::StaticArray);
        });
        return only && stmt.args[0].args[0].op == Op::Variable;
    };
    Block result;
    for (Stmt& stmt : block) {
        combineAtomics(stmt.body, regroup);
        combineAtomics(stmt.orElse, regroup);
        Exprs* last = !result.empty() && adds(result.back()) ? &result.back().args[0].args : nullptr;
        if (last != nullptr && adds(stmt) && readsOnlyShared(stmt) && ir::sameExpr((*last)[0], stmt.args[0].args[0]) &&
            ir::sameExpr((*last)[1], stmt.args[0].args[1]))
            last->back() = ir::binary(Op::Add, std::move(last->back()), std::move(stmt.args[0].args[2]));
        else
            result.push_back(std::move(stmt));
    }
    block = std::move(result);
}

class Applier {
public:
    Applier(Nest nest, const Schedule& schedule, int firstScratch)
        : m_nest(std::move(nest)), m_schedule(schedule), m_partials(m_nest, schedule.split, firstScratch),
          m_shares(schedule.along(kLoopsAxis).threads > 1 || schedule.split > 1 || schedule.gather),
          m_sharing(m_shares ? findSharing(m_nest, schedule.regroup) : Sharing())
    {
        require(schedule.regroup || !m_nest.gathersFloats, "gathering would round the atomic sums differently");
    }

    Scheduled run()
    {
        check();
        std::vector<Block> bodies;
        Scheduled result;
        for (const Phase& phase : phasesOf(m_nest, m_sharing, m_schedule.split)) {
            Placement place(m_nest, m_schedule, phase.split ? m_partials.parts : Affine{.constant = 1});
            Block body = m_shares || m_schedule.tile > 0 ? writeTogether(place, phase) : writeAlone(place);
            bodies.push_back(m_nest.sizes);
            append(bodies.back(), std::move(place.prologue));
            append(bodies.back(), std::move(body));
            const std::int64_t threads = m_nest.blockwise ? m_nest.written.block.volume() : place.threads;
            result.calls.push_back({m_nest.written.function, {place.blocks}, {threads}, m_nest.written.sharedBytes});
            result.split.push_back(phase.split);
        }
        for (std::size_t i = 0; i < bodies.size(); ++i)
            finishKernel(m_nest, std::move(bodies[i]), i + 1 == bodies.size() ? "" : fmt::format("_part{}", i + 1),
                         result.calls[i]);
        result.module = std::move(m_nest.module);
        result.scratch = std::move(m_partials.buffers);
        return result;
    }

private:
    void require(bool condition, const std::string& why) const
    {
        if (!condition)
            throw Refusal({why, m_nest.function.span});
    }

    void check() const
    {
        std::vector<std::string> names(m_nest.axes.size());
        std::ranges::transform(m_nest.axes, names.begin(), &Axis::name);
        for (const AxisSchedule& axis : m_schedule.axes) {
            require(axis.name == kLoopsAxis || std::ranges::count(names, axis.name) > 0,
                    fmt::format("the kernel has no axis '{}', but has {}", axis.name, fmt::join(names, ", ")));
            require(!m_shares || std::has_single_bit(static_cast<unsigned>(axis.threads)),
                    "with shared loops, each number of threads must be a power of two");
        }
        if (m_nest.solitary && m_schedule.points() > 1)
            throw Refusal(*m_nest.solitary);
        if (m_shares && m_sharing.loops.empty())
            throw Refusal(m_nest.solitary.value_or(m_sharing.obstacles.empty()
                                                       ? Obstacle{"there is no loop to share", m_nest.function.span}
                                                       : m_sharing.obstacles[0]));
        require(!m_shares || (m_schedule.threads() >= kWarp && m_schedule.tile == 0),
                "shared loops need a block of whole warps, and no tiles");
        require(!m_sharing.nested || keepsTeamsApart(m_schedule),
                "teams may take different ways through the code, so each must be a whole block or lie within a warp");
        require(!m_shares || !m_nest.fold || !m_nest.fold->ordered || m_schedule.along(kLoopsAxis).groups == 1,
                "the operands must keep their order, so a thread can take only one run at a time");
        require(m_schedule.split == 1 || m_sharing.splits, "the loops cannot be shared among several blocks");
        require(!m_nest.blockwise || (m_schedule.threads() == 1 && m_schedule.tile == 0),
                "the kernel's threads work together, so only whole blocks can be merged");
    }

    [[nodiscard]] Expr valueOf(int symbol, const Affine& value) const
    {
        return ir::cast(m_nest.symbols.expr(value), m_nest.symbols[symbol].dtype);
    }

    [[nodiscard]] Block afterHead(Block body) const
    {
        body.insert(body.begin(), m_nest.head.begin(), m_nest.head.end());
        return body;
    }

    /// For threads, or blocks, that need nothing of each other. One whose points all lie away from the edges tests
    /// nothing more.
    Block writeAlone(Placement& place)
    {
        const std::vector<Rounds> interior = interiorOf(m_nest);
        const auto interiorAlong = [&](const PlacedAxis& placed) {
            return interior[std::ranges::find(m_nest.axes, placed.axis.name, &Axis::name) - m_nest.axes.begin()];
        };
        Block fast = afterHead(m_nest.function.body);
        Expr inside = ir::boolean(true);
        std::vector<Copies> axes;
        for (PlacedAxis& placed : place.axes) {
            const int variable = placed.axis.variable;
            const std::int64_t reach = placed.offset(placed.share.perThread() - 1) + 1;
            inside = conjunction(std::move(inside), place.within(placed.first, reach, interiorAlong(placed)));
            Axis narrowed = placed.axis;
            m_nest.resize(narrowed, interiorAlong(placed));
            Copies& copies = axes.emplace_back();
            for (int copy = 0; copy < placed.share.perThread(); ++copy)
                copies.push_back({{variable, valueOf(variable, placed.first + placed.offset(copy))}});
        }
        fold(m_nest, fast);
        dropUnused(m_nest, fast);
        unrollLoops(m_nest, place, fast);
        fast = jam(m_nest, fast, axes, {});
        combineAtomics(fast, m_schedule.regroup);
        if (inside.op == Op::Constant)
            return fast;
        const bool hasEdges = std::ranges::any_of(place.axes, [&](const PlacedAxis& placed) {
            return interiorAlong(placed) != placed.axis.points ||
                   (placed.share.perThread() > 1 &&
                    isRagged(placed.axis.points, placed.share.groups > 1 ? placed.share.perBlock() : placed.share.run));
        });
        Stmt choice = ir::ifElse(std::move(inside), std::move(fast), hasEdges ? oneByOne(place) : Block());
        choice.span = m_nest.function.span;
        return {std::move(choice)};
    }

    /// The thread's points in turn, each with all of its tests.
    Block oneByOne(Placement& place)
    {
        Emitter code(m_nest.function, m_nest.function.span);
        ir::Substitution point;
        Expr valid = ir::boolean(true);
        std::vector<Stmt> loops;
        for (const PlacedAxis& placed : place.axes) {
            Affine value = placed.first;
            const AxisSchedule& share = placed.share;
            for (const auto& [count, step] :
                 {std::pair(share.run, 1), std::pair(share.groups, share.run * share.threads)}) {
                const int counter = m_nest.addSymbol(share.name + "_step", {0, count});
                value = value + Affine::of(counter) * step;
                loops.push_back(ir::forRange(counter, ir::integer(0, DType::I32), ir::integer(count, DType::I32),
                                             ir::integer(1, DType::I32), {}));
            }
            valid = conjunction(std::move(valid), place.within(value, 1, placed.axis.points));
            point[placed.axis.variable] = valueOf(placed.axis.variable, value);
        }
        Block body = afterHead(m_nest.function.body);
        ir::substitute(body, point);
        // The next block's work must not overwrite shared memory that a slower thread still reads.
        if (m_nest.blockwise && m_schedule.points() > 1)
            append(body, code.capture([&] { code.blockBarrier(); }));
        code.emit(ir::ifElse(std::move(valid), std::move(body)));
        for (Stmt& loop : loops) {
            loop.body = code.takeBlock();
            code.emit(std::move(loop));
        }
        return code.takeBlock();
    }

    void keepToOwnPoints(Block& block, const Expr& valid, const ir::Variables& written) const
    {
        for (Stmt& stmt : block) {
            keepToOwnPoints(stmt.body, valid, written);
            keepToOwnPoints(stmt.orElse, valid, written);
            if (isWrite(stmt)) {
                const Expr& array = stmt.kind == Kind::Store ? stmt.args[0] : stmt.args[0].args[0];
                if (followedArray(m_nest, array) != kOtherMemory)
                    stmt = {.kind = Kind::If, .args = {valid}, .body = {stmt}, .span = stmt.span};
                continue;
            }
            const std::function<void(Expr&)> guard = [&](Expr& expr) {
                std::ranges::for_each(expr.args, guard);
                if (expr.op == Op::Load && written.contains(followedArray(m_nest, expr.args[0])))
                    expr = ir::select(valid, expr, ir::integer(0, expr.type.dtype));
            };
            std::ranges::for_each(stmt.args, guard);
        }
    }

    /// For threads that meet at barriers or shuffles, and so cannot leave early.
    Block writeTogether(Placement& place, const Phase& phase)
    {
        TiledBody tiled;
        if (m_shares) {
            tiled.body = shareLoops(m_nest, place, m_sharing, phase, m_partials);
        } else {
            const Tiling tiling = findTiling(m_nest, place.axes[0].axis.variable);
            require(!tiling.operands.empty(), "there is no operand that a tile would serve");
            const ir::Variables unravelled = ir::exposedIn(m_nest.head);
            for (const PlacedAxis& placed : place.axes)
                require(placed.share.perBlock() == 1 || !unravelled.contains(placed.axis.variable),
                        "a tile cannot span an axis that stands for several");
            tiled = tileOperands(m_nest, place, tiling, m_schedule.tile);
        }
        Expr valid = ir::boolean(true);
        std::vector<Copies> axes;
        for (const PlacedAxis& placed : place.axes) {
            const Axis& axis = placed.axis;
            const int run = isRagged(axis.points, placed.share.run) ? 1 : placed.share.run;
            const int flag = ir::addVariable(m_nest.function, axis.name + "_valid", ir::Type::scalar(DType::Bool));
            if (isRagged(axis.points, placed.share.perBlock()))
                valid = conjunction(std::move(valid), m_nest.variable(flag));
            Copies copies(placed.share.perThread());
            for (int copy = 0; copy < std::ssize(copies); ++copy) {
                const Affine start = placed.first + placed.offset(copy - copy % run);
                copies[copy][axis.variable] = valueOf(axis.variable, place.clamped(start, placed, run) + copy % run);
                copies[copy][flag] = place.within(start, run, axis.points);
                if (!m_shares)
                    copies[copy][tiled.locals[axes.size()]] = m_nest.symbols.expr(placed.local + placed.offset(copy));
            }
            axes.push_back(std::move(copies));
        }
        if (valid.op != Op::Constant) {
            require(mayRepeatPoints(m_nest), "a block's points must divide the axes, as a point cannot be repeated");
            ir::Variables written;
            for (const auto& [array, touches] : touchesIn(m_nest, m_nest.function.body)) {
                if (anyWrites(touches))
                    written.insert(array);
            }
            keepToOwnPoints(tiled.body, valid, written);
        }
        return withPrivateArrays(m_nest, place, jam(m_nest, afterHead(std::move(tiled.body)), axes, tiled.arrays));
    }

    Nest m_nest;
    const Schedule& m_schedule;
    Partials m_partials;
    bool m_shares;
    Sharing m_sharing;
};
} // namespace

bool mayRepeatPoints(const Nest& nest)
{
    // Such a thread reads 0 from the arrays that others write, which must not lead it out of bounds or into a loop.
    bool readsWritten = false;
    bool followsData = false;
    for (const auto& [array, touches] : touchesIn(nest, nest.function.body)) {
        if (array == kOtherMemory)
            return false;
        for (const Touch& touch : touches) {
            if (touch.kind == Touch::Kind::Atomic && !touch.commuting)
                return false;
            readsWritten = readsWritten || (!touch.writes() && anyWrites(touches));
            followsData = followsData || (!touch.writes() && !touch.address);
        }
    }
    ir::forEachStmt(nest.function.body, [&](const Stmt& stmt) {
        followsData =
            followsData || stmt.kind == Kind::While || (stmt.kind == Kind::For && !nest.symbols.roundsOf(stmt));
    });
    return !readsWritten || !followsData;
}

bool keepsTeamsApart(const Schedule& schedule)
{
    const int team = schedule.along(kLoopsAxis).threads;
    const auto first = std::ranges::find_if(schedule.axes, [](const AxisSchedule& axis) { return axis.threads > 1; });
    return team == schedule.threads() || (team <= kWarp && first->name == kLoopsAxis);
}

Scheduled apply(Nest nest, const Schedule& schedule, int firstScratch)
{
    return Applier(std::move(nest), schedule, firstScratch).run();
}
} // namespace ks::passes::nest
