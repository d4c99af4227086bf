// What the front end makes of a text and a set-up. These take a while, so they belong on a JobQueue.
#pragma once
#include "core/api/translate.h"

namespace ks::ui {
struct AnalysisRequest {
    SourceFile source;
    Setup setup; ///< It may lack arguments, have too many, or name a kernel that has since been renamed.
    std::vector<std::string> knownKernels; ///< Those that the file had before; a new name is taken for a renaming.
    api::TranslateOptions options;
};

struct Analysis {
    SourceFile source;
    Setup setup; ///< With a kernel that exists, if any does, and exactly its arguments.
    Outline outline;
    api::Translation translation;

    [[nodiscard]] const KernelInfo* kernel() const;
    [[nodiscard]] const KernelInfo* findKernel(const std::string& name) const;
    /// Null if the translation failed.
    [[nodiscard]] const Program* program() const;
    [[nodiscard]] const Launch* firstLaunch() const;
    /// The buffers that some launch writes and that are copied back.
    [[nodiscard]] std::vector<int> outputs() const;
    /// -1 if there is none of that name.
    [[nodiscard]] int findBuffer(const std::string& name) const;
};
using SharedAnalysis = std::shared_ptr<const Analysis>;

[[nodiscard]] SharedAnalysis analyse(AnalysisRequest request);

/// Both texts' lines in reading order, each after "+", "-" or a space; empty if the texts are the same.
[[nodiscard]] std::string markedDiff(const std::string& before, const std::string& after);
} // namespace ks::ui
