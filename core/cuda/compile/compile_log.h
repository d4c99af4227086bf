// What NVRTC and ptxas say about a program.
#pragma once
#include "core/model/run_report.h"

namespace ks::cuda {
/// The place in the user's file of a line of Program::cuda.
[[nodiscard]] SourceSpan userSpan(const Program& program, std::int64_t cudaLine);
/// The place in the user's own files of a line as the compiler names it. False for a toolkit header.
bool placeInUserFile(const Program& program, std::string_view file, std::int64_t line, Diagnostic& diagnostic);
/// Errors and warnings, on the user's lines.
[[nodiscard]] Diagnostics readDiagnostics(std::string_view log, const Program& program);
[[nodiscard]] KernelResources readResources(std::string_view log, const std::string& symbol);
} // namespace ks::cuda
