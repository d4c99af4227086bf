// Short ways to make IR nodes. A node made from operands takes its span from the first that has one.
#pragma once
#include "core/ir/ir.h"

namespace ks::ir {
/// Moves its arguments into a vector; a braced list would copy whole trees.
template <class... E>
[[nodiscard]] std::vector<Expr> operands(E... exprs)
{
    std::vector<Expr> result;
    result.reserve(sizeof...(exprs));
    (result.push_back(std::move(exprs)), ...);
    return result;
}

[[nodiscard]] Expr node(Op op, Type type, std::vector<Expr> args, int index = 0);
/// `value` converted to any scalar dtype.
[[nodiscard]] Expr integer(std::int64_t value, DType dtype = DType::I64);
[[nodiscard]] Expr real(double value, DType dtype = DType::F64);
[[nodiscard]] Expr boolean(bool value);
[[nodiscard]] Expr variable(const Function& function, int index);
[[nodiscard]] Expr special(Special which);
/// No node if the dtype is already right; a constant is converted in place unless it has a name.
[[nodiscard]] Expr cast(Expr value, DType dtype);
/// The result has a's type, or bool for a comparison.
[[nodiscard]] Expr binary(Op op, Expr a, Expr b);
[[nodiscard]] Expr unary(Op op, Expr a);
[[nodiscard]] Expr select(Expr condition, Expr whenTrue, Expr whenFalse);
[[nodiscard]] Expr tuple(std::vector<Expr> items);
/// Looks through a MakeTuple.
[[nodiscard]] Expr tupleItem(Expr tuple, int index);
[[nodiscard]] Expr extent(Expr array, int axis);
[[nodiscard]] Expr stride(Expr array, int axis);
[[nodiscard]] Expr load(Expr array, std::vector<Expr> indices);
/// The result's layout is the most specific that is certain.
[[nodiscard]] Expr subarray(Expr array, int axis, Expr index);
[[nodiscard]] Expr staticArray(const Module& module, int index);

/// The value of a Constant, or of Casts around one, as a Constant without a name.
[[nodiscard]] std::optional<Expr> foldedConstant(const Expr& expr);
/// Likewise, for an integer or bool.
[[nodiscard]] std::optional<std::int64_t> constantInteger(const Expr& expr);

int addVariable(Function& function, std::string name, Type type, bool temporary = false);
[[nodiscard]] Stmt statement(Stmt::Kind kind, std::vector<Expr> args = {}, SourceSpan span = {});
[[nodiscard]] Stmt assign(int target, Expr value);
[[nodiscard]] Stmt store(Expr array, std::vector<Expr> indices, Expr value);
[[nodiscard]] Stmt evaluate(Expr effect);
[[nodiscard]] Stmt ifElse(Expr condition, Block body, Block orElse = {});
[[nodiscard]] Stmt forRange(int target, Expr start, Expr stop, Expr step, Block body);
} // namespace ks::ir
