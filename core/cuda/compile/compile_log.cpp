#include "core/cuda/compile/compile_log.h"

#include "core/base/codes.h"
#include "core/cuda/compile/nvrtc.h"
#include "core/cuda/compile/text.h"
#include "core/data/elements.h"

#include <algorithm>
#include <filesystem>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::cuda {
namespace {
constexpr const char* kChildLaunchHelp = "child launches are not supported: call the child as a __device__ function in "
                                         "a loop, or run the two kernels as a chain";

/// "file(12): warning #177-D: message".
struct LogHeading {
    std::string_view file;
    std::int64_t line = 0;
    Severity severity = Severity::Error;
    std::string_view message;
};

std::optional<LogHeading> readHeading(std::string_view line)
{
    for (const std::string_view kind : {"): error", "): catastrophic error", "): warning", "): internal error"}) {
        const std::size_t at = line.find(kind);
        const std::size_t open = line.rfind('(', at);
        if (at == std::string_view::npos || open == std::string_view::npos || line.starts_with(' '))
            continue;
        return LogHeading{line.substr(0, open), numberAfter(line.substr(open), "("),
                          kind == "): warning" ? Severity::Warning : Severity::Error,
                          between(line.substr(at + kind.size()), ": ", "\n")};
    }
    return std::nullopt;
}

bool isAppended(const LogHeading& heading, const Program& program)
{
    Diagnostic ignored;
    return heading.file.starts_with("__nv_name_map") ||
           (heading.file == kProgramName && !placeInUserFile(program, heading.file, heading.line, ignored));
}

Diagnostic diagnosticOfProgram(const Program& program, Severity severity, std::string_view message)
{
    return {.severity = severity,
            .code = severity == Severity::Error ? codes::kCompileError : codes::kCompileWarning,
            .file = program.sourcePath,
            .span = program.entries.empty() ? SourceSpan() : program.entries[0].span,
            .message = std::string(message)};
}

/// `details` are the indented lines below the heading: more of the message, an excerpt with a caret, and context.
std::optional<Diagnostic> readFrontEndMessage(const LogHeading& heading, const std::vector<std::string_view>& details,
                                              const Program& program)
{
    Diagnostic diagnostic = diagnosticOfProgram(program, heading.severity, heading.message);
    const bool placed = placeInUserFile(program, heading.file, heading.line, diagnostic);
    if (!placed && heading.severity != Severity::Error)
        return std::nullopt;
    if (!placed && !program.entries.empty())
        diagnostic.span = program.entries[0].span;
    if (!placed && !isAppended(heading, program))
        diagnostic.notes.push_back({std::string(heading.file), {static_cast<int>(heading.line)}, "in this header"});
    for (std::size_t index = 0; index < details.size(); ++index) {
        const std::string_view detail = trimmed(details[index]);
        if (index + 1 < details.size() && trimmed(details[index + 1]) == "^") {
            const std::size_t caret = details[++index].find('^');
            // The excerpt is indented by two, and lines up with the user's file only if that is what was compiled.
            if (program.isTranslated())
                diagnostic.notes.push_back({.message = fmt::format("in the generated line: {}", detail)});
            else if (placed && caret >= 2 && diagnostic.span.line == heading.line)
                diagnostic.span = {diagnostic.span.line, static_cast<int>(caret) - 1, diagnostic.span.line,
                                   static_cast<int>(caret)};
        } else if (diagnostic.notes.size() < 8) {
            if (!placed && detail.ends_with(kProgramName))
                diagnostic.span = userSpan(program, numberAfter(detail, "at line "));
            diagnostic.notes.push_back({.message = std::string(detail.substr(0, 300))});
        }
    }
    if (contains(heading.file, "/thrust/")) {
        diagnostic.message = "Thrust's algorithms are not supported inside a kernel, as NVRTC cannot compile them";
        diagnostic.help =
            "write the loop yourself, or use CUB's block and warp algorithms, such as cub::BlockRadixSort";
    } else if (contains(heading.message, "open source file"))
        diagnostic.help = "put the header beside the kernel's file; or, if only host code needs it, wrap the #include "
                          "in #ifndef __CUDACC_RTC__";
    else if (contains(heading.message, "is undefined") && !program.isTranslated())
        diagnostic.help =
            program.missingHeaders.empty()
                ? "if the build defines it, do so too (--define NAME=VALUE)"
                : fmt::format("it may come from {}, which was not found; add its folder to the include folders (-I)",
                              fmt::join(program.missingHeaders, " or "));
    else if (contains(heading.message, "device-side kernel launch"))
        diagnostic.help = kChildLaunchHelp;
    else if (program.isTranslated() && heading.severity == Severity::Error)
        diagnostic.help = "the generated CUDA does not compile, which is a bug in Kernelsmith; please report it";
    return diagnostic;
}

std::optional<Diagnostic> readToolMessage(std::string_view line, const Program& program)
{
    const bool error = contains(line, "error") || contains(line, "fatal");
    if (line.starts_with("ptxas info") || line.starts_with("ptxas  ") || contains(line, "aborted due to errors") ||
        (!error && (!contains(line, "warning") || contains(line, "Architectures prior to"))))
        return std::nullopt;
    std::string_view message = trimmed(between(line, ": ", "\n"));
    if (message.starts_with("error: "))
        message.remove_prefix(7);
    Diagnostic diagnostic = diagnosticOfProgram(program, error ? Severity::Error : Severity::Warning, message);
    if (contains(line, "__cudaCDP"))
        diagnostic.help = kChildLaunchHelp;
    if (contains(line, "too much shared data")) {
        const std::int64_t bytes = std::strtoll(std::string(between(line, "(0x", " ")).c_str(), nullptr, 16);
        diagnostic.code = codes::kTooMuchShared;
        diagnostic.message =
            fmt::format("the kernel has {} of static shared memory, and a GPU allows 48 KiB", data::formatBytes(bytes));
        diagnostic.help = "use smaller shared arrays, or dynamic shared memory (--shared), which may be larger";
    }
    return diagnostic;
}
} // namespace

SourceSpan userSpan(const Program& program, std::int64_t cudaLine)
{
    if (cudaLine >= 1 && cudaLine <= std::ssize(program.sourceLines) && program.sourceLines[cudaLine - 1] > 0)
        return {.line = program.sourceLines[cudaLine - 1]};
    return program.entries.empty() ? SourceSpan() : program.entries[0].span;
}

bool placeInUserFile(const Program& program, std::string_view file, std::int64_t line, Diagnostic& diagnostic)
{
    if (std::filesystem::path(file).filename() == kProgramName + 1) {
        diagnostic.file = program.sourcePath;
        diagnostic.span = userSpan(program, line);
        return line <= std::count(program.cuda.begin(), program.cuda.end(), '\n') + 1;
    }
    for (const SourceFile& header : program.headers) {
        // The one header that is not the user's has no file to show.
        if ((file != header.path && !file.ends_with("/" + header.path)) || header.path.starts_with("kernelsmith_"))
            continue;
        diagnostic.file = (std::filesystem::path(program.sourcePath).parent_path() / header.path).lexically_normal();
        diagnostic.span = {.line = static_cast<int>(line)};
        return true;
    }
    return false;
}

Diagnostics readDiagnostics(std::string_view log, const Program& program)
{
    Diagnostics diagnostics;
    const std::vector<std::string_view> lines = splitLines(log);
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const std::string_view line = lines[index];
        std::optional<Diagnostic> diagnostic;
        if (const std::optional<LogHeading> heading = readHeading(line)) {
            std::vector<std::string_view> details;
            while (index + 1 < lines.size() && lines[index + 1].starts_with(' '))
                details.push_back(lines[++index]);
            // An unfinished source also breaks what was appended to it, which the user never wrote.
            if (hasErrors(diagnostics) && isAppended(*heading, program))
                continue;
            diagnostic = readFrontEndMessage(*heading, details, program);
        } else if (line.starts_with("ptxas") || line.starts_with("nvrtc:") || line.starts_with("Command-line error") ||
                   line.starts_with("At end of source") || line.starts_with("error")) {
            diagnostic = readToolMessage(line, program);
        }
        if (diagnostic && std::find(diagnostics.begin(), diagnostics.end(), *diagnostic) == diagnostics.end())
            diagnostics.push_back(std::move(*diagnostic));
    }
    return diagnostics;
}

KernelResources readResources(std::string_view log, const std::string& symbol)
{
    const std::string_view report = between(log, "Compiling entry function '" + symbol + "'", "Compiling entry");
    const std::string_view frame = between(report, "Function properties for " + symbol + "\n", "\n");
    const std::string_view used = between(report, ": Used", "\n");
    return {symbol,
            static_cast<int>(numberBefore(used, " register")),
            numberBefore(used, " bytes smem"),
            std::max(numberBefore(frame, " bytes stack frame"), numberBefore(used, " bytes cumulative stack")),
            numberBefore(frame, " bytes spill stores"),
            numberBefore(frame, " bytes spill loads")};
}
} // namespace ks::cuda
