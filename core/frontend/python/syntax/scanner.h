#pragma once
#include "core/frontend/python/syntax/ast.h"
#include "core/frontend/python/syntax/token.h"

#include <map>

namespace ks::syntax {
/// Tokens point into the scanned text and into `spellings`.
struct ScannedText {
    std::vector<Token> tokens; ///< A Newline ends each line that has a token, inside brackets too.
    std::vector<Mistake> mistakes;
    std::vector<Comment> comments;
    std::map<std::string, std::string> spellings; ///< The first spelling of each folded non-ASCII name.
};

[[nodiscard]] ScannedText scan(std::string_view text, int fileIndex);
} // namespace ks::syntax
