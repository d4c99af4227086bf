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
    std::map<std::string, std::string> buildDefines; ///< A build's own -D, which the file may define anew.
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

/// An #include of a header that is not among the user's files.
struct ForeignInclude {
    std::string name;
    int file = 0;
    std::size_t begin = 0; ///< The bytes of the whole directive.
    std::size_t end = 0;
    bool live = false;
};

struct Unit {
    std::deque<UnitFile> files; ///< The main one first.
    Tokens tokens;
    std::vector<Definition> macros; ///< The main file's.
    /// Branches that were not taken, but may be by the compiler, as they depend on the GPU or the toolkit.
    std::vector<Tokens> doubtfulBranches;
    std::vector<Tokens> deadBranches; ///< The others that were not taken.
    std::set<std::string> rewritten;  ///< The defines that took the place of an unconditional #define.
    std::vector<ForeignInclude> foreignIncludes;
    std::vector<std::string> searchedHeaders; ///< The paths of those that no include folder had, but the project did.
    std::map<std::string, std::string> buildDefines;

    /// Whether the token stands in its file as it is, rather than coming from a macro.
    [[nodiscard]] bool isWrittenOut(const Token& token) const
    {
        return files[token.span.file].source.text.compare(token.begin, token.end - token.begin, token.text) == 0;
    }
};

/// Throws Error for input beyond the limits.
[[nodiscard]] Unit preprocess(const SourceFile& source, const PreprocessOptions& options);
/// "16" for 4 * 4, and "0.5" for 0.5f; empty if the tokens are no plain number.
[[nodiscard]] std::string numericText(TokenView tokens, const NameLookup& lookup);
} // namespace ks::cpp
