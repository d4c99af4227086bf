// Arithmetic on whole rows and arrays. It stays a tree until something needs its elements, so that `a[i] = b[i] + c *
// d[i]` and `np.sum(a[i] * b[i])` become one loop each, with no array in between.
#pragma once
#include "core/frontend/python/sema/body/arrays.h"

namespace ks::sema {
using ElementFunction = std::function<Value(std::vector<Value>)>;

[[nodiscard]] bool isArrayExpression(const Value& value);
/// An array of numbers with at least one axis, or an expression of such arrays.
[[nodiscard]] bool isArrayOperand(const Value& value);
/// `operation` is an operator, or the path of a ufunc.
[[nodiscard]] Value arrayExpression(std::string operation, std::vector<Value> operands);
/// Replaces each expression among the operands by the arrays and numbers in it, and gives `compute` for those.
[[nodiscard]] ElementFunction expandExpressions(Emitter& out, std::vector<Value>& operands, ElementFunction compute);
/// An expression as a new array; any other value as it is.
[[nodiscard]] Value materialised(Emitter& out, Value value);
/// The sum of an expression's elements, in the type that NumPy gives it.
[[nodiscard]] Value sumOfExpression(Emitter& out, Value expression);
} // namespace ks::sema
