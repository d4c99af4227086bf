// The values of number and string tokens. These throw Mistake.
#pragma once
#include "core/frontend/python/syntax/ast.h"
#include "core/frontend/python/syntax/token.h"

namespace ks::syntax {
[[nodiscard]] Expr numberValue(const Token& token);

struct StringStyle {
    bool raw = false;
    bool bytes = false;
    bool formatted = false; ///< Doubled braces stand for one.
};
/// Of a String or an FStringStart token.
[[nodiscard]] StringStyle stringStyle(const Token& token);
/// A String token without its prefix and quotes.
[[nodiscard]] std::string_view stringBody(const Token& token);
/// Applies the escapes. \N{NAME} is kept as written.
void appendStringValue(std::string& value, std::string_view body, StringStyle style, const SourceSpan& span);
} // namespace ks::syntax
