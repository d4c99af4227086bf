// What the simulator learnt about a run, for a terminal.
#pragma once
#include "core/model/check_report.h"

namespace ks::cli {
/// A table of the lines' costs, then each piece of advice with the addresses of the warp behind it.
[[nodiscard]] std::string costsText(const CheckReport& check, const SourceFile& source);
[[nodiscard]] std::string traceText(const CheckReport& check, const SourceFile& source);
/// "1,0,0:5,3,0", as --trace takes it.
[[nodiscard]] std::string threadText(const ThreadId& thread);
} // namespace ks::cli
