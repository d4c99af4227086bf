// What planning makes of a file and a set-up.
#pragma once
#include "core/model/kernel_info.h"
#include "core/model/launch_plan.h"
#include "core/model/portable_kernel.h"
#include "core/model/schedule.h"

namespace ks {
/// Ends the help of a problem that only running the user's program can settle. The window adds a button for that.
inline constexpr const char* kRecordAdvice =
    "run the program, which records its kernels (ksmith record -- python PROGRAM)";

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
    /// False keeps the dialect's own widths and wraps. It is slower, with the same results.
    bool narrowIntegers = true;
    /// False keeps an array function that has no schedule close to its text, so that faults are told in its own terms.
    bool chooseSchedule = true;
    /// Also list the schedules that are worth trying at that level, in Translation::schedule.
    std::optional<TuneLevel> survey;
    /// False leaves out a portable function's kernels for the set-up's own arrays.
    bool measured = true;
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
    ScheduleReport schedule;
};
} // namespace ks
