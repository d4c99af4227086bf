// What host code may change, as far as can be told without following it.
#pragma once
#include "core/frontend/python/sema/scope.h"

namespace ks::sema::host {
/// Whether it calls anything or binds a name.
[[nodiscard]] bool hasEffects(const syntax::Expr& expr);
/// Whether it binds a name, calls code of the user's, or calls something of a library's that changes an object.
/// Adds to `work` what finding that out took, in plain nodes looked at.
[[nodiscard]] bool mayChangeConstants(const syntax::Expr& expr, const Scope& scope, std::int64_t& work);
/// For a callee that is not looked into.
[[nodiscard]] bool mayChangeArguments(const Value& callee);
/// After its inputs, a NumPy ufunc takes an array to write to. 0 for anything else.
[[nodiscard]] std::size_t ufuncInputs(const Value& callee);
[[nodiscard]] bool isChangingMethod(std::string_view name);
} // namespace ks::sema::host
