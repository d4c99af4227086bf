// Changes to IR that keep its meaning, for passes to build on.
#pragma once
#include "core/ir/ir.h"

#include <map>

namespace ks::ir {
/// By variable. Each value has its variable's type and no effect.
using Substitution = std::map<int, Expr>;

/// Replaces every read of those variables, all at once, so that a value may itself mention any of them.
void substitute(Expr& expr, const Substitution& values);
/// Likewise. The block must not assign those variables, nor any that their values mention.
void substitute(Block& block, const Substitution& values);

/// Works out integer and bool operators on constants, drops those that change nothing, and gathers constant terms.
/// Floating-point arithmetic is left alone, since almost no identity holds for all of its values, and no load or call
/// that would have been evaluated is dropped.
void simplify(Expr& expr);
/// Likewise, for a node whose operands are already simple.
void simplifyTop(Expr& expr);
/// Likewise, and also replaces a branch whose condition is constant, and drops a loop that cannot run.
void simplify(Block& block);
} // namespace ks::ir
