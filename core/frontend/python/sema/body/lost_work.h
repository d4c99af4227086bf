// Warnings about code that compiles, and whose results go nowhere or overwrite each other.
#pragma once
#include "core/frontend/python/sema/body/emitter.h"

namespace ks::sema {
/// For `target = value`, where the target names a parameter. Later rounds of `loop`, if any, may read it.
void adviseOnRebinding(Emitter& out, const syntax::Expr& target, const Value& value, const syntax::Stmt* loop);
/// For the finished function: two dynamic shared arrays that are both used from their start.
void adviseOnSharedOverlap(Emitter& out);
} // namespace ks::sema
