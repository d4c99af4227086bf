// Which names a stretch of syntax binds and reads.
#pragma once
#include "core/frontend/python/syntax/ast.h"

#include <functional>
#include <map>
#include <set>
#include <span>

namespace ks::sema {
/// How many places bind each name. The insides of nested functions and classes do not count.
using BindingCounts = std::map<std::string, int, std::less<>>;
void countBindings(std::span<const syntax::Stmt> block, BindingCounts& counts);
/// Only the `x += ...` among those, which leave an array's name as it is.
void countUpdates(std::span<const syntax::Stmt> block, BindingCounts& counts);
void countTargets(const syntax::Expr& target, BindingCounts& counts);
void countWalruses(const syntax::Expr& expr, BindingCounts& counts);

/// Every name that is mentioned, nested functions included.
void collectNames(std::span<const syntax::Stmt> block, std::set<std::string>& names);
void collectNames(const syntax::Expr& expr, std::set<std::string>& names);

/// For each name, the last line on which it is mentioned outside the `for` loops that bind it.
/// A mention in a nested function counts as later than every line.
[[nodiscard]] std::map<std::string, int> lastLooseMentions(std::span<const syntax::Stmt> block);

/// Each name in a function that is not its own, and each attribute of one, once.
[[nodiscard]] std::vector<const syntax::Expr*> outerNames(std::span<const syntax::Expr> parameters,
                                                          std::span<const syntax::Stmt> body,
                                                          const syntax::Expr* lambdaBody);
/// Whether any expression in the block, or any part of one, passes the test. Nested functions count if `nested`.
[[nodiscard]] bool anyExpression(std::span<const syntax::Stmt> block, bool nested,
                                 const std::function<bool(const syntax::Expr&)>& test);
/// Without its stars.
[[nodiscard]] std::string parameterName(const syntax::Expr& parameter);

[[nodiscard]] bool returnsValue(std::span<const syntax::Stmt> block);
/// The Name at the bottom of `a.b[i].c`, or null.
[[nodiscard]] const syntax::Expr* rootName(const syntax::Expr& expr);
} // namespace ks::sema
