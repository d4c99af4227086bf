// Random expressions that a dialect's own compiler accepts.
#pragma once
#include "core/model/kernel_info.h"

#include <random>
#include <span>

namespace ks::test {
/// Gives the same numbers with every standard library, which the distributions do not.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : m_engine(seed) {}

    std::uint64_t bits() { return m_engine(); }
    int below(std::size_t count) { return static_cast<int>(bits() % count); }
    bool percent(int chance) { return below(100) < chance; }
    template <class T>
    T pick(const std::vector<T>& items)
    {
        return items[below(items.size())];
    }

private:
    std::mt19937_64 m_engine;
};

/// Which programs to make.
struct Style {
    Dialect dialect = Dialect::Numba;
    bool floats = false;
    /// Signed arithmetic may overflow. Numba and CuPy leave that undefined, so their answers are then no reference.
    bool overflows = false;
};

struct Term {
    std::string text; ///< Needs no parentheses as an operand.
    /// Exact for CuPy. For Numba, whose variables change type, only its kind and sign are certain.
    DType dtype = DType::I32;
    int bits = 0; ///< An integer's magnitude is at most 2 to this power.
    bool literal = false;
};

/// A device function, which converts its arguments itself.
struct Helper {
    std::string name;
    int arity = 0;
    Term result;
};

inline constexpr int kRandomThreads = 96; ///< Also the length of every input.

class Expressions {
public:
    Expressions(Dice& dice, Style style) : m_dice(dice), m_style(style) {}

    // What an expression may use.
    std::vector<Term> variables;
    std::vector<Term> arrays;
    std::vector<Helper> helpers;

    // None of these is a constant, which CuPy would leave to Python.
    Term integer(int depth);
    Term real(int depth);
    Term any(int depth) { return m_style.floats && m_dice.percent(50) ? real(depth) : integer(depth); }
    std::string condition(int depth);
    /// An int32 or int64 from `low` to `low + count - 1`.
    Term ranged(int depth, int count, int low = 0);

    DType integerType();
    DType realType();
    [[nodiscard]] Term cast(const Term& term, DType dtype) const;
    /// Something that may be assigned to the variable without changing what is known of it.
    Term suited(Term term, const Term& variable);
    /// Any value of the type.
    [[nodiscard]] static Term unknown(std::string text, DType dtype);
    [[nodiscard]] bool numba() const { return m_style.dialect == Dialect::Numba; }

private:
    Term leaf(bool isReal);
    Term literal();
    Term shrunk(const Term& term, int bits);
    [[nodiscard]] DType literalType() const { return m_style.dialect == Dialect::CupyCuda ? DType::I32 : DType::I64; }
    /// Converts `b` if the dialect would refuse the pair or make a float of it, and gives the result's type.
    DType reconcile(const Term& a, Term& b) const;
    Term arithmetic(Term a, const std::string& op, Term b);
    Term shift(int depth);
    Term unary(int depth);
    Term choice(const Term& a, Term b, int depth);
    Term helperCall(int depth);

    Dice& m_dice;
    Style m_style;
};
} // namespace ks::test
