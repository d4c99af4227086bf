#pragma once
#include "core/frontend/python/syntax/scanner.h"

#include <optional>

namespace ks::syntax {
/// One statement's worth of text, or a block's header: a physical line and those that its brackets join to it.
struct LogicalLine {
    std::size_t begin = 0; ///< Its tokens; the one at `end` is a Newline.
    std::size_t end = 0;
    int indent = 0;                 ///< With tab stops every eight columns.
    int indentBytes = 0;            ///< Python refuses lines whose order depends on which of the two measures is used.
    std::optional<Mistake> mistake; ///< A bad token or bracket, found before parsing.
};

/// Drops the Newlines inside brackets from `scanned.tokens`. A bracket that is never closed spoils only the lines
/// indented under it.
[[nodiscard]] std::vector<LogicalLine> joinLines(ScannedText& scanned, std::string_view text);
} // namespace ks::syntax
