// The declarations at namespace scope.
#pragma once
#include "core/frontend/cuda/preprocessor.h"

namespace ks::cpp {
/// Its views point into the unit's tokens.
struct Declaration {
    TokenView tokens;
    TokenView head;                              ///< The tokens after any `template <...>`.
    std::string scope;                           ///< "outer::inner::", or empty.
    std::vector<const Token*> names;             ///< What it declares.
    std::optional<TokenView> templateParameters; ///< Empty for an explicit specialisation.
    std::optional<TokenView> parameters;         ///< Set for a function.
    std::optional<TokenView> body;               ///< What its first braces hold.

    [[nodiscard]] bool isKernel() const;
};

[[nodiscard]] std::vector<Declaration> splitDeclarations(TokenView tokens);
/// The index after an attribute such as __align__(16) or [[nodiscard]] at `index`; `index` itself if there is none.
[[nodiscard]] std::size_t afterAttribute(TokenView tokens, std::size_t index);

struct TemplateParameter {
    std::string name;
    bool isType = false;
    std::string fallback; ///< Its default, if it has one.
};
[[nodiscard]] std::vector<TemplateParameter> templateParametersOf(const Declaration& kernel);
} // namespace ks::cpp
