// Writing IR statements in the order in which they will run.
#pragma once
#include "core/ir/build.h"

#include <functional>
#include <utility>

namespace ks::passes {
using ir::Expr;
using Exprs = std::vector<Expr>;

inline constexpr int kWarp = 32;
inline constexpr int kWidestAccess = 16;

[[nodiscard]] constexpr std::int64_t divideUp(std::int64_t a, std::int64_t b)
{
    return (a + b - 1) / b;
}
/// The least power of two that is at least `value`, kept within [1, limit].
[[nodiscard]] int powerOfTwoFor(std::int64_t value, int limit);

// Arithmetic on indices, which the caller keeps from overflowing. Constants take the other operand's type.

[[nodiscard]] Expr operator+(Expr a, Expr b);
[[nodiscard]] Expr operator-(Expr a, Expr b);
[[nodiscard]] Expr operator*(Expr a, Expr b);
[[nodiscard]] Expr operator/(Expr a, Expr b);
[[nodiscard]] Expr operator+(Expr a, std::int64_t b);
[[nodiscard]] Expr operator*(Expr a, std::int64_t b);
[[nodiscard]] Expr less(Expr a, Expr b);
[[nodiscard]] Expr atMost(Expr a, Expr b);
[[nodiscard]] Expr isZero(Expr a);
[[nodiscard]] Expr both(Expr a, Expr b);
/// For `a` not negative and a power of two.
[[nodiscard]] Expr remainder(Expr a, int powerOfTwo);
[[nodiscard]] Expr threadIndex();
[[nodiscard]] Expr wholeWarp();
[[nodiscard]] Expr shuffle(ir::ShuffleKind kind, Expr mask, Expr value, Expr lane, int width);
[[nodiscard]] Expr loadVector(Expr array, Exprs index, int count);

class Emitter {
public:
    using Body = std::function<void()>;

    /// Statements that have no span get `span`.
    Emitter(ir::Function& function, SourceSpan span) : m_function(function), m_span(span) {}

    void emit(ir::Stmt stmt);
    void emit(ir::Block block);
    /// A new variable, numbered if its name is taken.
    [[nodiscard]] Expr declare(const std::string& name, ir::Type type);
    /// Always a variable, which may be assigned again.
    [[nodiscard]] Expr let(const std::string& name, Expr value);
    /// `value` itself if it is a variable or a constant.
    [[nodiscard]] Expr named(const std::string& name, Expr value);
    void set(const Expr& variable, Expr value);
    void when(Expr condition, const Body& body, const Body& orElse = {});
    /// `pragma` is Stmt::text.
    void loop(const std::string& name, Expr start, Expr stop, std::int64_t step,
              const std::function<void(const Expr&)>& body, std::string pragma = {});
    void blockBarrier();
    /// What `body` emits, which is not added to the current block.
    [[nodiscard]] ir::Block capture(const Body& body);
    [[nodiscard]] ir::Block takeBlock() { return std::exchange(m_block, {}); }

private:
    ir::Function& m_function;
    SourceSpan m_span;
    ir::Block m_block;
};
} // namespace ks::passes
