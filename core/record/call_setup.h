// A recorded call as a set-up, and its translation.
#pragma once
#include "core/plan/translate.h"
#include "core/record/recording.h"

#include <set>

namespace ks::record {
/// A number or an array among a call's arguments, with the tuples taken apart.
struct CallLeaf {
    std::string parameter; ///< The name of the argument that it is, or is an item of.
    Argument argument;     ///< With the shape of the whole buffer, even if it has a file.
    int memory = -1;       ///< -1 for a number.
    int rank = 0;          ///< Of the view.
};

struct CallSetup {
    Setup setup;
    std::vector<CallLeaf> leaves;
};

enum class CallArrays : std::uint8_t {
    Zeros,
    Files, ///< Each has a path of its own, to which the caller writes its memory's bytes, padded with zeros.
};

/// Throws Error if the call makes no sense.
[[nodiscard]] CallSetup setupOfCall(const RecordedSpecialisation& kernel, const store::RecordedCall& call,
                                    CallArrays arrays);
/// Letters, digits and underscores only.
[[nodiscard]] std::string safeFileName(std::string_view name);

struct TranslatedCall {
    std::vector<CallLeaf> leaves;
    Translation translation;       ///< Its diagnostics are placed in the user's files.
    std::set<std::string> written; ///< The parameters whose arrays the kernel may write.
    // What was translated.
    SourceFile source;
    Setup setup;
    TranslateOptions options;

    /// Null if there is a plan.
    [[nodiscard]] const Diagnostic* error() const;
};

/// Names the call's arguments if they go by position, and notes in `kernel` what the translation found.
[[nodiscard]] TranslatedCall translateCall(RecordedSpecialisation& kernel, store::RecordedCall& call,
                                           const TranslateOptions& options);
} // namespace ks::record
