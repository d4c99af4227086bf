#include "core/passes/nest/touches.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::passes::nest {
namespace {
std::optional<ir::AtomicOp> commutingUpdate(const Expr& atomic)
{
    using ir::AtomicOp;
    const auto op = static_cast<AtomicOp>(atomic.index);
    const bool commutes = op == AtomicOp::Add || op == AtomicOp::Subtract || op == AtomicOp::Max ||
                          op == AtomicOp::Min || op == AtomicOp::And || op == AtomicOp::Or || op == AtomicOp::Xor;
    return commutes && sizeOf(atomic.type.dtype) >= 4 && !isComplex(atomic.type.dtype) ? std::optional(op)
                                                                                       : std::nullopt;
}

bool isMadeOfSymbols(const Nest& nest, const Expr& expr)
{
    if (expr.op == Op::Variable)
        return nest.symbols.has(expr.index);
    return (expr.op == Op::Constant || expr.op == Op::Wrap || ir::isOperator(expr.op)) && expr.type.isScalar() &&
           isWhole(expr.type.dtype) &&
           std::ranges::all_of(expr.args, [&nest](const Expr& operand) { return isMadeOfSymbols(nest, operand); });
}

bool separatesIndices(const Nest& nest, const std::vector<Affine>& indices, int symbol, const ir::Variables& free)
{
    // The indices are read as numbers with one digit for each factor. They differ if no digit from the symbol's
    // upwards can be made up for by all those below it.
    std::vector<std::map<std::int64_t, Interval>> digits;
    std::map<std::int64_t, Interval> hull;
    std::optional<Affine> fixed;
    for (const Affine& index : indices) {
        Affine outer;
        std::map<std::int64_t, Affine> inner{{1, {.constant = index.constant}}};
        for (const auto& [other, factor] : index.terms) {
            if (other == symbol || !free.contains(other))
                outer.terms[other] = factor;
            else
                inner[std::abs(factor)].terms[other] = factor > 0 ? 1 : -1;
        }
        if (fixed.value_or(outer) != outer)
            return false;
        fixed = outer;
        digits.emplace_back();
        for (const auto& [weight, digit] : inner)
            hull[weight] = digits.back()[weight] = nest.symbols.range(digit);
    }
    const std::int64_t own = fixed ? std::abs(fixed->factor(symbol)) : 0;
    if (own == 0)
        return false;
    std::multimap<std::int64_t, double> spans{{own, nest.symbols[symbol].range.high - nest.symbols[symbol].range.low}};
    for (auto& [weight, range] : hull) {
        for (std::map<std::int64_t, Interval>& each : digits)
            range = {std::min(range.low, each[weight].low), std::max(range.high, each[weight].high)};
        if (range.high > range.low)
            spans.emplace(weight, range.high - range.low);
    }
    double below = 0;
    for (const auto& [weight, span] : spans) {
        if (weight >= own && static_cast<double>(weight) <= below)
            return false;
        below += static_cast<double>(weight) * span;
    }
    return true;
}
} // namespace

int followedArray(const Nest& nest, const Expr& base)
{
    return base.op == Op::Variable && nest.arrays.contains(base.index) ? base.index : kOtherMemory;
}

std::optional<Address> addressOf(const Nest& nest, const Exprs& operands)
{
    if (followedArray(nest, operands[0]) == kOtherMemory)
        return std::nullopt;
    Address address;
    for (int axis = 1; axis <= operands[0].type.rank; ++axis) {
        std::optional<Affine> index = nest.symbols.affine(operands[axis]);
        if (!index)
            return std::nullopt;
        address.push_back(std::move(*index));
    }
    return address;
}

std::map<int, Touches> touchesIn(const Nest& nest, ir::Statements block)
{
    std::map<int, Touches> found;
    const auto add = [&](Touch::Kind kind, const Exprs& operands, SourceSpan span) -> Touch& {
        const int array = followedArray(nest, operands[0]);
        if (array == kOtherMemory)
            return found[array].emplace_back(Touch{.kind = Touch::Kind::Store, .span = span});
        return found[array].emplace_back(Touch{kind, array, addressOf(nest, operands), span});
    };
    const auto isConstant = [&nest](const Expr& base) {
        return base.op == Op::StaticArray && nest.module.arrays[base.index].space == ir::Space::Constant;
    };
    ir::forEachStmt(block, [&](const Stmt& stmt) {
        for (const Expr& operand : stmt.args) {
            ir::forEachNode(operand, [&](const Expr& expr) {
                if ((expr.op == Op::Load || expr.op == Op::LoadVector) && !isConstant(expr.args[0])) {
                    add(Touch::Kind::Load, expr.args, expr.span);
                } else if (expr.op == Op::Atomic) {
                    Touch& touch = add(Touch::Kind::Atomic, expr.args, expr.span);
                    if (stmt.kind == Kind::Evaluate && touch.array != kOtherMemory)
                        touch.commuting = commutingUpdate(expr);
                } else if (expr.op == Op::Call &&
                           std::ranges::any_of(expr.args, [](const Expr& each) { return !each.type.isScalar(); })) {
                    found[kOtherMemory].push_back({.kind = Touch::Kind::Store, .span = expr.span});
                }
            });
        }
        if (stmt.kind == Kind::Store)
            add(Touch::Kind::Store, stmt.args, stmt.span);
    });
    if (nest.otherMemoryIsRead)
        found.erase(kOtherMemory);
    return found;
}

bool anyWrites(const Touches& touches)
{
    return std::ranges::any_of(touches, &Touch::writes);
}

ir::Variables readOnlyArrays(const Nest& nest)
{
    ir::Variables arrays;
    for (const auto& [array, touches] : touchesIn(nest, nest.function.body)) {
        if (!anyWrites(touches))
            arrays.insert(array);
    }
    return arrays;
}

std::optional<ir::AtomicOp> commonUpdate(const Touches& touches)
{
    const bool same =
        std::ranges::all_of(touches, [&](const Touch& touch) { return touch.commuting == touches[0].commuting; });
    return same ? touches[0].commuting : std::nullopt;
}

bool separates(const Nest& nest, const Touches& touches, int symbol, const ir::Variables& free)
{
    std::vector<std::vector<Affine>> byAxis;
    for (const Touch& touch : touches) {
        if (!touch.address)
            return false;
        byAxis.resize(touch.address->size());
        for (std::size_t axis = 0; axis < byAxis.size(); ++axis)
            byAxis[axis].push_back((*touch.address)[axis]);
    }
    return std::ranges::any_of(byAxis,
                               [&](const auto& indices) { return separatesIndices(nest, indices, symbol, free); });
}

std::optional<Obstacle> memoryDependence(const Nest& nest, const Stmt& loop, bool regroup)
{
    const ir::Variables inner = ir::assignedIn(loop.body);
    for (const auto& [array, touches] : touchesIn(nest, loop.body)) {
        if (array == kOtherMemory)
            return Obstacle{"the loop uses a local array, a record or a view that is not followed", touches[0].span};
        const bool commutes = commonUpdate(touches) && (regroup || !isFloat(nest.variable(array).type.dtype));
        if (anyWrites(touches) && !commutes && !separates(nest, touches, loop.target, inner))
            return Obstacle{fmt::format("one round may write an element of '{}' that another uses",
                                        nest.function.variables[array].name),
                            std::ranges::find_if(touches, &Touch::writes)->span};
    }
    return std::nullopt;
}

ir::Variables carriedBy(const Stmt& loop)
{
    ir::Variables carried = ir::exposedIn(loop.body);
    const ir::Variables assigned = ir::assignedIn(loop.body);
    std::erase_if(carried, [&assigned](int variable) { return !assigned.contains(variable); });
    return carried;
}

bool onlyFetches(const Nest& nest, const Expr& value, const ir::Variables& arrays)
{
    if (value.op == Op::Load)
        return arrays.contains(followedArray(nest, value.args[0])) &&
               std::all_of(value.args.begin() + 1, value.args.end(),
                           [&nest](const Expr& index) { return isMadeOfSymbols(nest, index); });
    if (value.op == Op::Cast && value.type.isScalar())
        return onlyFetches(nest, value.args[0], arrays);
    const auto isChoice = [&](const Expr& side) { return side.op == Op::Constant || onlyFetches(nest, side, arrays); };
    return value.op == Op::Select && isMadeOfSymbols(nest, value.args[0]) && isChoice(value.args[1]) &&
           isChoice(value.args[2]) && (value.args[1].op != Op::Constant || value.args[2].op != Op::Constant);
}
} // namespace ks::passes::nest
