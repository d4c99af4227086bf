// From a file and a set-up to something a device can run. Nothing here needs a GPU, a toolkit or a worker, and
// everything may be called from any thread. Failures come back as diagnostics; nothing throws.
#pragma once
#include "core/model/kernel_info.h"
#include "core/model/launch_plan.h"
#include "core/model/portable_kernel.h"

namespace ks::api {
/// Lists the kernels of a Python or CUDA C++ file, which is told by its extension or, with none, by its text.
[[nodiscard]] Outline outline(const SourceFile& source, const std::map<std::string, std::string>& defines = {});

/// `setup` with one argument for each of the kernel's inputs, in order: those it already has, and plausible ones
/// (rank, dtype and hint guessed from the code) for the rest.
[[nodiscard]] Setup completeSetup(const KernelInfo& kernel, Setup setup);

/// A hint that the code allows and that copies less than the current one.
struct HintSuggestion {
    std::string argument;
    Intent intent = Intent::InOut;
    std::int64_t savedBytes = 0;
};

struct TranslateOptions {
    bool checked = false;    ///< Build with bounds checks and reported asserts, for Check on a GPU.
    int multiprocessors = 0; ///< Of the device that will run it, if known; for grid advice and strategies.
    /// For a ufunc, gufunc or reduction: plan no launch, but one program with the kernels of Translation::portable.
    bool portable = false;
    bool narrowIntegers =
        true; ///< False keeps the dialect's own widths and wraps. It is slower, with the same results.
};

struct Translation {
    Fault fault = Fault::None; ///< Anything else means that there is no plan.
    Diagnostics diagnostics;
    KernelInfo kernel;
    LaunchPlan plan;
    std::string signature; ///< The specialisation's types: "(float32[::1], int64)".
    std::string strategy;  ///< For a ufunc, gufunc or reduction: how it was mapped to threads, and why.
    std::vector<TypedSpan> types;
    std::vector<HintSuggestion> hints;
    PortableFunction portable; ///< With TranslateOptions::portable: the kernels for the signature, for any shape.
    double milliseconds = 0;
};

/// Reads the set-up's data files, but generates no array.
[[nodiscard]] Translation translate(const SourceFile& source, const Setup& setup, const TranslateOptions& options = {});

/// A name that a dialect offers inside kernels, for completion and call tips.
struct Builtin {
    std::string name;      ///< With its usual prefix: "cuda.atomic.add", "math.sqrt", "jit.grid".
    std::string arguments; ///< "(array, index, value)"; empty if it is not called.
};
[[nodiscard]] std::vector<Builtin> builtins(Dialect dialect);
} // namespace ks::api
