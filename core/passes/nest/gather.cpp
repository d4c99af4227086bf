// Gathering atomics. An axis becomes a loop, so that updates of one element are a total like any other, which a team
// can reduce before it makes a single update.
#include "core/passes/nest/fold.h"
#include "core/passes/nest/lift.h"
#include "core/passes/nest/touches.h"

#include <algorithm>
#include <limits>

namespace ks::passes::nest {
namespace {
using ir::AtomicOp;

constexpr std::int64_t kMostPrivateBytes = 40 << 10;

bool isAtomic(const Stmt& stmt)
{
    return stmt.kind == Kind::Evaluate && stmt.args[0].op == Op::Atomic;
}

Stmt updated(const Expr& total, AtomicOp op, const Expr& value)
{
    if (op == AtomicOp::Max || op == AtomicOp::Min)
        return ir::ifElse(ir::binary(op == AtomicOp::Max ? Op::Greater : Op::Less, value, total),
                          {ir::assign(total.index, value)});
    const Op combine = op == AtomicOp::And   ? Op::BitAnd
                       : op == AtomicOp::Or  ? Op::BitOr
                       : op == AtomicOp::Xor ? Op::BitXor
                                             : Op::Add;
    return ir::assign(total.index, ir::binary(combine, total, value));
}

/// Among the axes along which some update stays at one place, the one that follows memory most closely.
std::optional<std::size_t> axisToGather(const Nest& nest, const std::map<int, Touches>& all)
{
    std::optional<std::size_t> best;
    std::pair<bool, std::int64_t> least;
    for (std::size_t i = 0; i < nest.axes.size(); ++i) {
        bool gains = false;
        std::int64_t stride = INT64_MAX;
        for (const auto& [array, touches] : all) {
            for (const Touch& touch : touches) {
                const std::int64_t factor =
                    touch.address ? std::abs(touch.address->front().factor(nest.axes[i].variable)) : 0;
                gains = gains || (commonUpdate(touches) && factor == 0);
                stride = factor != 0 ? std::min(stride, factor) : stride;
            }
        }
        const std::pair rank(nest.axes[i].points.count() < 32, stride);
        if (gains && (!best || rank < least)) {
            best = i;
            least = rank;
        }
    }
    return best;
}
} // namespace

Expr neutralOf(AtomicOp op, DType dtype)
{
    const bool extreme = op == AtomicOp::Max || op == AtomicOp::Min;
    if (isFloat(dtype))
        return ir::real(!extreme ? -0.0 : std::numeric_limits<double>::infinity() * (op == AtomicOp::Max ? -1 : 1),
                        dtype);
    if (extreme && isSigned(dtype)) {
        const std::int64_t largest = sizeOf(dtype) == 4 ? INT32_MAX : INT64_MAX;
        return ir::integer(op == AtomicOp::Max ? -largest - 1 : largest, dtype);
    }
    return ir::integer(op == AtomicOp::And || op == AtomicOp::Min ? -1 : 0, dtype);
}

void spreadOwnTotals(Nest& nest)
{
    Block& body = nest.function.body;
    if (body.size() < 3 || !isAtomic(body.back()) || body.back().args[0].index != static_cast<int>(AtomicOp::Add))
        return;
    const Stmt update = body.back();
    const Expr total = update.args[0].args.back();
    const Touches touches = touchesIn(nest, body)[followedArray(nest, update.args[0].args[0])];
    if (total.op != Op::Variable || touches.size() != 1 || !touches[0].commuting || !touches[0].address)
        return;
    Block spread(body.begin(), body.end() - 1);
    const auto start = std::ranges::find_if(
        spread, [&total](const Stmt& stmt) { return ir::assignedIn(ir::only(stmt)).contains(total.index); });
    const std::optional<Expr> zero =
        start != spread.end() && start->kind == Kind::Assign ? ir::foldedConstant(start->args[0]) : std::nullopt;
    if (!zero || zero->value != ir::Constant())
        return;
    spread.erase(start);
    ir::forEachStmt(spread, [&](Stmt& stmt) {
        if (stmt.kind == Kind::Assign && stmt.target == total.index && stmt.args[0].op == Op::Add &&
            ir::isVariable(stmt.args[0].args[0], total.index)) {
            Expr term = std::move(stmt.args[0].args[1]);
            stmt = update;
            stmt.args[0].args.back() = std::move(term);
        }
    });
    if (!ir::assignedIn(spread).contains(total.index) && !ir::exposedIn(spread).contains(total.index))
        body = std::move(spread);
}

void gatherAtomics(Nest& nest)
{
    Block& body = nest.function.body;
    const std::map<int, Touches> all = touchesIn(nest, body);
    const std::optional<std::size_t> chosen = nest.blockwise || nest.solitary ? std::nullopt : axisToGather(nest, all);
    if (!chosen)
        throw Refusal(nest.solitary.value_or(Obstacle{
            nest.blockwise ? "the threads of a block work together, so their atomic updates are not gathered"
                           : "the atomic updates cannot be combined, as their results are used or their order matters",
            nest.function.span}));
    const Axis axis = nest.axes[*chosen];
    nest.axes.erase(nest.axes.begin() + static_cast<std::ptrdiff_t>(*chosen));
    nest.threadLoop = axis.variable;
    ir::Variables moving = ir::assignedIn(body);
    moving.insert(axis.variable);

    Block before;
    Block after;
    std::int64_t privateBytes = 0;
    for (const auto& entry : all) {
        const int array = entry.first;
        const std::optional<AtomicOp> op = commonUpdate(entry.second);
        if (!op)
            continue;
        const DType dtype = nest.variable(array).type.dtype;
        const std::int64_t size = nest.lengthOf(array);
        nest.gathersFloats = nest.gathersFloats || isFloat(dtype);
        const auto staysPut = [&](const Touch& touch) {
            return touch.address && nest.isInside(array, *touch.address) &&
                   std::ranges::none_of(moving, [&](int symbol) { return follows(*touch.address, symbol); });
        };
        if (!std::ranges::all_of(entry.second, staysPut)) {
            if (privateBytes + size * sizeOf(dtype) <= kMostPrivateBytes) {
                privateBytes += size * sizeOf(dtype);
                nest.privateArrays[array] = *op;
            }
            continue;
        }
        ir::forEachStmt(body, [&](Stmt& stmt) {
            if (!isAtomic(stmt) || followedArray(nest, stmt.args[0].args[0]) != array)
                return;
            const std::string name = nest.function.variables[array].name + "_total";
            const Expr total = nest.variable(ir::addVariable(nest.function, name, ir::Type::scalar(dtype)));
            before.push_back(ir::assign(total.index, neutralOf(*op, dtype)));
            after.push_back(stmt);
            stmt = updated(total, *op, std::exchange(after.back().args[0].args.back(), total));
            before.back().span = stmt.span = after.back().span;
        });
    }
    if (after.empty() && nest.privateArrays.empty())
        throw Refusal({"the array that the atomics update is too large for a copy in each block", nest.function.span});
    const DType dtype = nest.symbols[axis.variable].dtype;
    before.push_back(ir::forRange(axis.variable, ir::integer(axis.points.low, dtype),
                                  ir::integer(axis.points.high, dtype), ir::integer(1, dtype), std::move(body)));
    before.back().span = nest.function.span;
    append(before, std::move(after));
    body = std::move(before);
}
} // namespace ks::passes::nest
