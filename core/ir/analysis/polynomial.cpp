#include "core/ir/analysis/polynomial.h"

#include <algorithm>

namespace ks::ir {
namespace {
constexpr std::size_t kMostTerms = 32;
constexpr std::size_t kMostFactors = 8;
constexpr int kDeepestSymbol = 8;
} // namespace

Polynomial::Polynomial(std::int64_t value)
{
    add({}, value);
}

Polynomial Polynomial::of(Product product, std::int64_t coefficient)
{
    std::ranges::sort(product);
    Polynomial result;
    result.add(product, coefficient);
    return result;
}

std::int64_t Polynomial::offset() const
{
    const auto found = m_terms.find({});
    return found == m_terms.end() ? 0 : found->second;
}

std::optional<std::int64_t> Polynomial::constant() const
{
    const bool hasSymbols = !m_terms.empty() && !m_terms.rbegin()->first.empty();
    return hasSymbols || m_overflowed ? std::nullopt : std::optional(offset());
}

bool Polynomial::isUsable() const
{
    return !m_overflowed && m_terms.size() <= kMostTerms &&
           std::ranges::all_of(m_terms, [](const auto& term) { return term.first.size() <= kMostFactors; });
}

void Polynomial::add(const Product& product, std::int64_t coefficient)
{
    std::int64_t& sum = m_terms[product];
    m_overflowed = __builtin_add_overflow(sum, coefficient, &sum) || m_overflowed;
    if (sum == 0)
        m_terms.erase(product);
}

Polynomial operator+(Polynomial a, const Polynomial& b)
{
    a.m_overflowed = a.m_overflowed || b.m_overflowed;
    for (const auto& [product, coefficient] : b.m_terms)
        a.add(product, coefficient);
    return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b)
{
    Polynomial result;
    result.m_overflowed = a.m_overflowed || b.m_overflowed;
    for (const auto& [left, leftCoefficient] : a.m_terms) {
        for (const auto& [right, rightCoefficient] : b.m_terms) {
            Product product;
            std::ranges::merge(left, right, std::back_inserter(product));
            std::int64_t coefficient = 0;
            if (__builtin_mul_overflow(leftCoefficient, rightCoefficient, &coefficient))
                result.m_overflowed = true;
            result.add(product, coefficient);
        }
    }
    return result;
}

Polynomial SymbolTable::special(Special which)
{
    return shared({.kind = Symbol::Kind::Register, .index = static_cast<int>(which), .sources = sourceOf(which)});
}

Polynomial SymbolTable::extent(int parameter, int axis)
{
    return shared({.kind = Symbol::Kind::Extent, .index = parameter, .axis = axis});
}

Polynomial SymbolTable::scalar(int parameter)
{
    return shared({.kind = Symbol::Kind::Scalar, .index = parameter});
}

Polynomial SymbolTable::round()
{
    return fresh({.kind = Symbol::Kind::Round, .sources = kFromRound});
}

Polynomial SymbolTable::unknown(Sources sources)
{
    return fresh({.sources = sources | kFromUnknown});
}

Polynomial SymbolTable::operation(Op op, Polynomial a, Polynomial b)
{
    return shared({.kind = Symbol::Kind::Operation, .op = op, .a = std::move(a), .b = std::move(b)});
}

Polynomial SymbolTable::either(Polynomial a, Polynomial b, Sources condition)
{
    return fresh(
        {.kind = Symbol::Kind::Either, .a = std::move(a), .b = std::move(b), .sources = condition | kFromUnknown});
}

Sources SymbolTable::sources(const Product& product) const
{
    Sources all = 0;
    for (const SymbolId id : product)
        all |= m_symbols[id].sources;
    return all;
}

Sources SymbolTable::sources(const Polynomial& value) const
{
    Sources all = 0;
    for (const auto& term : value.terms())
        all |= sources(term.first);
    return all;
}

Polynomial SymbolTable::shared(Symbol symbol)
{
    const auto [found, isNew] =
        m_ids.try_emplace({symbol.kind, symbol.index, symbol.axis, static_cast<int>(symbol.op), symbol.a, symbol.b},
                          static_cast<SymbolId>(m_symbols.size()));
    return isNew ? fresh(std::move(symbol)) : Polynomial::of({found->second});
}

Polynomial SymbolTable::fresh(Symbol symbol)
{
    for (const Polynomial* operand : {&symbol.a, &symbol.b}) {
        symbol.sources |= sources(*operand);
        for (const auto& term : operand->terms()) {
            for (const SymbolId id : term.first)
                symbol.depth = std::max(symbol.depth, m_symbols[id].depth + 1);
        }
    }
    if (symbol.depth > kDeepestSymbol || !symbol.a.isUsable() || !symbol.b.isUsable())
        symbol = {.sources = symbol.sources | kFromUnknown};
    m_symbols.push_back(std::move(symbol));
    return Polynomial::of({static_cast<SymbolId>(m_symbols.size()) - 1});
}
} // namespace ks::ir
