#include "core/ir/analysis/launch_ranges.h"

#include <algorithm>
#include <utility>

namespace ks::ir {
namespace {
constexpr Range kAnyValue{-kUnbounded, kUnbounded};
/// Each pass carries a bound through one more constraint or quotient.
constexpr int kMostPasses = 8;

/// A bound this far out comes from arithmetic on an unbounded value.
bool isOpen(WideInt bound)
{
    return bound >= kUnbounded >> 20 || bound <= -(kUnbounded >> 20);
}

Range settled(const Range& range)
{
    return {isOpen(range.low) ? -kUnbounded : range.low, isOpen(range.high) ? kUnbounded : range.high};
}

Range times(const Range& a, const Range& b)
{
    return settled(applyToRanges(Op::Multiply, DType::I64, a, b));
}

/// The whole numbers that give a value in `range` when multiplied by `factor`, which is not 0.
Range dividedBy(const Range& range, WideInt factor)
{
    if (factor < 0)
        return dividedBy({-range.high, -range.low}, -factor);
    const auto floor = [factor](WideInt x) { return isOpen(x) ? x : x / factor - (x % factor < 0 ? 1 : 0); };
    return {-floor(-range.low), floor(range.high)};
}
} // namespace

void LaunchValues::setBlock(int axis, std::int64_t threads)
{
    at(Special::BlockDimX, axis) = Range::of(threads);
    at(Special::ThreadX, axis) = {0, threads - 1};
}

void LaunchValues::setGrid(int axis, std::int64_t blocks)
{
    at(Special::GridDimX, axis) = Range::of(blocks);
    at(Special::BlockX, axis) = {0, blocks - 1};
}

Feasible::Feasible(const SymbolTable& symbols, const LaunchValues& launch, std::vector<Constraint> constraints)
    : m_symbols(&symbols), m_launch(&launch), m_constraints(std::move(constraints))
{
    propagate();
}

Range Feasible::fromOperands(const Symbol& symbol)
{
    switch (symbol.kind) {
    case Symbol::Kind::Register:
        return symbol.index < std::ssize(m_launch->registers)    ? m_launch->registers[symbol.index]
               : symbol.index == static_cast<int>(Special::Lane) ? Range{0, 31}
                                                                 : Range::of(DType::U32);
    case Symbol::Kind::Extent: {
        const std::optional<Shape>& shape = m_launch->shapes[symbol.index];
        return shape ? Range::of((*shape)[symbol.axis]) : Range{0, kUnbounded};
    }
    case Symbol::Kind::Scalar: {
        const std::optional<std::int64_t>& value = m_launch->scalars[symbol.index];
        return value ? Range::of(*value) : kAnyValue;
    }
    case Symbol::Kind::Round: return {0, kUnbounded};
    case Symbol::Kind::Either: return of(symbol.a).join(of(symbol.b));
    case Symbol::Kind::Unknown: return kAnyValue;
    case Symbol::Kind::Operation: break;
    }
    const Range a = of(symbol.a);
    const Range b = of(symbol.b);
    if (a.isEmpty() || b.isEmpty())
        return {};
    // Exact where the operands are, so that largeValueOf can test one thread.
    if (a.isSingle() && b.isSingle() && a.low >= 0 && b.low > 0) {
        if (symbol.op == Op::Remainder || symbol.op == Op::FloorModulo || symbol.op == Op::BitAnd)
            return Range::of(symbol.op == Op::BitAnd ? a.low & b.low : a.low % b.low);
    }
    const Range range = settled(applyToRanges(symbol.op, DType::I64, a, b));
    const bool divides = symbol.op == Op::Divide || symbol.op == Op::FloorDivide;
    return divides ? Range{isOpen(a.low) ? -kUnbounded : range.low, isOpen(a.high) ? kUnbounded : range.high} : range;
}

Range Feasible::of(SymbolId id)
{
    const auto found = m_ranges.find(id);
    return found != m_ranges.end() ? found->second : m_ranges.emplace(id, fromOperands((*m_symbols)[id])).first->second;
}

Range Feasible::of(const Product& product)
{
    Range range = Range::of(1);
    for (const SymbolId id : product)
        range = times(range, of(id));
    return range;
}

Range Feasible::of(const Polynomial& value)
{
    Range sum = Range::of(0);
    for (const auto& [product, coefficient] : value.terms()) {
        const Range term = times(of(product), Range::of(coefficient));
        sum = settled({sum.low + term.low, sum.high + term.high});
    }
    return sum;
}

Range Feasible::of(Special first, int axis) const
{
    const int index = static_cast<int>(first) + axis;
    for (const auto& [id, range] : m_ranges) {
        if ((*m_symbols)[id].kind == Symbol::Kind::Register && (*m_symbols)[id].index == index)
            return range;
    }
    return m_launch->registers[index];
}

void Feasible::narrow(SymbolId id, const Range& range)
{
    const Range narrowed = of(id).meet(range);
    m_changed = m_changed || narrowed != of(id);
    m_empty = m_empty || narrowed.isEmpty();
    if (!m_empty)
        m_ranges[id] = narrowed;
}

/// Each term that has one symbol left open must make up what the other terms cannot.
void Feasible::narrow(const Polynomial& value, const Range& range)
{
    m_empty = m_empty || of(value).meet(range).isEmpty();
    for (const auto& [product, coefficient] : value.terms()) {
        const auto isOpenSymbol = [this](SymbolId id) { return !of(id).isSingle(); };
        if (m_empty || std::ranges::count_if(product, isOpenSymbol) != 1)
            continue;
        Product known = product;
        std::erase_if(known, isOpenSymbol);
        const Range factor = times(of(known), Range::of(coefficient));
        if (!factor.isSingle() || factor.low == 0)
            continue;
        const Range rest = of(value - Polynomial::of(product, coefficient));
        narrow(*std::ranges::find_if(product, isOpenSymbol),
               dividedBy(settled({range.low - rest.high, range.high - rest.low}), factor.low));
    }
}

void Feasible::narrowOperands(const Symbol& symbol, const Range& range)
{
    if (symbol.op == Op::Minimum || symbol.op == Op::Maximum) {
        const bool least = symbol.op == Op::Minimum;
        const Range open = least ? Range{range.low, kUnbounded} : Range{-kUnbounded, range.high};
        // An operand that cannot be the result leaves that to the other.
        narrow(symbol.a, of(symbol.b).meet(range).isEmpty() ? range : open);
        narrow(symbol.b, of(symbol.a).meet(range).isEmpty() ? range : open);
    } else if (const Range divisor = of(symbol.b);
               (symbol.op == Op::FloorDivide || symbol.op == Op::Divide) && divisor.isSingle() && divisor.low > 0) {
        const Range multiples = times(range, divisor);
        const WideInt below = symbol.op == Op::Divide && range.low <= 0 ? divisor.low - 1 : 0;
        narrow(symbol.a, settled({multiples.low - below, multiples.high + divisor.low - 1}));
    }
}

void Feasible::propagate()
{
    m_changed = true;
    for (int pass = 0; pass < kMostPasses && std::exchange(m_changed, false) && !m_empty; ++pass) {
        for (const Constraint& constraint : m_constraints) {
            const Range range = of(constraint.value);
            if (constraint.kind != Constraint::Kind::NotZero)
                narrow(constraint.value, {0, constraint.kind == Constraint::Kind::Zero ? 0 : kUnbounded});
            else if (range.low == 0 || range.high == 0)
                narrow(constraint.value, range.low == 0 ? Range{1, kUnbounded} : Range{-kUnbounded, -1});
        }
        for (auto entry = m_ranges.rbegin(); entry != m_ranges.rend(); ++entry) {
            if (const Symbol& symbol = (*m_symbols)[entry->first]; symbol.kind == Symbol::Kind::Operation)
                narrowOperands(symbol, entry->second);
        }
        for (const auto& entry : m_ranges)
            narrow(entry.first, fromOperands((*m_symbols)[entry.first]));
    }
}

std::optional<WideInt> Feasible::largeValueOf(const Polynomial& value) const
{
    constexpr int kMostAttempts = 64;
    Feasible best = *this;
    (void)best.of(value);
    // Blocks are fixed before threads, as they move an index the furthest.
    std::vector<SymbolId> free;
    for (const auto& entry : best.m_ranges) {
        const Symbol::Kind kind = (*m_symbols)[entry.first].kind;
        if (kind == Symbol::Kind::Register || kind == Symbol::Kind::Round)
            free.push_back(entry.first);
    }
    std::stable_partition(free.begin(), free.end(),
                          [this](SymbolId id) { return ((*m_symbols)[id].sources & sourcesOf(Special::BlockX)) != 0; });
    for (const SymbolId id : free) {
        const Range range = best.of(id);
        std::optional<Feasible> chosen;
        for (int attempt = 0; attempt < kMostAttempts && !chosen; ++attempt) {
            for (const WideInt candidate : {range.high - attempt, range.low + attempt}) {
                Feasible trial = best;
                trial.narrow(id, Range::of(candidate));
                trial.propagate();
                if (!isOpen(candidate) && !trial.isEmpty() &&
                    (!chosen || trial.of(value).high > chosen->of(value).high))
                    chosen = std::move(trial);
            }
        }
        if (!chosen)
            return std::nullopt;
        best = std::move(*chosen);
    }
    const Range result = best.of(value);
    return !best.isEmpty() && result.isSingle() ? std::optional(result.low) : std::nullopt;
}

std::vector<Constraint> inBounds(const KernelIndices& kernel, const Access& access, const LaunchValues& launch)
{
    std::vector<Constraint> constraints = kernel.constraints(access.guard);
    Feasible unguarded(kernel.symbols, launch, {});
    for (std::size_t axis = 0; axis < access.indices.size(); ++axis) {
        const Polynomial& index = access.indices[axis];
        const Polynomial& extent = access.extents[axis];
        if ((kernel.symbols.sources(index) & (sourcesOf(Special::ThreadX) | sourcesOf(Special::BlockX))) == 0)
            continue;
        // An index that is never positive counts from the end, as Python allows.
        const Polynomial fromStart = unguarded.of(index).high < 0 ? index + extent : index;
        for (const Polynomial& margin : {fromStart, extent - fromStart - 1}) {
            if (margin.isUsable())
                constraints.push_back({margin});
        }
    }
    return constraints;
}
} // namespace ks::ir
