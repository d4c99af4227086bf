// Where to declare a function's variables, which in the IR are visible throughout and start at zero.
#pragma once
#include "core/ir/ir.h"

#include <span>
#include <unordered_map>

namespace ks::codegen {
/// The statements of a block up to the first that control never passes.
[[nodiscard]] std::span<const ir::Stmt> reachablePart(const ir::Block& block);
/// Whether control can run off the block's end.
[[nodiscard]] bool fallsThrough(const ir::Block& block);

struct Declarations {
    /// The variables to declare, as zero, just before a statement.
    std::unordered_map<const ir::Stmt*, std::vector<int>> before;
    /// The assignments and loops that declare their own target.
    std::unordered_map<const ir::Stmt*, int> within;
    std::vector<bool> mentioned; ///< By variable.
    std::vector<bool> read;
    std::vector<bool> assigned;
    /// By variable: the runs of statements, numbered in the order of the text, over which it is in scope.
    std::vector<std::vector<std::pair<int, int>>> scopes;

    /// Whether the two local variables could not go by one name.
    [[nodiscard]] bool meet(int first, int second) const;
};

/// Each variable is declared at its first use, in every innermost block that carries none of its values in or out.
[[nodiscard]] Declarations placeDeclarations(const ir::Function& function);
} // namespace ks::codegen
