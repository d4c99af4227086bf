// Integers as sums of products of symbols: the form in which indices and guards are reasoned about.
#pragma once
#include "core/ir/ir.h"

#include <map>

namespace ks::ir {
/// An index into SymbolTable.
using SymbolId = int;
/// Symbols that are multiplied, in rising order. The empty product is 1.
using Product = std::vector<SymbolId>;

/// Exact arithmetic, which unlike the IR's never wraps.
class Polynomial {
public:
    Polynomial() = default;
    Polynomial(std::int64_t value); // NOLINT(google-explicit-constructor): a number is a polynomial.
    [[nodiscard]] static Polynomial of(Product product, std::int64_t coefficient = 1);

    /// The coefficient of each product. None is 0.
    [[nodiscard]] const std::map<Product, std::int64_t>& terms() const { return m_terms; }
    [[nodiscard]] std::optional<std::int64_t> constant() const;
    /// The term that has no symbol.
    [[nodiscard]] std::int64_t offset() const;
    /// False once a coefficient has left 64 bits, or the terms have become too many to be worth following.
    [[nodiscard]] bool isUsable() const;

    friend Polynomial operator+(Polynomial a, const Polynomial& b);
    friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
    friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * -1; }
    // NOLINTNEXTLINE(modernize-use-nullptr): the check mistakes the 0 that the compiler compares with.
    auto operator<=>(const Polynomial&) const = default;

private:
    void add(const Product& product, std::int64_t coefficient);

    std::map<Product, std::int64_t> m_terms;
    bool m_overflowed = false;
};

/// What went into a value, as a set of bits. Nothing is followed through memory.
using Sources = unsigned;
constexpr Sources sourceOf(Special first, int axis = 0)
{
    return 1U << (static_cast<int>(first) + axis);
}
/// The x, y and z of a register.
constexpr Sources sourcesOf(Special first)
{
    return 7 * sourceOf(first);
}
inline constexpr Sources kFromRound = 1U << 16;   ///< How often a loop has gone round.
inline constexpr Sources kFromUnknown = 1U << 17; ///< Memory, or a calculation that is not followed.
inline constexpr Sources kFromAtomic = 1U << 18;  ///< What an atomic operation returned.

struct Symbol {
    enum class Kind : std::uint8_t {
        Register,  ///< Special(index).
        Extent,    ///< Of the kernel's parameter `index`, along `axis`.
        Scalar,    ///< The kernel's integer parameter `index`.
        Round,     ///< The number of finished rounds of a loop. Its counter is start + step * this.
        Operation, ///< `op` of a and b: a quotient, a remainder, an extreme or a BitAnd.
        Either,    ///< a or b, by a condition that is not kept.
        Unknown,
    };
    Kind kind = Kind::Unknown;
    int index = 0;
    int axis = 0;
    Op op = Op::Constant;
    Polynomial a;
    Polynomial b;
    Sources sources = 0;
    int depth = 0; ///< Of the nesting of symbols in its operands.
};

/// Equal symbols get one id, so polynomials can be compared. A symbol's operands use only smaller ids than its own.
class SymbolTable {
public:
    [[nodiscard]] Polynomial special(Special which);
    [[nodiscard]] Polynomial extent(int parameter, int axis);
    [[nodiscard]] Polynomial scalar(int parameter);
    /// Each call of these two makes a new symbol.
    [[nodiscard]] Polynomial round();
    [[nodiscard]] Polynomial unknown(Sources sources);
    [[nodiscard]] Polynomial operation(Op op, Polynomial a, Polynomial b);
    [[nodiscard]] Polynomial either(Polynomial a, Polynomial b, Sources condition);

    [[nodiscard]] const Symbol& operator[](SymbolId id) const { return m_symbols[id]; }
    [[nodiscard]] Sources sources(const Product& product) const;
    [[nodiscard]] Sources sources(const Polynomial& value) const;

private:
    Polynomial shared(Symbol symbol);
    Polynomial fresh(Symbol symbol);

    std::vector<Symbol> m_symbols;
    std::map<std::tuple<Symbol::Kind, int, int, int, Polynomial, Polynomial>, SymbolId> m_ids;
};
} // namespace ks::ir
