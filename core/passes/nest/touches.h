// Where a stretch of a nest reads and writes, and whether its parts can run in any order.
#pragma once
#include "core/passes/nest/nest.h"

namespace ks::passes::nest {
/// Stands for all the memory that is not in one of Nest::arrays. It counts as written, at unknown places.
inline constexpr int kOtherMemory = -1;

struct Touch {
    enum class Kind : std::uint8_t { Load, Store, Atomic };
    Kind kind = Kind::Load;
    int array = kOtherMemory; ///< The array's variable.
    std::optional<Address> address;
    SourceSpan span;
    /// Of an atomic update whose result is unused, and which gives the same total in any order but for rounding.
    std::optional<ir::AtomicOp> commuting;

    [[nodiscard]] bool writes() const { return kind != Kind::Load; }
};
using Touches = std::vector<Touch>;

/// The variable of the array that a load, store or atomic has as its first operand, or kOtherMemory.
[[nodiscard]] int followedArray(const Nest& nest, const Expr& base);
/// Of the array that the operands of a load, store or atomic start with, if that is followed and each index is a sum.
[[nodiscard]] std::optional<Address> addressOf(const Nest& nest, const Exprs& operands);
/// By array. Other memory that nothing writes is left out.
[[nodiscard]] std::map<int, Touches> touchesIn(const Nest& nest, ir::Statements block);
[[nodiscard]] bool anyWrites(const Touches& touches);
/// The followed arrays that the nest only reads.
[[nodiscard]] ir::Variables readOnlyArrays(const Nest& nest);
/// The one commuting update that all of them are, if there is one.
[[nodiscard]] std::optional<ir::AtomicOp> commonUpdate(const Touches& touches);

/// Whether two values of `symbol` never lead to one element, whatever values the `free` symbols have on each side.
[[nodiscard]] bool separates(const Nest& nest, const Touches& touches, int symbol, const ir::Variables& free);
/// What keeps the loop's rounds from touching memory in any order. `regroup` allows that of floating-point atomics.
[[nodiscard]] std::optional<Obstacle> memoryDependence(const Nest& nest, const Stmt& loop, bool regroup);
/// The variables through which one round of the loop passes a value to the next.
[[nodiscard]] ir::Variables carriedBy(const Stmt& loop);
/// Whether it has loads of the given arrays, and otherwise only chooses among them and constants by symbols. Such a
/// value has the same bits wherever it is worked out.
[[nodiscard]] bool onlyFetches(const Nest& nest, const Expr& value, const ir::Variables& arrays);
} // namespace ks::passes::nest
