#include "core/passes/nest/affine.h"

#include "core/model/abi.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ks::passes::nest {
using ir::Op;

namespace {
constexpr double kLargestExact = 0x1p52;

Interval rangeOfType(DType dtype)
{
    const double size = dtype == DType::Bool ? 2 : std::ldexp(1.0, 8 * sizeOf(dtype));
    return isSigned(dtype) ? Interval{-size / 2, size / 2 - 1} : Interval{0, size - 1};
}

double magnitude(Interval range)
{
    return std::max(std::abs(range.low), std::abs(range.high));
}

bool fits(Interval range, DType dtype)
{
    const Interval limits = rangeOfType(dtype);
    return magnitude(range) <= kLargestExact && range.low >= limits.low && range.high <= limits.high;
}

Interval scaled(Interval range, double factor)
{
    return {std::min(range.low * factor, range.high * factor), std::max(range.low * factor, range.high * factor)};
}

std::optional<Affine> product(const Affine& a, const Affine& b)
{
    if (!a.terms.empty())
        return b.terms.empty() ? product(b, a) : std::nullopt;
    double largest = std::abs(static_cast<double>(b.constant));
    for (const auto& [symbol, factor] : b.terms)
        largest = std::max(largest, std::abs(static_cast<double>(factor)));
    if (largest * std::abs(static_cast<double>(a.constant)) > kLargestExact)
        return std::nullopt;
    return b * a.constant;
}

/// For operands within `a` and `b`, if nothing wraps.
std::optional<Interval> rangeOfBinary(Op op, Interval a, Interval b)
{
    const bool byConstant = b.low == b.high && b.low > 0;
    switch (op) {
    case Op::Add: return Interval{a.low + b.low, a.high + b.high};
    case Op::Subtract: return Interval{a.low - b.high, a.high - b.low};
    case Op::Minimum: return Interval{std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::Maximum: return Interval{std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::Multiply: return byConstant ? std::optional(scaled(a, b.low)) : std::nullopt;
    case Op::BitAnd: return b.low >= 0 ? std::optional(Interval{0, b.high}) : std::nullopt;
    case Op::Remainder:
    case Op::FloorModulo:
        return byConstant && (a.low >= 0 || op == Op::FloorModulo) ? std::optional(Interval{0, b.high - 1})
                                                                   : std::nullopt;
    case Op::Divide:
    case Op::FloorDivide:
        return byConstant && a.low >= 0 && a.high <= kLargestExact
                   ? std::optional(Interval{std::floor(a.low / b.low), std::floor(a.high / b.low)})
                   : std::nullopt;
    default: return std::nullopt;
    }
}
} // namespace

std::int64_t Affine::factor(int symbol) const
{
    const auto found = terms.find(symbol);
    return found == terms.end() ? 0 : found->second;
}

std::optional<int> Affine::sole() const
{
    return terms.size() == 1 && terms.begin()->second == 1 ? std::optional(terms.begin()->first) : std::nullopt;
}

Affine operator+(Affine a, const Affine& b)
{
    for (const auto& [symbol, factor] : b.terms) {
        if ((a.terms[symbol] += factor) == 0)
            a.terms.erase(symbol);
    }
    a.constant += b.constant;
    return a;
}

Affine operator+(Affine a, std::int64_t b)
{
    a.constant += b;
    return a;
}

Affine operator*(Affine a, std::int64_t b)
{
    if (b == 0)
        return {};
    for (auto& [symbol, factor] : a.terms)
        factor *= b;
    a.constant *= b;
    return a;
}

Affine operator-(Affine a, const Affine& b)
{
    return std::move(a) + b * -1;
}

std::pair<Affine, Affine> partition(const Affine& value, std::int64_t divisor)
{
    Affine quotient;
    Affine rest;
    for (const auto& [symbol, factor] : value.terms) {
        if (factor % divisor == 0)
            quotient.terms[symbol] = factor / divisor;
        else
            rest.terms[symbol] = factor;
    }
    rest.constant = (value.constant % divisor + divisor) % divisor;
    quotient.constant = (value.constant - rest.constant) / divisor;
    return {quotient, rest};
}

Affine at(Affine sum, int symbol, const Affine& value)
{
    const std::int64_t factor = sum.factor(symbol);
    return std::move(sum) + (value - Affine::of(symbol)) * factor;
}

Address at(Address address, int symbol, const Affine& value)
{
    for (Affine& index : address)
        index = at(std::move(index), symbol, value);
    return address;
}

bool follows(const Address& address, int symbol)
{
    return std::ranges::any_of(address, [symbol](const Affine& index) { return index.factor(symbol) != 0; });
}

void Symbols::enter(const ir::Stmt& loop)
{
    const DType dtype = loop.args[0].type.dtype;
    const Interval start = range(loop.args[0]);
    const Interval stop = range(loop.args[1]);
    const Interval step = range(loop.args[2]);
    Symbol symbol{rangeOfType(dtype), dtype};
    if (step.low > 0)
        symbol.range = {start.low, std::max(stop.high - 1, start.low)};
    else if (step.high < 0)
        symbol.range = {std::min(stop.low + 1, start.high), start.high};
    const std::optional<Affine> first = affine(loop.args[0]);
    if (first && step.low == step.high && step.low > 0 && step.low <= kLargestExact) {
        symbol.multiple = std::gcd(static_cast<std::int64_t>(step.low), first->constant);
        for (const auto& [other, factor] : first->terms)
            symbol.multiple = std::gcd(symbol.multiple, factor * m_symbols.at(other).multiple);
        const auto multiple = static_cast<double>(symbol.multiple);
        symbol.range.high = std::floor(symbol.range.high / multiple) * multiple;
    }
    if (const std::optional<Affine> end = affine(loop.args[1]); end && step.low > 0 && onlySizes(*end))
        symbol.end = end;
    define(loop.target, symbol);
}

std::optional<Affine> Symbols::affine(const Expr& expr) const
{
    if (!expr.type.isScalar() || !isInteger(expr.type.dtype))
        return std::nullopt;
    if (expr.op == Op::Variable)
        return has(expr.index) ? std::optional(Affine::of(expr.index)) : std::nullopt;
    std::optional<Affine> result;
    if (expr.op == Op::Constant) {
        result = Affine{.constant = expr.value.integer};
    } else if (expr.op == Op::Cast || expr.op == Op::Negate) {
        if ((result = affine(expr.args[0])) && expr.op == Op::Negate)
            result = *result * -1;
    } else if (expr.op == Op::Add || expr.op == Op::Subtract || expr.op == Op::Multiply) {
        const std::optional<Affine> a = affine(expr.args[0]);
        const std::optional<Affine> b = a ? affine(expr.args[1]) : std::nullopt;
        if (a && b)
            result = expr.op == Op::Add ? *a + *b : expr.op == Op::Subtract ? *a - *b : product(*a, *b);
    }
    return result && fits(range(*result), expr.type.dtype) ? result : std::nullopt;
}

Interval Symbols::range(const Affine& value) const
{
    const Interval loose = looseRange(value);
    if (std::ranges::none_of(value.terms,
                             [this](const auto& term) { return m_symbols.at(term.first).end.has_value(); }))
        return loose;
    // A counter and the size that it stays below are not at their opposite extremes at once, as in n - 1 - i.
    Affine least = value;
    Affine most = value;
    for (const auto& [symbol, factor] : value.terms) {
        if (const std::optional<Affine>& end = m_symbols.at(symbol).end) {
            Affine& side = factor > 0 ? most : least;
            side = at(side, symbol, *end + -1);
        }
    }
    return {std::max(loose.low, looseRange(least).low), std::min(loose.high, looseRange(most).high)};
}

Interval Symbols::looseRange(const Affine& value) const
{
    Interval total{static_cast<double>(value.constant), static_cast<double>(value.constant)};
    for (const auto& [symbol, factor] : value.terms) {
        const Interval term = scaled(m_symbols.at(symbol).range, static_cast<double>(factor));
        total = {total.low + term.low, total.high + term.high};
    }
    return total;
}

Interval Symbols::range(const Expr& expr) const
{
    if (const std::optional<Affine> value = affine(expr))
        return range(*value);
    const auto isNumber = [](const Expr& operand) { return operand.type.isScalar() && isWhole(operand.type.dtype); };
    std::optional<Interval> result;
    if (expr.op == Op::Special) {
        result = Interval{0, INT32_MAX};
    } else if (expr.op == Op::Cast && isNumber(expr.args[0])) {
        result = range(expr.args[0]);
    } else if (expr.args.size() == 2 && std::ranges::all_of(expr.args, isNumber)) {
        result = rangeOfBinary(expr.op, range(expr.args[0]), range(expr.args[1]));
    }
    return result && fits(*result, expr.type.dtype) ? *result : rangeOfType(expr.type.dtype);
}

bool Symbols::divides(std::int64_t count, const Affine& value) const
{
    return value.constant % count == 0 && std::ranges::all_of(value.terms, [&](const auto& term) {
               return term.second * m_symbols.at(term.first).multiple % count == 0;
           });
}

Expr Symbols::expr(const Affine& value) const
{
    std::vector<std::pair<int, std::int64_t>> terms(value.terms.begin(), value.terms.end());
    std::ranges::stable_sort(terms, std::greater(), [](const auto& term) { return term.second; });
    double bound = std::abs(static_cast<double>(value.constant));
    for (const auto& [symbol, factor] : terms)
        bound += std::max(magnitude(m_symbols.at(symbol).range), 1.0) * std::abs(static_cast<double>(factor));
    const DType dtype = bound <= INT32_MAX ? DType::I32 : DType::I64;
    const bool constantLeads = terms.empty() || terms[0].second < 0;
    Expr sum = ir::integer(constantLeads ? value.constant : 0, dtype);
    for (const auto& [symbol, factor] : terms) {
        const Expr variable{.op = Op::Variable, .index = symbol, .type = ir::Type::scalar(m_symbols.at(symbol).dtype)};
        Expr term = ir::cast(variable, dtype) * std::abs(factor);
        sum = factor > 0 ? std::move(sum) + std::move(term) : std::move(sum) - std::move(term);
    }
    return constantLeads ? sum : std::move(sum) + value.constant;
}

bool Symbols::onlySizes(const Affine& value) const
{
    return !value.terms.empty() &&
           std::ranges::all_of(value.terms, [this](const auto& term) { return (*this)[term.first].usual.has_value(); });
}

Rounds Symbols::upTo(std::int64_t low, const Affine& end) const
{
    Rounds rounds{low, std::max<std::int64_t>(std::llround(range(end).high), low)};
    if (end.terms.empty())
        return rounds;
    rounds.limit = end;
    rounds.grain = end.constant;
    for (const auto& [symbol, factor] : end.terms)
        rounds.grain = std::gcd(rounds.grain, factor * m_symbols.at(symbol).multiple);
    return rounds;
}

std::optional<Rounds> Symbols::roundsOf(const ir::Stmt& stmt) const
{
    const std::optional<Affine> end = stmt.kind == ir::Stmt::Kind::For ? affine(stmt.args[1]) : std::nullopt;
    if (!end || !onlySizes(*end))
        return constantRounds(stmt);
    const std::int64_t low = ir::constantInteger(stmt.args[0]).value_or(-1);
    return low >= 0 && ir::constantInteger(stmt.args[2]) == 1 ? std::optional(upTo(low, *end)) : std::nullopt;
}

std::int64_t Symbols::usual(const Affine& sizes) const
{
    std::int64_t total = sizes.constant;
    for (const auto& [symbol, factor] : sizes.terms)
        total += factor * m_symbols.at(symbol).usual.value_or(0);
    return total;
}

Rounds Symbols::usual(const Rounds& rounds) const
{
    return {rounds.low, std::max(usual(rounds.end()), rounds.low)};
}

DType indexTypeFor(double extent)
{
    return extent <= static_cast<double>(kNarrowLimit) ? DType::I32 : DType::I64;
}

std::optional<Rounds> constantRounds(const ir::Stmt& stmt)
{
    if (stmt.kind != ir::Stmt::Kind::For || ir::constantInteger(stmt.args[2]) != 1)
        return std::nullopt;
    const std::optional<std::int64_t> low = ir::constantInteger(stmt.args[0]);
    const std::optional<std::int64_t> high = ir::constantInteger(stmt.args[1]);
    if (!low || !high || *low < 0 || *high < *low || static_cast<double>(*high) > kLargestExact)
        return std::nullopt;
    return Rounds{*low, *high};
}
} // namespace ks::passes::nest
