// Functions that are too dear or too rare to vectorise, run one lane at a time.
#pragma once
#include "core/sim/code.h"

#include <array>

namespace ks::sim {
/// One lane's operands and results, by position: floats in `x` and `real`, integers in `n` and `whole`.
/// A result is rounded or wrapped to its register's type.
struct HostValues {
    std::array<double, 4> x{};
    std::array<std::int64_t, 4> n{};
    std::array<double, 2> real{};
    std::array<std::int64_t, 2> whole{};
    bool single = false; ///< The first result is a float32.
};
using HostFunction = void (*)(HostValues&);

struct HostCall {
    HostFunction function = nullptr;
    std::optional<int> rounding; ///< A mode of <cfenv>, if not the usual one.
    bool flushToZero = false;
    Value operands;
    Value results;
};
const Instr* opHostCall(Warp& warp, const Instr* in);

/// Fills in `function` and `rounding` for a function of core/ir/library.h; the function is null for any other name.
[[nodiscard]] HostCall findLibraryCall(std::string_view name);
/// For Op::ComplexMath, and "divide". Each complex number is two operands or results.
[[nodiscard]] HostFunction findComplexFunction(std::string_view name);
/// For Op::IntegerPower. An integer base takes a third operand: the result of 0 to a negative power.
[[nodiscard]] HostFunction findPowerFunction(DType base, bool unsignedExponent);
/// From a slice's start, stop and step and the axis's extent, to the first index and the length.
void sliceBounds(HostValues& values);
} // namespace ks::sim
