// Runs the C preprocessor over a file and the user's own headers. Headers of the toolkit are left to NVRTC.
#pragma once
#include "core/frontend/cuda/tokens.h"
#include "core/model/kernel_info.h"

#include <deque>
#include <set>

namespace ks::cpp {
struct PreprocessOptions {
    std::map<std::string, std::string> defines; ///< They win over the file's own #define of the same name.
    std::vector<std::string> includeFolders;
    std::string arch;
};

struct UnitFile {
    struct Replacement {
        std::size_t begin = 0;
        std::size_t end = 0;
        std::string text;
    };
    SourceFile source; ///< A header's path is relative to the main file's folder, and is how the others include it.
    std::vector<Replacement> replacements;
    std::vector<std::pair<std::size_t, std::size_t>> directives; ///< Their byte ranges, in order.

    /// What the compiler gets. Every line keeps its number.
    [[nodiscard]] std::string edited() const;
};

struct Unit {
    std::deque<UnitFile> files; ///< The main one first.
    Tokens tokens;
    std::vector<Definition> macros;     ///< The main file's.
    std::set<std::string> skippedWords; ///< In branches not taken, which the compiler may see differently.
    std::set<std::string> rewritten;    ///< The defines that took the place of an unconditional #define.
};

/// Throws Error for input beyond the limits.
[[nodiscard]] Unit preprocess(const SourceFile& source, const PreprocessOptions& options);
/// "16" for 4 * 4, and "0.5" for 0.5f; empty if the tokens are no plain number.
[[nodiscard]] std::string numericText(TokenView tokens, const NameLookup& lookup);
} // namespace ks::cpp
