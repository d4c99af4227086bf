#pragma once
#include "core/base/fields.h"

#include <string>

namespace ks {
/// A stretch of source text. Lines and columns start at 1, columns count code points, and the end is exclusive.
/// Line 0 means "no particular place".
struct SourceSpan {
    int line = 0;
    int column = 0;
    int endLine = 0;
    int endColumn = 0;
    int file = 0; ///< Index into the owner's list of files; 0 is the file that the user opened.
    KS_FIELDS(line, column, endLine, endColumn, file)
    bool operator==(const SourceSpan&) const = default;
};

/// Source text as UTF-8 with "\n" line ends and no byte-order mark.
struct SourceFile {
    std::string path; ///< May be empty for text that was never saved.
    std::string text;
    KS_FIELDS(path, text)
    bool operator==(const SourceFile&) const = default;
};
} // namespace ks
