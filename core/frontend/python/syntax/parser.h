#pragma once
#include "core/frontend/python/syntax/ast.h"

#include <optional>

namespace ks::syntax {
/// No tree is deeper than this, long operator and elif chains included, so walkers may recurse.
inline constexpr int kMaxTreeDepth = 400;
inline constexpr std::size_t kMaxSourceSize = std::size_t{8} << 20;
/// Brackets, blocks and operators that one construct may sit inside.
inline constexpr int kMaxNesting = 200;
/// After this many, the rest of the file is not read.
inline constexpr std::size_t kMaxSyntaxErrors = 100;

/// Parses Python 3.12. It never throws: a statement with a mistake becomes Stmt::Kind::Invalid and a diagnostic.
/// `fileIndex` goes into every span. A notebook's %magic or !command reads as a call of get_ipython(), and the
/// whole text may be indented. Names that Python takes to be the same all get the spelling that came first.
[[nodiscard]] Module parseModule(const SourceFile& source, int fileIndex = 0);
/// Nothing unless all of `text` is one expression.
[[nodiscard]] std::optional<Expr> parseExpression(std::string_view text);
} // namespace ks::syntax
