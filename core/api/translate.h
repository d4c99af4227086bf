// From a file and a set-up to something a device can run. Nothing here needs a GPU, a toolkit or a worker, and
// everything may be called from any thread. Failures come back as diagnostics, unless a comment says that it throws.
#pragma once
#include "core/model/translation.h"

namespace ks::api {
using ks::Builtin;
using ks::HintSuggestion;
using ks::TranslateOptions;
using ks::Translation;

/// Lists the kernels of a Python or CUDA C++ file, which is told by its extension or, with none, by its text.
[[nodiscard]] Outline outline(const SourceFile& source, const std::map<std::string, std::string>& defines = {},
                              const std::vector<std::string>& includeFolders = {});

/// `setup` with one argument for each of the kernel's inputs, in order: those it already has, and plausible ones
/// (rank, dtype and hint guessed from the code) for the rest.
[[nodiscard]] Setup completeSetup(const KernelInfo& kernel, Setup setup);

/// Reads the set-up's data files and works out the NumPy expressions that the user agreed to, but generates no other
/// array.
[[nodiscard]] Translation translate(const SourceFile& source, const Setup& setup, const TranslateOptions& options = {});

/// The program's IR after the passes, for reading. The form may change from release to release. Throws Error for
/// hand-written CUDA C++, which has none.
[[nodiscard]] std::string irText(const Program& program);

/// The names that a dialect offers inside kernels, for completion and call tips.
[[nodiscard]] std::vector<Builtin> builtins(Dialect dialect);
} // namespace ks::api
