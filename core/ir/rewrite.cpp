#include "core/ir/rewrite.h"

#include "core/ir/analysis/expressions.h"
#include "core/ir/build.h"

#include <algorithm>

namespace ks::ir {
namespace {
/// Whether leaving it unevaluated could hide neither an effect nor a fault that a check would find.
bool canBeDropped(const Expr& expr)
{
    return !mayHaveEffect(expr.op) && expr.op != Op::Load && expr.op != Op::LoadVector &&
           std::ranges::all_of(expr.args, canBeDropped);
}

/// The result's bits before they are cut to the type's width, or nothing for an operation that is left to the device.
std::optional<std::uint64_t> foldIntegers(Op op, std::int64_t a, std::int64_t b, DType dtype)
{
    const auto x = static_cast<std::uint64_t>(a);
    const auto y = static_cast<std::uint64_t>(b);
    const bool less = isUnsigned(dtype) ? x < y : a < b;
    // With these signs, C's division and Python's agree.
    const bool divides = b != 0 && (isUnsigned(dtype) || (a >= 0 && b > 0));
    switch (op) {
    case Op::Add: return x + y;
    case Op::Subtract: return x - y;
    case Op::Multiply: return x * y;
    case Op::Divide:
    case Op::FloorDivide: return divides ? std::optional(x / y) : std::nullopt;
    case Op::Remainder:
    case Op::FloorModulo: return divides ? std::optional(x % y) : std::nullopt;
    case Op::Minimum: return less ? x : y;
    case Op::Maximum: return less ? y : x;
    case Op::BitAnd: return x & y;
    case Op::BitOr: return x | y;
    case Op::BitXor: return x ^ y;
    case Op::Equal: return x == y;
    case Op::NotEqual: return x != y;
    case Op::Less: return less;
    case Op::LessEqual: return less || x == y;
    case Op::Greater: return !less && x != y;
    case Op::GreaterEqual: return !less;
    default: return std::nullopt;
    }
}

Expr constantLike(const Expr& expr, std::uint64_t bits)
{
    Expr constant = integer(static_cast<std::int64_t>(bits), expr.type.dtype);
    constant.span = expr.span;
    return constant;
}

/// For `value OP constant`.
std::optional<Expr> simplifiedWithConstant(const Expr& expr, const Expr& value, std::int64_t constant)
{
    const Op op = expr.op;
    const bool keepsAtZero = op == Op::Add || op == Op::Subtract || op == Op::BitOr || op == Op::BitXor ||
                             op == Op::ShiftLeft || op == Op::ShiftRight;
    const bool keepsAtOne = op == Op::Multiply || op == Op::Divide || op == Op::FloorDivide;
    if ((constant == 0 && keepsAtZero) || (constant == 1 && keepsAtOne))
        return value;
    if (constant == 0 && (op == Op::Multiply || op == Op::BitAnd) && canBeDropped(value))
        return constantLike(expr, 0);
    // Wrapping sums and products are associative, so (x + 1) + 2 is x + 3. The new node is not known to be exact.
    if ((op != Op::Add && op != Op::Multiply) || value.op != op)
        return std::nullopt;
    for (const int side : {0, 1}) {
        if (const std::optional<std::int64_t> inner = constantInteger(value.args[side])) {
            const std::uint64_t gathered = foldIntegers(op, *inner, constant, expr.type.dtype).value_or(0);
            return binary(op, value.args[1 - side], constantLike(expr, gathered));
        }
    }
    return std::nullopt;
}

std::optional<Expr> simplifiedBinary(const Expr& expr)
{
    const Expr& left = expr.args[0];
    const Expr& right = expr.args[1];
    if (!left.type.isScalar() || !isWhole(left.type.dtype))
        return std::nullopt;
    const std::optional<std::int64_t> a = constantInteger(left);
    const std::optional<std::int64_t> b = constantInteger(right);
    if (a && b) {
        if (const std::optional<std::uint64_t> bits = foldIntegers(expr.op, *a, *b, left.type.dtype))
            return constantLike(expr, *bits);
    }
    if (b)
        return simplifiedWithConstant(expr, left, *b);
    if (a && traitsOf(expr.op).commutative)
        return simplifiedWithConstant(expr, right, *a);
    if ((expr.op == Op::Subtract || expr.op == Op::BitXor) && sameExpr(left, right) && canBeDropped(left))
        return constantLike(expr, 0);
    return std::nullopt;
}

/// One step, for a node whose operands are already simple.
std::optional<Expr> simplified(const Expr& expr)
{
    if (expr.op == Op::TupleItem && expr.args[0].op == Op::MakeTuple && canBeDropped(expr.args[0]))
        return expr.args[0].args[expr.index];
    if (!isOperator(expr.op))
        return std::nullopt;
    const std::optional<std::int64_t> first = constantInteger(expr.args[0]);
    if (expr.op == Op::Cast)
        return expr.type == expr.args[0].type ? std::optional(expr.args[0]) : foldedConstant(expr);
    if (expr.op == Op::And || expr.op == Op::Or) {
        const std::int64_t neutral = expr.op == Op::And ? 1 : 0;
        if (first)
            return expr.args[*first == neutral ? 1 : 0];
        return constantInteger(expr.args[1]) == neutral ? std::optional(expr.args[0]) : std::nullopt;
    }
    if (expr.args.size() == 2)
        return simplifiedBinary(expr);
    if (!first)
        return expr.op == Op::Not && expr.args[0].op == Op::Not ? std::optional(expr.args[0].args[0]) : std::nullopt;
    const auto bits = static_cast<std::uint64_t>(*first);
    switch (expr.op) {
    case Op::Select: return expr.args[bits != 0 ? 1 : 2];
    case Op::Not: return constantLike(expr, bits == 0 ? 1 : 0);
    case Op::Negate: return constantLike(expr, -bits);
    case Op::BitNot: return constantLike(expr, ~bits);
    default: return std::nullopt;
    }
}

bool neverRuns(const Stmt& stmt)
{
    if (stmt.kind == Stmt::Kind::While)
        return constantInteger(stmt.args[0]) == 0;
    if (stmt.kind != Stmt::Kind::For || !isSigned(stmt.args[0].type.dtype))
        return false;
    const std::optional<std::int64_t> start = constantInteger(stmt.args[0]);
    const std::optional<std::int64_t> stop = constantInteger(stmt.args[1]);
    const std::optional<std::int64_t> step = constantInteger(stmt.args[2]);
    return start && stop && step && (*step == 0 || (*step > 0 ? *start >= *stop : *start <= *stop));
}
} // namespace

void substitute(Expr& expr, const Substitution& values)
{
    if (const auto found = values.find(expr.index); expr.op == Op::Variable && found != values.end()) {
        expr = found->second;
        return;
    }
    for (Expr& operand : expr.args)
        substitute(operand, values);
}

void substitute(Block& block, const Substitution& values)
{
    forEachStmt(block, [&values](Stmt& stmt) {
        for (Expr& operand : stmt.args)
            substitute(operand, values);
    });
}

void simplify(Expr& expr)
{
    for (Expr& operand : expr.args)
        simplify(operand);
    simplifyTop(expr);
}

void simplifyTop(Expr& expr)
{
    // Every step makes the tree smaller, so this ends.
    while (std::optional<Expr> simpler = simplified(expr))
        expr = std::move(*simpler);
}

void simplify(Block& block)
{
    Block kept;
    for (Stmt& stmt : block) {
        for (Expr& operand : stmt.args)
            simplify(operand);
        simplify(stmt.body);
        simplify(stmt.orElse);
        const std::optional<std::int64_t> condition =
            stmt.kind == Stmt::Kind::If ? constantInteger(stmt.args[0]) : std::nullopt;
        if (condition)
            std::ranges::move(*condition != 0 ? stmt.body : stmt.orElse, std::back_inserter(kept));
        else if (!neverRuns(stmt))
            kept.push_back(std::move(stmt));
    }
    block = std::move(kept);
}
} // namespace ks::ir
