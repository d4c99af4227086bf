// What indices.cpp knows of one value, and the operations on such values that need no control flow.
#pragma once
#include "core/ir/analysis/indices.h"

#include <memory>

namespace ks::ir::symbolic {
/// All of these hold.
using Condition = std::vector<Constraint>;

/// Element i of a view's axis is element offset + step * i of the underlying array's.
struct ViewAxis {
    Polynomial offset;
    Polynomial step = 1;
    Polynomial limit; ///< The underlying extent.
    bool operator==(const ViewAxis&) const = default;
};

struct View {
    ArrayOrigin origin;
    std::vector<ViewAxis> underlying;
    std::vector<int> axes;           ///< For each axis of the view, its place in `underlying`.
    std::vector<Polynomial> extents; ///< Of the view.
    bool operator==(const View&) const = default;

    [[nodiscard]] static View whole(ArrayOrigin origin, std::vector<Polynomial> extents);
};

struct Value;
using ValueRef = std::shared_ptr<const Value>;

struct Value {
    Sources sources = 0;
    std::optional<Polynomial> number;   ///< Of an integer, or of a float that is known to be whole.
    std::optional<Condition> whenTrue;  ///< Of a bool: exactly what it being true means.
    std::optional<Condition> whenFalse; ///< Likewise.
    std::optional<View> view;
    std::vector<ValueRef> items;
    std::vector<NarrowValue> narrow; ///< Those that went into it.
};

class Algebra {
public:
    explicit Algebra(SymbolTable& symbols) : m_symbols(symbols) {}

    [[nodiscard]] ValueRef whole(Polynomial number, std::vector<NarrowValue> narrow = {});
    [[nodiscard]] ValueRef unknown(const Type& type, Sources sources);
    /// The value of a variable that has not been assigned.
    [[nodiscard]] ValueRef zero(const Type& type);
    [[nodiscard]] Polynomial numberOf(const Value& value);
    [[nodiscard]] Condition meaningOf(const Value& value, bool truth);
    /// The narrow values in `value`, and itself if `expr`, which gave it, is narrow arithmetic.
    [[nodiscard]] static std::vector<NarrowValue> narrowIn(const Expr& expr, const Value& value);

    /// Any operation that neither touches memory nor depends on a variable or a call.
    [[nodiscard]] ValueRef apply(const Expr& expr, const std::vector<ValueRef>& operands);
    /// The value that is `a` if `condition` is true, and otherwise `b`.
    [[nodiscard]] ValueRef choose(const Type& type, const Value& condition, const ValueRef& a, const ValueRef& b);

private:
    ValueRef constant(const Expr& expr);
    ValueRef convert(const Expr& expr, const ValueRef& operand);
    ValueRef calculate(const Expr& expr, const Value& left, const Value& right);
    ValueRef compare(const Expr& expr, const Value& left, const Value& right);
    ValueRef connect(bool both, const Value& left, const Value& right);
    ValueRef reshape(const Expr& expr, const std::vector<ValueRef>& operands);
    void slice(View& view, int axis, const Polynomial& start, const Polynomial& stop, const Polynomial& step);

    SymbolTable& m_symbols;
};
} // namespace ks::ir::symbolic
