// The first half of every command: choose the kernel, complete the set-up and translate. Nothing here throws.
#pragma once
#include "core/api/translate.h"

namespace ks::api {
/// How much of a set-up may be made up.
enum class Completion : std::uint8_t {
    None,    ///< It is used as it is, and what it lacks is an error. The analysis then has no outline.
    IfEmpty, ///< All of its arguments are guessed if it has none.
    /// For an editor, where the file keeps changing: missing arguments are guessed, spare ones are dropped, and a
    /// kernel that has been renamed is followed.
    Always,
};

struct AnalysisRequest {
    SourceFile source;
    Setup setup;
    std::vector<std::string> knownKernels; ///< Those that the file had before; a new name is taken for a renaming.
    TranslateOptions options;
    Completion completion = Completion::Always;
};

struct Analysis {
    SourceFile source;
    Setup setup; ///< As it was completed.
    Outline outline;
    Translation translation;
    std::vector<std::string> guessed;  ///< The arguments that the request's set-up lacked.
    std::vector<std::string> unagreed; ///< The set-up's NumPy expressions that wait for the user's agreement.

    /// These two give null if the outline has no such kernel.
    [[nodiscard]] const KernelInfo* kernel() const;
    [[nodiscard]] const KernelInfo* findKernel(const std::string& name) const;
    /// These two give null if the translation failed.
    [[nodiscard]] const Program* program() const;
    [[nodiscard]] const Launch* firstLaunch() const;
    /// The buffers that some launch writes and that are copied back.
    [[nodiscard]] std::vector<int> outputs() const;
    /// -1 if there is none of that name.
    [[nodiscard]] int findBuffer(const std::string& name) const;
};
using SharedAnalysis = std::shared_ptr<const Analysis>;

[[nodiscard]] SharedAnalysis analyse(AnalysisRequest request);
} // namespace ks::api
