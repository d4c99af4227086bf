// What a kernel's indices and guards come to in one launch, worked out on intervals.
#pragma once
#include "core/ir/analysis/indices.h"
#include "core/ir/analysis/range.h"

#include <array>

namespace ks::ir {
/// The numbers that a launch gives to the symbols. A range stands for launches that are still being chosen between.
struct LaunchValues {
    std::vector<std::optional<Shape>> shapes;         ///< By parameter.
    std::vector<std::optional<std::int64_t>> scalars; ///< By parameter.
    std::array<Range, 12> registers;                  ///< By Special, up to the grid's extents.

    [[nodiscard]] Range& at(Special first, int axis) { return registers[static_cast<int>(first) + axis]; }
    /// Sets the block's or the grid's extent along an axis, and the positions within it.
    void setBlock(int axis, std::int64_t threads);
    void setGrid(int axis, std::int64_t blocks);
};

/// The values that the symbols can take when some constraints all hold. It may include more, but never fewer.
class Feasible {
public:
    Feasible(const SymbolTable& symbols, const LaunchValues& launch, std::vector<Constraint> constraints);

    /// The constraints certainly never hold.
    [[nodiscard]] bool isEmpty() const { return m_empty; }
    [[nodiscard]] Range of(const Polynomial& value);
    [[nodiscard]] Range of(const Product& product);
    [[nodiscard]] Range of(Special first, int axis) const;
    /// A value that `value` really takes, for a thread that meets the constraints, and that is at or near its largest.
    /// Nothing if the search finds no such thread.
    [[nodiscard]] std::optional<WideInt> largeValueOf(const Polynomial& value) const;

private:
    [[nodiscard]] Range of(SymbolId id);
    [[nodiscard]] Range fromOperands(const Symbol& symbol);
    void narrow(SymbolId id, const Range& range);
    void narrow(const Polynomial& value, const Range& range);
    void narrowOperands(const Symbol& symbol, const Range& range);
    void propagate();

    const SymbolTable* m_symbols;
    const LaunchValues* m_launch;
    std::vector<Constraint> m_constraints;
    std::map<SymbolId, Range> m_ranges;
    bool m_changed = false;
    bool m_empty = false;
};

/// The access's guards, and that its indices lie within the array.
[[nodiscard]] std::vector<Constraint> inBounds(const KernelIndices& kernel, const Access& access,
                                               const LaunchValues& launch);

/// Whether the launch, whose geometry must be settled, certainly stores to every element of the parameter.
[[nodiscard]] bool storesEveryElement(const KernelIndices& kernel, int parameter, const LaunchValues& launch);
} // namespace ks::ir
