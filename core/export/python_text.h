// The user's text, made harmless inside Python.
#pragma once
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace ks::exporting {
[[nodiscard]] bool isPythonKeyword(std::string_view name);
/// Whether an exported module or its framework imports a module of that name.
[[nodiscard]] bool isImportedByExports(std::string_view name);
/// Whether a file of that name would hide a much used module or C header.
[[nodiscard]] bool isCommonModule(std::string_view name);

/// A one-line literal, quotes included.
[[nodiscard]] std::string pythonString(std::string_view text);
[[nodiscard]] std::string pythonTuple(const std::vector<std::string>& items);
/// The items between `open` and `close`, on as few lines as fit. Later lines start under the first item.
[[nodiscard]] std::string pythonFilled(std::string open, const std::vector<std::string>& items,
                                       std::string_view between, std::string_view close);
/// A triple-quoted literal that keeps the text's lines.
[[nodiscard]] std::string pythonBlock(std::string_view text);

/// Hands out distinct identifiers, none of which starts with an underscore: those belong to the launch code.
class PythonNames {
public:
    void reserve(std::string name) { m_taken.insert(std::move(name)); }
    /// `isIdentifier`: the name came from Python source, so its letters may stay as they are.
    std::string take(std::string_view wanted, bool isIdentifier);
    /// Likewise, and clear of the built-ins and imports that the launch code uses.
    std::string takeGlobal(std::string_view wanted, bool isIdentifier);

private:
    std::set<std::string> m_taken;
};
} // namespace ks::exporting
