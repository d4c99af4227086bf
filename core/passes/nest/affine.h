// Integers as sums of symbols. A symbol is a variable whose bounds are known and whose value is never looked into: an
// axis, a loop's counter, a thread's place, or a size that only a launch tells.
#pragma once
#include "core/passes/emitter.h"

#include <map>

namespace ks::passes::nest {
using passes::operator+;
using passes::operator-;
using passes::operator*;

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
    /// The symbol, if the sum is that and a constant.
    [[nodiscard]] std::optional<int> sole() const;
    [[nodiscard]] static Affine of(int symbol) { return {{{symbol, 1}}}; }
};
[[nodiscard]] Affine operator+(Affine a, const Affine& b);
[[nodiscard]] Affine operator+(Affine a, std::int64_t b);
[[nodiscard]] Affine operator*(Affine a, std::int64_t b);
[[nodiscard]] Affine operator-(Affine a, const Affine& b);
/// A quotient and a rest such that `value` is quotient * divisor + rest. The rest's constant is in [0, divisor).
[[nodiscard]] std::pair<Affine, Affine> partition(const Affine& value, std::int64_t divisor);

/// An element's index along each axis of its array.
using Address = std::vector<Affine>;
/// With `value` in place of the symbol.
[[nodiscard]] Affine at(Affine sum, int symbol, const Affine& value);
[[nodiscard]] Address at(Address address, int symbol, const Affine& value);
[[nodiscard]] bool follows(const Address& address, int symbol);

/// The values from `low` up to an end, by ones.
struct Rounds {
    std::int64_t low = 0;
    std::int64_t high = 0;       ///< The end, or the most that `limit` can be.
    std::optional<Affine> limit; ///< The end, if it depends on sizes.
    std::int64_t grain = 1;      ///< The limit is a multiple of this.
    bool operator==(const Rounds&) const = default;

    /// The most that there can be.
    [[nodiscard]] std::int64_t count() const { return high - low; }
    [[nodiscard]] Affine end() const { return limit.value_or(Affine{.constant = high}); }
};

struct Symbol {
    Interval range;
    DType dtype = DType::I32;
    std::int64_t multiple = 1; ///< Every value is a multiple of this.
    std::optional<Affine> end; ///< A sum of sizes that every value is below.
    /// Only a size has one: the value for which a schedule is chosen, and for which the launch is worked out.
    std::optional<std::int64_t> usual;
};

class Symbols {
public:
    void define(int variable, Symbol symbol) { m_symbols[variable] = std::move(symbol); }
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

    [[nodiscard]] Rounds upTo(std::int64_t low, const Affine& end) const;
    /// The counter's values, if the statement is a loop by ones from a constant to a constant or a sum of sizes.
    [[nodiscard]] std::optional<Rounds> roundsOf(const ir::Stmt& stmt) const;
    /// With each size at its usual value.
    [[nodiscard]] std::int64_t usual(const Affine& sizes) const;
    [[nodiscard]] Rounds usual(const Rounds& rounds) const;

private:
    [[nodiscard]] bool onlySizes(const Affine& value) const;
    [[nodiscard]] Interval looseRange(const Affine& value) const;

    std::map<int, Symbol> m_symbols;
};

/// The narrower of int32 and int64 that holds an index up to `extent`, with room to add to it.
[[nodiscard]] DType indexTypeFor(double extent);

/// As Symbols::roundsOf, but only if the end is a constant.
[[nodiscard]] std::optional<Rounds> constantRounds(const ir::Stmt& stmt);
} // namespace ks::passes::nest
