// How each of a function's variables is assigned and read, over the whole function.
#pragma once
#include "core/ir/ir.h"

#include <functional>

namespace ks::ir {
struct VariableFacts {
    int assignments = 0;    ///< A parameter starts with one, and a loop's counter counts as several.
    bool readUnset = false; ///< Some path reads it before any assignment.

    /// Every read sees the result of the same statement.
    [[nodiscard]] bool isFixed() const { return assignments == 1 && !readUnset; }
};
[[nodiscard]] std::vector<VariableFacts> variableFacts(const Function& function);

/// For each variable, whether anything that the function does depends on it. An assignment counts as something done
/// only if `isNeeded` says so.
[[nodiscard]] std::vector<bool> liveVariables(const Function& function,
                                              const std::function<bool(const Stmt&)>& isNeeded);
} // namespace ks::ir
