#include "core/api/fix.h"

#include "core/base/utf8.h"

#include <algorithm>

namespace ks::api {
std::string withEdits(const std::string& text, std::vector<TextEdit> edits)
{
    std::stable_sort(edits.begin(), edits.end(), [](const TextEdit& a, const TextEdit& b) {
        return std::pair(a.span.line, a.span.column) < std::pair(b.span.line, b.span.column);
    });
    std::string result;
    std::size_t copied = 0;
    for (const auto& [span, replacement] : edits) {
        const std::size_t start = std::max(copied, byteOffset(text, span.line, span.column));
        result.append(text, copied, start - copied).append(replacement);
        copied = std::max(start, byteOffset(text, span.endLine, span.endColumn));
    }
    return result.append(text, copied);
}

Setup withEdits(Setup setup, const std::vector<SetupEdit>& edits)
{
    for (const SetupEdit& edit : edits) {
        if (edit.key == "grid")
            setup.geometry.grid = edit.value;
        else if (edit.key == "block")
            setup.geometry.block = edit.value;
        for (Argument& argument : setup.arguments) {
            if (edit.key == "hint:" + argument.name)
                argument.intent = parseIntent(edit.value).value_or(argument.intent);
        }
    }
    return setup;
}
} // namespace ks::api
