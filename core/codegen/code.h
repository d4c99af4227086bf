// Pieces of C++ expressions that know their precedence and type, so that only the needed parentheses and casts appear.
#pragma once
#include "core/codegen/text.h"
#include "core/ir/ir.h"

namespace ks::codegen {
/// Loosest first.
enum class Precedence : std::uint8_t { Conditional, Or, And, Comparison, Bits, Sum, Product, Unary, Postfix };

struct Code {
    std::string text;
    Precedence precedence = Precedence::Postfix;
    /// The C++ type of a scalar. It may differ from the IR's as long as the value is the same: `threadIdx.x` is
    /// unsigned, and the int64 constant 1 is an int.
    DType dtype = DType::Record;
    bool nonNegative = false;
    std::optional<std::int64_t> integer; ///< The value of an integer constant.
    bool named = false;                  ///< The constant is spelled by its name.
};

/// The text, in parentheses if it binds less tightly than `needed`.
[[nodiscard]] std::string operandText(const Code& code, Precedence needed);
/// "a op b", left-associative. Bit operations and && inside || get the parentheses that readers expect.
[[nodiscard]] Code infix(const Code& a, std::string_view op, const Code& b, Precedence precedence, DType dtype);
[[nodiscard]] Code prefix(std::string_view op, const Code& a, DType dtype = DType::Record);
[[nodiscard]] Code postfix(const Code& a, std::string_view suffix, DType dtype = DType::Record);
[[nodiscard]] Code call(std::string_view function, std::string_view arguments, DType dtype = DType::Record);

/// The toolkit's header for a dtype that isNarrowFloat.
[[nodiscard]] constexpr std::string_view headerOf(DType dtype)
{
    return dtype == DType::F16 ? "cuda_fp16.h" : dtype == DType::BF16 ? "cuda_bf16.h" : "cuda_fp8.h";
}
/// "int", "unsigned long long", "__half", "ks::complex<float>".
[[nodiscard]] std::string_view scalarTypeName(DType dtype);
/// The type after C's integer promotion.
[[nodiscard]] DType promoted(DType dtype);
/// The type in which C computes with two real operands.
[[nodiscard]] DType commonType(DType a, DType b);

/// An int if the value fits in one.
[[nodiscard]] Code integerLiteral(std::int64_t value, DType dtype = DType::I32);
/// For float32 and float64; the shortest text that reads back as the same finite number.
[[nodiscard]] Code realLiteral(double value, DType dtype);
/// The code with exactly the C++ type `dtype`, by a literal's suffix or a cast.
[[nodiscard]] Code converted(Code code, DType dtype);
} // namespace ks::codegen
