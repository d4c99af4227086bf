// What is true of each operation whatever its operands. Ask here, rather than by an operation's place in the enum.
#pragma once
#include "core/ir/op.h"

#include <array>
#include <string_view>

namespace ks::ir {
enum class OpGroup : std::uint8_t {
    Leaf,
    Arithmetic,
    Bits,
    Comparison,
    Logic,
    Conversion,
    Function,
    Tuple,
    Array,
    View,       ///< Gives another view of its first operand's memory.
    Collective, ///< An effect by which threads work together.
    Effect,     ///< Any other effect.
};

inline constexpr int kAnyCount = -1;

struct OpTraits {
    Op op = Op::Constant;
    OpGroup group = OpGroup::Leaf;
    std::string_view name; ///< In printed IR.
    int operands = 0;
    std::string_view infix; ///< C's operator, if it stands between two operands.
    bool commutative = false;
};

/// One row for each operation, in the order of the enumerators.
inline constexpr auto kOps = std::to_array<OpTraits>({
    {Op::Constant, OpGroup::Leaf, "constant", 0},
    {Op::Variable, OpGroup::Leaf, "variable", 0},
    {Op::Special, OpGroup::Leaf, "special", 0},
    {Op::Add, OpGroup::Arithmetic, "add", 2, "+", true},
    {Op::Subtract, OpGroup::Arithmetic, "subtract", 2, "-"},
    {Op::Multiply, OpGroup::Arithmetic, "multiply", 2, "*", true},
    {Op::Divide, OpGroup::Arithmetic, "divide", 2, "/"},
    {Op::Negate, OpGroup::Arithmetic, "negate", 1},
    {Op::Remainder, OpGroup::Arithmetic, "remainder", 2, "%"},
    {Op::FloorDivide, OpGroup::Arithmetic, "floor_divide", 2},
    {Op::FloorModulo, OpGroup::Arithmetic, "floor_modulo", 2},
    {Op::IntegerPower, OpGroup::Arithmetic, "integer_power", 2},
    {Op::Abs, OpGroup::Arithmetic, "abs", 1},
    {Op::Minimum, OpGroup::Arithmetic, "minimum", 2, "", true},
    {Op::Maximum, OpGroup::Arithmetic, "maximum", 2, "", true},
    {Op::MultiplyAdd, OpGroup::Arithmetic, "multiply_add", 3},
    {Op::BitAnd, OpGroup::Bits, "bit_and", 2, "&", true},
    {Op::BitOr, OpGroup::Bits, "bit_or", 2, "|", true},
    {Op::BitXor, OpGroup::Bits, "bit_xor", 2, "^", true},
    {Op::BitNot, OpGroup::Bits, "bit_not", 1},
    {Op::ShiftLeft, OpGroup::Bits, "shift_left", 2, "<<"},
    {Op::ShiftRight, OpGroup::Bits, "shift_right", 2, ">>"},
    {Op::Equal, OpGroup::Comparison, "equal", 2, "==", true},
    {Op::NotEqual, OpGroup::Comparison, "not_equal", 2, "!=", true},
    {Op::Less, OpGroup::Comparison, "less", 2, "<"},
    {Op::LessEqual, OpGroup::Comparison, "less_equal", 2, "<="},
    {Op::Greater, OpGroup::Comparison, "greater", 2, ">"},
    {Op::GreaterEqual, OpGroup::Comparison, "greater_equal", 2, ">="},
    {Op::Not, OpGroup::Logic, "not", 1},
    {Op::And, OpGroup::Logic, "and", 2, "&&"},
    {Op::Or, OpGroup::Logic, "or", 2, "||"},
    {Op::Select, OpGroup::Logic, "select", 3},
    {Op::Cast, OpGroup::Conversion, "cast", 1},
    {Op::BitCast, OpGroup::Conversion, "bit_cast", 1},
    {Op::MakeComplex, OpGroup::Conversion, "make_complex", 2},
    {Op::RealPart, OpGroup::Conversion, "real_part", 1},
    {Op::ImagPart, OpGroup::Conversion, "imag_part", 1},
    {Op::Library, OpGroup::Function, "library", kAnyCount},
    {Op::ComplexMath, OpGroup::Function, "complex_math", kAnyCount},
    {Op::Call, OpGroup::Function, "call", kAnyCount},
    {Op::MakeTuple, OpGroup::Tuple, "make_tuple", kAnyCount},
    {Op::TupleItem, OpGroup::Tuple, "tuple_item", 1},
    {Op::TupleAt, OpGroup::Tuple, "tuple_at", 2},
    {Op::StaticArray, OpGroup::Array, "static_array", 0},
    {Op::Allocate, OpGroup::Effect, "allocate", kAnyCount},
    {Op::Extent, OpGroup::Array, "extent", 1},
    {Op::Stride, OpGroup::Array, "stride", 1},
    {Op::Address, OpGroup::Array, "address", 1},
    {Op::Wrap, OpGroup::Array, "wrap", 2},
    {Op::Load, OpGroup::Array, "load", kAnyCount},
    {Op::LoadVector, OpGroup::Array, "load_vector", kAnyCount},
    {Op::Subarray, OpGroup::View, "subarray", 2},
    {Op::Slice, OpGroup::View, "slice", 4},
    {Op::Transpose, OpGroup::View, "transpose", 1},
    {Op::Reinterpret, OpGroup::View, "reinterpret", kAnyCount},
    {Op::Field, OpGroup::View, "field", 1},
    {Op::Atomic, OpGroup::Collective, "atomic", kAnyCount},
    {Op::Barrier, OpGroup::Collective, "barrier", kAnyCount},
    {Op::Fence, OpGroup::Collective, "fence", 0},
    {Op::Shuffle, OpGroup::Collective, "shuffle", 4},
    {Op::Vote, OpGroup::Collective, "vote", kAnyCount},
    {Op::Sleep, OpGroup::Effect, "sleep", 1},
    {Op::Print, OpGroup::Effect, "print", kAnyCount},
});

constexpr const OpTraits& traitsOf(Op op)
{
    return kOps[static_cast<std::size_t>(op)];
}
constexpr OpGroup groupOf(Op op)
{
    return traitsOf(op).group;
}
/// Arithmetic or bit arithmetic: its operands have the type of its result, but for IntegerPower's exponent.
constexpr bool isCalculation(Op op)
{
    return groupOf(op) == OpGroup::Arithmetic || groupOf(op) == OpGroup::Bits;
}
constexpr bool isComparison(Op op)
{
    return groupOf(op) == OpGroup::Comparison;
}
/// A comparison other than == and !=.
constexpr bool isOrdering(Op op)
{
    return isComparison(op) && !traitsOf(op).commutative;
}
/// It takes scalars and gives one without a call, so that a compiler works it out if its operands are constants.
constexpr bool isOperator(Op op)
{
    return isCalculation(op) || isComparison(op) || groupOf(op) == OpGroup::Logic || op == Op::Cast;
}
/// The operation does more than give a value.
constexpr bool isEffect(Op op)
{
    return groupOf(op) == OpGroup::Collective || groupOf(op) == OpGroup::Effect;
}
/// As isEffect, but every Call counts too. core/ir/analysis/effects.h can look into the function.
constexpr bool mayHaveEffect(Op op)
{
    return op == Op::Call || isEffect(op);
}

/// The comparison that says the same with its operands swapped.
constexpr Op mirrored(Op comparison)
{
    switch (comparison) {
    case Op::Less: return Op::Greater;
    case Op::LessEqual: return Op::GreaterEqual;
    case Op::Greater: return Op::Less;
    case Op::GreaterEqual: return Op::LessEqual;
    default: return comparison;
    }
}
/// The comparison that gives the opposite answer, as long as neither operand is a NaN.
constexpr Op opposite(Op comparison)
{
    switch (comparison) {
    case Op::Equal: return Op::NotEqual;
    case Op::Less: return Op::GreaterEqual;
    case Op::LessEqual: return Op::Greater;
    case Op::Greater: return Op::LessEqual;
    case Op::GreaterEqual: return Op::Less;
    default: return Op::Equal;
    }
}
} // namespace ks::ir
