// The loops that an array function runs over, and where each operand lies along them. No IR here: only geometry.
#pragma once
#include "core/model/abi.h"

namespace ks::passes::array {
enum class Role : std::uint8_t {
    Input,
    Output,
    Scalar,   ///< Passed by value.
    Position, ///< No memory: its value is the offset that its strides give, such as the row-major index.
};

struct Operand {
    std::string name;
    Role role = Role::Input;
    DType dtype = DType::F32;
    int buffer = -1; ///< A Scalar's is only handed on, to its KernelArgument.
    Shape strides;   ///< One for each of the nest's axes; 0 where the operand is broadcast.
    std::int64_t offset = 0;
    ArrayLayout core; ///< The axes that the body indexes itself. Its offset is unused.
    Bytes value;      ///< Of a Scalar.

    [[nodiscard]] bool inMemory() const { return role == Role::Input || role == Role::Output; }
};

/// The last axis is the innermost loop.
struct LoopNest {
    Shape shape;
    std::vector<Operand> operands; ///< In the order of the body's parameters, with the outputs last.

    [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
};

/// Axis `order[k]` becomes axis k. Axes that are not listed must have extent 1.
void permuteAxes(LoopNest& nest, const std::vector<int>& order);
void insertUnitAxis(LoopNest& nest, int axis);
/// Orders the axes in [first, last) by the operand's strides, largest first.
void sortAxes(LoopNest& nest, int first, int last, const Operand& key);
/// Drops the axes of extent 1 in [first, last) and merges neighbours that every operand walks as one.
/// Returns how many of them are left.
int collapseAxes(LoopNest& nest, int first, int last);
/// With at least one loop axis, and as few as will do.
[[nodiscard]] LoopNest collapsedItems(LoopNest nest);

/// The operand over the nest's axes, then its core axes.
[[nodiscard]] ArrayLayout layoutOf(const LoopNest& nest, const Operand& operand);
/// Whether a count or an offset needs 64 bits.
[[nodiscard]] bool isWide(const LoopNest& nest);
/// The input with the most distinct bytes, or null if all are scalars.
[[nodiscard]] const Operand* largestInput(const LoopNest& nest);
/// How many elements of the widest dtype in memory make the largest access that a thread has: 16 bytes.
[[nodiscard]] int widestVector(const LoopNest& nest);
/// Whether every group of `vector` elements that starts at a multiple of `vector` along the last axis is one aligned
/// access.
[[nodiscard]] bool allowsVectors(const ArrayLayout& layout, int vector);

/// n / divisor equals (n * multiplier) >> shift for all 0 <= n < 2^31. The wide form serves all n < 2^60, and shifts
/// the high half of the 128-bit product 4 * n * multiplier.
struct Reciprocal {
    std::int64_t multiplier = 0;
    int shift = 0;
};
/// For a divisor from 1 to the limit on n.
[[nodiscard]] Reciprocal reciprocalOf(std::int64_t divisor, bool wide);
} // namespace ks::passes::array
