// The calls that make kernels: cuda.jit and its kin, and CuPy's constructors.
#pragma once
#include "core/frontend/python/sema/scope.h"

namespace ks::sema::host {
/// Judged by its text alone.
[[nodiscard]] bool mayDefineKernels(std::span<const syntax::Stmt> block);
/// Nothing if `callee` is not one of them. A kernel is added to the world's if `listed`.
[[nodiscard]] std::optional<Value> callDecorator(const Value& callee, const Arguments& arguments,
                                                 const SourceSpan& span, Scope& scope, World& world, bool listed);
/// A signature of scalars and arrays; nothing if it has a tuple.
[[nodiscard]] std::optional<Signature> publicSignature(const Value& signature);
} // namespace ks::sema::host
