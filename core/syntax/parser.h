#pragma once
#include "core/syntax/ast.h"

#include <optional>

namespace ks::syntax {
/// No tree is deeper than this, long operator and elif chains included, so walkers may recurse.
inline constexpr int kMaxTreeDepth = 400;

/// Parses Python 3.12. It never throws: a statement with a mistake becomes Stmt::Kind::Invalid and a diagnostic.
/// `fileIndex` goes into every span.
[[nodiscard]] Module parseModule(const SourceFile& source, int fileIndex = 0);
/// Nothing unless all of `text` is one expression.
[[nodiscard]] std::optional<Expr> parseExpression(std::string_view text);
} // namespace ks::syntax
