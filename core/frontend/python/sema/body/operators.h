// Python's operators on numbers and tuples, by the rules of the function's dialect.
#pragma once
#include "core/frontend/python/sema/body/emitter.h"

namespace ks::sema {
[[nodiscard]] Value binaryOperator(Emitter& out, std::string_view op, Value a, Value b);
[[nodiscard]] Value unaryOperator(Emitter& out, std::string_view op, Value a);
[[nodiscard]] Value comparison(Emitter& out, std::string_view op, Value a, Value b);
/// `float32(x)` and its like.
[[nodiscard]] Value explicitCast(Emitter& out, Value value, DType dtype);
/// The type that `a if c else b` has. It converts constants whose type follows the other side's.
[[nodiscard]] ir::Type chooseBetween(Emitter& out, Value& a, Value& b, Provenance& provenance);
/// `op` is Minimum or Maximum.
[[nodiscard]] Value extremum(Emitter& out, ir::Op op, Value a, Value b, bool nanWins);
/// In CuPy, an operand of an 8- or 16-bit operation, as the int or float in which C then computes.
[[nodiscard]] ir::Expr promotedOperand(Emitter& out, Value value, DType dtype);
/// libdevice's `name`, which is given in its float64 spelling, on operands of one float type.
[[nodiscard]] ir::Expr realFunction(std::string_view name, std::vector<ir::Expr> arguments);
/// The libdevice function of exactly that name. The operands are converted to its parameters.
[[nodiscard]] ir::Expr libraryCall(std::string_view name, std::vector<ir::Expr> arguments);
[[nodiscard]] ir::Expr complexFunction(std::string name, std::vector<ir::Expr> arguments);
[[nodiscard]] ir::Expr logical(ir::Op op, ir::Expr a, ir::Expr b);
[[nodiscard]] ir::Expr negation(ir::Expr condition);
} // namespace ks::sema
