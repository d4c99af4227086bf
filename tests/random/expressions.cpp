// Dice are thrown in statements of their own, since compilers differ in the order in which they evaluate arguments.
#include "tests/random/expressions.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace ks::test {
namespace {
using Words = std::vector<std::string>;

int magnitudeBits(DType dtype)
{
    return 8 * sizeOf(dtype) - (isSigned(dtype) ? 1 : 0);
}
} // namespace

Term Expressions::unknown(std::string text, DType dtype)
{
    return {std::move(text), dtype, magnitudeBits(dtype)};
}

DType Expressions::integerType()
{
    using enum DType;
    return m_dice.pick<DType>({I8, U8, I16, U16, I32, I32, I32, U32, U32, I64, I64, U64});
}

DType Expressions::realType()
{
    return m_dice.percent(60) ? DType::F32 : DType::F64;
}

Term Expressions::cast(const Term& term, DType dtype) const
{
    const std::string text = fmt::format("{}{}({})", numba() ? "" : "cupy.", dtypeName(dtype), term.text);
    if (!numba() && term.dtype == dtype) // CuPy drops it, though an 8- or 16-bit result may not have wrapped yet.
        return {text, dtype, term.bits};
    const bool keeps = isInteger(term.dtype) && (isSigned(dtype) || term.literal);
    return {text, dtype, keeps ? std::min(term.bits, magnitudeBits(dtype)) : magnitudeBits(dtype)};
}

Term Expressions::literal()
{
    const int value = m_dice.percent(60) ? m_dice.below(10) : m_dice.pick<int>({16, 31, 32, 64, 100, 127});
    return {std::to_string(value), literalType(), static_cast<int>(std::bit_width(static_cast<unsigned>(value))), true};
}

Term Expressions::leaf(bool isReal)
{
    const auto ofKind = [isReal](std::vector<Term> terms) {
        std::erase_if(terms, [isReal](const Term& term) { return isFloat(term.dtype) != isReal; });
        return terms;
    };
    const std::vector<Term> loadable = ofKind(arrays);
    if (!loadable.empty() && m_dice.percent(25)) {
        Term element = m_dice.pick(loadable);
        element.text += "[i]";
        return element;
    }
    const std::vector<Term> named = ofKind(variables);
    return named.empty() ? cast(leaf(false), realType()) : m_dice.pick(named);
}

Term Expressions::shrunk(const Term& term, int bits)
{
    if (term.bits <= bits)
        return term;
    const int kept = std::min({bits, 30, magnitudeBits(term.dtype) - 1});
    Term limit{std::to_string((1 << kept) - 1), literalType(), kept, true};
    const DType dtype = reconcile(term, limit);
    const Term result{fmt::format("({} {} {})", term.text, m_dice.percent(50) ? "%" : "&", limit.text), dtype, kept};
    return {dtype == term.dtype ? result.text : cast(result, term.dtype).text, term.dtype, kept};
}

DType Expressions::reconcile(const Term& a, Term& b) const
{
    if (numba())
        return isUnsigned(a.dtype) && isUnsigned(b.dtype) ? DType::U64 : DType::I64;
    const DType dtype =
        m_style.dialect == Dialect::CupyCuda ? higherRanked(a.dtype, b.dtype) : promoteTypes(a.dtype, b.dtype);
    if (isInteger(dtype) && (isSigned(dtype) || (isUnsigned(a.dtype) && (isUnsigned(b.dtype) || b.literal))))
        return dtype;
    b = cast(b, a.dtype);
    return a.dtype;
}

Term Expressions::arithmetic(Term a, const std::string& op, Term b)
{
    const DType dtype = reconcile(a, b);
    // C computes with 8- and 16-bit values as int, and CuPy lets that show.
    const DType computed = higherRanked(dtype, DType::I32);
    const int room = magnitudeBits(computed);
    const bool adds = op == "+" || op == "-";
    if (!m_style.overflows && isSigned(computed) && (adds || op == "*")) {
        b = shrunk(b, adds ? room - 2 : room / 2);
        a = shrunk(a, adds ? room - 2 : room - 1 - b.bits);
    }
    int bits = op == "*" ? a.bits + b.bits : std::max(a.bits, b.bits) + 1;
    if (isUnsigned(computed))
        bits = room;
    return {fmt::format("({} {} {})", a.text, op, b.text), dtype,
            std::min(std::max(bits, ranksBelow(dtype, computed) ? 16 : 0), room)};
}

Term Expressions::ranged(int depth, int count, int low)
{
    const Term source = integer(depth);
    const Term whole = cast(source, m_dice.percent(50) ? DType::I32 : DType::I64);
    const bool masks = std::has_single_bit(static_cast<unsigned>(count)) && m_dice.percent(50);
    std::string text = fmt::format("{} {} {}", whole.text, masks ? "&" : "%", masks ? count - 1 : count);
    if (low != 0)
        text = fmt::format("({}) {} {}", text, low < 0 ? '-' : '+', std::abs(low));
    return {"(" + text + ")", higherRanked(whole.dtype, literalType()),
            static_cast<int>(std::bit_width(static_cast<unsigned>(count + std::abs(low))))};
}

Term Expressions::shift(int depth)
{
    Term a = integer(depth - 1);
    const bool left = m_dice.percent(50);
    const int limit = m_dice.pick<int>({4, 8, 16});
    Term count = m_dice.percent(50) ? ranged(depth - 1, limit)
                                    : Term{std::to_string(m_dice.below(limit)), literalType(), 4, true};
    const DType dtype = numba() ? (isSigned(a.dtype) ? DType::I64 : DType::U64) : reconcile(a, count);
    const DType computed = higherRanked(dtype, DType::I32);
    if (left && !m_style.overflows && isSigned(computed))
        a = shrunk(a, magnitudeBits(computed) - limit);
    return {fmt::format("({} {} {})", a.text, left ? "<<" : ">>", count.text), dtype,
            std::min(a.bits + (left || ranksBelow(dtype, computed) ? limit : 0), magnitudeBits(computed))};
}

Term Expressions::unary(int depth)
{
    Term a = integer(depth - 1);
    const std::string op = m_dice.pick<std::string>({"-", "~", numba() ? "abs" : "cupy.abs"});
    if (!m_style.overflows && isSigned(a.dtype))
        a = shrunk(cast(a, a.dtype), magnitudeBits(a.dtype) - 1);
    const int widest = numba() ? 64 : std::max(magnitudeBits(a.dtype), 31);
    const int bits = isUnsigned(a.dtype) ? widest : std::min(a.bits + 1, numba() ? 63 : widest);
    return {op.size() == 1 ? fmt::format("({}{})", op, a.text) : fmt::format("{}({})", op, a.text), a.dtype, bits};
}

Term Expressions::choice(const Term& a, Term b, int depth)
{
    const bool mixes = numba() && isSigned(a.dtype) == isSigned(b.dtype);
    if (!mixes && (a.dtype != b.dtype || numba()))
        b = cast(b, a.dtype);
    const int form = m_dice.below(3);
    const std::string text = form == 0 ? fmt::format("({} if {} else {})", a.text, condition(depth - 1), b.text)
                                       : fmt::format("{}({}, {})", form == 1 ? "min" : "max", a.text, b.text);
    return {text, higherRanked(a.dtype, b.dtype), std::max(a.bits, b.bits)};
}

Term Expressions::helperCall(int depth)
{
    const Helper helper = m_dice.pick(helpers);
    std::string arguments;
    for (int i = 0; i < helper.arity; ++i)
        arguments += (i == 0 ? "" : ", ") + integer(depth - 1).text;
    return {fmt::format("{}({})", helper.name, arguments), helper.result.dtype, helper.result.bits};
}

Term Expressions::integer(int depth)
{
    const int roll = depth <= 0 ? 0 : m_dice.below(100);
    if (roll < 12)
        return leaf(false);
    if (roll < 55) {
        Term a = integer(depth - 1);
        const std::string op = m_dice.pick(Words{"+", "+", "-", "-", "*", "*", "//", "%", "&", "|", "^"});
        return arithmetic(std::move(a), op, m_dice.percent(35) ? literal() : integer(depth - 1));
    }
    if (roll < 63)
        return shift(depth);
    if (roll < 69)
        return unary(depth);
    if (roll < 77) {
        const Term a = integer(depth - 1);
        return choice(a, integer(depth - 1), depth);
    }
    if (roll < 80) {
        const Term truth{condition(depth - 1), DType::Bool, 1, true};
        return {cast(truth, DType::I32).text, DType::I32, 1};
    }
    if (roll < 85 && !arrays.empty()) {
        Term element = m_dice.pick(arrays);
        // Numba counts a negative index from the end.
        element.text += "[" + ranged(depth - 1, 64, numba() ? -m_dice.below(64) : 0).text + "]";
        if (isInteger(element.dtype))
            return element;
    }
    if (roll < 89 && !helpers.empty())
        return helperCall(depth);
    if (roll < 91) {
        const Term base = cast(cast(integer(depth - 1), DType::I8), literalType());
        return {fmt::format("({} ** {})", base.text, 2 + m_dice.below(3)), base.dtype, 28};
    }
    if (roll < 95 && m_style.floats) {
        // Converting what is out of range is undefined.
        const Term number = real(depth - 1);
        const std::string clamped = fmt::format(
            fmt::runtime(numba() ? "min(max({}, -9999.0), 9999.0)" : "cupy.fmin(cupy.fmax({}, -9999.0), 9999.0)"),
            number.text);
        return cast({clamped, number.dtype}, m_dice.percent(50) ? DType::I32 : DType::I64);
    }
    const Term operand = integer(depth - 1);
    return cast(operand, integerType());
}

// Only operations that IEEE 754 rounds in one way, so that every device must agree to the bit.
Term Expressions::real(int depth)
{
    const int roll = depth <= 0 ? 0 : m_dice.below(100);
    if (roll < 15)
        return leaf(true);
    Term a = real(depth - 1);
    if (roll < 65) {
        const std::string op = m_dice.pick(Words{"+", "+", "-", "-", "*", "*", "/", "/", "//", "%"});
        const Term b = m_dice.percent(25)   ? Term{m_dice.pick(Words{"0.5", "2.0", "0.1", "3", "1e-3", "7.25"})}
                       : m_dice.percent(25) ? integer(depth - 1)
                                            : real(depth - 1);
        // The result's width depends on the dialect; only CuPy's choices need to know it, and they convert.
        return {fmt::format("({} {} {})", a.text, op, b.text), DType::F64};
    }
    if (roll < 78) {
        const std::string function =
            m_dice.pick(numba() ? Words{"-", "abs", "math.sqrt", "math.floor", "math.ceil", "math.trunc"}
                                : Words{"-", "cupy.abs", "cupy.sqrt", "cupy.floor", "cupy.ceil", "cupy.rint"});
        return {fmt::format("({}({}))", function, a.text), a.dtype};
    }
    if (roll < 88) {
        const DType dtype = realType();
        const Term b = real(depth - 1);
        return numba() ? choice(a, b, depth) : choice(cast(a, dtype), cast(b, dtype), depth);
    }
    if (roll < 91)
        a = cast(a, DType::F16);
    else if (roll < 95)
        a = integer(depth - 1);
    return cast(a, realType());
}

std::string Expressions::condition(int depth)
{
    const int roll = depth <= 0 ? 99 : m_dice.below(100);
    if (roll < 25) {
        const std::string a = condition(depth - 1);
        const std::string b = condition(depth - 1);
        return fmt::format("({} {} {})", a, roll < 13 ? "and" : "or", b);
    }
    if (roll < 32)
        return fmt::format("(not {})", condition(depth - 1));
    const std::string op = m_dice.pick(Words{"<", "<", "<=", ">", ">", ">=", "==", "!="});
    Term a = any(depth);
    Term b = m_dice.percent(45) ? literal() : isFloat(a.dtype) ? real(depth - 1) : integer(depth - 1);
    // Two faults of CuPy's are avoided. Its 'cuda' mode compares a uint64 as an int64, and its 'numpy' mode cannot
    // compile some pairs of comparisons between uint64 and a signed type.
    const bool faulty = m_style.dialect == Dialect::CupyCuda || isSigned(a.dtype) || isSigned(b.dtype);
    for (Term* side : {&a, &b}) {
        if (!numba() && !m_style.overflows && faulty && side->dtype == DType::U64)
            *side = cast(*side, DType::I64);
    }
    if (numba() && roll < 40)
        return fmt::format("({} <= {} {} {})", -m_dice.below(5), a.text, op, b.text);
    return fmt::format("({} {} {})", a.text, op, b.text);
}

Term Expressions::suited(Term term, const Term& variable)
{
    if (isFloat(variable.dtype))
        return isFloat(term.dtype) ? term : cast(term, variable.dtype);
    if (isSigned(term.dtype) != isSigned(variable.dtype) || (numba() && term.bits > variable.bits))
        term = cast(term, variable.dtype);
    return variable.bits < magnitudeBits(variable.dtype) ? shrunk(term, variable.bits) : term;
}
} // namespace ks::test
