#include "core/sim/decode/instructions.h"

#include "core/ir/build.h"
#include "core/ir/op_traits.h"

#include <algorithm>

namespace ks::sim {
namespace {
/// The compiler folds about half of a kernel's integer work into addresses, or lifts it out of loops.
constexpr double kKeptIntegerWork = 0.5;

/// `others` are the instructions around the floating-point ones, which select, test and scale.
LineDemand floatWork(DType dtype, double count, double special = 0, double others = 0)
{
    LineDemand demand{.instructions = count + special + others, .special = special};
    (partType(dtype) == DType::F64 ? demand.float64 : demand.float32) = count;
    return demand;
}

LineDemand divisionWork(const ir::Expr& expr)
{
    const DType dtype = expr.type.dtype;
    if (!isInteger(dtype))
        return floatWork(dtype, (isComplex(dtype) ? 3 : 1) * (partType(dtype) == DType::F64 ? 8 : 5), 1, 4);
    if (ir::foldedConstant(expr.args[1]))
        return {.instructions = sizeOf(dtype) == 8 ? 8.0 : 3.0};
    const double count = sizeOf(dtype) == 8 ? 70 : 18;
    return {.instructions = count, .special = 2, .divisions = count};
}

LineDemand functionWork(const ir::Expr& expr)
{
    const DType dtype = expr.args.empty() ? DType::I32 : partType(expr.args[0].type.dtype);
    const auto isOneOf = [&expr](std::initializer_list<std::string_view> stems) {
        return std::ranges::any_of(stems, [&expr](std::string_view stem) { return expr.text.starts_with(stem); });
    };
    if (!isFloat(dtype))
        return {.instructions = 2};
    if (isOneOf({"fabs", "fma", "fmin", "fadd", "fmul", "dadd", "dmul", "copysign", "is", "finite", "signbit"}))
        return floatWork(dtype, 1);
    if (isOneOf({"fast_", "floor", "ceil", "trunc", "rint", "nearbyint", "rsqrtf", "exp2f"}))
        return floatWork(dtype, 1, 1);
    const double length = expr.op == ir::Op::ComplexMath || isOneOf({"pow"}) ? 8
                          : isOneOf({"sqrt", "rsqrt"})                       ? 1
                          : isOneOf({"exp"})                                 ? 1.5
                                                                             : 3;
    return floatWork(dtype, length * (dtype == DType::F64 ? 9 : 4), 1, length * 5);
}

LineDemand conversionWork(const ir::Expr& expr)
{
    if (!expr.type.isScalar() || ir::foldedConstant(expr))
        return {};
    const DType from = partType(expr.args[0].type.dtype);
    const DType to = partType(expr.type.dtype);
    if (from == to || (!isFloat(from) && !isFloat(to)))
        return {};
    return {.instructions = 1, .special = isNarrowFloat(from) || isNarrowFloat(to) ? 0.0 : 1.0};
}
} // namespace

LineDemand instructionsOf(const ir::Expr& expr)
{
    using ir::Op;
    switch (expr.op) {
    case Op::Divide:
    case Op::Remainder:
    case Op::FloorDivide:
    case Op::FloorModulo: return divisionWork(expr);
    case Op::Library:
    case Op::ComplexMath: return functionWork(expr);
    case Op::Cast: return conversionWork(expr);
    case Op::Shuffle: return {.instructions = 1, .sharedPasses = 1};
    case Op::Special:
    case Op::Wrap:
    case Op::Select:
    case Op::Barrier:
    case Op::Vote: return {.instructions = 1};
    default: break;
    }
    const ir::OpGroup group = ir::groupOf(expr.op);
    if (group != ir::OpGroup::Arithmetic && group != ir::OpGroup::Bits && group != ir::OpGroup::Comparison)
        return {};
    const DType dtype = expr.args[0].type.dtype;
    if (isFloat(partType(dtype)))
        return floatWork(dtype, !isComplex(dtype) ? 1 : expr.op == Op::Multiply ? 4 : 2);
    // A constant step mostly becomes an offset in the instruction that uses it.
    if (group == ir::OpGroup::Arithmetic &&
        std::ranges::any_of(expr.args, [](const ir::Expr& each) { return each.op == Op::Constant; }))
        return {.instructions = 0.1};
    return {.instructions = kKeptIntegerWork * (sizeOf(dtype) == 8 ? 2 : 1)};
}
} // namespace ks::sim
