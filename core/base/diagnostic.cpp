#include "core/base/diagnostic.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks {
namespace {
std::string placePrefix(const std::string& file, const SourceSpan& span)
{
    if (span.line == 0)
        return file.empty() ? std::string() : file + ": ";
    const std::string name = file.empty() ? "<source>" : file;
    if (span.column == 0)
        return fmt::format("{}:{}: ", name, span.line);
    return fmt::format("{}:{}:{}: ", name, span.line, span.column);
}
} // namespace

bool hasErrors(const Diagnostics& diagnostics)
{
    return std::any_of(diagnostics.begin(), diagnostics.end(),
                       [](const Diagnostic& diagnostic) { return diagnostic.severity == Severity::Error; });
}

const char* severityName(Severity severity)
{
    switch (severity) {
    case Severity::Note: return "note";
    case Severity::Warning: return "warning";
    case Severity::Error: break;
    }
    return "error";
}

std::string formatDiagnostic(const Diagnostic& diagnostic)
{
    std::string text = fmt::format("{}{}: {} [{}]", placePrefix(diagnostic.file, diagnostic.span),
                                   severityName(diagnostic.severity), diagnostic.message, diagnostic.code);
    for (const DiagnosticNote& note : diagnostic.notes)
        text += fmt::format("\n  {}note: {}", placePrefix(note.file, note.span), note.message);
    if (!diagnostic.help.empty())
        text += "\n  help: " + diagnostic.help;
    return text;
}

Error::Error(Fault fault, Diagnostic diagnostic)
    : std::runtime_error(diagnostic.message), m_fault(fault), m_diagnostic(std::move(diagnostic))
{
}

Error::Error(Fault fault, std::string code, std::string message, std::string help, std::string file)
    : Error(fault, Diagnostic{.code = std::move(code),
                              .file = std::move(file),
                              .message = std::move(message),
                              .help = std::move(help)})
{
}
} // namespace ks
