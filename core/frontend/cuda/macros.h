#pragma once
#include "core/frontend/cuda/tokens.h"

#include <map>

namespace ks::cpp {
class Macros {
public:
    /// `definition` is what follows "#define".
    void define(TokenView definition);
    void undefine(const std::string& name) { m_macros.erase(name); }
    [[nodiscard]] bool isDefined(const std::string& name) const { return m_macros.contains(name); }
    /// Throws Error if the macros nest or multiply beyond reason.
    [[nodiscard]] Tokens expand(TokenView tokens);

private:
    struct Macro {
        std::optional<std::vector<std::string>> parameters;
        Tokens body;
        bool expanding = false;
    };
    void expandInto(TokenView tokens, Tokens& result, int depth);
    [[nodiscard]] Tokens substitute(const Macro& macro, TokenView arguments, int depth);

    std::map<std::string, Macro> m_macros;
    std::size_t m_produced = 0;
};

/// Whether the definition's name is followed at once by a parameter list.
[[nodiscard]] bool takesArguments(TokenView definition);
} // namespace ks::cpp
