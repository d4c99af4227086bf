#include "core/ir/analysis/symbolic_value.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ks::ir::symbolic {
namespace {
constexpr std::size_t kMostNarrowValues = 8;
constexpr std::size_t kLongestCondition = 32;

ValueRef share(Value value)
{
    return std::make_shared<const Value>(std::move(value));
}

ValueRef truthValue(bool truth)
{
    const Condition never{{-1}};
    return share({.whenTrue = truth ? Condition{} : never, .whenFalse = truth ? never : Condition{}});
}

bool holdsInteger(const Type& type)
{
    return type.isScalar() && isInteger(type.dtype);
}

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}
} // namespace

View View::whole(ArrayOrigin origin, std::vector<Polynomial> extents)
{
    View view{.origin = origin, .axes = std::vector<int>(extents.size())};
    std::iota(view.axes.begin(), view.axes.end(), 0);
    for (const Polynomial& extent : extents)
        view.underlying.push_back({.limit = extent});
    view.extents = std::move(extents);
    return view;
}

ValueRef Algebra::whole(Polynomial number, std::vector<NarrowValue> narrow)
{
    const Sources sources = m_symbols.sources(number);
    if (!number.isUsable())
        return share({.sources = sources | kFromUnknown, .number = m_symbols.unknown(sources)});
    narrow.resize(std::min(narrow.size(), kMostNarrowValues));
    return share({.sources = sources, .number = std::move(number), .narrow = std::move(narrow)});
}

ValueRef Algebra::unknown(const Type& type, Sources sources)
{
    Value value{.sources = sources | kFromUnknown};
    if (holdsInteger(type))
        value.number = m_symbols.unknown(sources);
    if (type.isArray()) {
        std::vector<Polynomial> extents(type.rank);
        std::ranges::generate(extents, [this] { return m_symbols.unknown(0); });
        value.view = View::whole({}, std::move(extents));
    }
    for (const Type& item : type.items)
        value.items.push_back(unknown(item, sources));
    return share(std::move(value));
}

ValueRef Algebra::zero(const Type& type)
{
    return type.is(DType::Bool) ? truthValue(false) : type.isScalar() ? whole(0) : unknown(type, 0);
}

Polynomial Algebra::numberOf(const Value& value)
{
    return value.number ? *value.number : m_symbols.unknown(value.sources);
}

Condition Algebra::meaningOf(const Value& value, bool truth)
{
    const std::optional<Condition>& known = truth ? value.whenTrue : value.whenFalse;
    return known && known->size() <= kLongestCondition ? *known : Condition{{m_symbols.unknown(value.sources)}};
}

std::vector<NarrowValue> Algebra::narrowIn(const Expr& expr, const Value& value)
{
    std::vector<NarrowValue> narrow = value.narrow;
    if (!holdsInteger(expr.type) || sizeOf(expr.type.dtype) != 4 || !value.number || value.number->constant() ||
        (value.sources & kFromUnknown) != 0)
        return narrow;
    const auto& [product, coefficient] = *value.number->terms().begin();
    const bool isLoneSymbol = value.number->terms().size() == 1 && product.size() == 1 && coefficient == 1;
    if (!isLoneSymbol || (value.sources & kFromRound) != 0)
        narrow.push_back({*value.number, expr.type.dtype, expr.span});
    return narrow;
}

ValueRef Algebra::constant(const Expr& expr)
{
    if (expr.type.is(DType::Bool))
        return truthValue(expr.value.integer != 0);
    if (holdsInteger(expr.type))
        return expr.value.integer < 0 && isUnsigned(expr.type.dtype) ? nullptr : whole(expr.value.integer);
    const double real = expr.value.real;
    const bool isWhole = !isComplex(expr.type.dtype) && real == std::floor(real) && std::abs(real) < 0x1p53;
    return isWhole ? whole(static_cast<std::int64_t>(real)) : share({});
}

ValueRef Algebra::convert(const Expr& expr, const ValueRef& operand)
{
    if (expr.type.isArray())
        return operand;
    if (!operand->number)
        return nullptr;
    if (expr.type.is(DType::Bool))
        return share({.sources = operand->sources,
                      .whenTrue = Condition{{*operand->number, Constraint::Kind::NotZero}},
                      .whenFalse = Condition{{*operand->number, Constraint::Kind::Zero}}});
    // Smaller integers and floats soon lose the value.
    const bool keeps = holdsInteger(expr.type) ? sizeOf(expr.type.dtype) >= 4 : expr.type.is(DType::F64);
    return keeps ? whole(*operand->number, narrowIn(expr.args[0], *operand)) : nullptr;
}

ValueRef Algebra::calculate(const Expr& expr, const Value& left, const Value& right)
{
    if (!holdsInteger(expr.type) || sizeOf(expr.type.dtype) < 4 || !left.number || !right.number)
        return nullptr;
    const Polynomial& a = *left.number;
    const Polynomial& b = *right.number;
    // A wrap in the middle of sums and products cancels out if their result fits. Other operations keep it.
    const auto carried = [&] { return joined(left.narrow, right.narrow); };
    const auto settled = [&] { return joined(narrowIn(expr.args[0], left), narrowIn(expr.args.back(), right)); };
    const std::int64_t count = b.constant().value_or(-1);
    const bool isShift = count >= 0 && count < 8 * sizeOf(expr.type.dtype) - 1;
    switch (expr.op) {
    case Op::Add: return whole(a + b, carried());
    case Op::Subtract: return whole(a - b, carried());
    case Op::Multiply: return whole(a * b, carried());
    case Op::Negate: return whole(a * -1, left.narrow);
    case Op::ShiftLeft: return isShift ? whole(a * (std::int64_t{1} << count), left.narrow) : nullptr;
    case Op::ShiftRight:
        return isShift ? whole(m_symbols.operation(Op::FloorDivide, a, std::int64_t{1} << count), left.narrow)
                       : nullptr;
    case Op::Abs: return whole(m_symbols.operation(Op::Maximum, a, a * -1), left.narrow);
    case Op::Divide:
    case Op::FloorDivide:
    case Op::Minimum:
    case Op::Maximum: return whole(m_symbols.operation(expr.op, a, b), settled());
    // Hashes wrap on purpose, and end in one of these.
    case Op::Remainder:
    case Op::FloorModulo:
    case Op::BitAnd: return whole(m_symbols.operation(expr.op, a, b));
    default: return nullptr;
    }
}

ValueRef Algebra::compare(const Expr& expr, const Value& left, const Value& right)
{
    if (!left.number || !right.number)
        return nullptr;
    const auto less = [&](const Polynomial& small, const Polynomial& large, std::int64_t margin) {
        Condition condition{{large - small - margin}};
        // In unsigned arithmetic, "i - 1 < n" also says that i is not 0.
        const bool subtracts = std::ranges::any_of(small.terms(), [](const auto& term) { return term.second < 0; });
        if (isUnsigned(expr.args[0].type.dtype) && subtracts)
            condition.push_back({small});
        return condition;
    };
    const auto meaning = [&](Op op) -> Condition {
        const Polynomial& a = *left.number;
        const Polynomial& b = *right.number;
        switch (op) {
        case Op::Less: return less(a, b, 1);
        case Op::LessEqual: return less(a, b, 0);
        case Op::Greater: return less(b, a, 1);
        case Op::GreaterEqual: return less(b, a, 0);
        default: return {{a - b, op == Op::Equal ? Constraint::Kind::Zero : Constraint::Kind::NotZero}};
        }
    };
    Value result{.sources = left.sources | right.sources, .whenTrue = meaning(expr.op)};
    result.whenFalse = meaning(opposite(expr.op));
    if (!result.whenTrue->front().value.isUsable() || !result.whenFalse->front().value.isUsable())
        return nullptr;
    if (isSigned(expr.args[0].type.dtype))
        result.narrow = joined(narrowIn(expr.args[0], left), narrowIn(expr.args[1], right));
    return share(std::move(result));
}

/// `left and right` if `both`, and otherwise `left or right`.
ValueRef Algebra::connect(bool both, const Value& left, const Value& right)
{
    Value result{.sources = left.sources | right.sources, .narrow = joined(left.narrow, right.narrow)};
    result.narrow.resize(std::min(result.narrow.size(), kMostNarrowValues));
    (both ? result.whenTrue : result.whenFalse) = joined(meaningOf(left, both), meaningOf(right, both));
    return share(std::move(result));
}

void Algebra::slice(View& view, int axis, const Polynomial& start, const Polynomial& stop, const Polynomial& step)
{
    Polynomial& extent = view.extents[axis];
    if (step.constant().value_or(0) <= 0) {
        extent = m_symbols.unknown(m_symbols.sources(start) | m_symbols.sources(stop));
        view = View::whole({view.origin.parameter, view.origin.staticArray, view.origin.global}, view.extents);
        return;
    }
    const auto place = [&](const Polynomial& bound) {
        const std::optional<std::int64_t> fixed = bound.constant();
        // A bound that is computed is taken not to be negative, which is likely but not certain.
        view.origin.direct = view.origin.direct && fixed;
        return fixed == INT64_MIN ? 0 : fixed == INT64_MAX ? extent : fixed.value_or(0) < 0 ? extent + bound : bound;
    };
    const Polynomial first = place(start);
    const Polynomial last = place(stop);
    const Polynomial length = (last == extent ? last : m_symbols.operation(Op::Minimum, last, extent)) - first;
    ViewAxis& underlying = view.underlying[view.axes[axis]];
    underlying.offset = underlying.offset + underlying.step * first;
    underlying.step = underlying.step * step;
    extent = step == 1 ? length : m_symbols.operation(Op::FloorDivide, length + step - 1, step);
}

ValueRef Algebra::reshape(const Expr& expr, const std::vector<ValueRef>& operands)
{
    const std::optional<View>& original = operands[0]->view;
    if (!original)
        return nullptr;
    View view = *original;
    const auto operand = [&](int position) { return numberOf(*operands[position]); };
    std::vector<NarrowValue> narrow = operands[0]->narrow;
    if (expr.op == Op::Subarray) {
        ViewAxis& underlying = view.underlying[view.axes[expr.index]];
        underlying.offset = underlying.offset + underlying.step * operand(1);
        view.axes.erase(view.axes.begin() + expr.index);
        view.extents.erase(view.extents.begin() + expr.index);
        narrow = joined(narrow, narrowIn(expr.args[1], *operands[1]));
    } else if (expr.op == Op::Slice) {
        slice(view, expr.index, operand(1), operand(2), operand(3));
        narrow = joined(narrow, operands[1]->narrow);
    } else if (expr.op == Op::Transpose) {
        std::ranges::reverse(view.axes);
        std::ranges::reverse(view.extents);
    } else {
        // What is left of the old axes stays, so that the bounds of a row or a record still count.
        view.origin.direct = false;
        view.axes.clear();
        view.extents.clear();
        for (int axis = 0; axis < expr.type.rank; ++axis) {
            view.axes.push_back(static_cast<int>(view.underlying.size()));
            view.extents.push_back(expr.op == Op::Reinterpret ? operand(2 + axis) : m_symbols.unknown(0));
            view.underlying.push_back({.limit = view.extents.back()});
        }
    }
    if (view.underlying.size() > kLongestCondition || narrow.size() > kMostNarrowValues)
        return nullptr;
    return share({.view = std::move(view), .narrow = std::move(narrow)});
}

ValueRef Algebra::apply(const Expr& expr, const std::vector<ValueRef>& operands)
{
    Sources sources = 0;
    for (const ValueRef& operand : operands)
        sources |= operand->sources;
    const auto known = [&]() -> ValueRef {
        const bool isTruth = expr.type.is(DType::Bool);
        if (isTruth && (expr.op == Op::And || expr.op == Op::BitAnd || expr.op == Op::Or || expr.op == Op::BitOr))
            return connect(expr.op == Op::And || expr.op == Op::BitAnd, *operands[0], *operands[1]);
        if (isComparison(expr.op))
            return compare(expr, *operands[0], *operands[1]);
        if (isCalculation(expr.op))
            return calculate(expr, *operands[0], *operands.back());
        if (groupOf(expr.op) == OpGroup::View)
            return reshape(expr, operands);
        switch (expr.op) {
        case Op::Constant: return constant(expr);
        case Op::Special: return whole(m_symbols.special(static_cast<Special>(expr.index)));
        case Op::Cast: return convert(expr, operands[0]);
        case Op::Not: {
            Value negated = *operands[0];
            std::swap(negated.whenTrue, negated.whenFalse);
            return share(std::move(negated));
        }
        case Op::Wrap: {
            const Polynomial index = numberOf(*operands[0]);
            return index.constant().value_or(0) < 0 ? whole(index + numberOf(*operands[1])) : operands[0];
        }
        case Op::MakeTuple: return share({.sources = sources, .items = operands});
        case Op::TupleItem: return operands[0]->items[expr.index];
        case Op::Extent: {
            const std::optional<View>& view = operands[0]->view;
            return view ? whole(view->extents[expr.index]) : nullptr;
        }
        default: return nullptr;
        }
    }();
    return known ? known : unknown(expr.type, sources);
}

ValueRef Algebra::choose(const Type& type, const Value& condition, const ValueRef& a, const ValueRef& b)
{
    if (a == b || (a->number && a->number == b->number) || (a->view && a->view == b->view))
        return a;
    const Sources sources = condition.sources | a->sources | b->sources;
    if (type.isTuple()) {
        Value tuple{.sources = sources};
        for (std::size_t i = 0; i < type.items.size(); ++i)
            tuple.items.push_back(choose(type.items[i], condition, a->items[i], b->items[i]));
        return share(std::move(tuple));
    }
    if (a->view && b->view) {
        std::vector<Polynomial> extents = a->view->extents;
        for (std::size_t axis = 0; axis < extents.size(); ++axis)
            extents[axis] = m_symbols.either(extents[axis], b->view->extents[axis], 0);
        return share({.view = View::whole({.global = a->view->origin.global || b->view->origin.global}, extents)});
    }
    if (!holdsInteger(type) || !a->number || !b->number)
        return unknown(type, sources);
    // "if end > n: end = n" is a minimum, and much more can be said of that than of either value.
    if (condition.whenTrue && condition.whenTrue->size() == 1 &&
        condition.whenTrue->front().kind == Constraint::Kind::NotNegative) {
        const Polynomial& margin = condition.whenTrue->front().value;
        for (const Op op : {Op::Minimum, Op::Maximum}) {
            const Polynomial gap = (*a->number - *b->number) * (op == Op::Minimum ? -1 : 1) - margin;
            if (gap == 0 || gap == 1)
                return whole(m_symbols.operation(op, *a->number, *b->number), joined(a->narrow, b->narrow));
        }
    }
    return whole(m_symbols.either(*a->number, *b->number, condition.sources));
}
} // namespace ks::ir::symbolic
