// Which variables and elements a stretch of structured IR reads and writes.
#pragma once
#include "core/ir/analysis/expressions.h"

#include <functional>
#include <set>
#include <span>

namespace ks::ir {
using Variables = std::set<int>;
using Statements = std::span<const Stmt>;

[[nodiscard]] inline Statements only(const Stmt& stmt)
{
    return {&stmt, 1};
}

[[nodiscard]] bool contains(Statements block, Stmt::Kind kind);
/// Whether a return or a failure can end the function there.
[[nodiscard]] bool mayLeave(Statements block);
[[nodiscard]] bool containsLoop(Statements block);
/// With the targets of loops.
[[nodiscard]] Variables assignedIn(Statements block);
/// The variables whose values on entry the block may read.
[[nodiscard]] Variables exposedIn(Statements block);

/// For a block whose accesses to `array` are all to one element: whether every way through it stores that element,
/// and does so before any load of it.
[[nodiscard]] bool overwrites(Statements block, int array);
} // namespace ks::ir
