// Proves that a store reaches all of an array. Each step may only drop threads and rounds from consideration, so what
// remains at the end certainly happens.
#include "core/ir/analysis/launch_ranges.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

namespace ks::ir {
namespace {
/// A constant plus multiples of variables.
struct LinearForm {
    std::map<int, WideInt> coefficients;
    WideInt constant = 0;
};

class CoverProof {
public:
    CoverProof(const KernelIndices& kernel, const LaunchValues& launch)
        : m_kernel(kernel), m_values(kernel.symbols, launch, {})
    {
    }

    bool covers(const Access& store, const Shape& shape)
    {
        for (const Polynomial& index : store.indices) {
            if (!add(index))
                return false;
        }
        for (const Constraint& constraint : m_kernel.constraints(store.guard)) {
            const Range range = m_values.of(constraint.value);
            const bool isZero = constraint.kind == Constraint::Kind::Zero;
            if (constraint.kind == Constraint::Kind::NotZero ? range.low > 0 || range.high < 0
                                                             : range.low >= 0 && (!isZero || range.high == 0))
                continue;
            if (constraint.kind == Constraint::Kind::NotZero || !add(constraint.value) ||
                (isZero && !add(constraint.value * -1)))
                return false;
        }
        while (m_forms.size() > shape.size()) {
            // A guard on a few variables, such as a column's, may be part of a larger sum, such as a flat index.
            const auto guards = m_forms.begin() + std::ssize(shape);
            std::iter_swap(m_forms.end() - 1, std::ranges::min_element(guards, m_forms.end(), {}, [](const auto& form) {
                               return form.coefficients.size();
                           }));
            if (!dischargeLastGuard())
                return false;
        }
        std::set<int> used;
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            const auto isNew = [&used](const auto& term) { return used.insert(term.first).second; };
            if (!std::ranges::all_of(m_forms[axis].coefficients, isNew) ||
                !Range{0, shape[axis] - 1}.within(unbrokenRun(m_forms[axis])))
                return false;
        }
        return true;
    }

private:
    /// False unless the value is linear in registers and rounds, which take their values independently.
    bool add(const Polynomial& value)
    {
        LinearForm& form = m_forms.emplace_back();
        for (const auto& [product, coefficient] : value.terms()) {
            Product known;
            Product open;
            for (const SymbolId id : product)
                (m_values.of(Product{id}).isSingle() ? known : open).push_back(id);
            const Range factor = m_values.of(Polynomial::of(known, coefficient));
            if (open.size() > 1 || !factor.isSingle() || !factor.fits(DType::I64))
                return false;
            if (open.empty()) {
                form.constant += factor.low;
                continue;
            }
            const Symbol& symbol = m_kernel.symbols[open[0]];
            const bool isPosition =
                symbol.kind == Symbol::Kind::Register && symbol.index < static_cast<int>(Special::Lane);
            if (!isPosition && symbol.kind != Symbol::Kind::Round)
                return false;
            m_ranges[open[0]] = m_values.of(open).meet({0, kLongestRun});
            form.coefficients[open[0]] += factor.low;
        }
        std::erase_if(form.coefficients, [](const auto& term) { return term.second == 0; });
        return true;
    }

    /// Values that the form takes with none missing between them, as the digits of a number count up.
    [[nodiscard]] Range unbrokenRun(const LinearForm& form) const
    {
        std::vector<std::pair<WideInt, WideInt>> digits;
        WideInt low = form.constant;
        for (const auto& [variable, coefficient] : form.coefficients) {
            const Range& range = m_ranges.at(variable);
            low += coefficient * (coefficient > 0 ? range.low : range.high);
            digits.emplace_back(coefficient > 0 ? coefficient : -coefficient, range.high - range.low);
        }
        std::ranges::sort(digits);
        WideInt length = 0;
        for (const auto& [stride, steps] : digits)
            length = stride <= length + 1 ? std::min(length + stride * steps, kLongestRun) : length;
        return {low, low + length};
    }

    /// Gives the guard's sum a variable of its own, whose range then says all that the guard did.
    bool dischargeLastGuard()
    {
        LinearForm sum = std::move(m_forms.back());
        m_forms.pop_back();
        const WideInt constant = std::exchange(sum.constant, 0);
        if (sum.coefficients.empty())
            return constant >= 0;
        std::int64_t scale = 0;
        for (const auto& term : sum.coefficients)
            scale = std::gcd(scale, static_cast<std::int64_t>(term.second));
        const bool isUpperBound = sum.coefficients.begin()->second < 0;
        for (auto& term : sum.coefficients)
            term.second /= isUpperBound ? -scale : scale;
        const WideInt slack = constant / scale - (constant % scale < 0 ? 1 : 0);
        const int variable = --m_lastVariable;
        m_ranges[variable] =
            unbrokenRun(sum).meet(isUpperBound ? Range{-kLongestRun, slack} : Range{-slack, kLongestRun});
        return !m_ranges[variable].isEmpty() &&
               std::ranges::all_of(m_forms, [&](LinearForm& form) { return substitute(form, sum, variable); });
    }

    /// False if the form has some of the sum's variables, but not as a multiple of the whole sum.
    static bool substitute(LinearForm& form, const LinearForm& sum, int variable)
    {
        const auto coefficientOf = [&form](int each) {
            const auto found = form.coefficients.find(each);
            return found == form.coefficients.end() ? 0 : found->second;
        };
        const WideInt multiple = coefficientOf(sum.coefficients.begin()->first) / sum.coefficients.begin()->second;
        for (const auto& [each, coefficient] : sum.coefficients) {
            if (coefficientOf(each) != multiple * coefficient)
                return false;
            form.coefficients.erase(each);
        }
        if (multiple != 0)
            form.coefficients[variable] = multiple;
        return true;
    }

    /// Longer than any array, and short enough that products of it do not overflow.
    static constexpr WideInt kLongestRun = WideInt{1} << 48;

    const KernelIndices& m_kernel;
    Feasible m_values;
    std::vector<LinearForm> m_forms; ///< The indices, then the guards that are left, each of them "at least 0".
    std::map<int, Range> m_ranges;   ///< By variable: a symbol's id, or a negative number for a guard's sum.
    int m_lastVariable = 0;
};
} // namespace

bool storesEveryElement(const KernelIndices& kernel, int parameter, const LaunchValues& launch)
{
    constexpr int kMostProofs = 16;
    int proofs = 0;
    const std::optional<Shape>& shape = launch.shapes[parameter];
    const auto covers = [&](const Access& store) {
        return store.kind == Access::Kind::Store && store.array.parameter == parameter && store.array.direct &&
               ++proofs <= kMostProofs && CoverProof(kernel, launch).covers(store, *shape);
    };
    return shape &&
           (std::ranges::any_of(kernel.storesOnBothBranches, covers) || std::ranges::any_of(kernel.accesses, covers));
}
} // namespace ks::ir
