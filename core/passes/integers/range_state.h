// What is known about a function's integers at one point of it.
#pragma once
#include "core/ir/analysis/range.h"

namespace ks::passes {
using ir::Range;
using ir::WideInt;

/// An integer's range; for a tuple, one range for all the integers in it.
struct KnownValue {
    static constexpr int kNoOrigin = -1;
    static constexpr int kBlockStart = 100; ///< Plus the axis: blockIdx * blockDim.

    Range range;
    int origin = kNoOrigin; ///< The ir::Special that it is a copy of, or kBlockStart.
    bool operator==(const KnownValue&) const = default;

    [[nodiscard]] KnownValue join(const KnownValue& other) const
    {
        return {range.join(other.range), origin == other.origin ? origin : kNoOrigin};
    }
};

/// The range of the sum or difference of two variables, as learnt from `if t >= offset`.
struct PairFact {
    ir::Op op = ir::Op::Subtract;
    int first = 0;
    int second = 0;
    Range range;
    bool operator==(const PairFact&) const = default;
};

struct RangeState {
    bool reachable = false;
    std::vector<KnownValue> variables;
    std::vector<PairFact> pairs;
    bool operator==(const RangeState&) const = default;

    void assign(int variable, const KnownValue& value);
    [[nodiscard]] Range pairRange(ir::Op op, int first, int second) const;
    /// Makes this describe the paths of both.
    void join(const RangeState& other);
    /// Likewise, but a bound that has to move jumps far, so that a loop settles in a few rounds.
    void widen(const RangeState& other, const ir::Function& function);
};
} // namespace ks::passes
