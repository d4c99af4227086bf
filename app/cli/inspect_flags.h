// The flags that name one thread or one element of a plan. Everything here throws Error.
#pragma once
#include "core/model/check_report.h"

namespace ks::cli {
/// "BLOCK:THREAD", each X[,Y[,Z]]; then ":N" for a launch after the first.
[[nodiscard]] ThreadId parseThread(const std::string& text, const LaunchPlan& plan);
/// "out[3,4]".
[[nodiscard]] ElementId parseElement(const std::string& text, const LaunchPlan& plan);
} // namespace ks::cli
