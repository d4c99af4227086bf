// What the decoder needs to know about IR before it reaches it.
#pragma once
#include "core/ir/analysis/def_use.h"

#include <span>

namespace ks::sim {
using ir::variableFacts;
using ir::VariableFacts;

/// What a loop may do, in the functions that it calls too.
struct LoopFacts {
    std::vector<int> assigned;
    bool readsMemory = false;
    bool hasAtomics = false;
};
[[nodiscard]] LoopFacts loopFacts(const ir::Module& module, const ir::Stmt& loop);

/// Whether every thread that runs these statements uses the variable's present value.
[[nodiscard]] bool alwaysUses(std::span<const ir::Stmt> statements, int variable);

/// Whether evaluating it for lanes that do not need it is harmless and quick.
[[nodiscard]] bool isCheap(const ir::Expr& expr);

[[nodiscard]] bool usesAtomics(const ir::Module& module);
[[nodiscard]] int elementBytes(const ir::Module& module, const ir::Type& array);
/// The smallest element that a view of the module reads another type's memory as; 0 if none does.
[[nodiscard]] int smallestReinterpretation(const ir::Module& module);
} // namespace ks::sim
