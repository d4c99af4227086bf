// Integers as sums of symbols. A symbol is a variable whose bounds are known and whose value is never looked into: an
// axis, a loop's counter, or a thread's place.
#pragma once
#include "core/ir/ir.h"

#include <map>

namespace ks::passes::nest {
using ir::Expr;

/// Both ends are included. Doubles cannot overflow, and nothing is concluded from bounds too large to be exact.
struct Interval {
    double low = 0;
    double high = 0;
};

struct Affine {
    std::map<int, std::int64_t> terms; ///< The factor of each symbol. None is 0.
    std::int64_t constant = 0;
    bool operator==(const Affine&) const = default;

    [[nodiscard]] std::int64_t factor(int symbol) const;
    [[nodiscard]] static Affine of(int symbol) { return {{{symbol, 1}}}; }
};
[[nodiscard]] Affine operator+(Affine a, const Affine& b);
[[nodiscard]] Affine operator+(Affine a, std::int64_t b);
[[nodiscard]] Affine operator*(Affine a, std::int64_t b);
[[nodiscard]] Affine operator-(Affine a, const Affine& b);
/// A quotient and a rest such that `value` is quotient * divisor + rest. The rest's constant is in [0, divisor).
[[nodiscard]] std::pair<Affine, Affine> partition(const Affine& value, std::int64_t divisor);

struct Symbol {
    Interval range;
    DType dtype = DType::I32;
    std::int64_t multiple = 1; ///< Every value is a multiple of this.
};

class Symbols {
public:
    void define(int variable, Symbol symbol) { m_symbols[variable] = symbol; }
    /// Defines the loop's counter from its bounds.
    void enter(const ir::Stmt& loop);
    [[nodiscard]] bool has(int variable) const { return m_symbols.contains(variable); }
    [[nodiscard]] const Symbol& operator[](int variable) const { return m_symbols.at(variable); }

    /// Nothing if any step of it could wrap.
    [[nodiscard]] std::optional<Affine> affine(const Expr& expr) const;
    [[nodiscard]] Interval range(const Affine& value) const;
    /// Of any integer.
    [[nodiscard]] Interval range(const Expr& expr) const;
    /// Whether the value is always a multiple of `count`.
    [[nodiscard]] bool divides(std::int64_t count, const Affine& value) const;
    /// In 32 bits where that is enough.
    [[nodiscard]] Expr expr(const Affine& value) const;

private:
    std::map<int, Symbol> m_symbols;
};

/// The narrower of int32 and int64 that holds an index up to `extent`, with room to add to it.
[[nodiscard]] DType indexTypeFor(double extent);

/// The counter's values if they are a constant range with step 1, as [low, high).
struct Rounds {
    std::int64_t low = 0;
    std::int64_t high = 0;
    bool operator==(const Rounds&) const = default;
    [[nodiscard]] std::int64_t count() const { return high - low; }
};
[[nodiscard]] std::optional<Rounds> roundsOf(const ir::Stmt& stmt);
} // namespace ks::passes::nest
