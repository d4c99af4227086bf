// The user's text, made harmless inside C++.
#pragma once
#include <set>
#include <string>
#include <string_view>

namespace ks::codegen {
/// Joins strings, string views and C strings.
template <class... Pieces>
[[nodiscard]] std::string concat(const Pieces&... pieces)
{
    std::string result;
    result.reserve((std::string_view(pieces).size() + ...));
    (result.append(std::string_view(pieces)), ...);
    return result;
}

/// Adds `item` to a comma-separated list.
void appendItem(std::string& list, std::string_view item);

/// An ASCII identifier that is no keyword, macro or built-in variable of CUDA C++. Greek letters are spelled out.
[[nodiscard]] std::string safeIdentifier(std::string_view name);
/// Whether the C library or CUDA declares the name at file scope, where a function may not take it.
[[nodiscard]] bool isLibraryName(std::string_view name);
/// One line that can follow "//": it has no control characters, and cannot continue on the next line.
[[nodiscard]] std::string safeComment(std::string_view text);
/// A string literal, quotes included, with the same bytes.
[[nodiscard]] std::string stringLiteral(std::string_view text);

/// Hands out identifiers that differ from each other and from those of the enclosing scope.
class NameScope {
public:
    explicit NameScope(const NameScope* outer = nullptr) : m_outer(outer) {}

    void reserve(std::string_view name) { m_taken.emplace(name); }
    /// safeIdentifier(wanted), numbered if it is taken.
    std::string take(std::string_view wanted);
    /// Likewise, and clear of library names.
    std::string takeGlobal(std::string_view wanted);

private:
    [[nodiscard]] bool isTaken(std::string_view name) const;

    const NameScope* m_outer;
    std::set<std::string, std::less<>> m_taken;
};
} // namespace ks::codegen
