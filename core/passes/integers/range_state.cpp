#include "core/passes/integers/range_state.h"

namespace ks::passes {
void RangeState::assign(int variable, const KnownValue& value)
{
    variables[variable] = value;
    std::erase_if(pairs,
                  [variable](const PairFact& fact) { return fact.first == variable || fact.second == variable; });
}

Range RangeState::pairRange(ir::Op op, int first, int second) const
{
    Range known{-ir::kUnbounded, ir::kUnbounded};
    for (const PairFact& fact : pairs) {
        if (fact.op == op && fact.first == first && fact.second == second)
            known = known.meet(fact.range);
        else if (fact.op == op && fact.first == second && fact.second == first)
            known = known.meet(op == ir::Op::Add ? fact.range : Range{-fact.range.high, -fact.range.low});
    }
    return known;
}

void RangeState::join(const RangeState& other)
{
    if (!other.reachable)
        return;
    if (!reachable) {
        *this = other;
        return;
    }
    for (std::size_t i = 0; i < variables.size(); ++i)
        variables[i] = variables[i].join(other.variables[i]);
    std::erase_if(pairs, [&other](const PairFact& fact) {
        return !other.pairRange(fact.op, fact.first, fact.second).within(fact.range);
    });
}

void RangeState::widen(const RangeState& other, const ir::Function& function)
{
    constexpr WideInt kSmall = WideInt{1} << 48;
    if (!other.reachable)
        return;
    const std::vector<KnownValue> before = reachable ? variables : other.variables;
    join(other);
    for (std::size_t i = 0; i < before.size(); ++i) {
        Range& range = variables[i].range;
        if (range == before[i].range)
            continue;
        const ir::Type& type = function.variables[i].type;
        const Range limits = Range::of(type.isScalar() ? type.dtype : DType::Record);
        const Range counter = limits.meet({-ir::kCounterBound, ir::kCounterBound});
        if (range.low < before[i].range.low)
            range.low = range.low >= 0 ? 0 : range.low == -1 ? -1 : range.low > -kSmall ? counter.low : limits.low;
        if (range.high > before[i].range.high)
            range.high = range.high < kSmall || range.high == ir::kCounterBound ? counter.high : limits.high;
    }
}
} // namespace ks::passes
