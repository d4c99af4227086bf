// IR expressions as C++, within one function. The members are defined by topic: print_scalars.cpp, print_arrays.cpp
// and print_effects.cpp.
#pragma once
#include "core/codegen/unit.h"

#include <span>

namespace ks::codegen {
/// A kernel's array parameter, which arrives as a pointer and integers and is indexed without a view.
struct FlatArray {
    std::string data;
    std::vector<std::string> extents;
    std::vector<std::string> strides; ///< Empty unless the layout is Any.
};

/// What a function calls the things that it can see.
struct LocalNames {
    std::vector<std::string> variables;
    std::map<int, FlatArray> flatArrays;     ///< By variable.
    std::map<int, std::string> staticArrays; ///< Those that the function declares.
    std::string oldValue;                    ///< Free for a lambda's parameter.
};

class ExpressionPrinter {
public:
    ExpressionPrinter(Unit& unit, int function, const LocalNames& names);

    /// Code with the expression's value, in whatever C++ type spells it most simply.
    Code value(const ir::Expr& expr);
    /// Code with exactly the expression's type, as overloads and templates need.
    Code typed(const ir::Expr& expr);
    /// For an initialiser, the right of an assignment or a result, where the destination gives the type.
    std::string assigned(const ir::Expr& expr);
    /// "target = value", or "target += operand" where the value starts with `current`.
    std::string assignment(const Code& target, const ir::Expr& value, bool startsWithTarget);
    /// A Stmt::Kind::Store, without its semicolon.
    std::string store(const ir::Stmt& stmt);
    /// Statements, without their semicolons, that evaluate `expr` for its effect.
    std::vector<std::string> effect(const ir::Expr& expr);
    Code comparison(ir::Op op, Code a, Code b, DType dtype);
    /// A view of a flat array that the function goes on to assign.
    Code viewOfFlat(const ir::Type& type, const FlatArray& flat, bool isConst);

    [[nodiscard]] bool namesStaticArray(int index) const { return m_namedArrays.contains(index); }

private:
    using Indices = std::vector<Code>;

    Code scalar(const ir::Expr& expr);
    Code special(ir::Special which);
    std::pair<Code, Code> operands(const ir::Expr& expr);
    [[nodiscard]] std::string_view plainOperator(const ir::Expr& expr) const;
    Code plainBinary(const ir::Expr& expr, std::string_view op);
    Code helperBinary(const ir::Expr& expr);
    Code unary(const ir::Expr& expr);
    Code extremum(const ir::Expr& expr);
    Code power(const ir::Expr& expr);
    Code select(const ir::Expr& expr);
    Code cast(const ir::Expr& expr);
    Code library(const ir::Expr& expr);
    Code functionCall(const ir::Expr& expr);
    Code tupleItem(const ir::Expr& expr);
    std::string tupleItems(const ir::Expr& expr);
    std::string typedList(std::span<const ir::Expr> list);
    Code hidden(const Code& constant);

    [[nodiscard]] const FlatArray* flat(const ir::Expr& array) const;
    [[nodiscard]] bool isOpaque(const ir::Expr& array) const;
    [[nodiscard]] bool isConst(const ir::Expr& array) const;
    [[nodiscard]] bool isMisplaced(const ir::Expr& array) const;
    [[nodiscard]] std::string arrayName(const ir::Expr& array) const;
    Code view(const ir::Expr& array);
    Code viewFromParts(const ir::Type& type, bool constView, Code pointer, const Indices& extents,
                       const Indices& strides, const std::string& owner);
    Code slice(const ir::Expr& array);
    Code allocate(const ir::Expr& array);
    Code staticName(const ir::Expr& array);
    Code data(const ir::Expr& array);
    Code extent(const ir::Expr& array, int axis);
    Code stride(const ir::Expr& array, int axis);
    Code offset(const ir::Expr& array, const Indices& indices);
    Code element(const ir::Expr& array, Indices indices);
    Code index(const ir::Expr& array, int axis, const ir::Expr& position, const SourceSpan& span);
    /// The element that `args` select: an array and then its indices.
    Code access(const std::vector<ir::Expr>& args, const SourceSpan& span, int width = 1);
    Code address(const std::vector<ir::Expr>& args, const SourceSpan& span, int width = 1);
    Code load(const ir::Expr& expr);

    Code atomic(const ir::Expr& expr);
    Code barrier(const ir::Expr& expr);
    Code shuffle(const ir::Expr& expr);
    Code vote(const ir::Expr& expr);
    std::vector<std::string> print(const ir::Expr& expr);

    Unit& m_unit;
    int m_function;
    const LocalNames& m_names;
    std::set<int> m_namedArrays;
};

/// Whether two expressions are written alike.
[[nodiscard]] bool sameExpression(const ir::Expr& a, const ir::Expr& b);
} // namespace ks::codegen
