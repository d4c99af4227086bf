// Which Scintilla lexer, words and colours each language gets.
#pragma once
#include "ui/widgets/code_view.h"

#include <string_view>

namespace ks::ui {
struct Highlighting {
    int lexer = 0;
    const char* keywords = "";
    const char* types = "";
    std::vector<std::pair<int, QColor>> colours; ///< By the lexer's style number.
};
[[nodiscard]] Highlighting highlightingFor(Language language);

/// A style number for each byte of whole lines of PTX or SASS, for which Scintilla has no lexer.
[[nodiscard]] std::string assemblyStyles(std::string_view text);
} // namespace ks::ui
